package handler

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/seckill/seckill/internal/sale"
)

func (h *Handler) payOrder(r *request) error {
	id, err := r.orderID()
	body := parseObject(r.body, "payment_ref", "amount_cents", "revive")
	charge := sale.Charge{
		Payment:     sale.Payment{OrderID: id, PaymentRef: required(body, "payment_ref", asText)},
		AmountCents: optional(body, "amount_cents", orNull(asWhole)).Value,
		Revive:      optional(body, "revive", asBoolean).Value,
	}
	if err := cmp.Or(body.err, err); err != nil {
		return err
	}
	if r.caller.Personal { // only then can the order be the caller's own
		if _, err := h.order(r); err != nil {
			return err
		}
	}
	order, err := h.config.Orders.Pay(r.ctx, r.actor(), charge)
	if !errors.Is(err, sale.ErrNeedsVoucher) {
		return r.replyOrder(order, err)
	}
	if err := r.enter(voucherShare(order.VoucherID)); err != nil {
		return err
	}
	ctx, cancel := context.WithDeadline(r.ctx, r.began.Add(h.config.Timeout))
	defer cancel()
	return r.replyOrder(h.config.Orders.Revive(ctx, r.actor(), order, charge))
}

func (h *Handler) refundOrder(r *request) error {
	body := parseObject(r.body, "restock", "force", "reason")
	terms := sale.RefundTerms{Restock: optional(body, "restock", asBoolean).Value, Force: optional(body, "force", asBoolean).Value}
	order, by, err := h.beginChange(r, body)
	if err != nil {
		return err
	}
	return r.replyOrder(h.config.Orders.Refund(r.ctx, by, order, terms))
}

func (h *Handler) cancelOrder(r *request) error {
	body := parseObject(r.body, "version", "reason")
	seen := optional(body, "version", asID).Value // left out, it is [sale.AnyVersion]
	order, by, err := h.beginChange(r, body)
	if err != nil {
		return err
	}
	return r.replyOrder(h.config.Orders.Cancel(r.ctx, by, order, seen))
}

func (h *Handler) reinstateOrder(r *request) error {
	body := parseObject(r.body, "version", "reason")
	seen := required(body, "version", asID)
	order, by, err := h.beginChange(r, body)
	if err != nil {
		return err
	}
	return r.replyOrder(h.config.Orders.Reinstate(r.ctx, by, order, seen, r.isStaff()))
}

func (h *Handler) extendOrder(r *request) error {
	body := parseObject(r.body, "expires_at", "reason")
	deadline := required(body, "expires_at", asTime)
	order, by, err := h.beginChange(r, body)
	if err != nil {
		return err
	}
	return r.replyOrder(h.config.Orders.Extend(r.ctx, by, order, deadline))
}

// beginChange checks the body, reads the path's order, and moves to its voucher's share of the gate.
func (h *Handler) beginChange(r *request, body *object) (order sale.Order, by sale.Actor, err error) {
	reason := strings.TrimSpace(optional(body, "reason", orZero(asText)).Value)
	if err := cmp.Or(body.err, sale.CheckReason(reason)); err != nil {
		return order, by, err
	}
	if order, err = h.order(r); err != nil {
		return order, by, err
	}
	if reason != "" && r.roles == 0 {
		return order, by, sale.Invalid("reason", "is for staff, on other people's orders; leave it out")
	}
	by = r.actor()
	by.Reason = reason
	return order, by, r.enter(voucherShare(order.VoucherID))
}
