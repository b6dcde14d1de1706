package redislock_test

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/lock"
	"github.com/seckill/seckill/internal/lock/locktest"
	"github.com/seckill/seckill/internal/lock/redislock"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/internal/testenv/faultnet"
)

func startRedlock(t *testing.T, opts redislock.Options) (*redislock.Backend, []*testenv.Redis) {
	t.Helper()
	nodes := []*testenv.Redis{startRedis(t), startRedis(t), startRedis(t)}
	return open(t, opts, nodes[0].URL(), nodes[1].URL(), nodes[2].URL()), nodes
}

func TestRedlockOutlivesAMinorityButNotAMajority(t *testing.T) {
	t.Parallel()
	b, nodes := startRedlock(t, redislock.Options{})
	lease := acquire(t, b, "a")
	awaitKeys(t, 1, nodes...)

	require.NoError(t, nodes[0].Kill())
	require.NoError(t, b.Ping(t.Context()))
	require.NoError(t, lease.Renew(t.Context()))
	_, err := b.TryAcquire(t.Context(), "a")
	require.ErrorIs(t, err, lock.ErrHeld)
	require.NoError(t, errors.Join(together(200, lockAndUnlock(t.Context(), b))...))

	require.NoError(t, nodes[1].Kill())
	require.ErrorIs(t, b.Ping(t.Context()), lock.ErrUnavailable)
	require.ErrorIs(t, lease.Renew(t.Context()), lock.ErrUnavailable)
	_ = requireOutage(t, b, "a") // one node's "taken" is no verdict
	_ = requireOutage(t, b, "b")
	awaitKeys(t, 1, nodes[2])

	require.NoError(t, nodes[0].Restart(t.Context()))
	require.NoError(t, nodes[1].Restart(t.Context()))
	require.Eventually(t, func() bool { return errors.Is(lease.Renew(t.Context()), lock.ErrLost) }, recovery, pollInterval)
	reacquire(t, b, "b")
}

func TestRedlockDoesNotWaitForAHungNode(t *testing.T) {
	t.Parallel()
	var log locktest.Log
	b, nodes := startRedlock(t, redislock.Options{Logger: log.Logger()})
	require.NoError(t, lockAndUnlock(t.Context(), b)("connects"))
	awaitKeys(t, 0, nodes...)
	require.NoError(t, nodes[0].Pause())

	require.NoError(t, lockAndUnlock(t.Context(), b)("a"))
	require.NotContains(t, log.String(), "stopped answering", "it must finish before that node times out")
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		assert.NoError(t, errors.Join(together(20, lockAndUnlock(t.Context(), b))...))
		assert.Contains(c, log.String(), "stopped answering")
	}, patience, pollInterval)

	require.NoError(t, nodes[0].Resume())
	require.EventuallyWithT(t, func(c *assert.CollectT) { assert.Contains(c, log.String(), "answers again") }, recovery, pollInterval)
	awaitKeys(t, 0, nodes...)
}

func TestRedlockSetsAndFreesItsKeysOnASlowNode(t *testing.T) {
	t.Parallel()
	slow := startRedis(t)
	proxy := testenv.Own(t, faultnet.StartProxy, slow.Addr)
	require.NoError(t, proxy.Delay(100*time.Millisecond, 0))
	b := open(t, redislock.Options{}, startRedis(t).URL(), startRedis(t).URL(), proxy.Addr)

	require.NoError(t, errors.Join(together(300, lockAndUnlock(t.Context(), b))...))
	acquire(t, b, "kept") // queued behind all those SETs
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		keys, err := slow.Do(t.Context(), "KEYS", "*")
		assert.NoError(c, err)
		assert.Equal(c, "["+redislock.KeyPrefix+"kept]", keys)
	}, patience, pollInterval)
	assert.Positive(t, calls(t, slow, "del"))
}

func TestRedlockGivesBackAMinority(t *testing.T) {
	t.Parallel()
	b, nodes := startRedlock(t, redislock.Options{})
	do(t, nodes[0], "SET", redislock.KeyPrefix+"a", "another")
	require.NoError(t, nodes[1].Kill())

	_, err := b.TryAcquire(t.Context(), "a")
	require.ErrorIs(t, err, lock.ErrHeld, "a majority answered, and one of them refused")
	awaitKeys(t, 0, nodes[2])
	assert.Equal(t, 1, calls(t, nodes[2], "set"))
	assert.Equal(t, "another", do(t, nodes[0], "GET", redislock.KeyPrefix+"a"))
}
