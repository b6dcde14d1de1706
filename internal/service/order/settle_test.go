package order

import (
	"database/sql"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/repo"
	"github.com/seckill/seckill/internal/repo/repotest"
	"github.com/seckill/seckill/internal/sale"
)

func TestOnlyAHeldOrderWaitsForItsRow(t *testing.T) {
	dsn, ctx := repotest.Schema(t), t.Context()
	store, operator := repotest.MySQL(t, dsn), repotest.Operator(t, dsn)
	orders, _ := newServices(t, store)
	id := repotest.OpenSale(t, store, 10)
	placed := map[string]sale.Order{}
	for _, user := range []string{"held to pay", "held to cancel", "pays", "cancels", "is late"} {
		var err error
		placed[user], err = orders.Place(ctx, buyer(user, id))
		require.NoError(t, err)
	}
	_, err := operator.Exec("UPDATE voucher_order SET expires_at = created_at WHERE user_id IN ('held to pay', 'is late')")
	require.NoError(t, err)

	holder := repotest.Hold(t, operator, "voucher_order", placed["held to pay"].ID, placed["held to cancel"].ID)
	waited := make(chan error, 2)
	go func() {
		_, err := orders.Pay(ctx, sale.System, charge(placed["held to pay"].ID, "ref"))
		waited <- err
	}()
	go func() {
		_, err := orders.Cancel(ctx, sale.System, placed["held to cancel"], sale.AnyVersion)
		waited <- err
	}()
	repotest.AwaitStatements(t, operator, "%FOR UPDATE /*M! WAIT%", 2)

	_, err = orders.Place(ctx, buyer("newcomer", id))
	require.NoError(t, err)
	_, err = orders.Pay(ctx, sale.System, charge(placed["pays"].ID, "ref"))
	require.NoError(t, err)
	_, err = orders.Cancel(ctx, sale.System, placed["cancels"], sale.AnyVersion)
	require.NoError(t, err)
	expired, err := orders.expireDue(ctx)
	require.NoError(t, err)
	assert.EqualValues(t, 1, expired)
	assert.Empty(t, waited)

	require.NoError(t, holder.Commit())
	require.NoError(t, <-waited)
	require.NoError(t, <-waited)
	requireSound(t, store, id, 7, 6)
}

func TestAPaymentDoesNotWaitForTheVouchersRow(t *testing.T) {
	dsn := repotest.Schema(t)
	store := repotest.MySQL(t, dsn)
	orders, _ := newServices(t, store)
	id := repotest.OpenSale(t, store, 1)
	order, err := orders.Place(t.Context(), buyer("ann", id))
	require.NoError(t, err)
	repotest.Hold(t, repotest.Operator(t, dsn), "voucher", id)

	order, err = orders.Pay(t.Context(), sale.System, charge(order.ID, "ref"))
	require.NoError(t, err)
	assert.Equal(t, sale.Paid, order.Status)
	_, err = orders.Pay(t.Context(), sale.System, charge("unknown", "ref"))
	require.ErrorIs(t, err, sale.ErrOrderNotFound)
}

func TestExpiryLooksAtTheOrderAgainOnceItHasTheRow(t *testing.T) {
	dsn := repotest.Schema(t)
	store, operator := repotest.MySQL(t, dsn), repotest.Operator(t, dsn)
	orders, _ := newServices(t, store)
	id := repotest.OpenSale(t, store, 3)

	var due []sale.DueOrder
	for user, since := range map[string]string{
		"paid":        "expires_at = created_at, status = 'paid'",
		"given time":  "expires_at = '2999-01-01'",
		"no deadline": "expires_at = NULL",
	} {
		order, err := orders.Place(t.Context(), buyer(user, id))
		require.NoError(t, err)
		_, err = operator.Exec("UPDATE voucher_order SET "+since+" WHERE id = ?", order.ID)
		require.NoError(t, err)
		due = append(due, sale.DueOrder{ID: order.ID, VoucherID: id})
	}

	report, err := orders.Expire(t.Context(), due)
	require.NoError(t, err)
	assert.Zero(t, report)
	requireSound(t, store, id, 0, 3)
}

func TestStuckOrdersDelayNoOrderThatIsHeldForAMomentOrUnknown(t *testing.T) {
	dsn := repotest.Schema(t)
	store, operator := repotest.MySQL(t, dsn), repotest.Operator(t, dsn)
	orders, _ := newServices(t, store)
	order, err := orders.Place(t.Context(), buyer("ann", repotest.OpenSale(t, store, 1)))
	require.NoError(t, err)
	for range maxOrderWaits {
		orders.orderWaits <- struct{}{} // as stuck orders would, but for good
	}

	_, err = orders.Pay(t.Context(), sale.System, charge("unknown", "ref"))
	require.ErrorIs(t, err, sale.ErrOrderNotFound)
	repotest.Hold(t, operator, "voucher_order", order.ID)
	require.NoError(t, orders.AwaitOrder(t.Context(), order.ID), "so its change is tried again")
}

// A session at MySQL's default isolation locks the gaps beside what it selects.
func TestALockedGapInAnIndexStopsOnlyTheChangesThatFallIntoIt(t *testing.T) {
	dsn, ctx := repotest.Schema(t), t.Context()
	store, operator := repotest.MySQL(t, dsn), repotest.Operator(t, dsn)
	orders, _ := newServices(t, store)
	var placed [5]sale.Order // one for each voucher
	for i := range placed {
		var err error
		placed[i], err = orders.Place(ctx, buyer("ann", repotest.OpenBeside(t, store, 1, 1)))
		require.NoError(t, err)
	}
	blocked, selected, pays, expires := placed[0], placed[1], placed[3], placed[4]
	holder, err := operator.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead})
	require.NoError(t, err)
	_, err = operator.Exec("UPDATE voucher_order SET expires_at = created_at WHERE id IN (?, ?)", blocked.ID, expires.ID)
	require.NoError(t, err)
	require.NoError(t, holder.QueryRow(
		"SELECT COUNT(*) FROM voucher_order FORCE INDEX (idx_voucher_status) WHERE voucher_id = ? FOR UPDATE", selected.VoucherID).Scan(new(int)))

	expired, err := orders.expireDue(ctx)
	require.ErrorIs(t, err, repo.ErrHeld)
	assert.EqualValues(t, 1, expired)
	requireSound(t, store, expires.VoucherID, 1, 1)

	waited := make(chan error, 1)
	go func() {
		_, err := orders.Pay(ctx, sale.System, charge(blocked.ID, "ref"))
		waited <- err
	}()
	repotest.AwaitStatements(t, operator, "UPDATE voucher_order%", 1)
	_, err = orders.Pay(ctx, sale.System, charge(pays.ID, "ref"))
	require.NoError(t, err)
	assert.Empty(t, waited)
	require.NoError(t, holder.Commit())
	require.NoError(t, <-waited)
}
