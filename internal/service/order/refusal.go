package order

import (
	"context"
	"errors"
	"slices"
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
	if !errors.Is(err, sale.ErrVoucherNotFound) {
		return fromQueue(err, sale.ErrUnavailable)
	}
	ledger, err := s.readWhenFree(ctx, buyer) // a held row was skipped
	if err != nil {
		return err
	}
	return ledger.Refusal(buyer)
}

// readWhenFree waits for a voucher's row in a queue of its own, so that it delays no other
// voucher's crowd. Its callers share the ledger, and must not change it.
func (s *Service) readWhenFree(ctx context.Context, buyer sale.Buyer) (*sale.Ledger, error) {
	ledger, err := s.heldReads.Do(ctx, buyer.VoucherID, buyer)
	return ledger, fromQueue(err, sale.ErrUnavailable)
}

func (s *Service) refusalBatch(ctx context.Context, voucherID int64, buyers []sale.Buyer) []batch.Result[struct{}] {
	began := time.Now()
	ledger, err := s.readThroughFilter(ctx, voucherID, buyers)
	if err != nil {
		return batch.Fail[struct{}](len(buyers), err)
	}
	s.cache.RememberRead(*ledger.Vouchers[voucherID], began)
	results := make([]batch.Result[struct{}], len(buyers))
	for i, buyer := range buyers {
		results[i].Err = ledger.Refusal(buyer)
	}
	return results
}

func (s *Service) heldReadBatch(ctx context.Context, voucherID int64, buyers []sale.Buyer) []batch.Result[*sale.Ledger] {
	ledger, err := s.readBuyers(ctx, voucherID, buyers, repo.Wait)
	return slices.Repeat([]batch.Result[*sale.Ledger]{{Value: ledger, Err: err}}, len(buyers))
}

// readBuyers reads a voucher, and then the given users' orders and entries for it.
func (s *Service) readBuyers(ctx context.Context, voucherID int64, buyers []sale.Buyer, ifHeld repo.IfHeld) (*sale.Ledger, error) {
	rows := repo.Rows{Vouchers: []int64{voucherID}, Buyers: buyers, IfHeld: ifHeld}
	ledger, err := s.store.Read(ctx, rows)
	if err == nil && ledger.Vouchers[voucherID] == nil {
		return nil, sale.ErrVoucherNotFound
	}
	return ledger, err
}
