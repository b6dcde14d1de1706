package handler

import (
	"net/http"
	"time"

	"github.com/seckill/seckill/internal/sale"
)

type auditJSON struct {
	VoucherID         int64                      `json:"voucher_id"`
	OK                bool                       `json:"ok"`
	Violations        []string                   `json:"violations"`
	Total             int64                      `json:"total"`
	Stock             int64                      `json:"stock"`
	Orders            int64                      `json:"orders"`
	LiveOrders        int64                      `json:"live_orders"`
	DuplicateUsers    int64                      `json:"duplicate_users"`
	OrdersByStatus    map[sale.Status]int64      `json:"orders_by_status"`
	PaidCents         int64                      `json:"paid_cents"`
	SharedPaymentRefs int64                      `json:"shared_payment_refs"`
	EntriesByStatus   map[sale.EntryStatus]int64 `json:"entries_by_status,omitempty"`
	ServerTime        time.Time                  `json:"server_time"`
}

func (h *Handler) auditVoucher(r *request) error {
	id, err := r.voucherID("id")
	if err != nil {
		return err
	}
	audit, err := h.config.Vouchers.Audit(r.ctx, id)
	if err != nil {
		return err
	}
	violations := audit.Violations()
	return r.reply(http.StatusOK, auditJSON{
		VoucherID:         id,
		OK:                len(violations) == 0,
		Violations:        violations,
		Total:             audit.Voucher.Total,
		Stock:             audit.Voucher.Stock,
		Orders:            audit.Orders(),
		LiveOrders:        audit.LiveOrders(),
		DuplicateUsers:    audit.DuplicateUsers,
		OrdersByStatus:    audit.OrdersByStatus,
		PaidCents:         audit.PaidCents,
		SharedPaymentRefs: audit.SharedPaymentRefs,
		EntriesByStatus:   audit.EntriesByStatus,
		ServerTime:        audit.Voucher.AsOf,
	})
}
