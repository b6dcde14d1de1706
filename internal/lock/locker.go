// Package lock gives every kind of distributed lock one behaviour.
//
// A [Backend] only grants, renews and releases leases. A [Locker] adds what all
// of them share: a watchdog that renews the lease up to a maximum hold, a
// context that is cancelled when the lease is lost, and counted re-entry.
//
// No lock can stop a holder that was paused past its lease from carrying on.
// Whatever it guards needs a last word of its own: a unique index, or a check
// of the token from [Lock.Fence].
package lock

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"
)

// MaxNameBytes is the length of the longest name that every back end can hold.
const MaxNameBytes = 200

// ErrBadName means that a name is empty or longer than [MaxNameBytes].
var ErrBadName = errors.New("lock: bad name")

const (
	defaultTTL     = 5 * time.Second
	defaultMaxHold = 30 * time.Second
)

// Options configure a [Locker]. All are optional.
type Options struct {
	// TTL must be the back end's own lease time. The default is 5s.
	TTL time.Duration
	// MaxHold is when a lock is taken from its holder. The default is 30s.
	MaxHold time.Duration
	// Logger is told of failed renewals and lost leases.
	Logger *slog.Logger
	// OnRenew and OnLoss count renewals and lost leases. They must not block.
	OnRenew, OnLoss func()
}

// A Locker hands out locks from one back end. It is safe for concurrent use.
type Locker struct {
	backend Backend
	opts    Options
	held    atomic.Int64
	release atomic.Pointer[sharedTimeout]
}

type sharedTimeout struct {
	ctx    context.Context
	cancel context.CancelFunc // never called: releases may use ctx until it expires
	stale  time.Time
}

// New returns a Locker over b. Closing b remains the caller's job.
func New(b Backend, opts Options) *Locker {
	opts.TTL = cmp.Or(opts.TTL, defaultTTL)
	opts.MaxHold = cmp.Or(opts.MaxHold, defaultMaxHold)
	opts.Logger = cmp.Or(opts.Logger, slog.Default())
	if opts.OnRenew == nil {
		opts.OnRenew = func() {}
	}
	if opts.OnLoss == nil {
		opts.OnLoss = func() {}
	}
	return &Locker{backend: b, opts: opts}
}

// TryLock takes the lock now, or returns [ErrHeld]. The lock outlives ctx.
//
// If ctx descends from the [Lock.Context] of a lock on the same name, that lock
// is entered again and stays held until every entry has been unlocked.
func (l *Locker) TryLock(ctx context.Context, name string) (*Lock, error) {
	if entry, err := l.checkOrReenter(ctx, name); entry != nil || err != nil {
		return entry, err
	}
	asked := time.Now()
	lease, err := l.backend.TryAcquire(ctx, name)
	if err != nil {
		return nil, err
	}
	return l.newHold(ctx, name, lease, asked), nil
}

// Lock is [Locker.TryLock], but waits for the lock until ctx ends.
func (l *Locker) Lock(ctx context.Context, name string) (*Lock, error) {
	if entry, err := l.checkOrReenter(ctx, name); entry != nil || err != nil {
		return entry, err
	}
	asked := time.Now()
	lease, err := l.backend.Acquire(ctx, name)
	if err != nil {
		return nil, err
	}
	// After a long wait the lease is younger than the call, by how much we
	// cannot know. Treat it as due for renewal, which puts a date on it.
	if due := time.Now().Add(-l.renewEvery()); due.After(asked) {
		asked = due
	}
	return l.newHold(ctx, name, lease, asked), nil
}

// Held is the number of leases that this Locker is keeping alive.
func (l *Locker) Held() int { return int(l.held.Load()) }

func (l *Locker) renewEvery() time.Duration { return l.opts.TTL / 3 }

// releaseContext has nearly all of releaseTimeout left. Releases that begin close
// together share it, which spares each of them a timer.
func (l *Locker) releaseContext() context.Context {
	shared := l.release.Load()
	if shared == nil || time.Until(shared.stale) < 0 {
		shared = &sharedTimeout{stale: time.Now().Add(releaseTimeout / 20)}
		shared.ctx, shared.cancel = context.WithTimeout(context.Background(), releaseTimeout)
		l.release.Store(shared)
	}
	return shared.ctx
}

// checkOrReenter settles the requests that need no server: bad names, re-entry and
// contexts that have ended. For any other it returns nil, nil.
func (l *Locker) checkOrReenter(ctx context.Context, name string) (*Lock, error) {
	if name == "" || len(name) > MaxNameBytes {
		return nil, fmt.Errorf("%w: it has %d bytes and must have 1 to %d", ErrBadName, len(name), MaxNameBytes)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	for h := l.innermostHold(ctx); h != nil; h = l.innermostHold(h.takenWith) {
		if h.name == name {
			return h.reenter()
		}
	}
	return nil, nil
}

// innermostHold finds the last lock that ctx was derived from. The Locker is its own
// context key, so two Lockers never enter each other's locks.
func (l *Locker) innermostHold(ctx context.Context) *hold {
	h, _ := ctx.Value(l).(*hold)
	return h
}
