package seckill_test

import (
	"context"
	"log/slog"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/lock"
	"github.com/seckill/seckill/internal/lock/locallock"
	"github.com/seckill/seckill/internal/sale"
	"github.com/seckill/seckill/internal/service/seckill"
)

// These tests run on a simulated clock, and check the order of the service's
// steps. Those in test/e2e check it against real servers.

var quiet = slog.New(slog.DiscardHandler)

func newLocker() *lock.Locker { return lock.New(locallock.New(), lock.Options{Logger: quiet}) }

// slowOrders commits when it is told to.
type slowOrders struct{ commit chan struct{} }

func (o slowOrders) Place(ctx context.Context, buyer sale.Buyer) (sale.Order, error) {
	select {
	case <-o.commit:
		return sale.Order{UserID: buyer.UserID}, nil
	case <-ctx.Done():
		return sale.Order{}, sale.ErrOutcomeUnknown
	}
}

func (slowOrders) Refusal(context.Context, sale.Buyer) error { return nil }

func (slowOrders) Get(context.Context, int64) (sale.Voucher, error) {
	return sale.Voucher{Stock: 1}, nil
}

func TestTheLockOutlastsAClientThatHangsUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		locker, orders := newLocker(), slowOrders{make(chan struct{})}
		service := seckill.Service{
			Locks:  seckill.BuyerLocks{Locker: locker, Wait: time.Second, Logger: quiet},
			Orders: orders, Vouchers: orders, Timeout: 5 * time.Second,
		}
		client, hangUp := context.WithCancel(t.Context())
		first := make(chan error)
		go func() {
			_, err := service.Buy(client, sale.Buyer{UserID: "u", VoucherID: 1})
			first <- err
		}()
		synctest.Wait()
		hangUp()

		began := time.Now()
		_, err := service.Buy(t.Context(), sale.Buyer{UserID: "u", VoucherID: 1})
		require.ErrorIs(t, err, sale.ErrOrderInProgress)
		assert.Equal(t, time.Second, time.Since(began))

		close(orders.commit)
		require.NoError(t, <-first)
		assert.Zero(t, locker.Held())
	})
}

// flakyLocks takes a second to fail while it is down.
type flakyLocks struct {
	down  atomic.Bool
	tries atomic.Int64
}

func (f *flakyLocks) Lock(ctx context.Context, _ string, _ int64) (context.Context, func(), error) {
	f.tries.Add(1)
	if f.down.Load() {
		time.Sleep(time.Second)
		return nil, nil, lock.ErrUnavailable
	}
	return ctx, func() {}, nil
}

func TestProceedingRequestsDoNotEachWaitForTheLock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		flaky, bypassed := &flakyLocks{}, 0
		locks := seckill.ProceedOnOutage(flaky, quiet, func() { bypassed++ })
		send := func(n int) {
			for range n {
				_, unlock, err := locks.Lock(t.Context(), "u", 1)
				require.NoError(t, err)
				unlock()
			}
		}

		flaky.down.Store(true)
		send(100)
		assert.EqualValues(t, 1, flaky.tries.Load())
		assert.Equal(t, 100, bypassed)

		flaky.down.Store(false)
		time.Sleep(time.Second)
		send(100)
		assert.EqualValues(t, 101, flaky.tries.Load())
		assert.Equal(t, 100, bypassed)
	})
}
