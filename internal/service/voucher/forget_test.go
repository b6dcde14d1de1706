package voucher_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/repo"
	"github.com/seckill/seckill/internal/repo/repotest"
	"github.com/seckill/seckill/internal/sale"
	"github.com/seckill/seckill/internal/service/voucher"
)

func TestAnInstanceSeesItsOwnEditAtOnce(t *testing.T) {
	inEveryView(t, func(t *testing.T, store *repo.Store, see view) {
		id, cache := repotest.OpenSale(t, store, 1), newCache(t, store)
		require.EqualValues(t, 1, stock(t, see, cache, id))
		_, err := voucher.New(store, cache).Edit(t.Context(), sale.System, id, sale.Edit{Total: sale.To[int64](2)})
		require.NoError(t, err)
		assert.EqualValues(t, 2, stock(t, see, cache, id))
	})
}

func TestAnInstanceListsItsOwnNewVoucherAtOnce(t *testing.T) {
	repotest.OnBoth(t, func(t *testing.T, store *repo.Store) {
		vouchers := voucher.New(store, newCache(t, store))
		for created := range 2 {
			page, err := vouchers.List(t.Context(), sale.VoucherQuery{Limit: 10})
			require.NoError(t, err)
			assert.Len(t, page.Items, created)
			_, err = vouchers.Create(t.Context(), sale.System, sale.Draft{Stock: 1, Terms: sale.Edit{Title: sale.To("New")}})
			require.NoError(t, err)
		}
	})
}
