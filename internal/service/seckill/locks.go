package seckill

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"time"

	"github.com/seckill/seckill/internal/lock"
	"github.com/seckill/seckill/internal/sale"
)

// BuyerLocks is the [Locks] that takes one distributed lock for each user and
// voucher, and refuses to sell without it.
type BuyerLocks struct {
	Locker *lock.Locker
	Wait   time.Duration // how long a user's second request waits for the first
	Logger *slog.Logger
}

// Lock implements [Locks]. It returns ctx itself and not the lease's context: an
// order whose lease is lost is still safe to finish.
func (b BuyerLocks) Lock(ctx context.Context, userID string, voucherID int64) (context.Context, func(), error) {
	// The user comes last, so no user ID can be mistaken for another voucher's.
	name := "order:" + strconv.FormatInt(voucherID, 10) + ":" + userID

	held, err := b.Locker.TryLock(ctx, name)
	if errors.Is(err, lock.ErrHeld) {
		held, err = b.await(ctx, name)
	}
	switch {
	case err == nil:
		return ctx, func() { held.UnlockOrWarn(b.Logger) }, nil
	case errors.Is(err, lock.ErrHeld):
		return nil, nil, sale.ErrOrderInProgress
	default:
		return nil, nil, fmt.Errorf("%w: %w", sale.ErrUnavailable, err)
	}
}

// await waits for a lock that was held a moment ago, and reports running out of
// patience as [lock.ErrHeld].
func (b BuyerLocks) await(ctx context.Context, name string) (*lock.Lock, error) {
	ctx, cancel := context.WithTimeout(ctx, b.Wait)
	defer cancel()
	held, err := b.Locker.Lock(ctx, name)
	if err != nil && ctx.Err() != nil {
		return nil, lock.ErrHeld
	}
	return held, err
}
