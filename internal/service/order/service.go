// Package order is the order service: every change to an order or to a line, each in
// one transaction with its change to the stock.
//
// It cannot import the lock, so it cannot release one before a commit, and it
// keeps its promises with no lock at all.
package order

import (
	"runtime"
	"time"

	"github.com/maypok86/otter/v2"
	"golang.org/x/time/rate"

	"github.com/seckill/seckill/internal/batch"
	"github.com/seckill/seckill/internal/repo"
	"github.com/seckill/seckill/internal/sale"
)

const (
	// maxQueuedBatches shortens the queue for small batches. It is as slow as the
	// number of commits in it, whatever their size.
	maxQueuedBatches = 512
	// maxRowsLocked bounds a batch of payments, or of buyers of many vouchers.
	maxRowsLocked = 500
	// maxRowsRead bounds the users or orders named in one shared read.
	maxRowsRead = 1000

	// These bound the connections that each kind of queue takes, so that held rows
	// cannot use up the default pool.
	maxRunningBatches = 8
	maxRunningWaits   = 4
	maxRunningShards  = 4
)

// A VoucherCache is told what transactions learn, so that it turns a crowd away
// from the moment that the last unit goes.
type VoucherCache interface {
	RememberRead(v sale.Voucher, began time.Time)
	Forget(voucherID int64)
	CampaignOf(voucherID int64) string
}

// Config tunes a [Service].
type Config struct {
	BatchMax   int            // most orders in one transaction; 1 is the textbook flow
	MaxWaiting int            // most callers in one queue
	Timeout    time.Duration  // of one batch, and of one payment
	OnBatch    func(size int) // optional; called as each batch of buyers begins
}

// oneQueue is the key of a [batch.Group] that has a single queue.
type oneQueue struct{}

// A row is what a queue's transactions wait for: a voucher's, a campaign's, or none.
type row struct {
	voucherID int64
	campaign  string
	shard     repo.Shard // with neither, since a transaction stays on one
}

type stepQueue = batch.Group[row, step, sale.Order]

// A Service places, reads and settles orders. Callers who wait in the same queue
// share a transaction, or a read.
type Service struct {
	store  *repo.Store
	cache  VoucherCache
	config Config

	perRow         *stepQueue
	acrossVouchers *stepQueue
	payments       *stepQueue
	orderWaits     chan struct{} // holds a value for each wait for an order's row

	reads     *batch.Group[oneQueue, string, sale.Order]
	refusals  *batch.Group[int64, sale.Buyer, struct{}]
	heldReads *batch.Group[int64, sale.Buyer, *sale.Ledger]
	filters   *otter.Cache[int64, *ownerFilter]

	entryReads          *batch.Group[oneQueue, sale.Owner, sale.Entry]
	entryPace, drawPace *rate.Limiter
}

// New returns a service that the caller must close.
func New(store *repo.Store, cache VoucherCache, config Config) *Service {
	limits := func(size, running int) batch.Limits {
		waiting := min(config.MaxWaiting, size*maxQueuedBatches)
		return batch.Limits{MaxSize: size, MaxWaiting: waiting, MaxRunning: running, Timeout: config.Timeout}
	}
	s := &Service{store: store, cache: cache, config: config, filters: newFilterCache()}
	s.perRow = batch.New(limits(config.BatchMax, maxRunningBatches), s.commitQueue)
	s.acrossVouchers = batch.New(limits(min(config.BatchMax, maxRowsLocked), maxRunningShards), s.commitQueue)
	s.payments = batch.New(limits(maxRowsLocked, maxRunningShards), s.commitQueue)
	s.orderWaits = make(chan struct{}, maxOrderWaits)
	s.reads = batch.New(limits(maxRowsRead, 1), s.getBatch)
	s.refusals = batch.New(limits(maxRowsRead, maxRunningBatches), s.refusalBatch)
	s.heldReads = batch.New(limits(maxRowsRead, maxRunningWaits), s.heldReadBatch)
	s.entryReads = batch.New(limits(maxRowsRead, 1), s.entryBatch)
	s.entryPace = rate.NewLimiter(rate.Limit(entryReadsPerCore*runtime.GOMAXPROCS(0)), maxRowsRead)
	s.drawPace = rate.NewLimiter(drawPagesPerSecond, drawPagesPerSecond)
	return s
}

// Close waits for the batches under way.
func (s *Service) Close() {
	s.acrossVouchers.Close()
	s.perRow.Close()
	s.payments.Close()
	s.reads.Close()
	s.refusals.Close()
	s.heldReads.Close()
	s.entryReads.Close()
	s.filters.StopAllGoroutines()
}
