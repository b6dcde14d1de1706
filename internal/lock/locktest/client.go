package locktest

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/lock"
)

// A client stands for one instance of a service.
type client struct {
	*lock.Locker
	backend          lock.Backend
	log              Log
	renewals, losses atomic.Int64
}

// open returns a client that reaches the servers directly.
func (s *suite) open(t *testing.T, ttl time.Duration) *client {
	t.Helper()
	return s.openAt(t, s.site, lock.Options{TTL: ttl})
}

func (s *suite) openAt(t *testing.T, site Site, opts lock.Options) *client {
	t.Helper()
	c := &client{}
	opts.Logger = c.log.Logger()
	opts.OnRenew, opts.OnLoss = func() { c.renewals.Add(1) }, func() { c.losses.Add(1) }
	if opts.MaxHold == 0 {
		opts.MaxHold = time.Hour
	}
	var err error
	c.backend, err = s.Open(site, opts.TTL, opts.Logger)
	require.NoError(t, err)
	c.Locker = lock.New(c.backend, opts)
	t.Cleanup(func() {
		assert.NoError(t, c.backend.Close())
		if t.Failed() {
			t.Logf("a client's log:\n%s", &c.log)
		}
	})
	require.NoError(t, awaitPing(bounded(t), c.backend))
	return c
}

func awaitPing(ctx context.Context, b lock.Backend) error {
	for {
		err := b.Ping(ctx)
		if err == nil || ctx.Err() != nil {
			return err
		}
		time.Sleep(pollInterval)
	}
}

// take waits for a lock that must come. It is unlocked when the test ends.
func (c *client) take(t *testing.T, name string) *lock.Lock {
	t.Helper()
	ctx := bounded(t)
	held, err := c.Lock(ctx, name)
	for errors.Is(err, lock.ErrUnavailable) && ctx.Err() == nil { // it may be reconnecting
		time.Sleep(pollInterval)
		held, err = c.Lock(ctx, name)
	}
	require.NoError(t, err, "taking %q", name)
	t.Cleanup(func() { _ = held.Unlock() }) // a test that cares has unlocked it already
	return held
}

func (c *client) requireRefused(t *testing.T, name string) {
	t.Helper()
	_, err := c.TryLock(bounded(t), name)
	requireOnly(t, err, lock.ErrHeld)
}

// requireKept checks for a whole period that held stays held and rival is refused.
func requireKept(t *testing.T, held *lock.Lock, rival *client, name string, period time.Duration) {
	t.Helper()
	for end := time.Now().Add(period); time.Now().Before(end); time.Sleep(10 * pollInterval) {
		rival.requireRefused(t, name)
		require.NoError(t, context.Cause(held.Context()))
	}
}

// requireLoss waits for held to be lost, and checks how that was reported.
func (c *client) requireLoss(t *testing.T, held *lock.Lock, name string, within time.Duration) {
	t.Helper()
	select {
	case <-held.Context().Done():
	case <-time.After(within):
		require.Fail(t, "the holder was not told of its loss", "within %v", within)
	}
	require.ErrorIs(t, context.Cause(held.Context()), lock.ErrLost)
	require.ErrorIs(t, held.Unlock(), lock.ErrLost)
	require.Eventually(t, func() bool { return c.losses.Load() == 1 }, patience, pollInterval)
	require.Contains(t, c.log.String(), `msg="lock lost" key=`+name+" owner="+held.Owner()+" held=")
}

// requireOnly checks that err is want, and cannot be taken for another failure.
func requireOnly(t *testing.T, err, want error) {
	t.Helper()
	require.ErrorIs(t, err, want)
	for _, other := range []error{lock.ErrHeld, lock.ErrUnavailable, lock.ErrLost, context.Canceled, context.DeadlineExceeded} {
		if !errors.Is(want, other) {
			require.NotErrorIs(t, err, other)
		}
	}
}

func bounded(t *testing.T) context.Context {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	return ctx
}

func newName() string { return rand.Text() }

// A Log keeps what was logged, for a test to read. Its zero value is ready.
type Log struct {
	mu   sync.Mutex
	text strings.Builder
}

// Logger returns a logger that writes every level to l as text.
func (l *Log) Logger() *slog.Logger {
	return slog.New(slog.NewTextHandler(l, &slog.HandlerOptions{Level: slog.LevelDebug}))
}

func (l *Log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *Log) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}
