package order

import (
	"context"
	"errors"
	"time"

	"github.com/seckill/seckill/internal/repo"
	"github.com/seckill/seckill/internal/sale"
)

// Pay records a payment. It leaves the stock alone, so it does not wait for the voucher's row
// behind a crowd of buyers. After [sale.ErrNeedsVoucher], call [Service.Revive].
func (s *Service) Pay(ctx context.Context, by sale.Actor, charge sale.Charge) (sale.Order, error) {
	if err := sale.CheckReference("payment_ref", charge.PaymentRef); err != nil {
		return sale.Order{}, err
	}
	return s.changeAlone(ctx, charge.OrderID, paying(by, charge))
}

// Revive is [Service.Pay] with the voucher's row, so that an expired order can take a unit.
func (s *Service) Revive(ctx context.Context, by sale.Actor, order sale.Order, charge sale.Charge) (sale.Order, error) {
	return s.changeWithVoucher(ctx, order, paying(by, charge))
}

func paying(by sale.Actor, charge sale.Charge) step {
	return step{actor: by, paymentRef: charge.PaymentRef, apply: func(l *sale.Ledger) (sale.Order, error) { return l.Pay(charge) }}
}

// Extend gives an unpaid order a later deadline.
func (s *Service) Extend(ctx context.Context, by sale.Actor, order sale.Order, deadline time.Time) (sale.Order, error) {
	extend := func(l *sale.Ledger) (sale.Order, error) { return l.Extend(order.ID, deadline) }
	return s.changeAlone(ctx, order.ID, step{actor: by, apply: extend})
}

// Cancel ends an unpaid order and puts its unit back on sale.
func (s *Service) Cancel(ctx context.Context, by sale.Actor, order sale.Order, seen int64) (sale.Order, error) {
	cancel := func(l *sale.Ledger) (sale.Order, error) { return l.Cancel(order.ID, seen) }
	return s.changeWithVoucher(ctx, order, step{actor: by, apply: cancel})
}

// Reinstate makes a cancelled or expired order unpaid again.
func (s *Service) Reinstate(ctx context.Context, by sale.Actor, order sale.Order, seen int64, byStaff bool) (sale.Order, error) {
	reinstate := func(l *sale.Ledger) (sale.Order, error) { return l.Reinstate(order.ID, seen, byStaff) }
	return s.changeWithVoucher(ctx, order, step{actor: by, apply: reinstate})
}

// Refund ends a paid order. Its unit goes back on sale, or out of the total.
func (s *Service) Refund(ctx context.Context, by sale.Actor, order sale.Order, terms sale.RefundTerms) (sale.Order, error) {
	refund := func(l *sale.Ledger) (sale.Order, error) { return l.Refund(order.ID, terms) }
	return s.changeWithVoucher(ctx, order, step{actor: by, apply: refund})
}

// Redeem marks a paid order as used.
func (s *Service) Redeem(ctx context.Context, by sale.Actor, order sale.Order, r sale.Redemption) (sale.Order, error) {
	redeem := func(l *sale.Ledger) (sale.Order, error) { return l.Redeem(order.ID, r) }
	return s.changeWithVoucher(ctx, order, step{actor: by, apply: redeem})
}

// changeAlone queues a step that needs only an order's row with the payments.
func (s *Service) changeAlone(ctx context.Context, orderID string, st step) (sale.Order, error) {
	st.orderIDs = []string{orderID}
	return s.untilOrderIsFree(ctx, orderID, func(ctx context.Context) (sale.Order, error) {
		order, err := s.payments.Do(ctx, row{shard: s.store.ShardOfOrder(orderID)}, st) // its batch runs in [Service.commit]
		if errors.Is(err, repo.ErrHeld) {
			// Some step of the batch was blocked. Alone, this one delays no other.
			alone := s.commit(ctx, []step{st}, repo.Rows{IfHeld: repo.Wait})[0]
			return alone.Value, alone.Err
		}
		return order, fromQueue(err, sale.ErrOutcomeUnknown)
	})
}

// changeWithVoucher queues a step with the voucher's buyers, since it needs the same
// row. Of order it uses only the IDs, so a stale copy will do.
func (s *Service) changeWithVoucher(ctx context.Context, order sale.Order, st step) (sale.Order, error) {
	st.voucherID, st.orderIDs = order.VoucherID, []string{order.ID}
	return s.untilOrderIsFree(ctx, order.ID, func(ctx context.Context) (sale.Order, error) { return s.enqueue(ctx, st) })
}
