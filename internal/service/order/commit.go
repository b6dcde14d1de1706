package order

import (
	"context"
	"slices"
	"time"

	"github.com/seckill/seckill/internal/batch"
	"github.com/seckill/seckill/internal/repo"
	"github.com/seckill/seckill/internal/sale"
)

// A step is one caller's part in a transaction: the rows that it needs, and the
// rule to apply once they are locked.
type step struct {
	voucherID  int64      // zero if it needs neither the stock nor the terms
	buyer      sale.Buyer // if it places an order, or concerns an entry
	orderIDs   []string   // the existing orders that it may change
	paymentRef string     // if it pays the one order
	movesLine  bool       // it ranks or serves the voucher's line
	actor      sale.Actor
	apply      func(*sale.Ledger) (sale.Order, error)
}

func (st step) run(ledger *sale.Ledger) (sale.Order, error) {
	if st.voucherID != 0 && ledger.Vouchers[st.voucherID] == nil {
		return sale.Order{}, sale.ErrVoucherNotFound
	}
	ledger.Actor = st.actor
	return st.apply(ledger)
}

func (st step) mayReturnUnit() bool { return st.voucherID != 0 && len(st.orderIDs) > 0 }

// A result is the order that a step left, or the reason for refusing it.
type result = batch.Result[sale.Order]

// commitQueue runs a batch. It waits only for its queue's own row, so that no other can stop
// all of it. A step whose row was skipped is told that it was not found.
func (s *Service) commitQueue(ctx context.Context, waitFor row, steps []step) []result {
	if waitFor.voucherID != 0 {
		return s.commit(ctx, steps, repo.Rows{IfHeld: repo.Wait})
	}
	return s.commit(ctx, steps, repo.Rows{IfHeld: repo.Skip, Within: waitFor.campaign})
}

// commit runs steps in one transaction, in the order of their arrival. base says how to lock their rows.
func (s *Service) commit(ctx context.Context, steps []step, base repo.Rows) []result {
	rows := withRowsOf(steps, base)
	if s.config.OnBatch != nil && len(rows.Buyers) > 0 {
		s.config.OnBatch(len(rows.Buyers))
	}

	results := make([]result, len(steps))
	var vouchers map[int64]*sale.Voucher
	var lockedAt time.Time
	err := s.store.Write(ctx, rows, func(ledger *sale.Ledger) {
		ledger.Changes.Placed = make([]sale.Order, 0, len(rows.Buyers))
		ledger.Changes.Events = make([]sale.Event, 0, len(steps))
		for i, st := range steps {
			results[i].Value, results[i].Err = st.run(ledger)
		}
		vouchers, lockedAt = ledger.Vouchers, time.Now()
	})

	for _, st := range steps {
		if st.mayReturnUnit() {
			s.cache.Forget(st.voucherID) // even after an error, whose outcome may be unknown
		}
	}
	switch {
	case err == nil:
		for _, voucher := range vouchers {
			s.cache.RememberRead(*voucher, lockedAt)
		}
		return results
	case len(steps) > 1 && repo.IsRowRejected(err):
		// Halving finds the row and spares the others.
		half := len(steps) / 2
		return append(s.commit(ctx, steps[:half], base), s.commit(ctx, steps[half:], base)...)
	default:
		return batch.Fail[sale.Order](len(steps), err)
	}
}

func withRowsOf(steps []step, rows repo.Rows) repo.Rows {
	rows.Vouchers, rows.Buyers = make([]int64, 0, len(steps)), make([]sale.Buyer, 0, len(steps))
	for _, st := range steps {
		if st.voucherID != 0 {
			rows.Vouchers = append(rows.Vouchers, st.voucherID)
		}
		if st.buyer.UserID != "" {
			rows.Buyers = append(rows.Buyers, st.buyer)
		}
		if st.movesLine {
			rows.Lines = append(rows.Lines, st.voucherID)
		}
		for _, id := range st.orderIDs {
			rows.Orders = append(rows.Orders, repo.OrderKey{ID: id, VoucherID: st.voucherID})
		}
		if st.paymentRef != "" {
			rows.Payments = append(rows.Payments, sale.Payment{OrderID: st.orderIDs[0], PaymentRef: st.paymentRef})
		}
	}
	slices.Sort(rows.Vouchers)
	rows.Vouchers = slices.Compact(rows.Vouchers)
	return rows
}
