package redislock_test

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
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

const (
	longTTL      = 10 * time.Minute // a key that goes was deleted
	patience     = 20 * time.Second
	pollInterval = 20 * time.Millisecond
	// recovery is the time that orders are given to resume after a fault.
	recovery = 5 * time.Second
	password = `s3cr3t p@ss/"#`
)

func TestMain(m *testing.M) { testenv.Main(m) }

func startRedis(t testing.TB) *testenv.Redis {
	t.Helper()
	return testenv.Own(t, testenv.StartRedis, testenv.RedisOptions{})
}

// open returns a Redlock if it is given several URLs.
func open(t *testing.T, opts redislock.Options, urls ...string) (b *redislock.Backend) {
	t.Helper()
	if opts.TTL == 0 {
		opts.TTL = longTTL
	}
	if opts.Logger == nil {
		opts.Logger = new(locktest.Log).Logger()
	}
	var err error
	if len(urls) == 1 {
		b, err = redislock.New(urls[0], opts)
	} else {
		b, err = redislock.NewRedlock(urls, opts)
	}
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, b.Close()) })
	return b
}

func acquire(t *testing.T, b lock.Backend, name string) lock.Lease {
	t.Helper()
	lease, err := b.TryAcquire(t.Context(), name)
	require.NoError(t, err)
	return lease
}

// reacquire takes name as soon as the back end has recovered.
func reacquire(t *testing.T, b lock.Backend, name string) (lease lock.Lease) {
	t.Helper()
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		var err error
		lease, err = b.TryAcquire(t.Context(), name)
		assert.NoError(c, err)
	}, recovery, pollInterval)
	return lease
}

func requireOutage(t *testing.T, b lock.Backend, name string) error {
	t.Helper()
	_, err := b.TryAcquire(t.Context(), name)
	require.ErrorIs(t, err, lock.ErrUnavailable)
	require.NotErrorIs(t, err, context.DeadlineExceeded)
	return err
}

// loseReply asks for name, and lets the SET run but not its reply return. The
// server's counts of commands start again just before.
func loseReply(t *testing.T, server *testenv.Redis, wire *faultnet.Tripwire, fate faultnet.Fate, b lock.Backend, name string) {
	t.Helper()
	require.Eventually(t, func() bool { return b.Ping(t.Context()) == nil }, patience, pollInterval)
	do(t, server, "CONFIG", "RESETSTAT")
	fired := wire.Arm(faultnet.RedisCommand("set"), fate)
	err := requireOutage(t, b, name)
	select {
	case <-fired:
	case <-time.After(patience):
		require.Fail(t, "the SET never reached the server", err)
	}
}

func fence(t *testing.T, lease lock.Lease) uint64 {
	t.Helper()
	fencer, ok := lease.(lock.Fencer)
	require.True(t, ok)
	token, err := fencer.Fence(t.Context())
	require.NoError(t, err)
	return token
}

func do(t *testing.T, server *testenv.Redis, command ...any) string {
	t.Helper()
	reply, err := server.Do(t.Context(), command...)
	require.NoError(t, err, "%v", command)
	return reply
}

func awaitReply(t *testing.T, server *testenv.Redis, want string, command ...any) {
	t.Helper()
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		reply, err := server.Do(t.Context(), command...)
		assert.NoError(c, err)
		assert.Contains(c, reply, want)
	}, patience, pollInterval)
}

// awaitKeys waits until every server has that many locks.
func awaitKeys(t *testing.T, want int, servers ...*testenv.Redis) {
	t.Helper()
	for _, server := range servers {
		client := server.Client()
		require.EventuallyWithT(t, func(c *assert.CollectT) {
			keys, err := client.Keys(t.Context(), redislock.KeyPrefix+"*").Result()
			assert.NoError(c, err)
			assert.Len(c, keys, want)
		}, patience, pollInterval)
		require.NoError(t, client.Close())
	}
}

// statistic reads the number after label in the server's INFO, or 0.
func statistic(t *testing.T, server *testenv.Redis, label string) int {
	t.Helper()
	match := regexp.MustCompile(label + `(\d+)`).FindStringSubmatch(do(t, server, "INFO", "all"))
	if match == nil {
		return 0
	}
	n, err := strconv.Atoi(match[1])
	require.NoError(t, err)
	return n
}

func calls(t *testing.T, server *testenv.Redis, command string) int {
	t.Helper()
	return statistic(t, server, "cmdstat_"+command+":calls=")
}

// together runs that many callers at once, each with its own name.
func together(callers int, call func(name string) error) []error {
	results := make(chan error, callers)
	for i := range callers {
		go func() { results <- call(fmt.Sprint("user-", i)) }()
	}
	errs := make([]error, callers)
	for i := range errs {
		errs[i] = <-results
	}
	return errs
}

func lockAndUnlock(ctx context.Context, b lock.Backend) func(name string) error {
	return func(name string) error {
		lease, err := b.TryAcquire(ctx, name)
		if err != nil {
			return err
		}
		return lease.Release(ctx)
	}
}
