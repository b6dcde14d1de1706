package lock

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"
)

// releaseTimeout is short, since the holder's reply waits for the release.
const releaseTimeout = time.Second

// A Lock is one entry into a held lock. It is safe for concurrent use.
type Lock struct {
	hold     *hold
	unlocked bool // guarded by hold.mu
}

// A hold is one lease and everything that its entries share.
type hold struct {
	locker *Locker
	name   string
	lease  Lease
	outer  *hold // the lock in whose context this one was taken, if any
	since  time.Time
	ctx    context.Context // ends with the hold

	// leaseMu keeps the lease's methods from overlapping. Take it before mu.
	leaseMu sync.Mutex
	expires time.Time // when the lease may have run out on its server
	token   uint64    // the fencing token, once asked for

	mu       sync.Mutex
	entries  int
	watchdog *time.Timer
	cancel   context.CancelCauseFunc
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
	return l.newLock(ctx, name, lease, asked), nil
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
	return l.newLock(ctx, name, lease, asked), nil
}

// checkOrReenter settles the requests that need no server: bad names, contexts
// that have ended, and re-entry. For any other it returns nil, nil.
func (l *Locker) checkOrReenter(ctx context.Context, name string) (*Lock, error) {
	if name == "" || len(name) > MaxNameBytes {
		return nil, fmt.Errorf("%w: it has %d bytes and must have 1 to %d", ErrBadName, len(name), MaxNameBytes)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	for h := l.innermostHold(ctx); h != nil; h = h.outer {
		if h.name == name {
			return h.reenter()
		}
	}
	return nil, nil
}

// innermostHold finds the last lock that ctx was derived from. The Locker is its
// own context key, so two Lockers never enter each other's locks.
func (l *Locker) innermostHold(ctx context.Context) *hold {
	h, _ := ctx.Value(l).(*hold)
	return h
}

// newLock puts a lease, granted no earlier than asked, under the watchdog.
func (l *Locker) newLock(ctx context.Context, name string, lease Lease, asked time.Time) *Lock {
	h := &hold{
		locker: l, name: name, lease: lease, outer: l.innermostHold(ctx),
		since: time.Now(), expires: asked.Add(l.opts.TTL), entries: 1,
	}
	h.ctx, h.cancel = context.WithCancelCause(context.WithValue(context.WithoutCancel(ctx), l, h))
	l.held.Add(1)

	h.mu.Lock()
	defer h.mu.Unlock()
	h.watchdog = time.AfterFunc(min(time.Until(asked.Add(l.renewEvery())), l.opts.MaxHold), h.renewOrLose)
	return &Lock{hold: h}
}

func (l *Locker) renewEvery() time.Duration { return l.opts.TTL / 3 }

// Owner is the value that tells this lock's lease from every other.
func (l *Lock) Owner() string { return l.hold.lease.Owner() }

// Context is cancelled once the lock is no longer held. If the lease was lost,
// [context.Cause] matches [ErrLost]. It has the values of the context that took
// the lock but not its deadline, and it carries the right to re-enter.
func (l *Lock) Context() context.Context { return l.hold.ctx }

// Unlock ends this entry, and the last entry releases the lease. It returns
// [ErrLost] if the lease had ended first, and [ErrUnavailable] if the release was
// not confirmed; nothing renews the lease either way. A repeat does nothing.
func (l *Lock) Unlock() error {
	h := l.hold
	if last, err := l.leave(); !last {
		return err
	}
	h.leaseMu.Lock() // waits for a renewal that is under way
	defer h.leaseMu.Unlock()
	err := h.release()
	if errors.Is(err, ErrLost) {
		h.reportLoss(err)
	}
	return err
}

// UnlockOrWarn is for work that a failed [Lock.Unlock] cannot undo. It leaves out a
// lost lease, which the locker has already logged.
func (l *Lock) UnlockOrWarn(logger *slog.Logger) {
	if err := l.Unlock(); err != nil && !errors.Is(err, ErrLost) {
		logger.Warn("lock not released; it ends with its lease", "key", l.hold.name, "error", err)
	}
}

// leave reports whether the caller ended the hold and so must release it.
func (l *Lock) leave() (last bool, err error) {
	h := l.hold
	h.mu.Lock()
	defer h.mu.Unlock()
	if l.unlocked {
		return false, nil
	}
	l.unlocked = true
	h.entries--
	if loss := context.Cause(h.ctx); loss != nil || h.entries > 0 {
		return false, loss
	}
	h.end(context.Canceled)
	return true, nil
}

// reenter adds an entry. It returns nil, nil if the lock has been released.
func (h *hold) reenter() (*Lock, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.entries == 0 {
		return nil, nil
	}
	if loss := context.Cause(h.ctx); loss != nil {
		return nil, loss
	}
	h.entries++
	return &Lock{hold: h}, nil
}

// end stops the watchdog and tells the holder. It needs mu, and runs once.
func (h *hold) end(cause error) {
	h.watchdog.Stop()
	h.locker.held.Add(-1)
	h.cancel(cause)
}

// release frees the lease on its server. It needs leaseMu.
func (h *hold) release() error {
	ctx, cancel := context.WithTimeout(context.Background(), releaseTimeout)
	defer cancel()
	return timeoutAsUnavailable(context.Background(), h.lease.Release(ctx))
}

// timeoutAsUnavailable reports a deadline that we set, rather than the caller, as an outage.
func timeoutAsUnavailable(caller context.Context, err error) error {
	if errors.Is(err, context.DeadlineExceeded) && caller.Err() == nil {
		return fmt.Errorf("%w: no reply in time", ErrUnavailable)
	}
	return err
}
