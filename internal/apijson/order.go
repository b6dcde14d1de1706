// Package apijson is the JSON form of orders, vouchers and events, which replies,
// the stored feed and webhooks share. It names each field, so that one added to the
// domain is not shown by accident.
package apijson

import (
	"time"

	"github.com/seckill/seckill/internal/sale"
)

// An Order is one user's claim on a unit.
type Order struct {
	ID         string      `json:"id"`
	UserID     string      `json:"user_id"`
	VoucherID  int64       `json:"voucher_id"`
	Status     sale.Status `json:"status"`
	Version    int64       `json:"version"`
	PriceCents int64       `json:"price_cents"`
	PaymentRef *string     `json:"payment_ref,omitempty"`
	ExpiresAt  *time.Time  `json:"expires_at,omitempty"`
	PaidAt     *time.Time  `json:"paid_at,omitempty"`
	CreatedAt  time.Time   `json:"created_at"`
	UpdatedAt  time.Time   `json:"updated_at"`
}

// FromOrder returns what is shown of o.
func FromOrder(o sale.Order) Order {
	return Order{
		ID: o.ID, UserID: o.UserID, VoucherID: o.VoucherID, Status: o.Status, Version: o.Version, PriceCents: o.PriceCents,
		PaymentRef: o.PaymentRef, ExpiresAt: o.ExpiresAt, PaidAt: o.PaidAt, CreatedAt: o.CreatedAt, UpdatedAt: o.UpdatedAt,
	}
}
