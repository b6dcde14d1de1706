package handler

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/seckill/seckill/internal/auth"
	"github.com/seckill/seckill/internal/sale"
)

// An order's ID is this and its voucher's one digit.
const orderIDPrefix = "0000000000000000000"

// stuckShop keeps whoever needs voucher 1's row, or a list, until it is closed.
type stuckShop chan struct{}

func (s stuckShop) lock(voucherID int64) (sale.Order, error) {
	if voucherID == 1 {
		<-s
	}
	return sale.Order{}, nil
}

func (s stuckShop) Buy(_ context.Context, buyer sale.Buyer) (sale.Order, error) {
	return s.lock(buyer.VoucherID)
}

func (stuckShop) Identify(r *http.Request) (auth.Caller, error) {
	return auth.Caller{UserID: "ann", Roles: map[string]auth.Roles{"admin": auth.Admin}[r.Header.Get("Role")]}, nil
}

type stuckOrders struct {
	Orders
	shop stuckShop
}

func voucherOf(orderID string) int64 { return int64(orderID[len(orderIDPrefix)] - '0') }

func (stuckOrders) Get(_ context.Context, id string) (sale.Order, error) {
	return sale.Order{ID: id, UserID: "ann", VoucherID: voucherOf(id)}, nil
}

func (stuckOrders) Pay(context.Context, sale.Actor, sale.Charge) (sale.Order, error) {
	return sale.Order{}, nil
}

func (o stuckOrders) Cancel(_ context.Context, _ sale.Actor, order sale.Order, _ int64) (sale.Order, error) {
	return o.shop.lock(order.VoucherID)
}

func (o stuckOrders) Refund(_ context.Context, _ sale.Actor, order sale.Order, _ sale.RefundTerms) (sale.Order, error) {
	return o.shop.lock(order.VoucherID)
}

type stuckVouchers struct {
	Vouchers
	shop stuckShop
}

func (v stuckVouchers) Edit(_ context.Context, _ sale.Actor, id int64, _ sale.Edit) (sale.Voucher, error) {
	_, err := v.shop.lock(id)
	return sale.Voucher{}, err
}

func (v stuckVouchers) List(context.Context, sale.VoucherQuery) (sale.Page[sale.Voucher], error) {
	<-v.shop
	return sale.Page[sale.Voucher]{}, nil
}

// A call has # in place of its voucher's ID.
type call struct{ role, method, path, body string }

func (c call) status(h *Handler, voucher string) int {
	with := strings.NewReplacer("#", voucher).Replace
	request, reply := httptest.NewRequest(c.method, with(c.path), strings.NewReader(with(c.body))), httptest.NewRecorder()
	request.Header.Set("Role", c.role)
	h.ServeHTTP(reply, request)
	return reply.Code
}

func TestStuckRequestsShutOutOnlyTheirOwnShare(t *testing.T) {
	const order = "/voucher-order/" + orderIDPrefix + "#"
	needRow := []call{
		{"user", "POST", "/voucher-order", `{"voucher_id": #}`},
		{"user", "POST", "/voucher-order/seckill/#", ""},
		{"user", "POST", order + "/cancel", ""},
		{"admin", "POST", order + "/cancel", ""},
		{"admin", "POST", order + "/refund", ""},
		{"admin", "PATCH", "/voucher/#", `{"paused": true}`},
	}
	needNoRow := []call{{"user", "GET", order, ""}, {"admin", "POST", order + "/pay", `{"payment_ref": "a"}`}}
	list := call{"user", "GET", "/voucher", ""}

	for _, flood := range append(needRow, list) {
		synctest.Test(t, func(t *testing.T) {
			shop := make(stuckShop)
			defer close(shop)
			h := New(Config{
				Seller: shop, Orders: stuckOrders{shop: shop}, Vouchers: stuckVouchers{shop: shop}, Auth: shop,
				MaxInFlight: 8, Timeout: time.Minute, Observer: noObserver{}, Logger: slog.New(slog.DiscardHandler),
			})
			h.staff = newGate(8)
			for range 10 {
				go flood.status(h, "1")
				synctest.Wait()
			}

			for _, c := range needRow {
				assert.Less(t, c.status(h, "2"), 300, "%v beside %v", c, flood)
				if flood != list && c.role == flood.role {
					assert.Equal(t, http.StatusServiceUnavailable, c.status(h, "1"), "%v beside %v", c, flood)
				}
			}
			for _, c := range needNoRow {
				assert.Equal(t, http.StatusOK, c.status(h, "1"), "%v beside %v", c, flood)
			}
		})
	}
}
