package handler

import (
	"cmp"
	"context"
	"net/http"

	"github.com/seckill/seckill/internal/apijson"
	"github.com/seckill/seckill/internal/sale"
)

// Orders reads and settles orders.
type Orders interface {
	Get(ctx context.Context, id string) (sale.Order, error)
	List(ctx context.Context, q sale.OrderQuery) (sale.Page[sale.Order], error)
	History(ctx context.Context, order sale.Order) ([]apijson.Event, error)
	Pay(ctx context.Context, by sale.Actor, id, paymentRef string) (sale.Order, error)
	Cancel(ctx context.Context, by sale.Actor, order sale.Order) (sale.Order, error)
	Refund(ctx context.Context, by sale.Actor, order sale.Order, restock bool) (sale.Order, error)
}

func (h *Handler) getOrder(r *request) error {
	return r.replyOrder(h.order(r))
}

func (h *Handler) cancelOrder(r *request) error {
	if err := parseObject(r.body).err; err != nil {
		return err
	}
	order, err := h.order(r)
	if err != nil {
		return err
	}
	if err := r.enter(voucherShare(order.VoucherID)); err != nil {
		return err
	}
	return r.replyOrder(h.config.Orders.Cancel(r.ctx, r.actor(), order))
}

func (h *Handler) payOrder(r *request) error {
	id, err := r.orderID()
	body := parseObject(r.body, "payment_ref")
	paymentRef := required(body, "payment_ref", asText)
	if err := cmp.Or(body.err, err); err != nil {
		return err
	}
	if r.caller.Personal { // only then can the order be the caller's own
		if _, err := h.order(r); err != nil {
			return err
		}
	}
	return r.replyOrder(h.config.Orders.Pay(r.ctx, r.actor(), id, paymentRef))
}

func (h *Handler) refundOrder(r *request) error {
	body := parseObject(r.body, "restock")
	restock := optional(body, "restock", asBoolean).Value
	if body.err != nil {
		return body.err
	}
	order, err := h.order(r)
	if err != nil {
		return err
	}
	if err := r.enter(voucherShare(order.VoucherID)); err != nil {
		return err
	}
	return r.replyOrder(h.config.Orders.Refund(r.ctx, r.actor(), order, restock))
}

// order reads the order that the path names, if the caller may act on it.
func (h *Handler) order(r *request) (sale.Order, error) {
	id, err := r.orderID()
	if err != nil {
		return sale.Order{}, err
	}
	order, err := h.config.Orders.Get(r.ctx, id)
	if err != nil {
		return sale.Order{}, err
	}
	return order, r.admitTo(order)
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
	return r.reply(http.StatusOK, apijson.FromOrder(order))
}
