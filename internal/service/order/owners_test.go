package order

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/repo"
	"github.com/seckill/seckill/internal/repo/repotest"
	"github.com/seckill/seckill/internal/sale"
	"github.com/seckill/seckill/internal/testenv"
)

// refuseCrowd turns away enough strangers for a small sale's owners to be read.
func refuseCrowd(t *testing.T, orders *Service, voucherID int64) {
	t.Helper()
	strangers := make([]sale.Buyer, maxRowsRead)
	for i := range strangers {
		strangers[i] = buyer(fmt.Sprint("stranger-", i), voucherID)
	}
	for range minLookups/maxRowsRead + 1 {
		for _, result := range orders.refusalBatch(t.Context(), voucherID, strangers) {
			require.ErrorIs(t, result.Err, sale.ErrSoldOut)
		}
	}
}

func owns(order sale.Order) error { return order.Refuse(sale.ErrAlreadyOrdered) }

func TestAnOwnerIsToldOfTheirOrderWhateverTheFilterHolds(t *testing.T) {
	repotest.OnBoth(t, func(t *testing.T, store *repo.Store) {
		here, _ := newServices(t, store)
		elsewhere, _ := newServices(t, store)
		ctx, id := t.Context(), repotest.OpenSale(t, store, 1)

		// The one unit changes hands elsewhere, so the stock and the total never show it.
		owners := map[string]error{}
		assertOwnersKnown := func(when string) {
			for user, want := range owners {
				assert.Equal(t, want, here.Refusal(ctx, buyer(user, id)), "%q %s", user, when)
			}
		}
		for _, user := range []string{"a", "A", "a ", "张三"} {
			order, err := elsewhere.Place(ctx, buyer(user, id))
			require.NoError(t, err)
			assert.Equal(t, owns(order), here.Refusal(ctx, buyer(user, id)), "%q, whom the filter lacks", user)
			owners[user] = owns(order)

			refuseCrowd(t, here, id)
			filter, _ := here.filters.GetIfPresent(id)
			require.Len(t, filter.hashes, len(owners))
			assertOwnersKnown("through the filter")

			order, err = elsewhere.Cancel(ctx, sale.System, order, sale.AnyVersion)
			require.NoError(t, err)
			owners[user] = owns(order)
			assertOwnersKnown("after a cancellation")
			assert.NoError(t, here.Refusal(ctx, buyer("stranger-0", id)), "the unit is on sale again")
		}
	})
}

func TestAFilteredCrowdCostsNoLookups(t *testing.T) {
	testenv.NotOnVitess(t, "it counts one server's reads")
	dsn := repotest.Schema(t)
	store, operator := repotest.MySQL(t, dsn), repotest.Operator(t, dsn)
	orders, _ := newServices(t, store)
	id := repotest.OpenSale(t, store, 1)
	_, err := orders.Place(t.Context(), buyer("owner", id))
	require.NoError(t, err)
	refuseCrowd(t, orders, id)

	lookups := func() (n int) {
		require.NoError(t, operator.QueryRow("SHOW GLOBAL STATUS LIKE 'Handler_read_key'").Scan(new(string), &n))
		return n
	}
	before := lookups()
	refuseCrowd(t, orders, id)
	assert.Less(t, lookups()-before, minLookups/20)
}

func TestAFilterWaitsUntilItCanHoldEveryOwner(t *testing.T) {
	store := repotest.MySQL(t, repotest.Schema(t))
	orders, _ := newServices(t, store)
	id, owners := sellOut(t, orders, minLookups+500)

	for _, ready := range []bool{false, true} {
		refuseCrowd(t, orders, id)
		filter, _ := orders.filters.GetIfPresent(id)
		require.Equal(t, ready, filter.ready)
	}
	var asking []sale.Buyer
	for _, owner := range owners {
		asking = append(asking, buyer(owner, id))
	}
	for i, result := range orders.refusalBatch(t.Context(), id, asking) {
		require.ErrorIs(t, result.Err, sale.ErrAlreadyOrdered, owners[i])
	}
}

func TestAFilterDoesNotOutliveAFailoverThatLostItsLastOrder(t *testing.T) {
	dsn := repotest.Schema(t)
	store, operator := repotest.MySQL(t, dsn), repotest.Operator(t, dsn)
	orders, _ := newServices(t, store)
	ctx, id := t.Context(), repotest.OpenSale(t, store, 1)
	_, err := orders.Place(ctx, buyer("lost", id))
	require.NoError(t, err)
	refuseCrowd(t, orders, id)

	for _, rewind := range []string{"DELETE FROM voucher_order", "UPDATE voucher SET stock = 1, last_order_at = NULL"} {
		_, err = operator.ExecContext(ctx, rewind)
		require.NoError(t, err)
	}
	order, err := orders.Place(ctx, buyer("second", id))
	require.NoError(t, err)

	assert.Equal(t, owns(order), orders.Refusal(ctx, buyer("second", id)))
}
