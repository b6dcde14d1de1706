package lock_test

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/lock"
	"github.com/seckill/seckill/internal/lock/locallock"
	"github.com/seckill/seckill/internal/lock/locktest"
	"github.com/seckill/seckill/internal/lock/nolock"
)

// These tests run on synctest's clock, so their times are exact and cost nothing.
const (
	ttl     = 3 * time.Second
	maxHold = 10 * time.Second
)

// A script is a back end with one lease, whose calls do what a test says.
type script struct {
	nolock.Backend
	grant                 time.Duration // how long an acquisition takes
	renew, release, fence func(context.Context) error

	start time.Time
	log   locktest.Log

	mu    sync.Mutex
	calls []string
}

func (s *script) note(what string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls = append(s.calls, time.Since(s.start).String()+" "+what)
}

// history waits out everything that could still happen.
func (s *script) history() []string {
	time.Sleep(time.Hour)
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.calls
}

func (s *script) play(ctx context.Context, what string, call func(context.Context) error) error {
	s.note(what)
	if call == nil {
		return nil
	}
	return call(ctx)
}

func (s *script) TryAcquire(context.Context, string) (lock.Lease, error) {
	time.Sleep(s.grant)
	return s, nil
}

func (s *script) Acquire(ctx context.Context, name string) (lock.Lease, error) {
	return s.TryAcquire(ctx, name)
}

func (*script) Owner() string                       { return "owner-1" }
func (s *script) Renew(ctx context.Context) error   { return s.play(ctx, "renew", s.renew) }
func (s *script) Release(ctx context.Context) error { return s.play(ctx, "release", s.release) }
func (s *script) Fence(ctx context.Context) (uint64, error) {
	return 7, s.play(ctx, "fence", s.fence)
}

func (s *script) locker() *lock.Locker {
	s.start = time.Now()
	return lock.New(s, lock.Options{TTL: ttl, MaxHold: maxHold, Logger: s.log.Logger(), OnLoss: func() { s.note("loss") }})
}

func (s *script) take(t *testing.T) *lock.Lock {
	t.Helper()
	held, err := s.locker().TryLock(t.Context(), "a")
	require.NoError(t, err)
	return held
}

func fail(err error) func(context.Context) error { return func(context.Context) error { return err } }

func hang(ctx context.Context) error {
	<-ctx.Done()
	return ctx.Err()
}

func TestRenewsEveryThirdAndEndsTheLeaseAtTheMaximumHold(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &script{}
		held := s.take(t)
		assert.Equal(t, []string{
			"1s renew", "2s renew", "3s renew", "4s renew", "5s renew", "6s renew", "7s renew", "8s renew", "9s renew",
			"10s loss", "10s release",
		}, s.history())
		assert.Contains(t, s.log.String(), `level=WARN msg="lock lost" key=a owner=owner-1 held=10s error="lock: lease lost: held for the maximum time"`)
		require.ErrorIs(t, context.Cause(held.Context()), lock.ErrLost, "a context made after the loss must show it")
		require.ErrorIs(t, held.Unlock(), lock.ErrLost)
		require.NoError(t, held.Unlock())
		assert.Len(t, s.history(), 11, "a late Unlock must not reach the server")
	})
}

func TestAFailedRenewalIsRetriedUntilTheLeaseRunsOut(t *testing.T) {
	for name, c := range map[string]struct {
		renew func(context.Context) error
		want  []string
	}{
		"refused": {fail(lock.ErrUnavailable), []string{
			"1s renew", "1.3s renew", "1.6s renew", "1.9s renew", "2.2s renew", "2.5s renew", "2.8s renew", "3s loss", "3s release",
		}},
		"silent": {hang, []string{"1s renew", "3s loss", "3s release"}},
		"lost":   {fail(lock.ErrLost), []string{"1s renew", "1s loss", "1s release"}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := &script{renew: c.renew}
				ctx := s.take(t).Context()
				assert.Equal(t, c.want, s.history())
				assert.ErrorIs(t, context.Cause(ctx), lock.ErrLost)
			})
		})
	}
}

func TestALockSurvivesAnOutageShorterThanItsLease(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &script{}
		s.renew = func(context.Context) error {
			if time.Since(s.start) < 1500*time.Millisecond {
				return lock.ErrUnavailable
			}
			return nil
		}
		held := s.take(t)
		time.Sleep(4 * time.Second)
		require.NoError(t, held.Unlock())
		assert.Equal(t, []string{"1s renew", "1.3s renew", "1.6s renew", "2.6s renew", "3.6s renew", "4s release"}, s.history())
	})
}

func TestALeaseIsDatedFromTheRequestAndNotTheReply(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &script{grant: 2 * time.Second, renew: hang}
		s.take(t)
		assert.Equal(t, []string{"2s renew", "3s loss", "3s release"}, s.history())
	})
}

func TestALongWaitIsNotCountedAgainstTheLease(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &script{grant: time.Minute}
		held, err := s.locker().Lock(t.Context(), "a")
		require.NoError(t, err)
		time.Sleep(time.Second / 2)
		require.NoError(t, held.Unlock())
		assert.Equal(t, []string{"1m0s renew", "1m0.5s release"}, s.history())
	})
}

func TestALossThatOnlyUnlockFindsIsReported(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &script{release: fail(lock.ErrLost)}
		held := s.take(t)
		time.Sleep(time.Second / 2)
		require.ErrorIs(t, held.Unlock(), lock.ErrLost)
		assert.Equal(t, []string{"500ms release", "500ms loss"}, s.history())
		assert.Contains(t, s.log.String(), `msg="lock lost" key=a owner=owner-1 held=500ms`)
	})
}

func TestUnlockHasItsOwnTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &script{release: hang}
		locker := s.locker()
		for range 2 { // the second must not inherit the first's deadline
			ctx, cancel := context.WithCancel(t.Context())
			held, err := locker.TryLock(ctx, "a")
			require.NoError(t, err)
			cancel()
			require.NoError(t, held.Context().Err())

			began := time.Now()
			err = held.Unlock()
			require.ErrorIs(t, err, lock.ErrUnavailable)
			require.NotErrorIs(t, err, context.DeadlineExceeded)
			assert.Equal(t, time.Second, time.Since(began))
		}
		assert.Equal(t, []string{"0s release", "1s release"}, s.history())
	})
}

func TestATokenIsDrawnOnceAndOnlyOnRequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &script{}
		held := s.take(t)
		for range 2 {
			token, err := held.Fence(t.Context())
			require.NoError(t, err)
			assert.EqualValues(t, 7, token)
		}
		require.NoError(t, held.Unlock())
		assert.Equal(t, []string{"0s fence", "0s release"}, s.history())
	})
}

func TestALossThatFenceFindsEndsTheLock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &script{fence: fail(lock.ErrLost)}
		held := s.take(t)
		token, err := held.Fence(t.Context())
		require.ErrorIs(t, err, lock.ErrLost)
		assert.Zero(t, token)
		require.ErrorIs(t, context.Cause(held.Context()), lock.ErrLost)
		assert.Equal(t, []string{"0s fence", "0s loss", "0s release"}, s.history())
	})
}

func TestReentryFollowsTheContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := locallock.New()
		opts := lock.Options{TTL: ttl, MaxHold: maxHold, Logger: new(locktest.Log).Logger()}
		locker := lock.New(b, opts)
		take := func(ctx context.Context, name string) *lock.Lock {
			held, err := locker.TryLock(ctx, name)
			require.NoError(t, err)
			return held
		}
		a := take(t.Context(), "a")
		other := take(a.Context(), "b")
		again := take(other.Context(), "a")
		assert.Equal(t, a.Owner(), again.Owner(), "entered through another lock's context")
		assert.Equal(t, 2, locker.Held())

		_, err := lock.New(b, opts).TryLock(a.Context(), "a")
		require.ErrorIs(t, err, lock.ErrHeld, "another Locker has no right to enter")

		require.NoError(t, again.Unlock())
		require.NoError(t, a.Unlock())
		fresh := take(other.Context(), "a")
		assert.NotEqual(t, a.Owner(), fresh.Owner(), "a released lock is taken anew")

		time.Sleep(maxHold + time.Second)
		_, err = locker.TryLock(context.WithoutCancel(fresh.Context()), "a")
		require.ErrorIs(t, err, lock.ErrLost)
		assert.Zero(t, locker.Held())
	})
}

func TestPollBacksOffToABoundWithJitter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
		defer cancel()
		var tries []time.Time
		_, err := lock.Poll(ctx, func(context.Context) (lock.Lease, error) {
			tries = append(tries, time.Now())
			return nil, lock.ErrHeld
		})
		require.ErrorIs(t, err, context.DeadlineExceeded)
		assert.Less(t, tries[1].Sub(tries[0]), 5*time.Millisecond)

		pauses := map[time.Duration]bool{}
		for i := 10; i < len(tries); i++ {
			pause := tries[i].Sub(tries[i-1])
			assert.InDelta(t, 75*time.Millisecond, pause, float64(25*time.Millisecond))
			pauses[pause] = true
		}
		assert.Greater(t, len(pauses), 50)
	})
}
