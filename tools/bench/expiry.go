package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/seckill/seckill/loadtest/auditor"
	"github.com/seckill/seckill/loadtest/driver"
)

// These loads follow payment deadlines, so their lengths are fixed.

const (
	expiryPoll     = 100 * time.Millisecond
	expiryPatience = 30 * time.Second // an order this late is not waited for
)

// expirySpread places five seconds of orders over 2,000 vouchers, and pays for none.
func expirySpread(ctx context.Context, d *deployment) (figures, error) {
	ids, err := d.openVouchers(ctx, 2000, driver.Terms{Stock: plenty, PayWithinSeconds: 6})
	if err != nil {
		return nil, err
	}
	var counts auditor.Counts
	late, err := d.worstLateness(ctx, "TRUE", func() error {
		r, err := d.runWrk(ctx, 5*time.Second, voucherRange(ids))
		counts = d.countsOf(r)
		return err
	})
	if err != nil {
		return nil, err
	}
	return figures{lateness: late.Seconds(), orders: float64(counts.Created)}, d.auditCounts(ctx, counts, ids...)
}

// expiryBlocked holds the rows of seven vouchers that each have an overdue order,
// and watches the expiry of another, which sells slowly for twenty seconds.
func expiryBlocked(ctx context.Context, d *deployment) (figures, error) {
	ids, err := d.openVouchers(ctx, 7, driver.Terms{Stock: 5, PayWithinSeconds: 2})
	if err != nil {
		return nil, err
	}
	free, err := d.openSale(ctx, driver.Terms{Stock: plenty, PayWithinSeconds: 1})
	if err != nil {
		return nil, err
	}
	var rows []any
	for _, id := range ids {
		if err := sellTo(ctx, d.client.Join(id), driver.Plan{Users: 1, Connections: 1}); err != nil {
			return nil, err
		}
		rows = append(rows, id)
	}

	var late time.Duration
	err = d.whileHeld(ctx, "voucher WHERE stock < total AND id = ?", rows, func() (err error) {
		late, err = d.worstLateness(ctx, fmt.Sprint("voucher_id = ", free.VoucherID), func() error {
			return sellTo(ctx, free, driver.Plan{Users: 50, Rate: 2.5, Connections: 8})
		})
		return err
	})
	if err != nil {
		return nil, err
	}
	return figures{lateness: late.Seconds()}, d.audit(ctx, free)
}

// heldOrder holds the row of one among 21 orders. Once all are overdue, 45 more
// buyers come to the same voucher, five a second.
func heldOrder(ctx context.Context, d *deployment) (figures, error) {
	const buyers, payWithin = 45, 2
	sale, err := d.openSale(ctx, driver.Terms{Stock: plenty, PayWithinSeconds: payWithin})
	if err != nil {
		return nil, err
	}
	if err := sellTo(ctx, sale, driver.Plan{Users: 21, Connections: 4}); err != nil {
		return nil, err
	}
	var first string
	err = d.db.QueryRowContext(ctx, "SELECT id FROM voucher_order WHERE voucher_id = ? ORDER BY expires_at LIMIT 1", sale.VoucherID).Scan(&first)
	if err != nil {
		return nil, err
	}

	var late time.Duration
	var stats driver.Stats
	err = d.whileHeld(ctx, "voucher_order WHERE status = 'unpaid' AND id = ?", []any{first}, func() (err error) {
		late, err = d.worstLateness(ctx, "id <> '"+first+"'", func() (err error) {
			time.Sleep((payWithin + 1) * time.Second)
			stats, err = sale.Run(ctx, driver.Plan{Users: buyers, Rate: 5, Connections: buyers})
			return err
		})
		return err
	})
	if err != nil {
		return nil, err
	}
	result := figures{lateness: late.Seconds(), p50: stats.All.Latency.P50, unserved: float64(buyers - stats.Of(driver.Created).Count)}
	return result, d.audit(ctx, sale)
}

// sellTo plays a plan in which every user must get an order.
func sellTo(ctx context.Context, sale *driver.Sale, plan driver.Plan) error {
	stats, err := sale.Run(ctx, plan)
	if created := stats.Of(driver.Created).Count; err == nil && created < plan.Users {
		return fmt.Errorf("only %d of %d buyers of voucher %d got an order: %v", created, plan.Users, sale.VoucherID, stats.Outcomes)
	}
	return err
}

// whileHeld locks a row for each ID during do, as an operator's forgotten transaction
// would. Once they are free again, whatever they held up must expire.
func (d *deployment) whileHeld(ctx context.Context, row string, ids []any, do func() error) error {
	outside, err := d.own.OpenDB(d.dsn)
	if err != nil {
		return err
	}
	tx, err := outside.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	for _, id := range ids { // one by one, since a range would lock its neighbour too
		if err := tx.QueryRowContext(ctx, "SELECT 1 FROM "+row+" FOR UPDATE", id).Scan(new(int)); err != nil {
			return errors.Join(fmt.Errorf("hold %v before its order expires: %w", id, err), tx.Rollback())
		}
	}
	if err := errors.Join(do(), tx.Rollback()); err != nil {
		return err
	}
	for giveUp := time.Now().Add(expiryPatience); time.Now().Before(giveUp); time.Sleep(expiryPoll) {
		if deadline, err := d.firstDeadline(ctx, "TRUE"); err != nil || deadline.IsZero() {
			return err
		}
	}
	return fmt.Errorf("orders are still unpaid %s after the rows were let go", expiryPatience)
}

// worstLateness watches the orders that meet a condition during load, and then until
// all have expired. An order is late until a look at the table finds it expired, so
// the figure takes no time of expiry on trust, and is up to one poll too high.
func (d *deployment) worstLateness(ctx context.Context, condition string, load func() error) (worst time.Duration, err error) {
	loaded := make(chan error, 1)
	go func() { loaded <- load() }()
	for awaited := (time.Time{}); ; time.Sleep(expiryPoll) {
		loadIsOver := len(loaded) > 0
		deadline, err := d.firstDeadline(ctx, condition)
		if !awaited.IsZero() {
			worst = max(worst, time.Since(awaited))
		}
		if awaited = deadline; err != nil || loadIsOver && (deadline.IsZero() || worst > expiryPatience) {
			return worst, errors.Join(err, <-loaded)
		}
	}
}

// firstDeadline is the earliest among the unpaid orders that meet a condition, or
// zero. MySQL runs on this machine, so the two share a clock.
func (d *deployment) firstDeadline(ctx context.Context, condition string) (time.Time, error) {
	var deadline sql.NullString
	err := d.db.QueryRowContext(ctx,
		"SELECT MIN(expires_at) FROM voucher_order WHERE payment_ref IS NULL AND status = 'unpaid' AND "+condition).Scan(&deadline)
	if err != nil || !deadline.Valid {
		return time.Time{}, err
	}
	return time.Parse(time.DateTime, deadline.String)
}
