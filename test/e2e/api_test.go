package e2e

import (
	"fmt"
	"net/http"
	"time"
)

type voucher struct {
	ID               int64
	Title, State     string
	Stock, Total     int
	Paused           bool
	PriceCents       int        `json:"price_cents"`
	PayWithinSeconds int        `json:"pay_within_seconds"`
	BeginTime        time.Time  `json:"begin_time"`
	EndTime          *time.Time `json:"end_time"`
	ServerTime       time.Time  `json:"server_time"`
	DrawTime         time.Time  `json:"draw_time"`
	Commitment       string     `json:"draw_commitment"`
	Seed             string     `json:"draw_seed"`
	Entries, Waiting int
}

func (v voucher) path() string { return fmt.Sprint("/voucher/", v.ID) }

type order struct {
	ID, Status string
	Version    int
	UserID     string `json:"user_id"`
	VoucherID  int64  `json:"voucher_id"`
	PriceCents int    `json:"price_cents"`
	PaymentRef string `json:"payment_ref"`
	Currency   string
	RedeemCode string     `json:"redeem_code"`
	RedeemedAt *time.Time `json:"redeemed_at"`
	ExpiresAt  *time.Time `json:"expires_at"`
	PaidAt     *time.Time `json:"paid_at"`
	CreatedAt  time.Time  `json:"created_at"`
	UpdatedAt  time.Time  `json:"updated_at"`
}

func (o order) path() string { return "/voucher-order/" + o.ID }

type audit struct {
	OK                   bool
	Violations           []string
	Stock, Total, Orders int
	LiveOrders           int            `json:"live_orders"`
	DuplicateUsers       int            `json:"duplicate_users"`
	OrdersByStatus       map[string]int `json:"orders_by_status"`
	SharedPaymentRefs    int            `json:"shared_payment_refs"`
	PaidCents            int            `json:"paid_cents"`
}

type page[T any] struct {
	Items      []T
	NextCursor string `json:"next_cursor"`
}

// These requests may be refused, and return the reply.

func (c client) buy(userID string, v voucher) reply {
	c.t.Helper()
	return c.post(user(userID), "/voucher-order", fields{"voucher_id": v.ID})
}

// buyWith sends claims, which are the inside of a JSON object.
func (c client) buyWith(userID, claims string, v voucher) reply {
	c.t.Helper()
	return c.post(merged(user(userID), headers{"X-User-Claims": "{" + claims + "}"}), "/voucher-order", fields{"voucher_id": v.ID})
}

func (c client) reinstate(who headers, o order) reply {
	c.t.Helper()
	return c.post(who, o.path()+"/reinstate", fields{"version": o.Version})
}

func (c client) revive(o order, ref string) reply {
	c.t.Helper()
	return c.post(cashier, o.path()+"/pay", fields{"payment_ref": ref, "revive": true})
}

func (c client) redeem(code, ref string) reply {
	c.t.Helper()
	return c.post(merchant, "/redemptions", fields{"code": code, "redemption_ref": ref})
}

func (c client) startBuying(userID string, v voucher) func() reply {
	return inFlight(c.t, func() reply { return c.buy(userID, v) })
}

func (c client) pay(o order, ref string) reply {
	c.t.Helper()
	return c.post(cashier, o.path()+"/pay", fields{"payment_ref": ref})
}

func (c client) cancel(o order) reply {
	c.t.Helper()
	return c.post(user(o.UserID), o.path()+"/cancel", nil)
}

func (c client) refund(o order, restock bool) reply {
	c.t.Helper()
	return c.post(cashier, o.path()+"/refund", fields{"restock": restock})
}

func (c client) patch(v voucher, change fields) reply {
	c.t.Helper()
	return c.send(admin, http.MethodPatch, v.path(), change)
}

// These must succeed, and return what was asked for.

func (c client) newVoucher(stock int, terms ...fields) voucher {
	c.t.Helper()
	body := merged(append([]fields{{"title": "A sale", "stock": stock}}, terms...)...)
	return decode[voucher](c.t, created, c.post(admin, "/voucher", body))
}

func (c client) edit(v voucher, change fields) voucher {
	c.t.Helper()
	return decode[voucher](c.t, ok, c.patch(v, change))
}

func (c client) voucher(v voucher) voucher {
	c.t.Helper()
	return decode[voucher](c.t, ok, c.get(nobody, v.path()))
}

func (c client) newOrder(userID string, v voucher) order {
	c.t.Helper()
	return decode[order](c.t, created, persist(func() reply { return c.buy(userID, v) }))
}

func (c client) order(o order) order {
	c.t.Helper()
	return decode[order](c.t, ok, c.get(admin, o.path()))
}

func (c client) codeOf(o order) string {
	c.t.Helper()
	return decode[order](c.t, ok, c.get(user(o.UserID), o.path())).RedeemCode
}

func (c client) audit(v voucher) audit {
	c.t.Helper()
	return decode[audit](c.t, ok, c.get(admin, v.path()+"/audit"))
}

func (c client) awaitState(v voucher, state string) {
	c.t.Helper()
	await(c.t, "the voucher is "+state, func() bool { return c.voucher(v).State == state })
}

func (c client) awaitStatus(o order, status string) {
	c.t.Helper()
	await(c.t, "the order is "+status, func() bool { return c.order(o).Status == status })
}
