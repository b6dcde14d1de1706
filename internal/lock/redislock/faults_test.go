package redislock_test

import (
	"context"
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

func TestALockIsOneKeyAndARefusalIsOneCommand(t *testing.T) {
	t.Parallel()
	server := startRedis(t)
	b := open(t, redislock.Options{}, server.URL())
	lease := acquire(t, b, "order:1:42")
	assert.Equal(t, lease.Owner(), do(t, server, "GET", "seckill:lock:order:1:42"))
	assert.Equal(t, "600", do(t, server, "TTL", "seckill:lock:order:1:42"))

	_, err := b.TryAcquire(t.Context(), "order:1:42")
	require.ErrorIs(t, err, lock.ErrHeld)
	assert.Equal(t, 2, calls(t, server, "set"), "redsync's own retries must be off")
	assert.Zero(t, calls(t, server, "evalsha"), "a refused SET needs no clean-up")
}

// It is not parallel, because it would starve the other tests.
func TestACrowdSharesPipelines(t *testing.T) {
	const callers = 5000
	server := startRedis(t)
	// The shortest sensible TTL gives redsync's own timeout for a try no chance.
	b := open(t, redislock.Options{TTL: time.Second}, server.URL())
	require.NoError(t, lockAndUnlock(t.Context(), b)("loads the script"))

	for _, err := range together(callers, lockAndUnlock(t.Context(), b)) {
		require.NotErrorIs(t, err, lock.ErrUnavailable)
	}
	assert.GreaterOrEqual(t, calls(t, server, "set"), callers)
	assert.Less(t, statistic(t, server, "total_reads_processed:"), callers/2)
}

func TestALostReplyIsNeverSentAgainAndItsKeyIsFreed(t *testing.T) {
	t.Parallel()
	for _, fate := range []faultnet.Fate{faultnet.CutReply, faultnet.HangReply} {
		server := startRedis(t)
		wire := testenv.Own(t, faultnet.StartTripwire, server.Addr)
		b := open(t, redislock.Options{}, wire.Addr)
		loseReply(t, server, wire, fate, b, "a")
		awaitKeys(t, 0, server)
		assert.Equal(t, 1, calls(t, server, "set"))
	}
}

func TestAReleaseThatNeverArrivedIsRepeated(t *testing.T) {
	t.Parallel()
	server := startRedis(t)
	proxy := testenv.Own(t, faultnet.StartProxy, server.Addr)
	b := open(t, redislock.Options{}, proxy.Addr)
	lease := acquire(t, b, "a")

	proxy.Cut()
	require.ErrorIs(t, lease.Release(t.Context()), lock.ErrUnavailable)
	awaitKeys(t, 1, server)
	require.NoError(t, proxy.Heal())
	awaitKeys(t, 0, server)
}

func TestACancelledContextDoesNotStopARelease(t *testing.T) {
	t.Parallel()
	server := startRedis(t)
	b := open(t, redislock.Options{}, server.URL())
	ctx, cancel := context.WithCancel(t.Context())
	lease, err := b.TryAcquire(ctx, "a")
	require.NoError(t, err)
	cancel()
	require.NoError(t, lease.Release(ctx))
	assert.Equal(t, "0", do(t, server, "DBSIZE"))
}

func TestAHungServerIsAnOutageOnceAndLeavesNoKeys(t *testing.T) {
	t.Parallel()
	server := startRedis(t)
	var log locktest.Log
	b := open(t, redislock.Options{Logger: log.Logger()}, server.URL())
	require.NoError(t, b.Ping(t.Context()))
	do(t, server, "CONFIG", "RESETSTAT")
	require.NoError(t, server.Pause())

	// Every caller would wait, and none has a deadline.
	for _, err := range together(1500, lockAndUnlock(t.Context(), b)) {
		require.ErrorIs(t, err, lock.ErrUnavailable)
		require.NotErrorIs(t, err, context.DeadlineExceeded)
	}
	require.ErrorContains(t, requireOutage(t, b, "a"), "not sent", "later callers must not wait at all")
	assert.Contains(t, log.String(), "redis stopped answering")

	// The server now runs the SETs that were waiting in its socket.
	require.NoError(t, server.Resume())
	require.NoError(t, reacquire(t, b, "a").Release(t.Context()))
	awaitKeys(t, 0, server)
	assert.Greater(t, calls(t, server, "set"), 1)
}

func TestACallersDeadlineIsKeptWhileTheServerHangs(t *testing.T) {
	t.Parallel()
	server := startRedis(t)
	b := open(t, redislock.Options{}, server.URL())
	lease := acquire(t, b, "a")
	require.NoError(t, server.Pause())

	ctx, cancel := context.WithTimeout(t.Context(), pollInterval)
	defer cancel()
	require.ErrorIs(t, lease.Renew(ctx), context.DeadlineExceeded)
	require.NoError(t, server.Resume())
}

func TestAFlushLosesTheLockAndRenewalDoesNotHideIt(t *testing.T) {
	t.Parallel()
	server := startRedis(t)
	b := open(t, redislock.Options{}, server.URL())
	lease := acquire(t, b, "a")
	before := fence(t, lease)

	do(t, server, "FLUSHALL")
	require.ErrorIs(t, lease.Renew(t.Context()), lock.ErrLost)
	awaitKeys(t, 0, server)
	next := acquire(t, b, "a")
	assert.Greater(t, fence(t, next), before)

	fencer, _ := lease.(lock.Fencer)
	_, err := fencer.Fence(t.Context())
	require.ErrorIs(t, err, lock.ErrLost, "an overtaken holder must not get the higher token")
	require.NoError(t, next.Release(t.Context()))
	assert.Equal(t, "["+redislock.FenceKey+"]", do(t, server, "KEYS", "*"))
}

func TestTokensRiseWhenTheCounterIsAheadOfTheClock(t *testing.T) {
	t.Parallel()
	server := startRedis(t)
	const future = 4_000_000_000_000_000
	do(t, server, "SET", redislock.FenceKey, future)
	assert.EqualValues(t, future+1, fence(t, acquire(t, open(t, redislock.Options{}, server.URL()), "a")))
}

func TestScriptsAreLoadedAgainAfterAFlushAndARestart(t *testing.T) {
	t.Parallel()
	server := startRedis(t)
	b := open(t, redislock.Options{}, server.URL())
	var last uint64
	for _, forget := range []func(){
		func() {},
		func() { do(t, server, "SCRIPT", "FLUSH") },
		func() {
			require.NoError(t, server.Kill())
			for range 50 { // enough for go-redis to stop dialling
				_ = requireOutage(t, b, "a")
			}
			require.NoError(t, server.Restart(t.Context()))
		},
	} {
		forget()
		lease := reacquire(t, b, "a")
		token := fence(t, lease)
		require.Greater(t, token, last)
		last = token
		require.NoError(t, errors.Join(lease.Renew(t.Context()), lease.Release(t.Context())))
		awaitKeys(t, 0, server)
	}
}

func TestALockWaitsForItsReplica(t *testing.T) {
	t.Parallel()
	primary := startRedis(t)
	replica := testenv.Own(t, testenv.StartRedis, testenv.RedisOptions{ReplicaOf: primary.Addr})
	b := open(t, redislock.Options{Replicas: 1}, primary.URL())
	lease := reacquire(t, b, "a") // a new replica confirms nothing for up to a second
	assert.Equal(t, lease.Owner(), do(t, replica, "GET", redislock.KeyPrefix+"a"))

	require.NoError(t, replica.Pause())
	require.ErrorContains(t, requireOutage(t, b, "b"), "0 of 1")
	require.ErrorIs(t, lease.Renew(t.Context()), lock.ErrUnavailable)
	require.NoError(t, lease.Release(t.Context()), "a release needs no replica")
	awaitKeys(t, 0, primary)

	require.NoError(t, replica.Resume())
	reacquire(t, b, "b")
	require.ErrorContains(t, open(t, redislock.Options{}, replica.URL()).Ping(t.Context()), "READONLY")
}

// It is not parallel, because go-redis has one logger for the whole process.
func TestTheClientsOwnMessagesGoToTheLogger(t *testing.T) {
	var log locktest.Log
	addr := testenv.FreeAddr(t)
	b := open(t, redislock.Options{Logger: log.Logger()}, "redis://:s3cr3t@"+addr)
	err := b.Ping(t.Context())
	require.ErrorContains(t, err, "redis at "+addr)
	assert.Contains(t, log.String(), "level=DEBUG msg=go-redis")
	assert.NotContains(t, log.String()+err.Error(), "s3cr3t")
}
