package order

import (
	"context"
	"errors"
	"time"

	"github.com/seckill/seckill/internal/batch"
	"github.com/seckill/seckill/internal/sale"
)

// screenBatchMax bounds the users named in one shared read.
const screenBatchMax = 1000

// Screen returns the refusal that a user would get now, or nil if they may try
// to buy. It takes no buyer's lock and writes nothing.
//
// Waiting callers share one read that begins after they arrived, and that no
// unfinished commit can contradict. So an owner is always told of their order,
// which a cached "sold out" could not promise.
func (s *Service) Screen(ctx context.Context, userID string, voucherID int64) error {
	_, err := s.screening.Do(ctx, voucherID, userID)
	if errors.Is(err, errSkipped) {
		// The wait for a busy row has its own queue, so that it delays no other voucher's crowd.
		_, err = s.screeningBusy.Do(ctx, voucherID, userID)
	}
	return fromQueue(err, sale.ErrUnavailable)
}

func (s *Service) screenBatch(ctx context.Context, voucherID int64, userIDs []string) []batch.Result[struct{}] {
	began := time.Now()
	voucher, orders, err := s.standing(ctx, voucherID, userIDs)
	if errors.Is(err, sale.ErrVoucherNotFound) { // a skipped row looks missing
		err = errSkipped
	}
	if err != nil {
		return batch.Fail[struct{}](len(userIDs), err)
	}
	s.vouchers.RememberRead(voucher, began)
	return refusals(voucher, orders, userIDs)
}

func (s *Service) screenBusyBatch(ctx context.Context, voucherID int64, userIDs []string) []batch.Result[struct{}] {
	voucher, orders, err := s.store.Standing(ctx, voucherID, userIDs)
	if err != nil {
		return batch.Fail[struct{}](len(userIDs), err)
	}
	return refusals(voucher, orders, userIDs)
}

func refusals(voucher sale.Voucher, orders map[string]sale.Order, userIDs []string) []batch.Result[struct{}] {
	results := batch.Fail[struct{}](len(userIDs), voucher.State().Refusal())
	for i, userID := range userIDs {
		if order, found := orders[userID]; found {
			results[i].Err = order.Refuse(sale.ErrAlreadyOrdered)
		}
	}
	return results
}
