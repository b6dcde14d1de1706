// Package order is the order service: every change to an order, each in one
// transaction with its change to the stock.
//
// It cannot import the lock, so it cannot release one before a commit, and it
// keeps its promises with no lock at all.
package order

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/maypok86/otter/v2"

	"github.com/seckill/seckill/internal/batch"
	"github.com/seckill/seckill/internal/repo"
	"github.com/seckill/seckill/internal/sale"
)

const (
	// maxQueuedBatches shortens the queue for small batches. It is as slow as the
	// number of commits in it, whatever their size.
	maxQueuedBatches = 512
	// maxRunningBatches bounds the connections that each kind of batch takes, so
	// that blocked rows cannot use up the default pool.
	maxRunningBatches     = 8
	maxRunningBusyScreens = 4
)

// A VoucherCache is told what transactions learn, so that it turns a crowd away
// from the moment that the last unit goes.
type VoucherCache interface {
	RememberRead(v sale.Voucher, began time.Time)
	Forget(voucherID int64)
}

// Config tunes a [Service].
type Config struct {
	BatchMax    int            // most orders in one transaction; 1 is the textbook flow
	MaxBuyers   int            // most who wait for one voucher
	MaxReleases int            // most cancellations and refunds that wait for one voucher
	Timeout     time.Duration  // of one batch
	OnBatch     func(size int) // optional; called as each batch begins
}

// A Service places, reads and settles orders.
type Service struct {
	store         *repo.Store
	vouchers      VoucherCache
	onBatch       func(size int)
	mixedMax      int
	placing       *batch.Group[int64, request, sale.Order]
	mixing        *batch.Group[struct{}, request, sale.Order]
	releasing     *batch.Group[int64, release, sale.Order]
	screening     *batch.Group[int64, string, struct{}]
	screeningBusy *batch.Group[int64, string, struct{}]
	filters       *otter.Cache[int64, *ownerFilter]
	setAside      atomic.Pointer[[]int64] // vouchers that the next expiry leaves out
}

// New returns a service that the caller must close.
func New(store *repo.Store, vouchers VoucherCache, config Config) *Service {
	s := &Service{store: store, vouchers: vouchers, onBatch: config.OnBatch, mixedMax: min(config.BatchMax, mixedBatchMax)}
	limits := func(size, waiting, running int) batch.Limits {
		return batch.Limits{MaxSize: size, MaxWaiting: min(waiting, size*maxQueuedBatches), MaxRunning: running, Timeout: config.Timeout}
	}
	s.placing = batch.New(limits(config.BatchMax, config.MaxBuyers, maxRunningBatches), s.placeBatch)
	s.mixing = batch.New(limits(s.mixedMax, s.mixedMax+config.MaxBuyers, 1), s.mixBatch)
	s.releasing = batch.New(limits(releaseBatchMax, config.MaxReleases, maxRunningBatches), s.releaseBatch)
	s.screening = batch.New(limits(screenBatchMax, config.MaxBuyers, maxRunningBatches), s.screenBatch)
	s.screeningBusy = batch.New(limits(screenBatchMax, config.MaxBuyers, maxRunningBusyScreens), s.screenBusyBatch)
	s.filters = newFilterCache()
	return s
}

// Close waits for the batches under way.
func (s *Service) Close() {
	s.mixing.Close()
	s.placing.Close()
	s.releasing.Close()
	s.screening.Close()
	s.screeningBusy.Close()
	s.filters.StopAllGoroutines()
}

// Get reads one order.
func (s *Service) Get(ctx context.Context, id string) (sale.Order, error) {
	return s.store.Order(ctx, id)
}

// List reads one page of orders.
func (s *Service) List(ctx context.Context, q sale.OrderQuery) (sale.Page[sale.Order], error) {
	return s.store.ListOrders(ctx, q)
}

// fromQueue says what a failure to get through the queue means for a caller.
// ifAbandoned is its meaning when the caller's batch had already begun.
func fromQueue(err, ifAbandoned error) error {
	switch {
	case errors.Is(err, batch.ErrAbandoned):
		return fmt.Errorf("%w: %w", ifAbandoned, err)
	case errors.Is(err, batch.ErrFull):
		return sale.ErrOverloaded
	case errors.Is(err, batch.ErrWithdrawn), errors.Is(err, batch.ErrClosed):
		return fmt.Errorf("%w: %w", sale.ErrUnavailable, err)
	default:
		return err
	}
}
