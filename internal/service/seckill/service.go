// Package seckill is the lock service. It holds a buyer's lock around the order
// service's transaction, and knows nothing of SQL or HTTP.
package seckill

import (
	"context"
	"time"

	"github.com/seckill/seckill/internal/sale"
)

// Locks keeps instances from working for the same buyer at once.
type Locks interface {
	// Lock returns ctx, with the lock's span if tracing is on, and the function that ends the hold.
	Lock(ctx context.Context, userID string, voucherID int64) (traced context.Context, unlock func(), err error)
}

// Orders is the order service.
type Orders interface {
	// Place returns once the order has committed, or its outcome is unknown.
	Place(ctx context.Context, buyer sale.Buyer) (sale.Order, error)
	// Refusal returns what the user would be told, or nil. It needs no transaction.
	Refusal(ctx context.Context, buyer sale.Buyer) error
}

// Vouchers gives a recent view of a voucher.
type Vouchers interface {
	Get(ctx context.Context, id int64) (sale.Voucher, error)
}

// A Service sells vouchers.
type Service struct {
	Locks    Locks
	Orders   Orders
	Lines    Lines
	Vouchers Vouchers
	Timeout  time.Duration // of one order
}

// Buy orders one unit of a voucher for a user.
func (s *Service) Buy(ctx context.Context, buyer sale.Buyer) (sale.Order, error) {
	// A client that hangs up must not free the lock while its order is being written.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), s.Timeout)
	defer cancel()

	if err := s.turnAwayIfClosed(ctx, buyer); err != nil {
		return sale.Order{}, err
	}

	ctx, unlock, err := s.Locks.Lock(ctx, buyer.UserID, buyer.VoucherID)
	if err != nil {
		return sale.Order{}, err
	}
	defer unlock()

	return s.Orders.Place(ctx, buyer)
}

// turnAwayIfClosed spares the lock the crowds that come too early, too late or uninvited.
// The cached state only picks the path: on either one, the database decides.
func (s *Service) turnAwayIfClosed(ctx context.Context, buyer sale.Buyer) error {
	voucher, err := s.Vouchers.Get(ctx, buyer.VoucherID)
	if err != nil || voucher.State() == sale.Open && voucher.Admit(buyer) == nil {
		return err
	}
	return s.Orders.Refusal(ctx, buyer)
}
