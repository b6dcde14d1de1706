package remote

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/lock"
)

// These tests run on synctest's clock, so their times are exact and cost nothing.

func answer(context.Context) error { return nil }

func hang(ctx context.Context) error {
	<-ctx.Done()
	return ctx.Err()
}

func slow(d time.Duration) Call {
	return func(context.Context) error {
		time.Sleep(d)
		return nil
	}
}

func withLink(t *testing.T, ping Call, test func(t *testing.T, l *Link)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		l := NewLink(ping, 2, slog.New(slog.DiscardHandler))
		defer l.Close()
		test(t, l)
	})
}

func TestSilenceIsAnOutageUntilAPingIsAnswered(t *testing.T) {
	var healed atomic.Bool
	ping := func(ctx context.Context) error {
		if healed.Load() {
			return nil
		}
		return hang(ctx)
	}
	withLink(t, ping, func(t *testing.T, l *Link) {
		began := time.Now()
		err := l.Do(t.Context(), hang)
		require.ErrorIs(t, err, lock.ErrUnavailable)
		require.NotErrorIs(t, err, context.DeadlineExceeded)
		require.ErrorIs(t, l.Do(t.Context(), answer), lock.ErrUnavailable)
		require.Equal(t, 1800*time.Millisecond, time.Since(began), "only the first caller waits")

		healed.Store(true)
		time.Sleep(pingTimeout + idleTicks*tick)
		require.NoError(t, l.Do(t.Context(), answer))
	})
}

func TestALongQueueIsNoOutageAndDelaysNoRenewal(t *testing.T) {
	withLink(t, hang, func(t *testing.T, l *Link) {
		var crowd sync.WaitGroup
		for range 500 {
			crowd.Go(func() { assert.NoError(t, l.Claim(t.Context(), slow(time.Second), func() {})) })
		}
		synctest.Wait()
		began := time.Now()
		require.NoError(t, l.Do(t.Context(), answer))
		require.Zero(t, time.Since(began))
		crowd.Wait()
		require.Equal(t, 250*time.Second, time.Since(began), "two calls run at a time")
	})
}

func TestOneStuckCallEndsThoughOthersAreAnswered(t *testing.T) {
	withLink(t, answer, func(t *testing.T, l *Link) {
		began := time.Now()
		require.ErrorIs(t, l.Do(t.Context(), slow(time.Minute)), lock.ErrUnavailable)
		require.Equal(t, CallTimeout, time.Since(began))
		require.NoError(t, l.Do(t.Context(), answer))
	})
}

func TestUndoFollowsTheCallThatWasAbandoned(t *testing.T) {
	withLink(t, answer, func(t *testing.T, l *Link) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		began, undone := time.Now(), make(chan time.Duration, 1)
		err := l.Claim(ctx, slow(3*time.Second), func() { undone <- time.Since(began) })
		require.Equal(t, context.DeadlineExceeded, err)
		require.Equal(t, time.Second, time.Since(began))
		require.Equal(t, 3*time.Second, <-undone)
	})
}

func TestCleanUpPersistsAndThenGivesUp(t *testing.T) {
	withLink(t, answer, func(t *testing.T, l *Link) {
		var tries, gaveUp atomic.Int64
		failing := func(times int64) Call {
			return func(context.Context) error {
				if tries.Add(1) <= times {
					return errors.New("connection reset")
				}
				return nil
			}
		}
		l.CleanUp(failing(20), func() { gaveUp.Add(1) })
		time.Sleep(2 * cleanUpTimeout)
		require.EqualValues(t, 21, tries.Load())
		require.Zero(t, gaveUp.Load())

		l.CleanUp(failing(1e9), func() { gaveUp.Add(1) })
		time.Sleep(2 * cleanUpTimeout)
		require.EqualValues(t, 1, gaveUp.Load())
	})
}

func TestAClosedLinkRefuses(t *testing.T) {
	withLink(t, answer, func(t *testing.T, l *Link) {
		l.Close()
		undone := false
		require.ErrorIs(t, l.Claim(t.Context(), answer, func() { undone = true }), lock.ErrUnavailable)
		require.True(t, undone)
		require.ErrorIs(t, l.Ping(t.Context()), lock.ErrUnavailable)
	})
}

func TestSecondsRoundsUp(t *testing.T) {
	for ttl, want := range map[time.Duration]int64{time.Millisecond: 1, time.Second: 1, 1001 * time.Millisecond: 2} {
		assert.Equal(t, want, CeilSeconds(ttl), ttl)
	}
}
