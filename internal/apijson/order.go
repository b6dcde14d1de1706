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
	ID            string      `json:"id"`
	UserID        string      `json:"user_id"`
	VoucherID     int64       `json:"voucher_id"`
	Status        sale.Status `json:"status"`
	Version       int64       `json:"version"`
	Attempts      int64       `json:"attempts,omitempty"`
	PriceCents    int64       `json:"price_cents"`
	Currency      string      `json:"currency,omitempty"`
	PaymentRef    *string     `json:"payment_ref,omitempty"`
	RedeemCode    string      `json:"redeem_code,omitempty"`
	RedemptionRef *string     `json:"redemption_ref,omitempty"`
	ExpiresAt     *time.Time  `json:"expires_at,omitempty"`
	PaidAt        *time.Time  `json:"paid_at,omitempty"`
	RedeemedAt    *time.Time  `json:"redeemed_at,omitempty"`
	CreatedAt     time.Time   `json:"created_at"`
	UpdatedAt     time.Time   `json:"updated_at"`
}

// FromOrder returns what is shown of o, but for the code that only its owner sees.
func FromOrder(o sale.Order) Order {
	shown := Order{
		ID: o.ID, UserID: o.UserID, VoucherID: o.VoucherID, Status: o.Status, Version: o.Version,
		PriceCents: o.PriceCents, Currency: o.Currency, PaymentRef: o.PaymentRef, RedemptionRef: o.RedemptionRef,
		ExpiresAt: o.ExpiresAt, PaidAt: o.PaidAt, RedeemedAt: o.RedeemedAt, CreatedAt: o.CreatedAt, UpdatedAt: o.UpdatedAt,
	}
	if o.Attempts > 1 {
		shown.Attempts = o.Attempts
	}
	return shown
}
