package e2e

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const unknownOrder = "0r000000000000000000"

func TestWhoMayUseEachRoute(t *testing.T) {
	t.Parallel()
	c := anywhere(t)
	const no, denied, hidden = "unauthenticated", "forbidden", "order_not_found"
	callers := map[string]headers{
		"nobody": nobody, "impostor": bearer("a wrong token"), "stranger": user("stranger"), "owner": user("owner"),
		"admin": admin, "payment": cashier, "support": support, "merchant": merchant, "reader": reader,
	}
	// A grant has the callers who get each outcome. All others are turned away.
	type grant map[string]string
	everyone := grant{ok: strings.Join(slices.Collect(maps.Keys(callers)), " ")}
	buyers := grant{created: "stranger", "already_ordered": "owner"}

	routes := []struct {
		route, body string
		grant       grant
	}{
		{"POST /voucher-order", `{"voucher_id": {id}}`, buyers},
		{"POST /voucher-order/seckill/{voucher_id}", "", buyers},
		{"GET /voucher-order", "", grant{ok: "stranger owner admin support reader"}},
		{"GET /voucher-order?format=csv", "", grant{ok: "admin reader"}},
		{"GET /voucher-order?user_id=owner", "", grant{ok: "admin support reader", "invalid_request": "stranger owner"}},
		{"GET /voucher-order/{id}", "", grant{ok: "owner admin payment support reader", hidden: "stranger"}},
		{"GET /voucher-order/{id}/events", "", grant{ok: "admin support reader"}},
		{"POST /voucher-order/{id}/cancel", "", grant{ok: "owner admin support", hidden: "stranger"}},
		{"POST /voucher-order/{id}/reinstate", `{"version": 7}`, grant{"order_changed": "owner admin support", hidden: "stranger"}},
		{"PATCH /voucher-order/{id}", `{"expires_at": "2099-01-01T00:00:00Z"}`, grant{ok: "admin support"}},
		{"POST /redemptions", `{"code": "x", "dry_run": true}`, grant{"code_not_found": "admin merchant"}},
		{"DELETE /voucher/{id}", "", grant{"voucher_in_use": "admin"}},
		{"POST /voucher-order/{id}/pay", `{"payment_ref": "r"}`, grant{ok: "admin payment"}},
		{"POST /voucher-order/{id}/refund", `{}`, grant{"order_not_paid": "admin payment"}},
		{"POST /voucher", `{"title": "x", "stock": 1}`, grant{created: "admin"}},
		{"PATCH /voucher/{id}", `{"paused": true}`, grant{ok: "admin"}},
		{"GET /voucher/{id}/orders", "", grant{ok: "admin support reader"}},
		{"GET /voucher/{id}/audit", "", grant{ok: "admin reader"}},
		{"POST /voucher/{id}/entry", "", grant{"no_line": "stranger", "already_ordered": "owner"}},
		{"GET /voucher/{id}/entry", "", grant{"entry_not_found": "stranger owner"}},
		{"DELETE /voucher/{id}/entry", "", grant{"entry_not_found": "stranger owner"}},
		{"GET /voucher/{id}/draw", "", grant{"no_line": everyone[ok]}},
		{"GET /events", "", grant{ok: "admin reader"}},
		{"GET /me", "", grant{ok: "stranger owner admin payment support merchant reader"}},
		{"GET /voucher", "", everyone},
		{"GET /voucher/{id}", "", everyone},
		{"GET /livez", "", everyone},
		{"GET /readyz", "", everyone},
		{"GET /metrics", "", everyone},
		{"GET /openapi.yaml", "", everyone},
		{"GET /", "", everyone},
	}

	var tested []string
	for _, row := range routes {
		v := c.newVoucher(5, fields{"pay_within_seconds": 3600})
		o := c.newOrder("owner", v)
		id := fmt.Sprint(v.ID)
		fill := strings.NewReplacer("/voucher-order/{id}", o.path(), "{id}", id, "{voucher_id}", id).Replace
		method, path, _ := strings.Cut(row.route, " ")
		want, got := map[string]string{}, map[string]string{}
		for name, who := range callers {
			want[name], got[name] = denied, c.send(who, method, fill(path), fill(row.body)).Outcome
		}
		want["nobody"], want["impostor"] = no, no
		for outcome, names := range row.grant {
			for name := range strings.FieldsSeq(names) {
				want[name] = outcome
			}
		}
		assert.Equal(t, want, got, row.route)
		if !strings.Contains(row.route, "?") {
			tested = append(tested, row.route)
		}

		// The same request for something that does not exist.
		if strings.Contains(row.route+row.body, "id}") {
			missing := strings.NewReplacer("/voucher-order/{id}", "/voucher-order/"+unknownOrder, "{id}", "999999", "{voucher_id}", "999999").Replace
			who, want := admin, "voucher_not_found"
			if strings.HasPrefix(path, "/voucher-order/{id}") {
				want = hidden
			} else if row.grant[created] == "stranger" || strings.HasSuffix(path, "/entry") {
				who = user("owner")
			}
			assert.Equal(t, want, c.send(who, method, missing(path), missing(row.body)).Outcome, row.route)
		}
	}

	spec, err := loadSpec()
	require.NoError(t, err)
	var listed []string
	for path, item := range spec.Paths.Map() {
		for method := range item.Operations() {
			listed = append(listed, method+" "+path)
		}
	}
	assert.ElementsMatch(t, tested, listed, "the spec lists exactly these routes")

	t.Run("no other method exists", func(t *testing.T) {
		c := c.in(t)
		for path, item := range spec.Paths.Map() {
			concrete := regexp.MustCompile(`\{\w+\}`).ReplaceAllString(path, "1")
			for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
				if item.GetOperation(method) == nil {
					r := expect(t, "method_not_allowed", c.send(admin, method, concrete, nil))
					assert.NotEmpty(t, r.Header.Get("Allow"))
				}
			}
		}
	})

	t.Run("no other route exists", func(t *testing.T) {
		for _, path := range []string{"/vouchers", "/voucher/1/stock", "/debug/pprof/", "/favicon.ico"} {
			expect(t, "route_not_found", c.in(t).get(admin, path))
		}
	})

	t.Run("the spec that is served is the one that is checked", func(t *testing.T) {
		file, err := os.ReadFile(specPath())
		require.NoError(t, err)
		assert.Equal(t, string(file), string(c.in(t).get(nobody, "/openapi.yaml").Body))
	})
}

func TestCORSAdmitsListedOriginsOnly(t *testing.T) {
	t.Parallel()
	const shopOrigin = "https://shop.example"
	c := anywhere(t, settings{"SECKILL_CORS_ORIGINS": "https://other.example, " + shopOrigin + "/"})
	for origin, want := range map[string]string{
		shopOrigin: shopOrigin, "http://shop.example": "", "https://shop.example.test": "", "null": "",
	} {
		preflight := c.send(headers{
			"Origin": origin, "Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "authorization,content-type",
		}, http.MethodOptions, "/voucher-order", nil)
		assert.Equal(t, want, preflight.Header.Get("Access-Control-Allow-Origin"), origin)

		refusal := expect(t, "unauthenticated", c.post(headers{"Origin": origin}, "/voucher-order", nil))
		assert.Equal(t, want, refusal.Header.Get("Access-Control-Allow-Origin"), origin)
		assert.Contains(t, refusal.Header.Values("Vary"), "Origin")
		assert.Equal(t, want != "", strings.Contains(refusal.Header.Get("Access-Control-Expose-Headers"), "Retry-After"))
	}
}
