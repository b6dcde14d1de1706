package redislock

import (
	"context"
	"fmt"

	"github.com/go-redsync/redsync/v4"
	redsyncredis "github.com/go-redsync/redsync/v4/redis"

	"github.com/seckill/seckill/internal/lock"
)

// maxStaleGrants bounds the grants thrown away for being older than the TTL by
// the time that we saw them, as happens when this process stalls.
const maxStaleGrants = 3

// A lease is one redsync mutex, used for one acquisition.
type lease struct {
	backend *Backend
	mutex   *redsync.Mutex
}

// TryAcquire sets the name's key unless it exists.
func (b *Backend) TryAcquire(ctx context.Context, name string) (lock.Lease, error) {
	select {
	case b.acquiring <- struct{}{}:
		defer func() { <-b.acquiring }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	for range maxStaleGrants {
		l, err := b.acquire(ctx, KeyPrefix+name)
		switch {
		case err == nil && len(b.nodes) == 1:
			return fencedLease{l}, nil
		case err == nil:
			return l, nil
		case ctx.Err() != nil:
			return nil, ctx.Err()
		}
		// Held, unless too few nodes answered for that to mean anything.
		switch v := countVotes(err); {
		case v.failed > b.toleratedFailures():
			return nil, unavailable(err)
		case v.refused > 0:
			return nil, lock.ErrHeld
		}
	}
	return nil, fmt.Errorf("%w: each grant took longer than the TTL", lock.ErrUnavailable)
}

// Acquire polls for the name until ctx ends.
func (b *Backend) Acquire(ctx context.Context, name string) (lock.Lease, error) {
	return lock.Poll(ctx, func(ctx context.Context) (lock.Lease, error) { return b.TryAcquire(ctx, name) })
}

// acquire makes one try, and never uses redsync's own retries.
func (b *Backend) acquire(ctx context.Context, key string) (*lease, error) {
	if len(b.nodes) > 1 {
		var returned func() bool
		ctx, returned = cancelUntilReturn(ctx)
		defer returned()
	}
	pools := make([]redsyncredis.Pool, len(b.nodes))
	for i, n := range b.nodes {
		pools[i] = &orderedPool{node: n, caller: ctx}
	}
	mutex := redsync.New(pools...).NewMutex(key, b.settings...)
	if err := mutex.TryLock(); err != nil { // the pools have ctx
		return nil, err
	}
	return &lease{backend: b, mutex: mutex}, nil
}

// cancelUntilReturn returns a context that ends with ctx only until returned is called.
// We return on a majority, and the slower nodes must still get their command.
func cancelUntilReturn(ctx context.Context) (_ context.Context, returned func() bool) {
	waiting, cancel := context.WithCancel(context.WithoutCancel(ctx))
	return waiting, context.AfterFunc(ctx, cancel)
}

func (l *lease) Owner() string { return l.mutex.Value() }

func (l *lease) Renew(ctx context.Context) error {
	waiting, returned := cancelUntilReturn(ctx)
	defer returned()
	ok, err := l.mutex.ExtendContext(renewalContext{waiting})
	if !ok && ctx.Err() != nil {
		return ctx.Err()
	}
	return l.outcome(ok, err)
}

// Release cannot be cancelled, which would leave the key to its TTL. The nodes
// bound its time.
func (l *lease) Release(context.Context) error {
	return l.outcome(l.mutex.Unlock())
}

// outcome calls the lease lost only if no majority can still have it.
func (l *lease) outcome(ok bool, err error) error {
	switch {
	case ok:
		return nil
	case countVotes(err).refused > l.backend.toleratedFailures():
		return lock.ErrLost
	default:
		return unavailable(err)
	}
}
