package e2e

import (
	"context"
	"net"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/internal/testenv/faultnet"
)

func (s *shop) startWithoutWaiting(more ...settings) client {
	s.t.Helper()
	return s.add(testenv.Own(s.t, testenv.StartService, testenv.ServiceOptions{Env: merged(s.settings, merged(more...)), NoWait: true}))
}

func (c client) assertExitsCleanly() {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(c.ctx, patience)
	defer cancel()
	status, err := c.Wait(ctx)
	require.NoError(c.t, err)
	assert.Zero(c.t, status, "exit status")
}

func TestRaceInstancesStartAtOnceOnAnEmptyDatabase(t *testing.T) {
	t.Parallel()
	s := newShop(t, 0, settings{"SECKILL_DEMO_VOUCHER": "true", "SECKILL_STARTUP_TIMEOUT": "2m"})
	// They all wait for MySQL, and then it appears to all of them together.
	proxy := testenv.Own(t, faultnet.StartProxy, testenv.DatabaseAddr(t))
	proxy.Cut()
	var instances []client
	for range 4 {
		instances = append(instances, s.startWithoutWaiting(s.mysqlThrough(proxy.Addr)))
	}
	for _, c := range instances {
		c.awaitLog("level", "WARN")
	}
	require.NoError(t, proxy.Heal())

	for i, c := range instances {
		require.NoError(t, c.WaitReady(t.Context()))
		c.newOrder(buyer(i), voucher{ID: 1})
	}
	assert.Equal(t, 1, s.count("SELECT COUNT(*) FROM voucher"))
	assert.Equal(t, 96, s.books(voucher{ID: 1}).stock)
}

func TestStartUpNamesTheServerThatItCannotReach(t *testing.T) {
	t.Parallel()
	s := newShop(t, 0)
	succeed(t, s.settings, "migrate")
	nowhere := testenv.FreeAddr(t)
	for name, broken := range map[string]settings{
		"SECKILL_MYSQL_DSN":       s.mysqlThrough(nowhere),
		"SECKILL_REDIS_URL":       {"SECKILL_REDIS_URL": "redis://" + nowhere},
		"SECKILL_ZOOKEEPER_ADDRS": {"SECKILL_LOCK": "zookeeper", "SECKILL_ZOOKEEPER_ADDRS": nowhere},
		"SECKILL_ETCD_ENDPOINTS":  {"SECKILL_LOCK": "etcd", "SECKILL_ETCD_ENDPOINTS": nowhere},
	} {
		output := fail(t, merged(s.settings, settings{"SECKILL_STARTUP_TIMEOUT": "1s"}, broken))
		assert.Regexp(t, "cannot reach .*"+name, output)
	}
}

func TestBadSettingsAreNamed(t *testing.T) {
	t.Parallel()
	// Nothing listens at this DSN: every setting is checked before any server is asked.
	valid := settings{
		"SECKILL_MYSQL_DSN": "root@tcp(" + testenv.FreeAddr(t) + ")/shop", "SECKILL_AUTH": "header", "SECKILL_STARTUP_TIMEOUT": "1s",
	}
	check := func(name string, bad settings, args ...string) {
		output := fail(t, merged(valid, bad), args...)
		assert.Contains(t, output, name)
		assert.NotContains(t, output, "cannot reach", name)
	}
	for name, value := range (settings{
		"SECKILL_ADDR": "8080", "SECKILL_MYSQL_DSN": "", "SECKILL_REDIS_URL": "http://cache", "SECKILL_AUTH": "basic",
		"SECKILL_LOCK": "mutex", "SECKILL_LOCK_TTL": "5", "SECKILL_LOCK_WAIT": "-1s", "SECKILL_LOCK_MAX_HOLD": "0s",
		"SECKILL_ON_LOCK_OUTAGE": "ignore", "SECKILL_ORDER_TIMEOUT": "0s", "SECKILL_BATCH_MAX": "0",
		"SECKILL_RATE_LIMIT": "fast", "SECKILL_CORS_ORIGINS": "shop.example", "SECKILL_METRICS_ADDR": "metrics",
	}) {
		check(name, settings{name: value})
	}
	check("SECKILL_JWT_SECRET", settings{"SECKILL_AUTH": ""})
	check("SECKILL_JWT_SECRET", settings{"SECKILL_AUTH": "jwt", "SECKILL_JWT_SECRET": "secret"})
	check("SECKILL_REDLOCK_URLS", settings{"SECKILL_LOCK": "redlock"})
	check("SECKILL_BATCH_MAX", settings{"SECKILL_BATCH_MAX": "5"}, "--batch-max=0") // the flag wins
}

func TestRaceShutdownFinishesOrdersAndFreesTheirLocks(t *testing.T) {
	t.Parallel()
	// So long a lease that only a release can remove a key.
	s := newShop(t, 1, settings{"SECKILL_LOCK_TTL": "10m"})
	probe := settings{"SECKILL_ADDR": s.a.Addr}
	succeed(t, probe, "healthcheck")
	v := s.a.newVoucher(20)
	row := s.holdVoucher(v)
	replies := startCrowd(t, 10, func(i int) reply { return s.a.buy(buyer(i), v) })
	for i := range 10 {
		s.awaitLock(buyer(i), v)
	}

	require.NoError(t, s.a.Signal(syscall.SIGTERM))
	await(t, "the listener closes", func() bool {
		conn, err := net.Dial("tcp", s.a.Addr)
		return err != nil || conn.Close() != nil
	})
	fail(t, probe, "healthcheck")
	row.release()

	assert.Equal(t, outcomes{created: 10}, tally(replies()))
	s.a.assertExitsCleanly()
	assert.Len(t, s.books(v).orderOf, 10)
	keys, err := s.redis.Keys(t.Context(), "seckill:lock:*").Result()
	require.NoError(t, err)
	assert.Empty(t, keys)
}

func TestShutdownDelayServesWhileUnready(t *testing.T) {
	t.Parallel()
	c := anywhere(t, settings{"SECKILL_SHUTDOWN_DELAY": "10m"})
	require.NoError(t, c.Signal(syscall.SIGTERM))
	await(t, "it is not ready", func() bool { return c.get(nobody, "/readyz").Outcome == "unavailable" })

	assert.Contains(t, fail(t, settings{"SECKILL_ADDR": c.Addr}, "healthcheck"), "503")
	expect(t, created, c.buy("ann", voucher{ID: 1}))
	require.NoError(t, c.Terminate(), "a second signal does not wait")
}
