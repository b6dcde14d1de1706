package order

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/repo/repotest"
	"github.com/seckill/seckill/internal/sale"
)

func TestNoRefusalIsGivenWhileATransactionCouldProveItWrong(t *testing.T) {
	dsn := repotest.Schema(t)
	store, operator := repotest.MySQL(t, dsn), repotest.Operator(t, dsn)
	orders, _ := newServices(t, store)

	for _, closed := range []string{"stock = 0", "paused = TRUE", "begin_time = '2999-01-01'", "begin_time = '2000-01-01', end_time = '2000-01-02'"} {
		id := repotest.OpenSale(t, store, 1)
		_, err := operator.Exec("UPDATE voucher SET "+closed+" WHERE id = ?", id)
		require.NoError(t, err)
		late, orderID := repotest.Hold(t, operator, "voucher", id), asks("ann", id).orderID
		_, err = late.Exec("INSERT INTO voucher_order (id, user_id, voucher_id) VALUES (?, 'ann', ?)", orderID, id)
		require.NoError(t, err)

		told := make(chan error, 1)
		go func() { told <- orders.Refusal(t.Context(), buyer("ann", id)) }()
		repotest.AwaitStatements(t, operator, "%FOR UPDATE", 1)
		require.NoError(t, late.Commit())
		assert.Equal(t, owns(sale.Order{ID: orderID, Status: sale.Unpaid}), <-told, closed)
	}
}

func TestCrowdsThatWaitForRowsDelayNoOtherVouchersRefusal(t *testing.T) {
	dsn := repotest.Schema(t)
	store, operator := repotest.MySQL(t, dsn), repotest.Operator(t, dsn)
	orders, _ := newServices(t, store)

	const blocked = maxRunningBatches + 2
	told := make(chan error, blocked)
	defer func() {
		for range blocked {
			assert.ErrorIs(t, <-told, sale.ErrSoldOut)
		}
	}()
	for range blocked {
		id := repotest.OpenSale(t, store, 0)
		defer repotest.Hold(t, operator, "voucher", id).Rollback() //nolint:errcheck // a row that stayed held would fail the test
		go func() { told <- orders.Refusal(t.Context(), buyer("ann", id)) }()
	}
	repotest.AwaitStatements(t, operator, "%FOR UPDATE", maxRunningWaits)

	assert.ErrorIs(t, orders.Refusal(t.Context(), buyer("ann", repotest.OpenSale(t, store, 0))), sale.ErrSoldOut)
	assert.Empty(t, told, "the others are still waiting")
}

func TestALateRetryOfACreationWaitsForTheFirstToCommit(t *testing.T) {
	dsn := repotest.Schema(t)
	operator := repotest.Operator(t, dsn)
	_, vouchers := newServices(t, repotest.MySQL(t, dsn))
	first, err := operator.BeginTx(t.Context(), nil)
	require.NoError(t, err)
	_, err = first.Exec("INSERT INTO voucher (id, title, stock, total, external_ref) VALUES (7, 'first', 1, 1, 'ref')")
	require.NoError(t, err)

	retried := make(chan sale.Voucher, 1)
	go func() {
		ended := sale.Edit{Title: sale.To("retry"), EndTime: sale.To(new(time.Unix(1, 0)))}
		voucher, err := vouchers.Create(t.Context(), sale.System, sale.Draft{Stock: 1, ExternalRef: new("ref"), Terms: ended})
		assert.NoError(t, err)
		retried <- voucher
	}()
	repotest.AwaitStatements(t, operator, "%FOR UPDATE", 1)
	require.NoError(t, first.Commit())
	assert.EqualValues(t, 7, (<-retried).ID)
}
