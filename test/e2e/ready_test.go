package e2e

import (
	"regexp"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/internal/testenv/faultnet"
)

func tell(t *testing.T, server *testenv.Redis, command ...any) string {
	t.Helper()
	reply, err := server.Do(t.Context(), command...)
	require.NoError(t, err)
	return reply
}

func TestReadinessNamesEachDependencyThatFails(t *testing.T) {
	t.Parallel()
	server := testenv.Own(t, testenv.StartRedis, testenv.RedisOptions{})
	proxy := testenv.Own(t, faultnet.StartProxy, testenv.DatabaseAddr(t))
	s := newShop(t, 0, settings{"SECKILL_REDIS_URL": server.URL()})
	c := s.start(s.mysqlThrough(proxy.Addr))
	v := c.newVoucher(1)

	tell(t, server, "CONFIG", "SET", "maxmemory", 1)
	expect(t, "unavailable", c.buy("ann", v))
	full := expect(t, "unavailable", c.get(headers{"X-Request-Id": "probe"}, "/readyz?verbose"))
	assert.Equal(t, "The lock is not ready: Redis is out of memory.", full.Problem.Detail)
	assert.Contains(t, c.awaitLog("request_id", "probe")["error"], "OOM command not allowed")
	assert.Positive(t, c.metrics()[`seckill_requests_total{outcome="unavailable",route="GET /readyz"}`])
	assert.Contains(t, fail(t, settings{"SECKILL_ADDR": c.Addr}, "healthcheck"), full.Problem.Detail)
	succeed(t, settings{"SECKILL_ADDR": c.Addr}, "healthcheck", "--exclude=lock")
	assert.Contains(t, fail(t, merged(s.settings, settings{"SECKILL_STARTUP_TIMEOUT": "1s"})), "out of memory")

	proxy.Cut()
	assert.Regexp(t, "^The database is not ready: .* The lock is not ready", expect(t, "unavailable", c.get(nobody, "/readyz")).Problem.Detail)
	assert.NotContains(t, expect(t, "unavailable", c.get(nobody, "/readyz?exclude=lock")).Problem.Detail, "The lock")
}

func TestReadinessCanExcludeAHungLock(t *testing.T) {
	t.Parallel()
	s, server := ownRedis(t, settings{"SECKILL_SHUTDOWN_DELAY": "10m"})
	for _, query := range []string{"exclude=database", "exclude=", "exclude=lock&exclude=Lock"} {
		assert.Equal(t, "exclude", expect(t, "invalid_request", s.a.get(nobody, "/readyz?"+query)).Problem.Field)
	}

	require.NoError(t, server.Pause())
	expect(t, ok, s.a.get(nobody, "/readyz?exclude=lock&other=1"))
	assert.Contains(t, expect(t, "unavailable", s.a.get(nobody, "/readyz")).Problem.Detail, "does not answer")
	require.NoError(t, server.Resume())

	require.NoError(t, s.a.Signal(syscall.SIGTERM))
	await(t, "it is not ready", func() bool {
		return s.a.get(nobody, "/readyz?exclude=lock").Problem.Detail == "The instance is shutting down."
	})
	require.NoError(t, s.a.Terminate())
}

func TestReadinessProbesAtABoundedRate(t *testing.T) {
	t.Parallel()
	s, server := ownRedis(t)
	began := time.Now()
	tell(t, server, "CONFIG", "RESETSTAT")
	for range 4 {
		assert.Equal(t, outcomes{ok: 20}, tally(crowd(20, func(int) reply { return s.a.get(nobody, "/readyz") })))
	}
	// Each probe renews its lock once, and nothing else here renews any.
	calls := regexp.MustCompile(`cmdstat_pexpire:calls=(\d+)`).FindStringSubmatch(tell(t, server, "INFO", "commandstats"))
	require.NotNil(t, calls)
	probes, err := strconv.ParseFloat(calls[1], 64)
	require.NoError(t, err)
	assert.LessOrEqual(t, probes, 2+4*time.Since(began).Seconds())
}
