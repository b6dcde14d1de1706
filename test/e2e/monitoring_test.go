package e2e

import (
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	collector "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	otlp "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/seckill/seckill/internal/testenv"
)

func TestMetricsCountOutcomesWithBoundedLabels(t *testing.T) {
	t.Parallel()
	c := anywhere(t)
	// visit makes the same kinds of request each time, with new names in them.
	visit := func(i int) {
		v := c.newVoucher(1)
		o := c.newOrder(buyer(i), v)
		expect(t, "already_ordered", c.buy(buyer(i), v))
		expect(t, "sold_out", c.buy("late", v))
		expect(t, ok, c.get(admin, o.path()))
		expect(t, "route_not_found", c.send(nobody, fmt.Sprint("VERB", i), fmt.Sprint("/nowhere-", i), nil))
		c.metrics()
	}
	visit(0)
	before := c.metrics()
	for i := 1; i < 5; i++ {
		visit(i)
	}
	after := c.metrics()

	for series := range after {
		if strings.HasPrefix(series, "seckill_") {
			assert.Contains(t, before, series, "new users, IDs and paths must make no new series")
		}
	}
	for series, want := range map[string]float64{
		`seckill_requests_total{outcome="ok",route="POST /voucher-order"}`:              5,
		`seckill_requests_total{outcome="sold_out",route="POST /voucher-order"}`:        5,
		`seckill_requests_total{outcome="already_ordered",route="POST /voucher-order"}`: 5,
		`seckill_request_duration_seconds_count{route="POST /voucher-order"}`:           15,
		"seckill_locks_held": 0, "seckill_lock_losses_total": 0, "seckill_expiry_lag_seconds": 0,
	} {
		require.Contains(t, after, series)
		assert.Equal(t, want, after[series], series)
	}
	for _, series := range []string{
		"seckill_lock_wait_seconds_count", "seckill_lock_hold_seconds_count", "seckill_batch_size_count",
		`go_sql_max_open_connections{db_name="orders"}`, "go_goroutines",
	} {
		assert.Positive(t, after[series], series)
	}
}

func TestPrivateListenerTakesOverMetrics(t *testing.T) {
	t.Parallel()
	addr := testenv.FreeAddr(t)
	c := anywhere(t, settings{"SECKILL_METRICS_ADDR": addr})
	expect(t, "route_not_found", c.get(admin, "/metrics"))

	for path, want := range map[string]string{"/metrics": "seckill_requests_total", "/debug/pprof/": "goroutine", "/voucher": "not found"} {
		response, err := c.http.Get("http://" + addr + path)
		require.NoError(t, err)
		body, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		assert.Contains(t, string(body), want)
	}
}

func TestRequestIDJoinsAReplyToItsLogLine(t *testing.T) {
	t.Parallel()
	c := anywhere(t, settings{"SECKILL_LOG_LEVEL": "debug"})
	const forger = `ann","level":"ERROR`
	r := c.post(merged(user(forger), headers{"X-Request-Id": "from-the-gateway"}), "/voucher-order/seckill/1", nil)

	assert.Equal(t, "from-the-gateway", expect(t, created, r).Header.Get("X-Request-Id"))
	logged := c.awaitLog("request_id", "from-the-gateway")
	assert.Equal(t, forger, logged["user_id"])
	assert.Equal(t, "DEBUG", logged["level"])
}

func TestTraceShowsTheLockEnclosingTheCommit(t *testing.T) {
	t.Parallel()
	const traceID = "0af7651916cd43dd8448eb211c80319d"
	var spans sync.Map // those of that trace, by name
	stub := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "/v1/traces", r.URL.Path)
		body, err := io.ReadAll(r.Body)
		assert.NoError(t, err)
		var export collector.ExportTraceServiceRequest
		assert.NoError(t, proto.Unmarshal(body, &export))
		for _, resource := range export.GetResourceSpans() {
			assert.Contains(t, resource.GetResource().String(), "named-by-otel")
			for _, scope := range resource.GetScopeSpans() {
				for _, span := range scope.GetSpans() {
					if hex.EncodeToString(span.GetTraceId()) == traceID {
						spans.Store(span.GetName(), span)
					}
				}
			}
		}
	}))
	t.Cleanup(stub.Close)
	s := newShop(t, 1, settings{"OTEL_EXPORTER_OTLP_ENDPOINT": stub.URL, "OTEL_SERVICE_NAME": "named-by-otel"})
	c, v := s.a, s.a.newVoucher(1)

	who := merged(user("ann"), headers{"Traceparent": "00-" + traceID + "-b7ad6b7169203331-01"})
	// A span can outlive its lock, so Redis is asked too, while the commit waits.
	row := s.holdVoucher(v)
	bought := startCrowd(t, 1, func(int) reply { return c.post(who, "/voucher-order", fields{"voucher_id": v.ID}) })
	row.awaitWaiters(1)
	assert.NotEmpty(t, s.lockOwner("ann", v), "the lock that the trace shows is not held")
	row.release()
	expect(t, created, bought()[0])
	assert.Empty(t, s.lockOwner("ann", v))
	require.NoError(t, c.Terminate()) // which sends what is left

	var outer *otlp.Span
	for _, name := range []string{"POST /voucher-order", "lock", "commit"} {
		value, found := spans.Load(name)
		require.True(t, found, "no span is named %q", name)
		span := value.(*otlp.Span)
		if outer != nil {
			assert.Equal(t, outer.GetSpanId(), span.GetParentSpanId(), name)
			assert.LessOrEqual(t, outer.GetStartTimeUnixNano(), span.GetStartTimeUnixNano(), name)
			assert.GreaterOrEqual(t, outer.GetEndTimeUnixNano(), span.GetEndTimeUnixNano(), name)
		}
		outer = span
	}
}
