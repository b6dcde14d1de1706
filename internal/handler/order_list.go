package handler

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/seckill/seckill/internal/auth"
	"github.com/seckill/seckill/internal/sale"
)

var orderFilters = []string{"status", "payment_ref", "created_from", "created_to"}

// findOrders gives a buyer their own orders, and a role everyone's.
func (h *Handler) findOrders(r *request) error {
	known := append([]string{"voucher_id", "format"}, orderFilters...)
	if r.roles != 0 {
		known = append(known, "user_id")
	}
	q, given, err := parseOrderQuery(r.gin.Request.URL.RawQuery, known...)
	if err != nil {
		return err
	}
	// Someone who is also a buyer gets their own orders, unless more is said.
	if r.roles == 0 || !slices.ContainsFunc(known, given.Has) {
		q.UserID = r.caller.UserID
	}

	switch format := strings.ToLower(given.Get("format")); {
	case format == "" || format == "json":
		return h.listOrders(r, q)
	case format != "csv":
		return sale.Invalid("format", "must be json or csv")
	case !r.roles.Any(auth.Admin | auth.Reader):
		return errForbidden
	case given.Get("limit") != "":
		return sale.Invalid("limit", "does not go with format=csv, which gives every match")
	case q.BeforeID != "":
		return sale.Invalid("cursor", "does not go with format=csv, which gives every match")
	default:
		return h.exportOrders(r, q)
	}
}

func (h *Handler) listVoucherOrders(r *request) error {
	q, _, err := parseOrderQuery(r.gin.Request.URL.RawQuery, append([]string{"user_id"}, orderFilters...)...)
	if err != nil {
		return err
	}
	id, err := r.voucherID("id")
	if err != nil {
		return err
	}
	voucher, err := h.config.Vouchers.Get(r.ctx, id)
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
	return r.reply(http.StatusOK, listOf(page, r.showOrder, func(o sale.Order) string { return o.ID }))
}

func parseOrderQuery(rawQuery string, filters ...string) (sale.OrderQuery, url.Values, error) {
	list, err := parseListQuery(rawQuery, maxOrderLimit, filters...)
	if err != nil {
		return sale.OrderQuery{}, nil, err
	}
	given := list.filters
	q := sale.OrderQuery{
		UserID: given.Get("user_id"), Status: sale.Status(given.Get("status")), PaymentRef: given.Get("payment_ref"), Limit: list.limit,
	}
	if list.before != "" {
		var ok bool
		if q.BeforeID, ok = sale.ParseOrderID(list.before); !ok {
			return q, nil, errCursor
		}
	}
	if given.Has("status") && !slices.Contains(sale.Statuses(), q.Status) {
		return q, nil, sale.Invalid("status", fmt.Sprintf("must be one of %v", sale.Statuses()))
	}
	if given.Has("voucher_id") {
		if q.VoucherID, err = positive(parseWhole(given.Get("voucher_id"))); err != nil {
			return q, nil, sale.Invalid("voucher_id", err.Error())
		}
	}
	if given.Has("user_id") {
		err = sale.CheckUserID("user_id", q.UserID)
	}
	if given.Has("payment_ref") {
		err = cmp.Or(err, sale.CheckReference("payment_ref", q.PaymentRef))
	}
	if err == nil {
		q.CreatedFrom, q.CreatedTo, err = parsePeriod(given)
	}
	return q, given, err
}

func parsePeriod(given url.Values) (from, to time.Time, err error) {
	from, fromErr := timeParameter(given, "created_from")
	to, toErr := timeParameter(given, "created_to")
	if err = cmp.Or(fromErr, toErr); err == nil && !to.IsZero() && to.Before(from) {
		err = sale.Invalid("created_to", "must not be before created_from")
	}
	return from, to, err
}
