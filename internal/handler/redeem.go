package handler

import (
	"cmp"
	"errors"
	"time"

	"github.com/seckill/seckill/internal/auth"
	"github.com/seckill/seckill/internal/sale"
)

// A caller may send this many codes that name no order. Good codes are not counted.
const (
	codeMissBurst       = 20
	codeMissesPerSecond = 1
)

func (h *Handler) redeem(r *request) error {
	code, redemption, err := parseRedemption(r.body)
	if err != nil {
		return err
	}
	order, err := h.orderWithCode(r, code)
	if err != nil {
		return err
	}
	if err := r.admitTo(order); err != nil {
		return err
	}
	if err := r.enter(voucherShare(order.VoucherID)); err != nil {
		return err
	}
	return r.replyOrder(h.config.Orders.Redeem(r.ctx, r.actor(), order, redemption))
}

// orderWithCode refuses a caller who has missed too often before it looks, or the
// answer to a good guess would still stand out.
func (h *Handler) orderWithCode(r *request, code string) (sale.Order, error) {
	caller := "user " + r.caller.UserID
	if !r.caller.Personal {
		caller = "token " + auth.BearerToken(r.gin.Request.Header)
	}
	if !h.codeMisses.wouldAllow(caller, time.Now()) {
		return sale.Order{}, errRateLimited
	}
	if id, ok := r.codes.OrderID(code); ok {
		if order, err := h.config.Orders.Get(r.ctx, id); !errors.Is(err, sale.ErrOrderNotFound) {
			return order, err
		}
	}
	if !h.codeMisses.allow(caller, time.Now()) {
		return sale.Order{}, errRateLimited
	}
	return sale.Order{}, sale.ErrCodeNotFound
}

func parseRedemption(raw []byte) (code string, r sale.Redemption, err error) {
	body := parseObject(raw, "code", "redemption_ref", "dry_run")
	code = required(body, "code", asText)
	r.DryRun = optional(body, "dry_run", asBoolean).Value
	if r.DryRun && body.fields["redemption_ref"] == nil {
		return code, r, body.err
	}
	r.Ref = required(body, "redemption_ref", asText)
	return code, r, cmp.Or(body.err, sale.CheckReference("redemption_ref", r.Ref))
}
