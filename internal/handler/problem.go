package handler

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/gin-gonic/gin"
	"github.com/gin-gonic/gin/render"

	"github.com/seckill/seckill/internal/auth"
	"github.com/seckill/seckill/internal/sale"
)

// Refusals that only HTTP has.
var (
	errForbidden        = errors.New("forbidden")
	errRouteNotFound    = errors.New("route not found")
	errMethodNotAllowed = errors.New("method not allowed")
	errTooLarge         = errors.New("body too large")
	errRateLimited      = errors.New("rate limited")
)

const noSuchVoucher = "No voucher has this ID. GET /voucher lists them."

// problems is the one place where errors get their status and code. The first
// match wins, and an unknown outcome is first because it wraps its cause.
var problems = []struct {
	err    error
	status int
	code   string
	detail string
}{
	{sale.ErrOutcomeUnknown, 503, "outcome_unknown", "The request may or may not have taken effect. Send it again to find out; a new voucher is safe to send again only with an external_ref."},
	{sale.ErrSoldOut, 409, "sold_out", "No units are left. One may come back if an order is cancelled or expires, and goes first to anyone in the voucher's line."},
	{sale.ErrNotStarted, 409, "not_started", "The sale has not opened. Ask again at its begin_time."},
	{sale.ErrAlreadyOrdered, 409, "already_ordered", "You already have an order for this voucher; see order_id."},
	{sale.ErrEnded, 409, "ended", "The sale has ended."},
	{sale.ErrPaused, 409, "paused", "The sale is paused. Ask again once it resumes."},
	{sale.ErrDrawPending, 409, "draw_pending", "This sale is by a draw, which has not finished. Enter it with POST /voucher/{id}/entry, and ask again after its draw_time."},
	{sale.ErrNoLine, 409, "no_line", "This voucher has no draw and no waitlist. Buy it with POST /voucher-order."},
	{sale.ErrNoDraw, 409, "no_line", "This voucher has no draw."},
	{sale.ErrOrderInProgress, 409, "order_in_progress", "Another request of yours for this voucher is under way. Ask again shortly."},
	{sale.ErrOrderClosed, 409, "order_closed", "The order is closed to this request; see order_status. If the request was a payment, return that payment."},
	{sale.ErrOrderNotPaid, 409, "order_not_paid", "Only a paid order can be refunded or redeemed; see order_status."},
	{sale.ErrOrderChanged, 409, "order_changed", "The order has changed since that version. Read it, and decide again."},
	{sale.ErrLimitReached, 409, "limit_reached", "This person already has an order or an entry for this voucher, or a live order in its campaign."},
	{sale.ErrNoAttemptsLeft, 409, "no_attempts_left", "This order has held a unit as often as the sale allows. Only staff can reinstate it."},
	{sale.ErrAmountMismatch, 409, "amount_mismatch", "The amount is not the order's price. Return the money, and pay with a new payment_ref."},
	{sale.ErrAlreadyRedeemed, 409, "already_redeemed", "This voucher has been used."},
	{sale.ErrRedemptionEnded, 409, "redemption_ended", "The time for using this voucher has passed."},
	{sale.ErrVoucherInUse, 409, "voucher_in_use", "A voucher that has had an order or an entry cannot be deleted. End it or hide it."},
	{sale.ErrNotEligible, 403, "not_eligible", "This sale is not open to your account."},
	{sale.ErrTotalBelowLiveOrders, 409, "total_below_live_orders", "The total cannot be less than the unpaid and paid orders. Ask for a higher one, or pause the sale."},
	{sale.ErrOverloaded, 503, "overloaded", "The service has too much to do, and changed nothing. Ask again shortly."},
	{sale.ErrUnavailable, 503, "unavailable", "The service cannot do this right now, and changed nothing. Ask again shortly."},
	{sale.ErrVoucherNotFound, 404, "voucher_not_found", noSuchVoucher},
	{sale.ErrHidden, 404, "voucher_not_found", noSuchVoucher},
	{sale.ErrCodeNotFound, 404, "code_not_found", "No order has this code. It has 20 letters and digits; check each of them."},
	{sale.ErrEntryNotFound, 404, "entry_not_found", "You have not entered this voucher's line."},
	{sale.ErrOrderNotFound, 404, "order_not_found", "You have no order with this ID. GET /voucher-order lists yours."},
	{sale.ErrCursorExpired, 410, "cursor_expired", "The events after this cursor are no longer kept, or the database was restored to before it. Take a cursor with after=now, export the orders, and go on from that cursor."},
	{auth.ErrUnauthenticated, 401, "unauthenticated", ""},
	{errForbidden, 403, "forbidden", "These credentials may not use this route. /openapi.yaml says which may."},
	{errRouteNotFound, 404, "route_not_found", "There is no such route. /openapi.yaml lists them."},
	{errMethodNotAllowed, 405, "method_not_allowed", "This route does not take this method; see the Allow header."},
	{errTooLarge, 413, "too_large", "The body must be at most 64 KiB."},
	{errRateLimited, 429, "rate_limited", "You are sending requests too fast. Wait a second."},
}

// A problem is an RFC 9457 problem document.
type problem struct {
	Type        string      `json:"type"`
	Title       string      `json:"title"`
	Status      int         `json:"status"`
	Code        string      `json:"code"`
	Detail      string      `json:"detail"`
	Field       string      `json:"field,omitempty"`
	OrderID     string      `json:"order_id,omitempty"`
	OrderStatus sale.Status `json:"order_status,omitempty"`
}

func newProblem(status int, code, detail string) problem {
	return problem{Type: "about:blank", Title: http.StatusText(status), Status: status, Code: code, Detail: detail}
}

// problemFor repeats an error's own text only where it was written for callers.
func problemFor(err error) problem {
	for _, known := range problems {
		if !errors.Is(err, known.err) {
			continue
		}
		p := newProblem(known.status, known.code, known.detail)
		if known.status == http.StatusUnauthorized {
			p.Detail = err.Error()
		}
		if notReady, ok := errors.AsType[notReadyError](err); ok {
			p.Detail = cmp.Or(notReady.detail(), p.Detail)
		}
		if order, ok := errors.AsType[*sale.OrderError](err); ok && known.status == http.StatusConflict {
			p.OrderID, p.OrderStatus = order.OrderID, order.Status
		}
		return p
	}
	if invalid, ok := errors.AsType[*sale.InvalidError](err); ok {
		p := newProblem(http.StatusBadRequest, "invalid_request", invalid.Error()+".")
		p.Field = invalid.Field
		return p
	}
	return newProblem(http.StatusInternalServerError, "internal", "The service has a fault. Report it with this reply's X-Request-Id.")
}

// rendered holds the documents that never vary. They are most of a sale's replies.
var rendered = func() map[problem][]byte {
	documents := map[problem][]byte{}
	for _, known := range problems {
		p := newProblem(known.status, known.code, known.detail)
		if document, err := json.Marshal(p); err == nil {
			documents[p] = document
		}
	}
	return documents
}()

// writeProblem answers with the document for err, and returns its code.
func writeProblem(c *gin.Context, err error) string {
	p := problemFor(err)
	switch {
	case p.Status == http.StatusUnauthorized:
		c.Header("WWW-Authenticate", "Bearer")
	case p.Status == http.StatusTooManyRequests, p.Status == http.StatusServiceUnavailable, p.Code == "order_in_progress":
		c.Header("Retry-After", "1")
	}
	c.Header("Content-Type", "application/problem+json")
	if document, ok := rendered[p]; ok {
		c.Render(p.Status, render.Data{Data: document})
	} else {
		c.JSON(p.Status, p)
	}
	return p.Code
}
