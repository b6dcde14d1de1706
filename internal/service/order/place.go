package order

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/seckill/seckill/internal/batch"
	"github.com/seckill/seckill/internal/repo"
	"github.com/seckill/seckill/internal/sale"
)

const (
	// maxSeparateVouchers is how many vouchers may be busy before others share a queue.
	maxSeparateVouchers = 4
	// maxSkips is how often a step's voucher may be skipped before the step waits for
	// it in the voucher's own queue. Its holder is usually another instance's batch.
	maxSkips = 5
)

// Place buys one unit for a user and returns once the order has committed.
//
// If ctx ends before a transaction has taken the request, it is refused and
// never runs. If ctx ends later, the error is [sale.ErrOutcomeUnknown].
func (s *Service) Place(ctx context.Context, buyer sale.Buyer) (sale.Order, error) {
	return s.enqueue(ctx, purchase(buyer, sale.NewOrderID(time.Now(), buyer.VoucherID)))
}

func purchase(buyer sale.Buyer, orderID string) step {
	return step{
		voucherID: buyer.VoucherID, buyer: buyer, actor: sale.AsBuyer(buyer.UserID),
		apply: func(ledger *sale.Ledger) (sale.Order, error) { return ledger.Place(buyer, orderID) },
	}
}

// enqueue waits until a transaction that holds the step's voucher has run the step.
// Each queue hands its batches to [Service.commit].
func (s *Service) enqueue(ctx context.Context, st step) (sale.Order, error) {
	if campaign := s.cache.CampaignOf(st.voucherID); campaign != "" {
		return s.enqueueInCampaign(ctx, campaign, st)
	}
	own, shared := row{voucherID: st.voucherID}, row{shard: s.store.ShardOf(st.voucherID)}
	for skips := 0; skips < maxSkips && s.isCrowdSpread(own, shared); skips++ {
		order, err := s.acrossVouchers.Do(ctx, shared, st)
		if errors.Is(err, repo.ErrHeld) {
			break
		}
		if !errors.Is(err, sale.ErrVoucherNotFound) { // a voucher that was skipped looks missing
			return order, fromQueue(err, sale.ErrOutcomeUnknown)
		}
	}
	order, err := s.perRow.Do(ctx, own, st)
	return order, fromQueue(err, sale.ErrOutcomeUnknown)
}

// isCrowdSpread reports whether so many rows are busy that a queue for each would fill its
// transactions with two or three buyers. It then stays true while the queue for all is at work and has room.
// Every queue is correct, so stale counts do no harm.
func (s *Service) isCrowdSpread(own, shared row) bool {
	if _, hasOwnQueue := s.perRow.Waiting(own); hasOwnQueue || s.config.BatchMax == 1 {
		return false
	}
	if waiting, underWay := s.acrossVouchers.Waiting(shared); underWay {
		return waiting < min(s.config.BatchMax, maxRowsLocked)
	}
	return s.perRow.Keys() >= maxSeparateVouchers
}

// fromQueue says what a failure to get through the queue means for a caller.
// ifAbandoned is its meaning when the caller's batch had already begun.
func fromQueue(err, ifAbandoned error) error {
	switch {
	case errors.Is(err, batch.ErrAbandoned):
		return fmt.Errorf("%w: %w", ifAbandoned, err)
	case errors.Is(err, batch.ErrFull):
		return sale.ErrOverloaded
	case errors.Is(err, batch.ErrWithdrawn), errors.Is(err, batch.ErrClosed):
		return fmt.Errorf("%w: %w", sale.ErrUnavailable, err)
	default:
		return err
	}
}
