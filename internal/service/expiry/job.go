// Package expiry is the background job that returns the units of orders that were
// not paid in time.
package expiry

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/seckill/seckill/internal/job"
	"github.com/seckill/seckill/internal/lock"
	"github.com/seckill/seckill/internal/sale"
)

const (
	lockName = "expiry"
	interval = 500 * time.Millisecond

	// patience is how late an order may be before an instance stops leaving it to
	// the lock's holder, who may have died with most of a lease to run.
	patience = time.Second
	// lockTimeout keeps a hung lock server from making expiry late.
	lockTimeout = 250 * time.Millisecond
)

// Store finds overdue orders. With an error, it may still have found some.
type Store interface {
	Now(ctx context.Context) (time.Time, error)
	DueOrders(ctx context.Context, q sale.DueQuery) ([]sale.DueOrder, error)
}

// Orders is the part of the order service that ends them.
type Orders interface {
	Expire(ctx context.Context, due []sale.DueOrder) (sale.ExpiryReport, error)
	AwaitOrder(ctx context.Context, orderID string) error
}

// An Observer is told how late expiry runs, and how much it does.
type Observer interface {
	ExpiryLagged(lag time.Duration)
	OrdersExpired(count int64)
}

// A Job runs in every instance. The lock only saves them from repeating each
// other's work: two that run at once are still correct.
type Job struct {
	Store    Store
	Orders   Orders
	Locker   *lock.Locker
	Observer Observer
	Logger   *slog.Logger
}

// Run works until ctx ends.
func (j Job) Run(ctx context.Context) {
	job.Repeat(ctx, "expiry", interval, j.Logger, func(ctx context.Context) (bool, error) { return false, j.takeTurn(ctx) })
}

// takeTurn expires what is due now. Stopping ends it between pages, never within one.
func (j Job) takeTurn(stop context.Context) error {
	ctx := context.WithoutCancel(stop)
	now, err := j.Store.Now(ctx)
	if err != nil {
		return err
	}
	oldest, err := j.Store.DueOrders(ctx, sale.DueQuery{By: now, Limit: 1})
	if err != nil && len(oldest) == 0 { // one shard's failure must not stop the others' expiry
		return err
	}
	if len(oldest) == 0 {
		j.Observer.ExpiryLagged(0)
		return nil
	}
	lag := now.Sub(oldest[0].ExpiresAt)
	j.Observer.ExpiryLagged(lag)

	lockCtx, cancel := context.WithTimeout(ctx, lockTimeout)
	defer cancel()
	held, err := j.Locker.TryLock(lockCtx, lockName)
	switch {
	case err == nil:
		defer held.UnlockOrWarn(j.Logger)
	case !errors.Is(err, lock.ErrHeld):
		j.Logger.Warn("expiring orders without the lock", "error", err)
	case lag < patience:
		return nil
	}

	sweep := newSweep(j.Store, j.Orders, now)
	for !sweep.done && stop.Err() == nil {
		expired, err := sweep.nextPage(ctx)
		j.Observer.OrdersExpired(expired)
		j.warnOf(err)
	}
	if sweep.heldOrder == "" || stop.Err() != nil {
		return nil
	}
	// Every other order has had its turn, so the pause before the next is spent on this row.
	return j.Orders.AwaitOrder(ctx, sweep.heldOrder)
}

func (j Job) warnOf(err error) {
	if err != nil {
		j.Logger.Warn("expiry failed; it will be tried again", "error", err)
	}
}
