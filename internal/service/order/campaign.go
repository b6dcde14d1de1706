package order

import (
	"context"
	"errors"

	"github.com/seckill/seckill/internal/repo"
	"github.com/seckill/seckill/internal/sale"
)

// enqueueInCampaign puts all of a campaign's vouchers in one queue, since they take turns at its row anyway.
//
// A step whose voucher is held waits for that outside any transaction, and queues again. If it
// held the voucher while it waited for the campaign, every batch before it would skip that voucher too.
func (s *Service) enqueueInCampaign(ctx context.Context, campaign string, st step) (sale.Order, error) {
	ctx, cancel := context.WithTimeout(ctx, s.config.Timeout)
	defer cancel()
	own, shared := row{campaign: campaign}, row{shard: s.store.ShardOf(st.voucherID)}
	if s.isCrowdSpread(own, shared) {
		order, err := s.acrossVouchers.Do(ctx, shared, st)
		if !errors.Is(err, sale.ErrVoucherNotFound) && !errors.Is(err, repo.ErrHeld) {
			return order, fromQueue(err, sale.ErrOutcomeUnknown)
		}
	}
	for skips := 1; ; skips++ {
		order, err := s.perRow.Do(ctx, own, st)
		// Only the voucher's own queue may wait for a gap in an index, or for a row that a draw keeps taking.
		if errors.Is(err, repo.ErrHeld) || errors.Is(err, sale.ErrVoucherNotFound) && skips >= maxSkips {
			order, err = s.perRow.Do(ctx, row{voucherID: st.voucherID}, st)
		}
		if !errors.Is(err, sale.ErrVoucherNotFound) {
			return order, fromQueue(err, sale.ErrOutcomeUnknown)
		}
		if err := s.awaitVoucher(ctx, st.voucherID); err != nil {
			return sale.Order{}, err
		}
	}
}

// awaitVoucher returns when a voucher's row is free. It skips nothing, so its [sale.ErrVoucherNotFound] is final.
func (s *Service) awaitVoucher(ctx context.Context, voucherID int64) error {
	_, err := s.readWhenFree(ctx, sale.Buyer{VoucherID: voucherID})
	return err
}
