package expiry

import (
	"context"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/lock"
	"github.com/seckill/seckill/internal/lock/locallock"
	"github.com/seckill/seckill/internal/sale"
)

// oneDueOrder fell due when it was made, and notes how late it expired.
type oneDueOrder struct {
	due  time.Time
	late time.Duration
}

func (o *oneDueOrder) Now(context.Context) (time.Time, error) { return time.Now(), nil }

func (o *oneDueOrder) DueOrders(context.Context, sale.DueQuery) ([]sale.DueOrder, error) {
	if o.late != 0 {
		return nil, nil
	}
	return []sale.DueOrder{{ExpiresAt: o.due}}, nil
}

func (o *oneDueOrder) Expire(context.Context, []sale.DueOrder) (sale.ExpiryReport, error) {
	o.late = time.Since(o.due)
	return sale.ExpiryReport{Expired: 1}, nil
}

func (*oneDueOrder) AwaitOrder(context.Context, string) error { return nil }
func (*oneDueOrder) ExpiryLagged(time.Duration)               {}
func (*oneDueOrder) OrdersExpired(int64)                      {}

func TestExpiryTakesTurnsButDoesNotWaitForAStuckHolder(t *testing.T) {
	quiet := slog.New(slog.DiscardHandler)
	for stuck, want := range map[bool]time.Duration{false: 500 * time.Millisecond, true: time.Second} {
		synctest.Test(t, func(t *testing.T) {
			locker, order := lock.New(locallock.New(), lock.Options{Logger: quiet}), &oneDueOrder{due: time.Now()}
			if stuck {
				held, err := locker.TryLock(t.Context(), "expiry")
				require.NoError(t, err)
				defer func() { assert.NoError(t, held.Unlock()) }()
			}
			ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
			defer cancel()

			Job{Store: order, Orders: order, Locker: locker, Observer: order, Logger: quiet}.Run(ctx)

			assert.Equal(t, want, order.late)
		})
	}
}
