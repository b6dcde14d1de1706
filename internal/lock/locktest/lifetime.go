package locktest

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/lock"
)

func (s *suite) maximumHold(t *testing.T) {
	const maxHold = 2 * shortTTL
	a := s.openAt(t, s.site, lock.Options{TTL: shortTTL, MaxHold: maxHold})
	b, name := s.open(t, longTTL), newName()
	asked := time.Now()
	stuck := a.take(t, name)

	b.take(t, name) // though the holder never unlocks
	require.GreaterOrEqual(t, time.Since(asked), maxHold, "the lock was not kept")
	require.Error(t, stuck.Context().Err(), "the holder must be told before another is let in")
	a.requireLoss(t, stuck, name, lateness)
	require.Positive(t, a.renewals.Load())
	require.Zero(t, a.Held())
	a.requireRefused(t, name)
}

func (s *suite) repeatedRelease(t *testing.T) {
	a, b, name := s.open(t, longTTL), s.open(t, longTTL), newName()
	old, err := a.backend.TryAcquire(bounded(t), name)
	require.NoError(t, err)
	require.NoError(t, old.Release(bounded(t)))
	requireOnly(t, old.Renew(bounded(t)), lock.ErrLost)

	// The same client, so that only the owner tells the two apart.
	next := a.take(t, name)
	require.NotEqual(t, old.Owner(), next.Owner())
	requireOnly(t, old.Release(bounded(t)), lock.ErrLost)
	b.requireRefused(t, name)
	require.NoError(t, next.Unlock())
}

func (s *suite) lateRelease(t *testing.T) {
	a, b, name := s.open(t, shortTTL), s.open(t, longTTL), newName()
	asked := time.Now()
	old, err := a.backend.TryAcquire(bounded(t), name) // with no watchdog
	require.NoError(t, err)

	next := b.take(t, name)
	require.GreaterOrEqual(t, time.Since(asked), shortTTL-pollInterval, "the lease ended early")
	requireOnly(t, old.Renew(bounded(t)), lock.ErrLost)
	requireOnly(t, old.Release(bounded(t)), lock.ErrLost)
	a.requireRefused(t, name)
	require.NoError(t, next.Unlock())
}

func (s *suite) releaseRacesRenewal(t *testing.T) {
	a, b, name := s.open(t, longTTL), s.open(t, longTTL), newName()
	gate := &gatedBackend{Backend: a.backend, renewing: make(chan struct{}, 1), proceed: make(chan struct{})}
	held, err := lock.New(gate, lock.Options{TTL: shortTTL, Logger: a.log.Logger()}).TryLock(bounded(t), name)
	require.NoError(t, err)

	select {
	case <-gate.renewing:
	case <-time.After(patience):
		require.Fail(t, "the lock was never renewed")
	}
	context.AfterFunc(held.Context(), func() { close(gate.proceed) }) // once Unlock has begun
	require.NoError(t, held.Unlock())

	for end := time.Now().Add(shortTTL / 2); time.Now().Before(end); time.Sleep(10 * pollInterval) {
		require.NoError(t, b.take(t, name).Unlock())
		require.Empty(t, gate.renewing, "a released lock was renewed")
	}
}

// A gatedBackend stops each renewal on its way to the server.
type gatedBackend struct {
	lock.Backend
	renewing, proceed chan struct{}
}

func (g *gatedBackend) TryAcquire(ctx context.Context, name string) (lock.Lease, error) {
	lease, err := g.Backend.TryAcquire(ctx, name)
	return gatedLease{lease, g}, err
}

type gatedLease struct {
	lock.Lease
	gate *gatedBackend
}

func (l gatedLease) Renew(ctx context.Context) error {
	l.gate.renewing <- struct{}{}
	<-l.gate.proceed
	return l.Lease.Renew(ctx)
}
