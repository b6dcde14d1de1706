package main

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/seckill/seckill/tools/chaos/history"
)

// holdVoucherRows holds the voucher whose units keep coming back, and one of those
// that share transactions with others.
func (k *strike) holdVoucherRows(ctx context.Context) error {
	held := []int64{k.crowd.Scarce, k.crowd.Series[k.dice.IntN(len(k.crowd.Series))]}
	order := func(n int) {
		k.crowd.Send(history.Request{Op: history.Order, Instance: k.victim.name, User: k.newUser("blocked"), Voucher: held[n%len(held)]})
	}
	return k.holdRows(ctx, held, order, "voucher WHERE id IN (?, ?)", held[0], held[1])
}

// holdOrderRow holds an order that its owner, its payer and the expiry job all want.
func (k *strike) holdOrderRow(ctx context.Context) error {
	request := history.Request{Op: history.Order, Instance: k.victim.name, User: k.newUser("blocked"), Voucher: k.crowd.Scarce}
	var reply history.Reply
	err := await(ctx, waitLimit, func() (bool, error) {
		reply = k.crowd.Send(request)
		return reply.Status == http.StatusCreated, nil
	})
	if reply.Status != http.StatusCreated {
		return errors.Join(err, errors.New("no unit came back to make an order of"))
	}

	request.OrderID, request.PaymentRef = reply.OrderID, "payment-of-"+request.User
	change := func(n int) {
		next := request
		next.Op, next.Instance = []history.Op{history.Cancel, history.Pay}[n%2], k.instances[n%len(k.instances)].name
		k.crowd.Send(next)
	}
	// If a payment wins, the unit must still come back, or a long run would use them up.
	k.repairs = append(k.repairs, func() error {
		request.Op = history.Refund
		k.crowd.Send(request)
		return nil
	})
	return k.holdRows(ctx, []int64{request.Voucher}, change, "voucher_order WHERE id = ?", reply.OrderID)
}

// holdRows locks rows as an operator's forgotten transaction would, and keeps
// sending requests that need them.
func (k *strike) holdRows(ctx context.Context, vouchers []int64, send func(n int), rows string, args ...any) error {
	const interval = 100 * time.Millisecond
	tx, err := k.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	hold := &history.Hold{Vouchers: vouchers}
	k.record.Hold = hold
	lock := func() error {
		var locked int
		err := tx.QueryRowContext(ctx, "SELECT COUNT(*) FROM "+rows+" FOR UPDATE", args...).Scan(&locked)
		k.saw("rows held", locked)
		hold.Start = k.recorder.Now()
		return err
	}
	err = k.outage(lock, func() error { return alongside(ctx, interval, send, k.lasting(ctx, pastDeadline)) }, tx.Rollback)
	hold.End = k.record.End
	k.saw("replies of 503 for them", k.calls(func(c history.Call) bool {
		return unavailable(c) && slices.Contains(vouchers, c.Voucher)
	}))
	return err
}
