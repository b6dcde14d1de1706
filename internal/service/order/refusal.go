package order

import (
	"context"
	"errors"
	"time"

	"github.com/seckill/seckill/internal/batch"
	"github.com/seckill/seckill/internal/repo"
	"github.com/seckill/seckill/internal/sale"
)

// Refusal returns what a user would be told now, or nil if they may try to buy.
// It takes no buyer's lock and writes nothing.
//
// Waiting callers share one read that begins after they arrived, and that no
// unfinished commit can contradict. So an owner is always told of their order,
// which a cached "sold out" could not promise.
func (s *Service) Refusal(ctx context.Context, buyer sale.Buyer) error {
	_, err := s.refusals.Do(ctx, buyer.VoucherID, buyer)
	if errors.Is(err, sale.ErrVoucherNotFound) {
		// A held row was skipped. The wait for it has its own queue, so that it delays
		// no other voucher's crowd.
		_, err = s.heldRefusals.Do(ctx, buyer.VoucherID, buyer)
	}
	return fromQueue(err, sale.ErrUnavailable)
}

func (s *Service) refusalBatch(ctx context.Context, voucherID int64, buyers []sale.Buyer) []batch.Result[struct{}] {
	began := time.Now()
	ledger, err := s.readThroughFilter(ctx, voucherID, buyers)
	if err != nil {
		return batch.Fail[struct{}](len(buyers), err)
	}
	s.cache.RememberRead(*ledger.Vouchers[voucherID], began)
	return refusalsOf(ledger, buyers)
}

func (s *Service) heldRefusalBatch(ctx context.Context, voucherID int64, buyers []sale.Buyer) []batch.Result[struct{}] {
	ledger, err := s.readBuyers(ctx, voucherID, buyers, repo.Wait)
	if err != nil {
		return batch.Fail[struct{}](len(buyers), err)
	}
	return refusalsOf(ledger, buyers)
}

// readBuyers reads a voucher, and then the given users' orders for it.
func (s *Service) readBuyers(ctx context.Context, voucherID int64, buyers []sale.Buyer, ifHeld repo.IfHeld) (*sale.Ledger, error) {
	rows := repo.Rows{Vouchers: []int64{voucherID}, Buyers: buyers, IfHeld: ifHeld}
	ledger, err := s.store.Read(ctx, rows)
	if err == nil && ledger.Vouchers[voucherID] == nil {
		return nil, sale.ErrVoucherNotFound
	}
	return ledger, err
}

func refusalsOf(ledger *sale.Ledger, buyers []sale.Buyer) []batch.Result[struct{}] {
	results := make([]batch.Result[struct{}], len(buyers))
	for i, buyer := range buyers {
		if buyer.UserID != "" { // or else it only waited for the row
			results[i].Err = ledger.Refusal(buyer)
		}
	}
	return results
}
