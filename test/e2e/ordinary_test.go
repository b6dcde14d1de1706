package e2e

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/testenv"
)

func TestHEADIsGETWithoutTheBody(t *testing.T) {
	t.Parallel()
	c := anywhere(t)
	o := c.newOrder("ann", voucher{ID: 1})
	spec, err := loadSpec()
	require.NoError(t, err)
	for route, item := range spec.Paths.Map() {
		path := strings.NewReplacer("/voucher-order/{id}", o.path(), "{id}", "1", "{voucher_id}", "1").Replace(route)
		for _, who := range []headers{nobody, user("bob"), cashier, admin} {
			get := c.get(who, path)
			request, err := http.NewRequestWithContext(t.Context(), http.MethodHead, c.URL+path, nil)
			require.NoError(t, err)
			for name, value := range who {
				request.Header.Set(name, value)
			}
			head, err := c.http.Do(request)
			require.NoError(t, err)
			body, err := io.ReadAll(head.Body)
			require.NoError(t, err)
			require.NoError(t, head.Body.Close())
			assert.Equal(t, get.Status, head.StatusCode, route)
			assert.Equal(t, get.Header.Get("Content-Type"), head.Header.Get("Content-Type"), route)
			assert.Empty(t, body, route)
		}
		allowed := expect(t, "method_not_allowed", c.send(admin, http.MethodPut, path, nil)).Header.Get("Allow")
		assert.Equal(t, item.Get != nil, strings.Contains(allowed, "HEAD"), route)
	}
}

func TestRequestsAsBrowsersAndProxiesSendThem(t *testing.T) {
	t.Parallel()
	c := anywhere(t, settings{"SECKILL_CORS_ORIGINS": "https://shop.example:443"})
	for _, path := range []string{"/voucher", "/voucher/1", "/voucher/1/orders", "/voucher-order", "/readyz"} {
		expect(t, ok, c.get(admin, path+"?_=1900000000000&_t=1"))
	}

	const traced = "authorization,baggage,sentry-trace,traceparent,tracestate,x-b3-traceid"
	preflight := c.send(headers{
		"Origin": "https://shop.example", "Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": traced,
	}, http.MethodOptions, "/voucher-order", nil)
	assert.Equal(t, "https://shop.example", preflight.Header.Get("Access-Control-Allow-Origin"))
	assert.Equal(t, traced, preflight.Header.Get("Access-Control-Allow-Headers"))

	prefix := headers{"X-Forwarded-Prefix": "/shop"}
	bought := c.post(merged(user("ann"), prefix), "/voucher-order/seckill/1", nil)
	assert.Equal(t, "/shop"+decode[order](t, created, bought).path(), bought.Header.Get("Location"))
	made := c.post(merged(admin, prefix), "/voucher", fields{"title": "x", "stock": 1})
	assert.Equal(t, "/shop"+decode[voucher](t, created, made).path(), made.Header.Get("Location"))
}

func TestSettingsAsHostsAndEnvFilesGiveThem(t *testing.T) {
	t.Parallel()
	s := newShop(t, 0)
	file := func(text string) string {
		path := filepath.Join(t.TempDir(), "secret")
		require.NoError(t, os.WriteFile(path, []byte(text+"\r\n"), 0o600))
		return path
	}
	url := "mysql://" + strings.NewReplacer("tcp(", "", ")", "").Replace(s.settings["SECKILL_MYSQL_DSN"])
	given := settings{
		"SECKILL_MYSQL_DSN": "", "SECKILL_MYSQL_DSN_FILE": file(url + "?reconnect=true"),
		"SECKILL_ADMIN_TOKEN": `"` + testenv.AdminToken + `"`,
		"SECKILL_REDIS_URL":   strings.Replace(s.settings["SECKILL_REDIS_URL"], "redis:", "valkey:", 1),
		"SECKILL_LOCK_TTLL":   "1s", "OTEL_TRACES_EXPORTER": "'Console'",
	}
	assert.Contains(t, succeed(t, given, "migrate", "up"), "schema version")
	for _, lock := range usableLocks("redis", "mysql-unique") {
		c := s.start(given, settings{"SECKILL_LOCK": lock})
		o := c.newOrder("ann", c.newVoucher(1))
		assert.Equal(t, "SECKILL_LOCK_TTL", c.awaitLog("variable", "SECKILL_LOCK_TTLL")["nearest"])
		require.NoError(t, c.Terminate())
		assert.Regexp(t, `"Name":"commit".*`+o.ID, c.Log(), "the console's span")
	}
}
