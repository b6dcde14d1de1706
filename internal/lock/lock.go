package lock

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

// These bound a lease's calls, whatever became of the context that took the lock.
const (
	callTimeout    = 2 * time.Second // of a renewal or a fence
	releaseTimeout = time.Second     // shorter, since the holder's reply waits for it
)

// A Lock is one entry into a held lock. It is safe for concurrent use.
type Lock struct {
	hold     *hold
	unlocked bool // guarded by hold.mu
}

// A hold is one lease and everything that its entries share.
type hold struct {
	locker    *Locker
	name      string
	lease     Lease
	takenWith context.Context // kept for its values alone
	since     time.Time
	first     Lock // embedded, so that a lock without re-entry is one allocation

	// leaseMu keeps the lease's methods from overlapping. Take it before mu.
	leaseMu sync.Mutex
	expires time.Time // when the lease may have run out on its server
	token   uint64    // the fencing token, once asked for

	mu       sync.Mutex
	entries  int
	ended    error // nil while held, then context.Canceled or the loss
	watchdog *time.Timer
	ctx      context.Context // nil until asked for
	cancel   context.CancelCauseFunc
}

// Owner is the value that tells this lock's lease from every other.
func (l *Lock) Owner() string { return l.hold.lease.Owner() }

// Context is cancelled once the lock is no longer held. If the lease was lost,
// [context.Cause] matches [ErrLost]. It has the values of the context that took
// the lock but not its deadline, and it carries the right to re-enter.
func (l *Lock) Context() context.Context {
	h := l.hold
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.ctx == nil {
		h.ctx, h.cancel = context.WithCancelCause(context.WithValue(context.WithoutCancel(h.takenWith), h.locker, h))
		if h.ended != nil {
			h.cancel(h.ended)
		}
	}
	return h.ctx
}

// Fence returns a token above that of every earlier holder of the name, or
// [ErrNoFencing]. Asking again gives the same token.
func (l *Lock) Fence(ctx context.Context) (uint64, error) {
	h := l.hold
	fencer, ok := h.lease.(Fencer)
	if !ok {
		return 0, ErrNoFencing
	}
	h.leaseMu.Lock()
	defer h.leaseMu.Unlock()
	if !h.isHeld() {
		return 0, ErrLost
	}
	if h.token != 0 {
		return h.token, nil
	}
	bounded, cancel := context.WithDeadline(ctx, h.callDeadline())
	defer cancel()
	token, err := fencer.Fence(bounded)
	if errors.Is(err, ErrLost) {
		h.lose(err)
	}
	if err != nil {
		return 0, timeoutAsUnavailable(ctx, err)
	}
	h.token = token
	return token, nil
}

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
	if h.ended != nil || h.entries > 0 {
		return false, h.ended
	}
	h.end(context.Canceled)
	return true, nil
}

// reenter adds an entry. It returns nil, nil if the lock has been released.
func (h *hold) reenter() (*Lock, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch {
	case h.entries == 0:
		return nil, nil
	case h.ended != nil:
		return nil, h.ended
	}
	h.entries++
	return &Lock{hold: h}, nil
}

func (h *hold) isHeld() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.ended == nil
}

// end stops the watchdog and tells the holder. It needs mu, and runs once.
func (h *hold) end(cause error) {
	h.ended = cause
	h.watchdog.Stop()
	h.locker.held.Add(-1)
	if h.cancel != nil {
		h.cancel(cause)
	}
}

// release frees the lease on its server. It needs leaseMu.
func (h *hold) release() error {
	return timeoutAsUnavailable(context.Background(), h.lease.Release(h.locker.releaseContext()))
}

// timeoutAsUnavailable reports a deadline that we set, rather than the caller, as an outage.
func timeoutAsUnavailable(caller context.Context, err error) error {
	if errors.Is(err, context.DeadlineExceeded) && caller.Err() == nil {
		return fmt.Errorf("%w: no reply in time", ErrUnavailable)
	}
	return err
}
