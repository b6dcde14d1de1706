package order

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/repo/repotest"
	"github.com/seckill/seckill/internal/sale"
)

func TestTheCacheShowsEachChangeOfStockAtOnce(t *testing.T) {
	dsn, ctx := repotest.Schema(t), t.Context()
	store, operator := repotest.MySQL(t, dsn), repotest.Operator(t, dsn)
	orders, vouchers := newServices(t, store)
	id := repotest.OpenSale(t, store, 3)

	// change loads the cache afresh first, so that expiry cannot do the step's work.
	change := func(name string, want int64, step func() error) {
		t.Helper()
		vouchers.Forget(id)
		_, err := vouchers.Get(ctx, id)
		require.NoError(t, err)
		require.NoError(t, step(), name)
		v, err := vouchers.Get(ctx, id)
		require.NoError(t, err)
		assert.Equal(t, want, v.Stock, name)
	}
	var placed [3]sale.Order
	for i, user := range []string{"cancels", "is refunded", "is late"} {
		change("an order", int64(2-i), func() (err error) {
			placed[i], err = orders.Place(ctx, buyer(user, id))
			return err
		})
	}
	_, err := orders.Pay(ctx, sale.System, charge(placed[1].ID, "payment"))
	require.NoError(t, err)
	_, err = operator.ExecContext(ctx, "UPDATE voucher_order SET expires_at = created_at WHERE id = ?", placed[2].ID)
	require.NoError(t, err)

	change("a cancellation", 1, func() error {
		_, err := orders.Cancel(ctx, sale.System, placed[0], sale.AnyVersion)
		return err
	})
	change("a refund", 2, func() error {
		_, err := orders.Refund(ctx, sale.System, placed[1], sale.RefundTerms{Restock: true})
		return err
	})
	change("expiry", 3, func() error {
		_, err := orders.expireDue(ctx)
		return err
	})
	change("another instance's edit, met by a shared read", 4, func() error {
		_, err := operator.ExecContext(ctx, "UPDATE voucher SET stock = 4, total = 4 WHERE id = ?", id)
		require.NoError(t, err)
		return orders.Refusal(ctx, buyer("newcomer", id))
	})
}
