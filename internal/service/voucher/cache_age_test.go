package voucher_test

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/repo"
	"github.com/seckill/seckill/internal/repo/repotest"
	"github.com/seckill/seckill/internal/sale"
	"github.com/seckill/seckill/internal/service/voucher"
)

const entryLife = 500 * time.Millisecond

// A lateStore is the real store, but the reply to its first read is held back.
type lateStore struct {
	*repo.Store
	used          atomic.Bool
	read, deliver chan struct{}
}

func (s *lateStore) hold(ctx context.Context) {
	if s.used.Swap(true) {
		return
	}
	close(s.read)
	select {
	case <-s.deliver:
	case <-ctx.Done():
	}
}

func (s *lateStore) Vouchers(ctx context.Context, ids []int64) ([]sale.Voucher, error) {
	defer s.hold(ctx)
	return s.Store.Vouchers(ctx, ids)
}

func (s *lateStore) ListVouchers(ctx context.Context, q sale.VoucherQuery) (sale.Page[sale.Voucher], error) {
	defer s.hold(ctx)
	return s.Store.ListVouchers(ctx, q)
}

// A view is one way to see a database's only voucher through the cache.
type view func(ctx context.Context, cache *voucher.Cache, id int64) (sale.Voucher, error)

func onPage(q sale.VoucherQuery) view {
	return func(ctx context.Context, cache *voucher.Cache, _ int64) (sale.Voucher, error) {
		page, err := cache.List(ctx, q)
		if len(page.Items) == 0 {
			return sale.Voucher{}, err
		}
		return page.Items[0], err
	}
}

func alone(ctx context.Context, cache *voucher.Cache, id int64) (sale.Voucher, error) {
	return cache.Get(ctx, id)
}

func inEveryView(t *testing.T, test func(t *testing.T, store *repo.Store, see view)) {
	for name, see := range map[string]view{
		"alone":      alone,
		"first page": onPage(sale.VoucherQuery{Limit: 10}),
		"later page": onPage(sale.VoucherQuery{Limit: 10, BeforeID: 1000}),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, repotest.MySQL(t, repotest.Schema(t)), see)
		})
	}
}

func stock(t *testing.T, see view, cache *voucher.Cache, id int64) int64 {
	t.Helper()
	v, err := see(t.Context(), cache, id)
	assert.NoError(t, err)
	return v.Stock
}

// overtaken returns a cache whose load has read a stock of 1, and the voucher with
// the stock of 2 that another instance then gave it. finish lets that load return.
func overtaken(t *testing.T, store *repo.Store, see view) (cache *voucher.Cache, newer sale.Voucher, finish func()) {
	t.Helper()
	id := repotest.OpenSale(t, store, 1)
	late := &lateStore{Store: store, read: make(chan struct{}), deliver: make(chan struct{})}
	cache = newCache(t, late)
	first := make(chan int64, 1)
	go func() { first <- stock(t, see, cache, id) }()
	<-late.read

	newer, err := voucher.New(store, newCache(t, store)).Edit(t.Context(), sale.System, id, sale.Edit{Total: sale.To[int64](2)})
	assert.NoError(t, err)
	return cache, newer, func() {
		close(late.deliver)
		<-first
	}
}

// onWait reveals that a caller has missed: only then is its context asked for Done.
type onWait struct {
	context.Context
	waits chan struct{}
}

func (c onWait) Done() <-chan struct{} {
	select {
	case c.waits <- struct{}{}:
	default:
	}
	return c.Context.Done()
}

func TestAReadFromBeforeForgetIsNeitherKeptNorShared(t *testing.T) {
	inEveryView(t, func(t *testing.T, store *repo.Store, see view) {
		cache, newer, finish := overtaken(t, store, see)
		cache.Forget(newer.ID)

		ctx, second := onWait{t.Context(), make(chan struct{}, 1)}, make(chan int64, 1)
		go func() {
			v, err := see(ctx, cache, newer.ID)
			assert.NoError(t, err)
			second <- v.Stock
		}()
		<-ctx.waits
		finish()
		assert.EqualValues(t, 2, <-second, "a caller who came after Forget")
		assert.EqualValues(t, 2, stock(t, see, cache, newer.ID))
	})
}

func TestAnEntrysAgeCountsFromWhenItsReadBegan(t *testing.T) {
	inEveryView(t, func(t *testing.T, store *repo.Store, see view) {
		cache, newer, finish := overtaken(t, store, see)
		time.Sleep(entryLife) // the read's slowness is what is tested
		finish()
		assert.EqualValues(t, 2, stock(t, see, cache, newer.ID))
	})
}

func TestASlowLoadDoesNotReplaceANewerEntry(t *testing.T) {
	cache, newer, finish := overtaken(t, repotest.MySQL(t, repotest.Schema(t)), alone)
	cache.Remember(newer)
	finish()
	assert.EqualValues(t, 2, stock(t, alone, cache, newer.ID))
}

func TestReadsMayBeRememberedLateAndOutOfOrder(t *testing.T) {
	store := repotest.MySQL(t, repotest.Schema(t))
	const stale, current = 1, 2
	id := repotest.OpenSale(t, store, current)
	before, after := sale.Voucher{ID: id, Stock: stale}, sale.Voucher{ID: id, Stock: current}
	sold := sale.Voucher{ID: id, Stock: current, LastOrderAt: new(time.Now())}

	for name, calls := range map[string]func(c *voucher.Cache, earlier time.Time){
		"after a newer one":            func(c *voucher.Cache, earlier time.Time) { c.Remember(after); c.RememberRead(before, earlier) },
		"before a newer one":           func(c *voucher.Cache, earlier time.Time) { c.RememberRead(before, earlier); c.Remember(after) },
		"after Forget":                 func(c *voucher.Cache, earlier time.Time) { c.Forget(id); c.RememberRead(before, earlier) },
		"too old":                      func(c *voucher.Cache, earlier time.Time) { c.RememberRead(before, earlier.Add(-entryLife)) },
		"begun in a commit, and first": func(c *voucher.Cache, earlier time.Time) { c.Remember(before); c.RememberRead(sold, earlier) },
		"begun in a commit, and last":  func(c *voucher.Cache, earlier time.Time) { c.RememberRead(sold, earlier); c.Remember(before) },
	} {
		cache := newCache(t, store)
		calls(cache, time.Now().Add(-time.Millisecond))
		assert.EqualValues(t, current, stock(t, alone, cache, id), name)
	}
}

func TestACachedVouchersClockGoesOn(t *testing.T) {
	inEveryView(t, func(t *testing.T, store *repo.Store, see view) {
		id, cache := repotest.OpenSale(t, store, 1), newCache(t, store)
		first, err := see(t.Context(), cache, id)
		require.NoError(t, err)
		began := time.Now()
		now, err := store.Now(t.Context()) // some time passes
		require.NoError(t, err)
		passed := time.Since(began)

		second, err := see(t.Context(), cache, id)
		require.NoError(t, err)
		assert.GreaterOrEqual(t, second.AsOf.Sub(first.AsOf), passed-2*time.Microsecond)
		assert.False(t, first.AsOf.After(now), "it must not run ahead of the database's")
	})
}
