package order

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/repo"
	"github.com/seckill/seckill/internal/repo/repotest"
	"github.com/seckill/seckill/internal/sale"
	"github.com/seckill/seckill/internal/service/voucher"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/internal/testenv/faultnet"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func newServices(t *testing.T, store *repo.Store) (*Service, *voucher.Service) {
	cache := voucher.NewCache(store, repotest.Timeout)
	t.Cleanup(cache.Close)
	orders := New(store, cache, Config{BatchMax: 100, MaxWaiting: 1000, Timeout: repotest.Timeout})
	t.Cleanup(orders.Close)
	return orders, voucher.New(store, cache)
}

func buyer(userID string, voucherID int64) sale.Buyer {
	return sale.Buyer{UserID: userID, VoucherID: voucherID}
}

func charge(orderID, ref string) sale.Charge {
	return sale.Charge{Payment: sale.Payment{OrderID: orderID, PaymentRef: ref}}
}

type request struct {
	sale.Buyer
	orderID string
}

// placeAll runs the requests as one batch.
func (s *Service) placeAll(t *testing.T, ifHeld repo.IfHeld, requests []request) []result {
	steps := make([]step, len(requests))
	for i, r := range requests {
		steps[i] = purchase(r.Buyer, r.orderID)
	}
	return s.commit(t.Context(), steps, repo.Rows{IfHeld: ifHeld})
}

// expireDue expires every order that is overdue now.
func (s *Service) expireDue(ctx context.Context) (int64, error) {
	due, err := s.store.DueOrders(ctx, sale.DueQuery{By: time.Now().UTC(), Limit: 1000})
	if err != nil {
		return 0, err
	}
	report, err := s.Expire(ctx, due)
	return report.Expired, err
}

func requestsFor(voucherID int64, users ...string) (requests []request) {
	for i, user := range users {
		requests = append(requests, request{Buyer: sale.Buyer{UserID: user, VoucherID: voucherID}, orderID: fmt.Sprint("order-", i)})
	}
	return requests
}

// sellOut opens a sale and sells all its units in one batch.
func sellOut(t *testing.T, orders *Service, units int) (voucherID int64, owners []string) {
	t.Helper()
	voucherID = repotest.OpenSale(t, orders.store, int64(units))
	requests := make([]request, units)
	for i := range requests {
		owners = append(owners, fmt.Sprint("owner-", i))
		requests[i] = asks(owners[i], voucherID)
	}
	require.NoError(t, orders.placeAll(t, repo.Wait, requests)[0].Err)
	return voucherID, owners
}

func requireSound(t *testing.T, store *repo.Store, voucherID, stock, orders int64) {
	t.Helper()
	audit, err := store.Audit(t.Context(), voucherID)
	require.NoError(t, err)
	assert.Empty(t, audit.Violations())
	assert.Equal(t, stock, audit.Voucher.Stock, "stock")
	assert.Equal(t, orders, audit.Orders(), "orders")
}

func TestABatchLargerThanTheStockGrantsInArrivalOrderOncePerUser(t *testing.T) {
	repotest.OnBoth(t, func(t *testing.T, store *repo.Store) {
		orders, _ := newServices(t, store)
		id := repotest.OpenSale(t, store, 3)

		results := orders.placeAll(t, repo.Wait, requestsFor(id, "a", "b", "a", "c", "d"))

		for i, user := range map[int]string{0: "a", 1: "b", 3: "c"} {
			require.NoError(t, results[i].Err)
			stored, err := orders.Get(t.Context(), results[i].Value.ID)
			require.NoError(t, err)
			assert.Equal(t, user, stored.UserID)
			assert.Equal(t, stored, results[i].Value)
		}
		assert.Equal(t, &sale.OrderError{Err: sale.ErrAlreadyOrdered, OrderID: "order-0", Status: sale.Unpaid}, results[2].Err)
		require.ErrorIs(t, results[4].Err, sale.ErrSoldOut)
		requireSound(t, store, id, 0, 3)
	})
}

func TestARowThatTheDatabaseRejectsFailsAloneAndItsUnitSells(t *testing.T) {
	dsn := repotest.Schema(t)
	store := repotest.MySQL(t, dsn)
	orders, _ := newServices(t, store)
	id := repotest.OpenSale(t, store, 4)
	_, err := repotest.Operator(t, dsn).ExecContext(t.Context(), "ALTER TABLE voucher_order ADD CHECK (user_id <> 'cursed')")
	require.NoError(t, err)

	results := orders.placeAll(t, repo.Wait, requestsFor(id, "a", "b", "cursed", "c", "d"))

	for i, result := range results {
		assert.Equal(t, i == 2, result.Err != nil, "request %d: %v", i, result.Err)
	}
	requireSound(t, store, id, 0, 4)
}

func TestALostCommitReplyIsReplayedToTheSameResults(t *testing.T) {
	store, wire := repotest.BehindTripwire(t, repotest.Schema(t))
	orders, _ := newServices(t, store)
	id := repotest.OpenSale(t, store, 1)

	fired := wire.Arm(faultnet.MySQLCommit, faultnet.CutReply)
	results := orders.placeAll(t, repo.Wait, requestsFor(id, "a", "a", "b"))
	<-fired

	require.NoError(t, results[0].Err)
	assert.Equal(t, "order-0", results[0].Value.ID)
	require.ErrorIs(t, results[1].Err, sale.ErrAlreadyOrdered)
	require.ErrorIs(t, results[2].Err, sale.ErrSoldOut)
	requireSound(t, store, id, 0, 1)

	fired = wire.Arm(faultnet.MySQLCommit, faultnet.CutReply)
	cancelled, err := orders.Cancel(t.Context(), sale.System, results[0].Value, sale.AnyVersion)
	<-fired
	require.NoError(t, err)
	assert.Equal(t, sale.Cancelled, cancelled.Status)
	requireSound(t, store, id, 1, 1)
}

func TestALostCommitReplyNeverOpensASecondSale(t *testing.T) {
	store, wire := repotest.BehindTripwire(t, repotest.Schema(t))
	_, vouchers := newServices(t, store)
	draft := sale.Draft{Stock: 1, Terms: sale.Edit{Title: sale.To("Once")}}

	fired := wire.Arm(faultnet.MySQLCommit, faultnet.CutReply)
	created, err := vouchers.Create(t.Context(), sale.System, draft)
	<-fired
	require.NoError(t, err)

	page, err := store.ListVouchers(t.Context(), sale.VoucherQuery{Limit: 10})
	require.NoError(t, err)
	require.Len(t, page.Items, 1)
	assert.Equal(t, created.ID, page.Items[0].ID)
}
