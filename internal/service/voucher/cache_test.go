package voucher_test

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/repo"
	"github.com/seckill/seckill/internal/repo/repotest"
	"github.com/seckill/seckill/internal/sale"
	"github.com/seckill/seckill/internal/service/voucher"
	"github.com/seckill/seckill/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// A countedStore is the real store, with its loads counted.
type countedStore struct {
	*repo.Store
	loads atomic.Int64
}

func (s *countedStore) Vouchers(ctx context.Context, ids []int64) ([]sale.Voucher, error) {
	s.loads.Add(1)
	return s.Store.Vouchers(ctx, ids)
}

func (s *countedStore) ListVouchers(ctx context.Context, q sale.VoucherQuery) (sale.Page[sale.Voucher], error) {
	s.loads.Add(1)
	return s.Store.ListVouchers(ctx, q)
}

func newCache(t *testing.T, reader voucher.Reader) *voucher.Cache {
	cache := voucher.NewCache(reader, repotest.Timeout)
	t.Cleanup(cache.Close)
	return cache
}

func together(n int, do func(i int)) time.Duration {
	began := time.Now()
	var crowd sync.WaitGroup
	for i := range n {
		crowd.Go(func() { do(i) })
	}
	crowd.Wait()
	return time.Since(began)
}

func TestACrowdSharesOneLoadForEachLifeOfAnEntry(t *testing.T) {
	repotest.OnBoth(t, func(t *testing.T, store *repo.Store) {
		id, counted := repotest.OpenSale(t, store, 7), &countedStore{Store: store}
		cache := newCache(t, counted)

		took := together(500, func(int) {
			v, err := cache.Get(t.Context(), id)
			assert.NoError(t, err)
			assert.EqualValues(t, 7, v.Stock)
			page, err := cache.List(t.Context(), sale.VoucherQuery{Limit: 10})
			assert.NoError(t, err)
			assert.Len(t, page.Items, 1)
		})
		lives := 1 + int64(took/(500*time.Millisecond))
		assert.LessOrEqual(t, counted.loads.Load(), 2*lives)
	})
}

func TestUnknownIDsAreLoadedAtABoundedRateAndNotRemembered(t *testing.T) {
	repotest.OnBoth(t, func(t *testing.T, store *repo.Store) {
		counted := &countedStore{Store: store}
		cache := newCache(t, counted)

		took := together(4, func(client int) {
			for i := range 30 {
				_, err := cache.Get(t.Context(), int64(1+30*client+i))
				assert.ErrorIs(t, err, sale.ErrVoucherNotFound)
			}
		})
		assert.LessOrEqual(t, float64(counted.loads.Load()), 11+50*took.Seconds())

		_, err := cache.Get(t.Context(), repotest.OpenSale(t, store, 1))
		require.NoError(t, err, "another instance's new voucher is found at once")

		// Those misses were long ago. This one is fresh, and asked twice costs two loads.
		const next = 2
		before := counted.loads.Load()
		for range 2 {
			_, err = cache.Get(t.Context(), next)
			require.ErrorIs(t, err, sale.ErrVoucherNotFound)
		}
		assert.Equal(t, before+2, counted.loads.Load())
		require.EqualValues(t, next, repotest.OpenSale(t, store, 1))
		_, err = cache.Get(t.Context(), next)
		require.NoError(t, err, "even if it was missed just before")
	})
}

func TestAnotherInstancesChangeIsSeenWithinASecond(t *testing.T) {
	repotest.OnBoth(t, func(t *testing.T, store *repo.Store) {
		id, cache := repotest.OpenSale(t, store, 1), newCache(t, store)
		_, err := cache.Get(t.Context(), id)
		require.NoError(t, err)

		_, err = voucher.New(store, newCache(t, store)).Edit(t.Context(), sale.System, id, sale.Edit{Total: sale.To[int64](2)})
		require.NoError(t, err)
		changed := time.Now()

		for {
			age := time.Since(changed)
			v, err := cache.Get(t.Context(), id)
			require.NoError(t, err)
			if v.Stock == 2 {
				return
			}
			require.Less(t, age, time.Second)
		}
	})
}
