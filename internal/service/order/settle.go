package order

import (
	"context"
	"errors"
	"slices"

	"github.com/seckill/seckill/internal/batch"
	"github.com/seckill/seckill/internal/repo"
	"github.com/seckill/seckill/internal/sale"
)

// Pay records a payment. It leaves the stock alone, so it does not wait for the
// voucher's row behind a crowd of buyers.
func (s *Service) Pay(ctx context.Context, orderID, paymentRef string) (sale.Order, error) {
	if err := sale.CheckReference("payment_ref", paymentRef); err != nil {
		return sale.Order{}, err
	}
	pay := step{orderIDs: []string{orderID}, apply: func(ledger *sale.Ledger) (sale.Order, error) {
		return ledger.Pay(orderID, paymentRef)
	}}
	return s.untilOrderIsFree(ctx, orderID, func(ctx context.Context) (sale.Order, error) {
		order, err := s.payments.Do(ctx, oneQueue{}, pay) // its batch runs in [Service.commit]
		return order, fromQueue(err, sale.ErrOutcomeUnknown)
	})
}

// Cancel ends an unpaid order and puts its unit back on sale.
func (s *Service) Cancel(ctx context.Context, order sale.Order) (sale.Order, error) {
	return s.giveUpUnit(ctx, order, func(ledger *sale.Ledger) (sale.Order, error) { return ledger.Cancel(order.ID) })
}

// Refund ends a paid order. Its unit goes back on sale, or out of the total.
func (s *Service) Refund(ctx context.Context, order sale.Order, restock bool) (sale.Order, error) {
	return s.giveUpUnit(ctx, order, func(ledger *sale.Ledger) (sale.Order, error) { return ledger.Refund(order.ID, restock) })
}

// giveUpUnit queues with the voucher's buyers, since it needs the same row. Of
// order it uses only the IDs, so a stale copy will do.
func (s *Service) giveUpUnit(ctx context.Context, order sale.Order, apply func(*sale.Ledger) (sale.Order, error)) (sale.Order, error) {
	return s.untilOrderIsFree(ctx, order.ID, func(ctx context.Context) (sale.Order, error) {
		return s.enqueue(ctx, step{voucherID: order.VoucherID, orderIDs: []string{order.ID}, apply: apply})
	})
}

// untilOrderIsFree repeats a change whose order was skipped, and so looked missing.
// It waits for that row outside the shared transaction, so that nobody else does.
func (s *Service) untilOrderIsFree(ctx context.Context, orderID string, change func(context.Context) (sale.Order, error)) (sale.Order, error) {
	ctx, cancel := context.WithTimeout(ctx, s.config.Timeout)
	defer cancel()
	for {
		order, err := change(ctx)
		if !errors.Is(err, sale.ErrOrderNotFound) {
			return order, err
		}
		if _, err := s.heldOrders.Do(ctx, orderID, struct{}{}); err != nil {
			return sale.Order{}, fromQueue(err, sale.ErrUnavailable) // or the order is truly missing
		}
	}
}

func (s *Service) awaitOrderBatch(ctx context.Context, orderID string, callers []struct{}) []batch.Result[struct{}] {
	return slices.Repeat([]batch.Result[struct{}]{{Err: s.AwaitOrder(ctx, orderID)}}, len(callers))
}

// AwaitOrder returns when no transaction holds an order's row, or after a brief wait.
// It skips nothing, so its [sale.ErrOrderNotFound] is final.
func (s *Service) AwaitOrder(ctx context.Context, orderID string) error {
	ledger, err := s.store.Read(ctx, repo.Rows{Orders: []string{orderID}, IfHeld: repo.WaitBriefly})
	switch {
	case errors.Is(err, repo.ErrHeld):
		return nil
	case err == nil && len(ledger.Orders) == 0:
		return sale.ErrOrderNotFound
	default:
		return err
	}
}
