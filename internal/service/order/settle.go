package order

import (
	"context"
	"errors"

	"github.com/seckill/seckill/internal/repo"
	"github.com/seckill/seckill/internal/sale"
)

// Pay records a payment. It leaves the stock alone, so it does not wait for the
// voucher's row behind a crowd of buyers.
func (s *Service) Pay(ctx context.Context, by sale.Actor, orderID, paymentRef string) (sale.Order, error) {
	if err := sale.CheckReference("payment_ref", paymentRef); err != nil {
		return sale.Order{}, err
	}
	pay := step{orderIDs: []string{orderID}, paymentRef: paymentRef, actor: by, apply: func(ledger *sale.Ledger) (sale.Order, error) {
		return ledger.Pay(orderID, paymentRef)
	}}
	return s.untilOrderIsFree(ctx, orderID, func(ctx context.Context) (sale.Order, error) {
		order, err := s.payments.Do(ctx, oneQueue{}, pay) // its batch runs in [Service.commit]
		if errors.Is(err, repo.ErrHeld) {
			// Some payment of the batch was blocked. Alone, this one delays no other.
			alone := s.commit(ctx, []step{pay}, repo.Wait)[0]
			return alone.Value, alone.Err
		}
		return order, fromQueue(err, sale.ErrOutcomeUnknown)
	})
}

// Cancel ends an unpaid order and puts its unit back on sale.
func (s *Service) Cancel(ctx context.Context, by sale.Actor, order sale.Order) (sale.Order, error) {
	return s.giveUpUnit(ctx, by, order, func(ledger *sale.Ledger) (sale.Order, error) { return ledger.Cancel(order.ID) })
}

// Refund ends a paid order. Its unit goes back on sale, or out of the total.
func (s *Service) Refund(ctx context.Context, by sale.Actor, order sale.Order, restock bool) (sale.Order, error) {
	return s.giveUpUnit(ctx, by, order, func(ledger *sale.Ledger) (sale.Order, error) { return ledger.Refund(order.ID, restock) })
}

// giveUpUnit queues with the voucher's buyers, since it needs the same row. Of
// order it uses only the IDs, so a stale copy will do.
func (s *Service) giveUpUnit(ctx context.Context, by sale.Actor, order sale.Order, apply func(*sale.Ledger) (sale.Order, error)) (sale.Order, error) {
	return s.untilOrderIsFree(ctx, order.ID, func(ctx context.Context) (sale.Order, error) {
		return s.enqueue(ctx, step{voucherID: order.VoucherID, orderIDs: []string{order.ID}, actor: by, apply: apply})
	})
}
