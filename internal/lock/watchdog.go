package lock

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// callTimeout bounds a renewal or a fence.
const callTimeout = 2 * time.Second

var (
	errMaxHold = fmt.Errorf("%w: held for the maximum time", ErrLost)
	errRanOut  = fmt.Errorf("%w: not renewed in time", ErrLost)
)

// renewOrLose is one round of the watchdog.
func (h *hold) renewOrLose() {
	h.leaseMu.Lock()
	defer h.leaseMu.Unlock()
	if h.ctx.Err() != nil {
		return
	}
	next, err := h.renew()
	if err != nil {
		h.lose(err)
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.ctx.Err() == nil {
		h.watchdog.Reset(time.Until(earlier(next, h.heldUntil())))
	}
}

// renew returns when to come back, or why the lease is lost. It needs leaseMu.
func (h *hold) renew() (next time.Time, loss error) {
	opts := &h.locker.opts
	asked := time.Now()
	switch {
	case asked.Sub(h.since) >= opts.MaxHold:
		return next, errMaxHold
	case !asked.Before(h.expires):
		return next, errRanOut
	}

	ctx, cancel := context.WithDeadline(context.Background(), h.callDeadline())
	defer cancel()
	switch err := h.lease.Renew(ctx); {
	case err == nil:
		// The server's TTL restarted some time after we asked, so this errs early.
		h.expires = asked.Add(opts.TTL)
		opts.OnRenew()
		return asked.Add(h.locker.renewEvery()), nil
	case errors.Is(err, ErrLost):
		return next, err
	default:
		opts.Logger.DebugContext(h.ctx, "lock renewal failed", "key", h.name, "owner", h.lease.Owner(), "error", err)
		return time.Now().Add(opts.TTL / 10), nil
	}
}

// lose tells the holder first and then releases the lease, which a back end with
// sessions would otherwise keep alive. It needs leaseMu.
func (h *hold) lose(cause error) {
	h.mu.Lock()
	unlocking := h.ctx.Err() != nil
	if !unlocking {
		h.end(cause)
	}
	h.mu.Unlock()
	if unlocking {
		return // Unlock is waiting its turn, and will find out for itself
	}
	h.reportLoss(cause)
	if err := h.release(); err != nil && !errors.Is(err, ErrLost) {
		h.locker.opts.Logger.DebugContext(h.ctx, "lost lock not released", "key", h.name, "error", err)
	}
}

func (h *hold) reportLoss(cause error) {
	opts := &h.locker.opts
	opts.Logger.WarnContext(h.ctx, "lock lost", "key", h.name, "owner", h.lease.Owner(),
		"held", time.Since(h.since).Round(time.Millisecond).String(), "error", cause)
	opts.OnLoss()
}

// heldUntil is when the hold ends unless it is renewed. It needs leaseMu.
func (h *hold) heldUntil() time.Time {
	return earlier(h.expires, h.since.Add(h.locker.opts.MaxHold))
}

// callDeadline keeps a silent server from delaying the news of a loss.
func (h *hold) callDeadline() time.Time {
	return earlier(h.heldUntil(), time.Now().Add(callTimeout))
}

func earlier(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}
