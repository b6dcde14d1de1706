package redislock_test

import (
	"net"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/lock"
	"github.com/seckill/seckill/internal/lock/redislock"
	"github.com/seckill/seckill/internal/testenv"
)

func certificate(t *testing.T) *testenv.Certificate {
	t.Helper()
	c, err := testenv.NewCertificate(t.TempDir())
	require.NoError(t, err)
	return c
}

// requireGuarded checks that only the right password and authority get in.
func requireGuarded(t *testing.T, address, caFile string) {
	t.Helper()
	require.NoError(t, open(t, redislock.Options{CAFile: caFile}, address).Ping(t.Context()))

	wrong := strings.ReplaceAll(address, "s3cr3t", "s3cr3t-mistyped")
	err := open(t, redislock.Options{CAFile: caFile}, wrong).Ping(t.Context())
	require.ErrorContains(t, err, "WRONGPASS")
	require.NotContains(t, err.Error(), "s3cr3t")

	err = open(t, redislock.Options{CAFile: certificate(t).CertFile}, address).Ping(t.Context())
	require.ErrorContains(t, err, "unknown authority")
	require.NotContains(t, err.Error(), "s3cr3t")
}

func TestAServerWithAPasswordAndTLS(t *testing.T) {
	t.Parallel()
	tls := certificate(t)
	server := testenv.Own(t, testenv.StartRedis, testenv.RedisOptions{Password: password, TLS: tls})
	requireGuarded(t, server.URL(), tls.CertFile)

	do(t, server, "ACL", "SETUSER", "seller", "on", ">pw", "~seckill:*", "+@connection",
		"+set", "+get", "+del", "+pexpire", "+eval", "+evalsha", "+time")
	_, port, err := net.SplitHostPort(server.Addr)
	require.NoError(t, err)
	b := open(t, redislock.Options{CAFile: tls.CertFile}, "rediss://seller:pw@localhost:"+port+"/3")
	lease := acquire(t, b, "a")
	fence(t, lease)
	assert.Contains(t, do(t, server, "INFO", "keyspace"), "db3:keys=2")
	require.NoError(t, lease.Release(t.Context()))
}

func TestSentinelFailoverKeepsAConfirmedLock(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]func(*testenv.Process) error{
		"killed": (*testenv.Process).Kill,
		"hung":   (*testenv.Process).Pause,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tls := certificate(t)
			group := testenv.Own(t, testenv.StartSentinel, testenv.SentinelOptions{Password: password, TLS: tls})
			requireGuarded(t, group.URL(), tls.CertFile)
			b := open(t, redislock.Options{CAFile: tls.CertFile}, group.URL())
			before := fence(t, acquire(t, b, "a"))
			confirmed := reacquire(t, open(t, redislock.Options{CAFile: tls.CertFile, Replicas: 1}, group.URL()), "confirmed")

			require.NoError(t, fault(group.Nodes[0].Process))
			_, _ = b.TryAcquire(t.Context(), "during") // either outcome is right
			_, err := group.AwaitFailover(t.Context(), group.Nodes[0])
			require.NoError(t, err)

			assert.Greater(t, fence(t, reacquire(t, b, "b")), before)
			_, err = b.TryAcquire(t.Context(), "confirmed")
			require.ErrorIs(t, err, lock.ErrHeld)
			_ = confirmed.Release(t.Context()) // if that client is still finding the primary, its retrier does it
			reacquire(t, b, "confirmed")
		})
	}
}

func TestAHungSentinelIsLeftForAnother(t *testing.T) {
	t.Parallel()
	group := testenv.Own(t, testenv.StartSentinel, testenv.SentinelOptions{Sentinels: 3})
	b := open(t, redislock.Options{}, group.URL())
	require.NoError(t, b.Ping(t.Context()))

	// The client subscribes to the one that it has chosen.
	var chosen *testenv.Redis
	require.Eventually(t, func() bool {
		for _, chosen = range group.Sentinels {
			if clients, err := chosen.Do(t.Context(), "CLIENT", "LIST", "TYPE", "pubsub"); err == nil && clients != "" {
				return true
			}
		}
		return false
	}, patience, pollInterval)
	require.NoError(t, chosen.Pause())
	do(t, group.Nodes[0], "CLIENT", "KILL", "TYPE", "normal")
	require.Eventually(t, func() bool { return b.Ping(t.Context()) == nil }, patience, pollInterval)
}
