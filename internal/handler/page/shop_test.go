package page_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/testenv"
)

const admin = testenv.AdminToken

type (
	fields   = map[string]any
	settings = map[string]string
)

// A shop is the service on real MySQL and Redis, behind a proxy at /shop that a test can meddle with.
// Each role's token is its name.
type shop struct {
	t        *testing.T
	service  *testenv.Service
	url      string
	meddling atomic.Pointer[meddling]
}

// A meddling answers the next request that begins with its route, and may pass it on to next.
type meddling struct {
	route  string
	answer func(w http.ResponseWriter, r *http.Request, next http.Handler)
}

func newShop(t *testing.T, more ...settings) *shop {
	t.Helper()
	browser(t)
	base := []settings{testenv.Settings(t), {
		"SECKILL_DEMO_VOUCHER": "true", "SECKILL_PAYMENT_TOKEN": "payment", "SECKILL_SUPPORT_TOKEN": "support",
		"SECKILL_MERCHANT_TOKEN": "merchant", "SECKILL_READER_TOKEN": "reader",
	}}
	s := &shop{t: t, service: testenv.Serve(t, append(base, more...)...)}

	upstream, err := url.Parse(s.service.URL)
	require.NoError(t, err)
	next := httputil.NewSingleHostReverseProxy(upstream)
	next.ErrorHandler = func(w http.ResponseWriter, r *http.Request, _ error) { loseRequest(w, r, nil) }
	proxy := httptest.NewServer(http.StripPrefix("/shop", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if m := s.meddling.Load(); m != nil && strings.HasPrefix(r.Method+" "+r.URL.Path, m.route) && s.meddling.CompareAndSwap(m, nil) {
			m.answer(w, r, next)
		} else {
			next.ServeHTTP(w, r)
		}
	})))
	t.Cleanup(proxy.Close)
	s.url = proxy.URL + "/shop" // with no slash after it, which is the harder case
	return s
}

func (s *shop) meddle(route string, answer func(http.ResponseWriter, *http.Request, http.Handler)) {
	s.meddling.Store(&meddling{route: route, answer: answer})
}

func loseRequest(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
	http.Error(w, "bad gateway", http.StatusBadGateway)
}

func loseReply(w http.ResponseWriter, r *http.Request, next http.Handler) {
	next.ServeHTTP(httptest.NewRecorder(), r)
	loseRequest(w, r, nil)
}

// hold keeps the route's next request back until release is called, and waits for it to arrive.
func (s *shop) hold(route string, trigger func()) (release func()) {
	arrived, released := make(chan struct{}), make(chan struct{})
	s.meddle(route, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		close(arrived)
		select {
		case <-released:
			next.ServeHTTP(w, r)
		case <-s.t.Context().Done():
		}
	})
	trigger()
	select {
	case <-arrived:
	case <-time.After(patience):
		s.t.Fatalf("the page never sent %s", route)
	}
	return func() { close(released) }
}

// call goes behind the page's back, and requires success.
func (s *shop) call(header, value, method, path, body string) (reply fields) {
	s.t.Helper()
	req, err := http.NewRequestWithContext(s.t.Context(), method, s.service.URL+path, strings.NewReader(body))
	require.NoError(s.t, err)
	req.Header.Set(header, value)
	resp, err := http.DefaultClient.Do(req)
	require.NoError(s.t, err)
	defer resp.Body.Close()
	require.NoError(s.t, json.NewDecoder(resp.Body).Decode(&reply))
	require.Less(s.t, resp.StatusCode, 300, reply)
	return reply
}

func (s *shop) asAdmin(method, path, body string) fields {
	s.t.Helper()
	return s.call("Authorization", "Bearer "+admin, method, path, body)
}

func (s *shop) addSale(body string) int {
	s.t.Helper()
	return int(s.asAdmin("POST", "/voucher", body)["id"].(float64))
}

func (s *shop) sale(id int) fields {
	s.t.Helper()
	return s.asAdmin("GET", fmt.Sprint("/voucher/", id), "")
}

func (s *shop) edit(id int, body string) {
	s.t.Helper()
	s.asAdmin("PATCH", fmt.Sprint("/voucher/", id), body)
}

// buy returns the order's ID.
func (s *shop) buy(user string, sale int) string {
	s.t.Helper()
	return s.call("X-User-Id", user, "POST", fmt.Sprint("/voucher-order/seckill/", sale), "")["id"].(string)
}

// change takes an order one step, as the admin.
func (s *shop) change(order, action, body string) {
	s.t.Helper()
	s.asAdmin("POST", "/voucher-order/"+order+"/"+action, body)
}

// pay returns the order's code.
func (s *shop) pay(user, order, ref string) string {
	s.t.Helper()
	s.change(order, "pay", fmt.Sprintf(`{"payment_ref": %q}`, ref))
	return s.call("X-User-Id", user, "GET", "/voucher-order/"+order, "")["redeem_code"].(string)
}

func (s *shop) orders(filter string, value any) []any {
	s.t.Helper()
	return s.asAdmin("GET", "/voucher-order?limit=1000&"+url.Values{filter: {fmt.Sprint(value)}}.Encode(), "")["items"].([]any)
}

func row(list string, id any) string { return fmt.Sprintf("%s [data-key='%v']", list, id) }
func offer(id int) string            { return row("#offers", id) }
