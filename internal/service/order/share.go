package order

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/seckill/seckill/internal/batch"
	"github.com/seckill/seckill/internal/repo"
	"github.com/seckill/seckill/internal/sale"
)

// Place buys one unit for a user and returns once the order has committed.
// Buyers who are waiting in the same queue share a transaction.
//
// If ctx ends before a transaction has taken the request, it is refused and
// never runs. If ctx ends later, the error is [sale.ErrOutcomeUnknown].
func (s *Service) Place(ctx context.Context, userID string, voucherID int64) (sale.Order, error) {
	r := request{Buyer: sale.Buyer{UserID: userID, VoucherID: voucherID}, orderID: sale.NewOrderID(time.Now())}
	for try := 0; try < maxMixTries && s.shouldMix(voucherID); try++ {
		if order, err := s.mixing.Do(ctx, struct{}{}, r); !errors.Is(err, errSkipped) {
			return order, fromQueue(err, sale.ErrOutcomeUnknown)
		}
	}
	order, err := s.placing.Do(ctx, voucherID, r)
	return order, fromQueue(err, sale.ErrOutcomeUnknown)
}

// placeBatch runs one voucher's queue.
func (s *Service) placeBatch(ctx context.Context, voucherID int64, requests []request) []result {
	return s.commit(ctx, repo.Rows{IDs: []int64{voucherID}}, requests)
}

// commit places orders in one transaction, if the database accepts them all.
func (s *Service) commit(ctx context.Context, rows repo.Rows, requests []request) []result {
	if s.onBatch != nil {
		s.onBatch(len(requests))
	}
	var results []result
	var vouchers map[int64]*sale.Voucher
	var heldAt time.Time // when their rows were last known to be ours
	toLock := rows
	err := s.store.Transact(ctx, func(tx repo.Tx) (err error) {
		if results, vouchers, err = place(tx, toLock, requests); err == nil {
			// A replay must wait for this attempt's rows, and for no others.
			toLock = repo.Rows{IDs: slices.Collect(maps.Keys(vouchers))}
			heldAt = time.Now()
		}
		return err
	})

	switch {
	case err == nil:
		for _, voucher := range vouchers {
			s.vouchers.RememberRead(*voucher, heldAt)
		}
		return results
	case len(requests) > 1 && repo.IsRowRejected(err):
		// Halving finds the row and spares the others.
		half := len(requests) / 2
		return append(s.commit(ctx, rows, requests[:half]), s.commit(ctx, rows, requests[half:])...)
	default:
		return batch.Fail[sale.Order](len(requests), err)
	}
}
