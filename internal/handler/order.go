package handler

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/seckill/seckill/internal/sale"
)

// Orders reads and settles orders.
type Orders interface {
	Get(ctx context.Context, id string) (sale.Order, error)
	List(ctx context.Context, q sale.OrderQuery) (sale.Page[sale.Order], error)
	Pay(ctx context.Context, id, paymentRef string) (sale.Order, error)
	Cancel(ctx context.Context, order sale.Order) (sale.Order, error)
	Refund(ctx context.Context, order sale.Order, restock bool) (sale.Order, error)
}

type orderJSON struct {
	ID         string      `json:"id"`
	UserID     string      `json:"user_id"`
	VoucherID  int64       `json:"voucher_id"`
	Status     sale.Status `json:"status"`
	PriceCents int64       `json:"price_cents"`
	PaymentRef *string     `json:"payment_ref,omitempty"`
	ExpiresAt  *time.Time  `json:"expires_at,omitempty"`
	PaidAt     *time.Time  `json:"paid_at,omitempty"`
	CreatedAt  time.Time   `json:"created_at"`
	UpdatedAt  time.Time   `json:"updated_at"`
}

// renderOrder names each field, so that one added to the domain is not shown by accident.
func renderOrder(o sale.Order) orderJSON {
	return orderJSON{
		ID: o.ID, UserID: o.UserID, VoucherID: o.VoucherID, Status: o.Status, PriceCents: o.PriceCents,
		PaymentRef: o.PaymentRef, ExpiresAt: o.ExpiresAt, PaidAt: o.PaidAt, CreatedAt: o.CreatedAt, UpdatedAt: o.UpdatedAt,
	}
}

func (h *Handler) getOrder(r *request) error {
	return r.replyOrder(h.visibleOrder(r))
}

func (h *Handler) cancelOrder(r *request) error {
	if err := parseObject(r.body).err; err != nil {
		return err
	}
	order, err := h.visibleOrder(r)
	if err != nil {
		return err
	}
	if err := r.enter(voucherShare(order.VoucherID)); err != nil {
		return err
	}
	return r.replyOrder(h.config.Orders.Cancel(r.ctx, order))
}

func (h *Handler) payOrder(r *request) error {
	id, err := r.orderID()
	body := parseObject(r.body, "payment_ref")
	paymentRef := required(body, "payment_ref", asText)
	if err := cmp.Or(body.err, err); err != nil {
		return err
	}
	return r.replyOrder(h.config.Orders.Pay(r.ctx, id, paymentRef))
}

func (h *Handler) refundOrder(r *request) error {
	id, err := r.orderID()
	body := parseObject(r.body, "restock")
	restock := optional(body, "restock", asBoolean).Value
	if err := cmp.Or(body.err, err); err != nil {
		return err
	}
	order, err := h.config.Orders.Get(r.ctx, id)
	if err != nil {
		return err
	}
	if err := r.enter(voucherShare(order.VoucherID)); err != nil {
		return err
	}
	return r.replyOrder(h.config.Orders.Refund(r.ctx, order, restock))
}

func (h *Handler) listOwnOrders(r *request) error {
	var filters []string
	if r.caller.Admin {
		filters = []string{"user_id"}
	}
	q, err := parseOrderQuery(r.gin.Request.URL.RawQuery, filters...)
	if err != nil {
		return err
	}
	q.UserID = cmp.Or(q.UserID, r.caller.UserID)
	return h.listOrders(r, q)
}

func (h *Handler) listVoucherOrders(r *request) error {
	q, err := parseOrderQuery(r.gin.Request.URL.RawQuery, "status", "user_id", "payment_ref")
	if err != nil {
		return err
	}
	voucher, err := h.voucher(r)
	if err != nil {
		return err
	}
	q.VoucherID = voucher.ID
	return h.listOrders(r, q)
}

func (h *Handler) listOrders(r *request, q sale.OrderQuery) error {
	page, err := h.config.Orders.List(r.ctx, q)
	if err != nil {
		return err
	}
	return r.reply(http.StatusOK, listOf(page, renderOrder, func(o sale.Order) string { return o.ID }))
}

// visibleOrder does not reveal that another user's order exists.
func (h *Handler) visibleOrder(r *request) (sale.Order, error) {
	id, err := r.orderID()
	if err != nil {
		return sale.Order{}, err
	}
	order, err := h.config.Orders.Get(r.ctx, id)
	isStaff := r.caller.Admin || r.caller.Payment && r.gin.Request.Method == http.MethodGet
	if err == nil && !isStaff && order.UserID != r.caller.UserID {
		return sale.Order{}, sale.ErrOrderNotFound
	}
	return order, err
}

func (r *request) orderID() (string, error) {
	id, ok := sale.ParseOrderID(r.gin.Param("id"))
	if !ok {
		return "", sale.ErrOrderNotFound
	}
	return id, nil
}

func (r *request) replyOrder(order sale.Order, err error) error {
	if err != nil {
		return err
	}
	return r.reply(http.StatusOK, renderOrder(order))
}
