package lock

import (
	"context"
	"errors"
)

// The ways in which a lock can fail. Match them with [errors.Is]. A wait that
// its context ends reports [context.Canceled] or [context.DeadlineExceeded].
var (
	// ErrHeld means that another owner has the lock.
	ErrHeld = errors.New("lock: held by another owner")
	// ErrUnavailable means that the lock's servers did not answer.
	ErrUnavailable = errors.New("lock: back end unavailable")
	// ErrLost means that the lease ended before its holder released it.
	ErrLost = errors.New("lock: lease lost")
	// ErrNoFencing means that the back end cannot give a rising token.
	ErrNoFencing = errors.New("lock: back end offers no fencing token")
)

// A Backend grants leases on names. It does only what is particular to its
// server: the watchdog, the maximum hold and re-entry belong to [Locker].
//
// A name is arbitrary bytes, compared exactly. An acquisition that returns an
// error leaves nothing behind that would block the next one.
type Backend interface {
	// TryAcquire takes the lease now, or returns ErrHeld.
	TryAcquire(ctx context.Context, name string) (Lease, error)
	// Acquire waits for the lease until ctx ends.
	Acquire(ctx context.Context, name string) (Lease, error)
	// Ping reports whether a lease could be granted, renewed and released now. It
	// may write, so callers keep its rate low. See [Unavailable] for its errors.
	Ping(ctx context.Context) error
	// Close stops the back end's goroutines and closes its connections.
	Close() error
}

// A Lease is one owner's claim on one name. It lasts for the back end's TTL
// from its grant or last renewal. Its methods are never called concurrently.
type Lease interface {
	// Owner is the value that tells this claim from every other.
	Owner() string
	// Renew starts the TTL again, or returns ErrLost.
	Renew(ctx context.Context) error
	// Release frees the name if this lease still has it, or returns ErrLost.
	Release(ctx context.Context) error
}

// A Fencer is a [Lease] that can number itself above every earlier lease on
// its name, so that a store can turn away a holder that has been overtaken.
type Fencer interface {
	Fence(ctx context.Context) (uint64, error)
}
