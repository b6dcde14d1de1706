package seckill

import (
	"context"

	"github.com/seckill/seckill/internal/sale"
)

// Lines is the part of the order service that takes entries.
type Lines interface {
	// Enter returns once the entry has committed, or its outcome is unknown.
	Enter(ctx context.Context, buyer sale.Buyer) (entry sale.Entry, isNew bool, err error)
	// EntryOrRefusal returns the entry that the user has, or what they would be told. It needs no transaction.
	EntryOrRefusal(ctx context.Context, buyer sale.Buyer) (entry sale.Entry, hasEntered bool, err error)
}

// Enter is [Service.Buy] for a place in a voucher's line. It takes the same lock.
func (s *Service) Enter(ctx context.Context, buyer sale.Buyer) (entry sale.Entry, isNew bool, err error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), s.Timeout)
	defer cancel()

	voucher, err := s.Vouchers.Get(ctx, buyer.VoucherID)
	if err != nil {
		return sale.Entry{}, false, err
	}
	if voucher.AdmitToLine(buyer) != nil { // as in turnAwayIfClosed
		if entry, hasEntered, err := s.Lines.EntryOrRefusal(ctx, buyer); hasEntered || err != nil {
			return entry, false, err
		}
	}

	ctx, unlock, err := s.Locks.Lock(ctx, buyer.UserID, buyer.VoucherID)
	if err != nil {
		return sale.Entry{}, false, err
	}
	defer unlock()

	return s.Lines.Enter(ctx, buyer)
}
