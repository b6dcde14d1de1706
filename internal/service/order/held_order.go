package order

import (
	"context"
	"errors"
	"time"

	"github.com/seckill/seckill/internal/repo"
	"github.com/seckill/seckill/internal/sale"
)

const (
	// maxOrderWaits bounds the connections that wait for orders' rows.
	maxOrderWaits = 2
	// heldOrderPause is what a caller waits instead when those are all taken.
	heldOrderPause = 50 * time.Millisecond
)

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
		if err := s.AwaitOrder(ctx, orderID); err != nil {
			return sale.Order{}, err
		}
	}
}

// AwaitOrder returns when an order's row is free, or after a brief wait. It skips
// nothing, so its [sale.ErrOrderNotFound] is final.
func (s *Service) AwaitOrder(ctx context.Context, orderID string) error {
	select {
	case s.orderWaits <- struct{}{}:
		defer func() { <-s.orderWaits }()
	default:
		// Lining up for a turn would put a row that is held for a moment behind all that are stuck.
		time.Sleep(heldOrderPause)
		_, err := s.Get(ctx, orderID)
		return err
	}

	ledger, err := s.store.Read(ctx, repo.Rows{Orders: []repo.OrderKey{{ID: orderID}}, IfHeld: repo.WaitBriefly})
	switch {
	case errors.Is(err, repo.ErrHeld):
		return nil
	case err == nil && len(ledger.Orders) == 0:
		return sale.ErrOrderNotFound
	default:
		return err
	}
}
