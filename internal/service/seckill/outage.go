package seckill

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/seckill/seckill/internal/lock"
)

// probeInterval is how often one request tries a lock that has been failing.
const probeInterval = 500 * time.Millisecond

// ProceedOnOutage wraps locks so that selling goes on without them while their
// servers are away. onBypass is called for each request that does so.
//
// During an outage one request in each interval tries the lock; the rest do not
// wait for it.
func ProceedOnOutage(locks Locks, logger *slog.Logger, onBypass func()) Locks {
	return &optionalLocks{locks: locks, logger: logger, onBypass: onBypass}
}

type optionalLocks struct {
	locks     Locks
	logger    *slog.Logger
	onBypass  func()
	nextProbe atomic.Pointer[time.Time] // nil while the lock works
}

func (o *optionalLocks) Lock(ctx context.Context, userID string, voucherID int64) (context.Context, func(), error) {
	probe := o.nextProbe.Load()
	if probe != nil && !o.winsProbe(probe) {
		return o.bypass(ctx)
	}

	held, unlock, err := o.locks.Lock(ctx, userID, voucherID)
	switch {
	case errors.Is(err, lock.ErrUnavailable):
		if o.nextProbe.Swap(new(time.Now().Add(probeInterval))) == nil {
			o.logger.Error("lock unavailable; selling on MySQL's guards alone", "error", err)
		}
		return o.bypass(ctx)
	case err == nil && probe != nil:
		if o.nextProbe.Swap(nil) != nil {
			o.logger.Info("lock is back")
		}
	}
	return held, unlock, err
}

func (o *optionalLocks) winsProbe(due *time.Time) bool {
	now := time.Now()
	return now.After(*due) && o.nextProbe.CompareAndSwap(due, new(now.Add(probeInterval)))
}

func (o *optionalLocks) bypass(ctx context.Context) (context.Context, func(), error) {
	o.onBypass()
	return ctx, func() {}, nil
}
