package handler

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"strconv"

	"github.com/seckill/seckill/internal/apijson"
	"github.com/seckill/seckill/internal/sale"
)

// Vouchers reads and manages sales.
type Vouchers interface {
	Get(ctx context.Context, id int64) (sale.Voucher, error)
	List(ctx context.Context, q sale.VoucherQuery) (sale.Page[sale.Voucher], error)
	Create(ctx context.Context, by sale.Actor, draft sale.Draft) (sale.Voucher, error)
	Edit(ctx context.Context, by sale.Actor, id int64, edit sale.Edit) (sale.Voucher, error)
	Audit(ctx context.Context, id int64) (sale.Audit, error)
}

func (h *Handler) createVoucher(r *request) error {
	draft, err := parseDraft(r.body)
	if err != nil {
		return err
	}
	voucher, err := h.config.Vouchers.Create(r.ctx, r.actor(), draft)
	if err != nil {
		return err
	}
	r.locate("/voucher/" + strconv.FormatInt(voucher.ID, 10))
	return r.reply(http.StatusCreated, apijson.FromVoucher(voucher))
}

func (h *Handler) editVoucher(r *request) error {
	id, idErr := r.voucherID("id")
	edit, err := parseEdit(r.body)
	if err := cmp.Or(idErr, err); err != nil {
		return err
	}
	if err := r.enter(voucherShare(id)); err != nil {
		return err
	}
	return r.replyVoucher(h.config.Vouchers.Edit(r.ctx, r.actor(), id, edit))
}

func (h *Handler) getVoucher(r *request) error {
	return r.replyVoucher(h.voucher(r))
}

func (h *Handler) listVouchers(r *request) error {
	q, err := parseVoucherQuery(r.gin.Request.URL.RawQuery)
	if err != nil {
		return err
	}
	page, err := h.config.Vouchers.List(r.ctx, q)
	if err != nil {
		return err
	}
	return r.reply(http.StatusOK, listOf(page, apijson.FromVoucher, func(v sale.Voucher) string { return strconv.FormatInt(v.ID, 10) }))
}

func (h *Handler) voucher(r *request) (sale.Voucher, error) {
	id, err := r.voucherID("id")
	if err != nil {
		return sale.Voucher{}, err
	}
	return h.config.Vouchers.Get(r.ctx, id)
}

func (r *request) voucherID(param string) (int64, error) {
	id, err := positive(parseWhole(r.gin.Param(param)))
	if err != nil {
		return 0, sale.Invalid(param, err.Error())
	}
	return id, nil
}

func (r *request) replyVoucher(voucher sale.Voucher, err error) error {
	if err != nil {
		return err
	}
	return r.reply(http.StatusOK, apijson.FromVoucher(voucher))
}

func parseDraft(raw []byte) (sale.Draft, error) {
	body := parseObject(raw, "title", "stock", "price_cents", "external_ref", "paused", "begin_time", "end_time", "pay_within_seconds")
	// There is nothing to clear yet, so null asks for the default.
	maps.DeleteFunc(body.fields, func(_ string, value json.RawMessage) bool { return isNull(value) })

	required(body, "title", asText)
	draft := sale.Draft{
		Stock:       required(body, "stock", asWhole),
		ExternalRef: optional(body, "external_ref", orNull(asText)).Value,
		Terms:       terms(body),
	}
	return draft, body.err
}

func parseEdit(raw []byte) (sale.Edit, error) {
	body := parseObject(raw, "title", "total", "price_cents", "paused", "begin_time", "end_time", "pay_within_seconds")
	edit := terms(body)
	edit.Total = optional(body, "total", asWhole)
	if body.err == nil && len(body.fields) == 0 {
		return edit, sale.Invalid("body", "names no field to change")
	}
	return edit, body.err
}

func terms(body *object) sale.Edit {
	return sale.Edit{
		Title:            optional(body, "title", asText),
		PriceCents:       optional(body, "price_cents", asWhole),
		Paused:           optional(body, "paused", asBoolean),
		BeginTime:        optional(body, "begin_time", asTime),
		EndTime:          optional(body, "end_time", orNull(asTime)),
		PayWithinSeconds: optional(body, "pay_within_seconds", orNull(asWhole)),
	}
}
