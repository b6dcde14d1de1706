package order

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/repo"
	"github.com/seckill/seckill/internal/repo/repotest"
	"github.com/seckill/seckill/internal/sale"
	"github.com/seckill/seckill/internal/service/voucher"
)

func openSize(t *testing.T, vouchers *voucher.Service) int64 {
	t.Helper()
	terms := sale.Edit{Title: sale.To("Size"), LimitBy: sale.To("phone"), Campaign: sale.To("shoe")}
	v, err := vouchers.Create(t.Context(), sale.System, sale.Draft{Stock: 5, Terms: terms})
	require.NoError(t, err)
	require.Equal(t, sale.CampaignSlot("shoe"), sale.SlotOf(v.ID))
	vouchers.Remember(v) // as the lock service's look at it would
	return v.ID
}

func asksAs(person, user string, voucherID int64) request {
	return request{Buyer: sale.Buyer{UserID: user, VoucherID: voucherID, Claims: phone(person)}, orderID: sale.NewOrderID(time.Now(), voucherID)}
}

func TestOnePersonsConflictCostsTheirBatchNoSecondTransaction(t *testing.T) {
	dsn := repotest.Schema(t)
	store := repotest.MySQL(t, dsn)
	orders, vouchers := newServices(t, store)
	small, large := openSize(t, vouchers), openSize(t, vouchers)
	require.NoError(t, orders.placeAll(t, repo.Wait, []request{asksAs("ann", "ann-1", small)})[0].Err)

	results := orders.placeAll(t, repo.Wait, []request{
		asksAs("bob", "bob-1", large), asksAs("ann", "ann-2", large), asksAs("bob", "bob-2", large), asksAs("cai", "cai-1", large),
	})
	for i, want := range []error{nil, sale.ErrLimitReached, sale.ErrLimitReached, nil} {
		assert.Equal(t, want, results[i].Err, i)
	}
	assert.Equal(t, results[0].Value.CreatedAt, results[3].Value.CreatedAt)
	requireSound(t, store, large, 3, 2)
}

func TestAHeldCampaignIsSkippedAndAHeldSizeStopsNoOther(t *testing.T) {
	dsn := repotest.Schema(t)
	store, operator := repotest.MySQL(t, dsn), repotest.Operator(t, dsn)
	orders, vouchers := newServices(t, store)
	small, large, plain := openSize(t, vouchers), openSize(t, vouchers), repotest.OpenSale(t, store, 1)

	holder := repotest.Hold(t, operator, "voucher", small)
	skipped := orders.commitQueue(t.Context(), row{campaign: "shoe"}, []step{
		purchase(asksAs("dan", "dan", small).Buyer, "dan-small"), purchase(asksAs("dan", "dan", large).Buyer, "dan-large"),
	})
	require.ErrorIs(t, skipped[0].Err, sale.ErrVoucherNotFound, "so it is tried again")
	require.NoError(t, skipped[1].Err)
	waited := make(chan error, 1)
	go func() {
		_, err := orders.Place(t.Context(), asksAs("ann", "ann-1", small).Buyer)
		waited <- err
	}()
	repotest.AwaitStatements(t, operator, "%FROM voucher%FOR UPDATE", 1)
	_, err := orders.Place(t.Context(), asksAs("ann", "ann-2", large).Buyer)
	require.NoError(t, err)
	require.NoError(t, holder.Commit())
	require.ErrorIs(t, <-waited, sale.ErrLimitReached)

	holder = repotest.Hold(t, operator, "voucher")
	require.NoError(t, holder.QueryRow("SELECT 1 FROM seckill_campaign FOR UPDATE").Scan(new(int)))
	results := orders.placeAll(t, repo.Skip, []request{asksAs("bob", "bob", small), asksAs("bob", "bob", plain)})
	require.ErrorIs(t, results[0].Err, sale.ErrVoucherNotFound, "so it is tried again")
	require.NoError(t, results[1].Err)
}

func TestThePrimaryKeyRefusesASeatThatTheRulesMissed(t *testing.T) {
	store := repotest.MySQL(t, repotest.Schema(t))
	orders, vouchers := newServices(t, store)
	small, large := openSize(t, vouchers), openSize(t, vouchers)
	require.NoError(t, orders.placeAll(t, repo.Wait, []request{asksAs("ann", "ann-1", small)})[0].Err)

	second := asksAs("ann", "ann-2", large)
	err := store.Write(t.Context(), repo.Rows{Vouchers: []int64{large}, Buyers: []sale.Buyer{second.Buyer}}, func(ledger *sale.Ledger) {
		clear(ledger.Seats)
		_, err := ledger.Place(second.Buyer, second.orderID)
		assert.NoError(t, err)
	})
	assert.True(t, repo.IsRowRejected(err), err)
	requireSound(t, store, large, 5, 0)
}

func TestAStuckCampaignTakesOneConnectionHoweverManySizesItHas(t *testing.T) {
	dsn := repotest.Schema(t)
	store, operator := repotest.MySQL(t, dsn), repotest.Operator(t, dsn)
	orders, vouchers := newServices(t, store)
	var sizes [maxRunningBatches + 1]int64
	for i := range sizes {
		sizes[i] = openSize(t, vouchers)
	}
	holder := repotest.Hold(t, operator, "voucher")
	require.NoError(t, holder.QueryRow("SELECT 1 FROM seckill_campaign FOR UPDATE").Scan(new(int)))

	// Other stuck vouchers make the crowd look spread.
	placed := make(chan error, maxSeparateVouchers+len(sizes))
	for n := range maxSeparateVouchers {
		id := repotest.OpenSale(t, store, 1)
		require.NoError(t, holder.QueryRow("SELECT 1 FROM voucher WHERE id = ? FOR UPDATE", id).Scan(new(int)))
		go func() {
			_, err := orders.Place(t.Context(), buyer("ann", id))
			placed <- err
		}()
		repotest.AwaitStatements(t, operator, "%FOR UPDATE", n+1)
	}
	for i, size := range sizes {
		go func() {
			_, err := orders.Place(t.Context(), asksAs(fmt.Sprint(i), fmt.Sprint(i), size).Buyer)
			placed <- err
		}()
		repotest.AwaitStatements(t, operator, "%FOR UPDATE", maxSeparateVouchers+1)
	}
	require.Eventually(t, func() bool {
		waiting, _ := orders.perRow.Waiting(row{campaign: "shoe"})
		return waiting == len(sizes)-1
	}, repotest.Timeout/3, time.Millisecond)
	require.NoError(t, holder.Commit())
	for range cap(placed) {
		require.NoError(t, <-placed)
	}
}

func TestASeatThatIsTakenAndLeftInOneBatchIsFree(t *testing.T) {
	store := repotest.MySQL(t, repotest.Schema(t))
	orders, vouchers := newServices(t, store)
	small, large := openSize(t, vouchers), openSize(t, vouchers)
	id := orders.placeAll(t, repo.Wait, []request{asksAs("ann", "ann", small)})[0].Value.ID

	err := store.Write(t.Context(), repo.Rows{Vouchers: []int64{small}, Orders: []repo.OrderKey{{ID: id}}}, func(ledger *sale.Ledger) {
		_, first := ledger.Cancel(id, 1)
		_, second := ledger.Reinstate(id, 2, true)
		_, third := ledger.Cancel(id, 3)
		assert.NoError(t, errors.Join(first, second, third))
	})
	require.NoError(t, err)
	require.NoError(t, orders.placeAll(t, repo.Wait, []request{asksAs("ann", "ann", large)})[0].Err)
}

func TestExpiryWaitsOnceForAllOfACampaign(t *testing.T) {
	dsn := repotest.Schema(t)
	store, operator := repotest.MySQL(t, dsn), repotest.Operator(t, dsn)
	orders, vouchers := newServices(t, store)
	held := func(id int64) *chore { return &chore{step: step{voucherID: id}, err: repo.ErrHeld} }
	var due []*chore
	for i := range 3 {
		size := openSize(t, vouchers)
		require.NoError(t, orders.placeAll(t, repo.Wait, []request{asksAs(fmt.Sprint(i), fmt.Sprint(i), size)})[0].Err)
		due = append(due, held(size))
	}
	groups := orders.skippedByRow(append(due, held(1), held(2), &chore{}))
	require.Len(t, groups, 3)
	assert.Equal(t, due, groups[0].chores)

	_, err := operator.Exec("UPDATE voucher_order SET expires_at = created_at")
	require.NoError(t, err)
	holder := repotest.Hold(t, operator, "voucher")
	require.NoError(t, holder.QueryRow("SELECT 1 FROM seckill_campaign FOR UPDATE").Scan(new(int)))
	_, err = orders.expireDue(t.Context())
	require.ErrorIs(t, err, repo.ErrHeld)
	require.NoError(t, holder.Commit())

	repotest.Hold(t, operator, "voucher", due[0].voucherID)
	expired, err := orders.expireDue(t.Context())
	require.ErrorIs(t, err, repo.ErrHeld)
	assert.EqualValues(t, 2, expired)
}

func TestABuyerOfADeletedSizeIsToldSo(t *testing.T) {
	orders, vouchers := newServices(t, repotest.MySQL(t, repotest.Schema(t)))
	size := openSize(t, vouchers)
	require.NoError(t, vouchers.Delete(t.Context(), sale.System, size))
	_, err := orders.Place(t.Context(), asksAs("ann", "ann", size).Buyer)
	require.ErrorIs(t, err, sale.ErrVoucherNotFound)
}
