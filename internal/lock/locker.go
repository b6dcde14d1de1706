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
	"errors"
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

// Held is the number of leases that this Locker is keeping alive.
func (l *Locker) Held() int { return int(l.held.Load()) }
