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
	voucherID  int64    // zero if it leaves the stock alone
	userID     string   // the buyer, if it places an order
	orderIDs   []string // the existing orders that it may change
	paymentRef string   // if it pays the one order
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

// commitWaiting runs a batch of one voucher's queue.
func (s *Service) commitWaiting(ctx context.Context, _ int64, steps []step) []result {
	return s.commit(ctx, steps, repo.Wait)
}

// commitSkipping runs a batch that serves many rows, so that none can stop the rest.
// A step whose row was skipped is told that it was not found.
func (s *Service) commitSkipping(ctx context.Context, _ oneQueue, steps []step) []result {
	return s.commit(ctx, steps, repo.Skip)
}

// commit runs steps in one transaction, in the order of their arrival.
func (s *Service) commit(ctx context.Context, steps []step, ifHeld repo.IfHeld) []result {
	rows := rowsOf(steps, ifHeld)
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
		return append(s.commit(ctx, steps[:half], ifHeld), s.commit(ctx, steps[half:], ifHeld)...)
	default:
		return batch.Fail[sale.Order](len(steps), err)
	}
}

func rowsOf(steps []step, ifHeld repo.IfHeld) repo.Rows {
	rows := repo.Rows{IfHeld: ifHeld, Vouchers: make([]int64, 0, len(steps)), Buyers: make([]sale.Buyer, 0, len(steps))}
	for _, st := range steps {
		if st.voucherID != 0 {
			rows.Vouchers = append(rows.Vouchers, st.voucherID)
		}
		if st.userID != "" {
			rows.Buyers = append(rows.Buyers, sale.Buyer{UserID: st.userID, VoucherID: st.voucherID})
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
