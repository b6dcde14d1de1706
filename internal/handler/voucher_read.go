package handler

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"github.com/seckill/seckill/internal/apijson"
	"github.com/seckill/seckill/internal/sale"
)

func (h *Handler) getVoucher(r *request) error {
	id, err := r.voucherID("id")
	if err != nil {
		return err
	}
	voucher, err := h.config.Vouchers.Get(r.ctx, id)
	if err == nil && voucher.IsPublic() && voucher.Requires == nil {
		return r.reply(http.StatusOK, apijson.FromVoucher(voucher)) // the same for everyone
	}
	// A missing voucher comes this way too, so that its headers are a hidden one's.
	h.recognize(r)
	if err == nil && !voucher.IsPublic() && !r.isStaff() {
		err = h.admitOwner(r, id)
	}
	if err != nil {
		r.keepPrivate()
		return err
	}
	return r.reply(http.StatusOK, r.showVoucher(voucher))
}

// admitOwner lets someone read a hidden voucher if they have an order for it.
func (h *Handler) admitOwner(r *request, voucherID int64) error {
	if r.caller.UserID == "" {
		return sale.ErrHidden
	}
	switch err := h.config.Orders.Refusal(r.ctx, sale.Buyer{UserID: r.caller.UserID, VoucherID: voucherID}); {
	case errors.Is(err, sale.ErrAlreadyOrdered):
		return nil
	case errors.Is(err, sale.ErrUnavailable), errors.Is(err, sale.ErrOverloaded):
		return err
	default:
		return sale.ErrHidden
	}
}

func (h *Handler) listVouchers(r *request) error {
	q, err := parseVoucherQuery(r.gin.Request.URL.RawQuery)
	if err != nil {
		return err
	}
	h.recognize(r)
	q.ForStaff = r.isStaff()
	page, err := h.config.Vouchers.List(r.ctx, q)
	if err != nil {
		return err
	}
	return r.reply(http.StatusOK, listOf(page, r.showVoucher, func(v sale.Voucher) string { return strconv.FormatInt(v.ID, 10) }))
}

func (r *request) showVoucher(voucher sale.Voucher) apijson.Voucher {
	if r.isStaff() {
		return apijson.FromVoucher(voucher)
	}
	return apijson.PublicVoucher(voucher)
}

func parseVoucherQuery(rawQuery string) (sale.VoucherQuery, error) {
	list, err := parseListQuery(rawQuery, maxVoucherLimit, "state", "campaign", "external_ref")
	if err != nil {
		return sale.VoucherQuery{}, err
	}
	given := list.filters
	q := sale.VoucherQuery{
		State: sale.State(given.Get("state")), Campaign: given.Get("campaign"), ExternalRef: given.Get("external_ref"), Limit: list.limit,
	}
	if list.before != "" {
		if q.BeforeID, err = positive(parseWhole(list.before)); err != nil {
			return q, errCursor
		}
	}
	if given.Has("state") && !slices.Contains(sale.States(), q.State) {
		return q, sale.Invalid("state", fmt.Sprintf("must be one of %v", sale.States()))
	}
	for _, name := range []string{"campaign", "external_ref"} {
		if given.Has(name) {
			err = cmp.Or(err, sale.CheckReference(name, given.Get(name)))
		}
	}
	return q, err
}
