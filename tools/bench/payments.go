package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/loadtest/auditor"
	"github.com/seckill/seckill/loadtest/driver"
)

// A change is what happens to an unpaid order.
type change struct {
	status string // of the order afterwards
	post   func(auditor.Order) (path, header, body string)
}

var (
	payment = change{"paid", func(o auditor.Order) (path, header, body string) {
		// Users are scattered, and so then are the references, as real ones are.
		return "/voucher-order/" + o.ID + "/pay", "Authorization: Bearer " + testenv.AdminToken, `{"payment_ref":"charge-` + o.UserID + `"}`
	}}
	cancellation = change{"cancelled", func(o auditor.Order) (path, header, body string) {
		return "/voucher-order/" + o.ID + "/cancel", "X-User-Id: " + o.UserID, ""
	}}
)

// changeOrders sells one voucher for the length of a run, and then makes the change
// to each of its orders at full load, until time or the orders run out.
func changeOrders(c change) load {
	return func(ctx context.Context, d *deployment) (result figures, err error) {
		sale, err := d.openSale(ctx, driver.Terms{Stock: plenty})
		if err != nil {
			return nil, err
		}
		placed, err := d.runWrk(ctx, d.Duration, fmt.Sprint("voucher=", sale.VoucherID))
		if err != nil {
			return nil, err
		}
		before, err := d.store.Read(ctx, sale.VoucherID)
		if err != nil {
			return nil, err
		}
		path, err := writeLines(len(before.Orders), func(out io.Writer, n int) {
			path, header, body := c.post(before.Orders[n])
			fmt.Fprintf(out, "%s\t%s\t%s\n", path, header, body)
		})
		if err != nil {
			return nil, err
		}
		defer func() { err = errors.Join(err, os.Remove(path)) }()

		r, err := d.runWrk(ctx, d.Duration, "posts="+path)
		if err != nil {
			return nil, err
		}
		if err := d.auditCounts(ctx, d.countsOf(placed), sale.VoucherID); err != nil {
			return nil, err
		}
		var changed int64
		err = d.db.QueryRowContext(ctx, "SELECT COUNT(*) FROM voucher_order WHERE voucher_id = ? AND status = ?", sale.VoucherID, c.status).Scan(&changed)
		if err != nil {
			return nil, err
		}
		accepted := r.Replies - r.Refused
		if changed < accepted {
			return nil, fmt.Errorf("%d replies were 200, but only %d orders are %s", accepted, changed, c.status)
		}
		return wrkFigures(r, accepted)
	}
}
