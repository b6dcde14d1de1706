package apijson

import (
	"time"

	"github.com/seckill/seckill/internal/sale"
)

// A Voucher is a sale.
type Voucher struct {
	ID               int64      `json:"id"`
	Title            string     `json:"title"`
	Stock            int64      `json:"stock"`
	Total            int64      `json:"total"`
	PriceCents       int64      `json:"price_cents"`
	ExternalRef      *string    `json:"external_ref,omitempty"`
	Paused           bool       `json:"paused"`
	BeginTime        time.Time  `json:"begin_time"`
	EndTime          *time.Time `json:"end_time,omitempty"`
	PayWithinSeconds *int64     `json:"pay_within_seconds,omitempty"`
	CreatedAt        time.Time  `json:"created_at"`
	UpdatedAt        time.Time  `json:"updated_at"`
	ServerTime       time.Time  `json:"server_time"`
	State            sale.State `json:"state"`
}

// FromVoucher returns what anyone may see of v.
func FromVoucher(v sale.Voucher) Voucher {
	return Voucher{
		ID: v.ID, Title: v.Title, Stock: v.Stock, Total: v.Total, PriceCents: v.PriceCents, ExternalRef: v.ExternalRef,
		Paused: v.Paused, BeginTime: v.BeginTime, EndTime: v.EndTime, PayWithinSeconds: v.PayWithinSeconds,
		CreatedAt: v.CreatedAt, UpdatedAt: v.UpdatedAt, ServerTime: v.AsOf, State: v.State(),
	}
}
