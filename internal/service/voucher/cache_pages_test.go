package voucher_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/repo"
	"github.com/seckill/seckill/internal/repo/repotest"
	"github.com/seckill/seckill/internal/sale"
)

// A stuckStore is the real store, but it reads no page after the first until told.
type stuckStore struct {
	*repo.Store
	resume chan struct{}
}

func (s stuckStore) ListVouchers(ctx context.Context, q sale.VoucherQuery) (sale.Page[sale.Voucher], error) {
	if q.BeforeID != 0 {
		<-s.resume
	}
	return s.Store.ListVouchers(ctx, q)
}

func TestAFloodOfCursorsIsRefusedAndSparesTheFirstPage(t *testing.T) {
	store := repotest.MySQL(t, repotest.Schema(t))
	repotest.OpenSale(t, store, 1)
	for name, flood := range map[string]struct{ callers, cursors, mayWait int }{
		"ever new": {300, 300, 16},
		"a few":    {1500, 5, 1000},
	} {
		t.Run(name, func(t *testing.T) {
			stuck := stuckStore{Store: store, resume: make(chan struct{})}
			cache := newCache(t, stuck)
			ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
			defer cancel()
			var callers sync.WaitGroup
			defer callers.Wait()
			defer close(stuck.resume)

			refusals := make(chan error, flood.callers)
			for i := range flood.callers {
				callers.Go(func() {
					_, err := cache.List(ctx, sale.VoucherQuery{BeforeID: int64(1 + i%flood.cursors), Limit: 1 + i%100})
					refusals <- err
				})
			}
			for range flood.callers - flood.mayWait {
				require.ErrorIs(t, <-refusals, sale.ErrOverloaded)
			}
			for limit := 1; limit <= 100; limit++ {
				page, err := cache.List(ctx, sale.VoucherQuery{Limit: limit})
				require.NoError(t, err)
				require.Len(t, page.Items, 1)
			}
		})
	}
}

func TestEveryLimitIsCutFromOneRead(t *testing.T) {
	repotest.OnBoth(t, func(t *testing.T, store *repo.Store) {
		for range 3 {
			repotest.OpenSale(t, store, 1)
		}
		counted := &countedStore{Store: store}
		cache := newCache(t, counted)
		took := together(100, func(i int) {
			for before, left := range map[int64]int{0: 3, 3: 2} {
				page, err := cache.List(t.Context(), sale.VoucherQuery{BeforeID: before, Limit: 1 + i})
				if assert.NoError(t, err) && assert.Len(t, page.Items, min(1+i, left)) {
					assert.EqualValues(t, left, page.Items[0].ID)
					assert.Equal(t, 1+i < left, page.More)
				}
			}
		})
		assert.LessOrEqual(t, counted.loads.Load(), 2*(1+int64(took/entryLife)))
	})
}

func TestPagesAreLoadedAtABoundedRate(t *testing.T) {
	store := repotest.MySQL(t, repotest.Schema(t))
	for name, cursor := range map[string]func(i int64) int64{
		"first": func(int64) int64 { return 0 },
		"later": func(i int64) int64 { return 1 + i },
	} {
		counted := &countedStore{Store: store}
		cache := newCache(t, counted)
		began := time.Now()
		for i := range int64(30) {
			cache.Forget(1)
			_, err := cache.List(t.Context(), sale.VoucherQuery{BeforeID: cursor(i), Limit: 10})
			require.NoError(t, err)
		}
		require.EqualValues(t, 30, counted.loads.Load(), name)
		assert.LessOrEqual(t, 30.0, 11+50*time.Since(began).Seconds(), name)
	}
}
