package handler

import (
	"context"
	"net/http"
	"time"

	"github.com/seckill/seckill/internal/apijson"
	"github.com/seckill/seckill/internal/sale"
)

// Orders reads and changes orders.
type Orders interface {
	Get(ctx context.Context, id string) (sale.Order, error)
	List(ctx context.Context, q sale.OrderQuery) (sale.Page[sale.Order], error)
	History(ctx context.Context, order sale.Order) ([]apijson.Event, error)
	Refusal(ctx context.Context, buyer sale.Buyer) error

	Pay(ctx context.Context, by sale.Actor, charge sale.Charge) (sale.Order, error)
	Revive(ctx context.Context, by sale.Actor, order sale.Order, charge sale.Charge) (sale.Order, error)
	Refund(ctx context.Context, by sale.Actor, order sale.Order, terms sale.RefundTerms) (sale.Order, error)
	Cancel(ctx context.Context, by sale.Actor, order sale.Order, seen int64) (sale.Order, error)
	Reinstate(ctx context.Context, by sale.Actor, order sale.Order, seen int64, byStaff bool) (sale.Order, error)
	Extend(ctx context.Context, by sale.Actor, order sale.Order, deadline time.Time) (sale.Order, error)
	Redeem(ctx context.Context, by sale.Actor, order sale.Order, r sale.Redemption) (sale.Order, error)
}

func (h *Handler) getOrder(r *request) error {
	return r.replyOrder(h.order(r))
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
	return r.reply(http.StatusOK, r.showOrder(order))
}

// showOrder adds a paid order's code for its owner, unless a role's token came with the request.
func (r *request) showOrder(order sale.Order) apijson.Order {
	shown := apijson.FromOrder(order)
	if order.Status == sale.Paid && order.UserID == r.caller.UserID && (r.caller.Roles == 0 || r.caller.Personal) {
		shown.RedeemCode = r.codes.Of(order.ID)
		r.keepPrivate()
	}
	return shown
}
