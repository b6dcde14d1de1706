package order

import (
	"cmp"
	"context"

	"github.com/seckill/seckill/internal/apijson"
	"github.com/seckill/seckill/internal/batch"
	"github.com/seckill/seckill/internal/sale"
)

// Get reads one order. Waiting callers share a read that begins after they arrived.
func (s *Service) Get(ctx context.Context, id string) (sale.Order, error) {
	ctx, cancel := context.WithTimeout(ctx, s.config.Timeout)
	defer cancel()
	order, err := s.reads.Do(ctx, oneQueue{}, id)
	return order, fromQueue(err, sale.ErrUnavailable)
}

func (s *Service) getBatch(ctx context.Context, _ oneQueue, ids []string) []result {
	orders, err := s.store.Orders(ctx, ids)
	byID := make(map[string]sale.Order, len(orders))
	for _, order := range orders {
		byID[order.ID] = order
	}
	results := batch.Fail[sale.Order](len(ids), cmp.Or(err, sale.ErrOrderNotFound))
	for i, id := range ids {
		if order, found := byID[id]; found {
			results[i] = result{Value: order}
		}
	}
	return results
}

// List reads one page of orders.
func (s *Service) List(ctx context.Context, q sale.OrderQuery) (sale.Page[sale.Order], error) {
	return s.store.ListOrders(ctx, q)
}

// History reads the kept events of an order, oldest first.
func (s *Service) History(ctx context.Context, order sale.Order) ([]apijson.Event, error) {
	return s.store.History(ctx, order)
}
