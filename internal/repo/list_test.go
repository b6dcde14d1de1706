package repo_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/repo"
	"github.com/seckill/seckill/internal/repo/repotest"
	"github.com/seckill/seckill/internal/sale"
	"github.com/seckill/seckill/internal/testenv"
)

func TestListsNameEveryColumn(t *testing.T) {
	operator := repotest.Operator(t, testenv.BesideVoucher(t, repotest.Schema(t), 1))
	for table, named := range map[string]string{"voucher": repo.VoucherColumns, "voucher_order": repo.OrderColumns} {
		var columns string
		require.NoError(t, operator.QueryRow(
			"SELECT GROUP_CONCAT(column_name) FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = ?", table).Scan(&columns))
		assert.ElementsMatch(t, strings.Split(columns, ","), strings.Split(named, ", "), table)
	}
}

func TestListsPageRightlyOnOneServerAndOverVitessShards(t *testing.T) {
	store := repotest.MySQL(t, repotest.Schema(t))
	var vouchers []int64
	for range 7 {
		vouchers = append(vouchers, repotest.OpenSale(t, store, 10))
	}
	// Runs of one shard's orders, of uneven lengths, so that pages begin and end within them.
	for n, i := range []int{0, 2, 4, 1, 6, 3, 5, 1, 1, 0, 3} {
		user := "ann"
		if n >= len(vouchers) {
			user = fmt.Sprint("user-", n)
		}
		require.NoError(t, insert(t, store, vouchers[i], user))
	}

	for user, want := range map[string]int{"": 11, "ann": 7} {
		whole, err := store.ListOrders(t.Context(), sale.OrderQuery{UserID: user, Limit: 100})
		require.NoError(t, err)
		require.Len(t, whole.Items, want)
		assert.True(t, slices.IsSortedFunc(whole.Items, func(a, b sale.Order) int { return strings.Compare(b.ID, a.ID) }))
		for _, limit := range []int{1, 2, 3, want} {
			var paged []sale.Order
			for q, more := (sale.OrderQuery{UserID: user, Limit: limit}), true; more; q.BeforeID = paged[len(paged)-1].ID {
				page, err := store.ListOrders(t.Context(), q)
				require.NoError(t, err)
				require.NotEmpty(t, page.Items)
				paged, more = append(paged, page.Items...), page.More
			}
			assert.Equal(t, whole.Items, paged, "%q in pages of %d", user, limit)
		}
	}

	var listed []int64
	for q, more := (sale.VoucherQuery{Limit: 3, State: sale.Open}), true; more; q.BeforeID = listed[len(listed)-1] {
		page, err := store.ListVouchers(t.Context(), q)
		require.NoError(t, err)
		for _, v := range page.Items {
			listed = append(listed, v.ID)
		}
		more = page.More
	}
	slices.Reverse(listed)
	assert.Equal(t, vouchers, listed)
}
