package order

import (
	"database/sql"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/repo"
	"github.com/seckill/seckill/internal/repo/repotest"
	"github.com/seckill/seckill/internal/sale"
	"github.com/seckill/seckill/internal/testenv/faultnet"
)

func asks(user string, voucherID int64) request {
	return request{Buyer: sale.Buyer{UserID: user, VoucherID: voucherID}, orderID: sale.NewOrderID(time.Now(), voucherID)}
}

func TestAMixedBatchKeepsEachVouchersBooksApart(t *testing.T) {
	repotest.OnBoth(t, func(t *testing.T, store *repo.Store) {
		orders, vouchers := newServices(t, store)
		one, five := repotest.OpenPair(t, store, 1, 5)
		alsoFive, paused := repotest.OpenBeside(t, store, one, 5), repotest.OpenBeside(t, store, one, 5)
		_, err := vouchers.Edit(t.Context(), sale.System, paused, sale.Edit{Paused: sale.To(true)})
		require.NoError(t, err)
		_, err = vouchers.Edit(t.Context(), sale.System, five, sale.Edit{PriceCents: sale.To[int64](7), PayWithinSeconds: sale.To(new(int64(60)))})
		require.NoError(t, err)
		_, err = orders.Place(t.Context(), buyer("owner", alsoFive))
		require.NoError(t, err)

		requests, want := []request{}, []error{}
		for _, c := range []struct {
			user    string
			voucher int64
			want    error
		}{
			{"a", one, nil}, {"a", five, nil}, {"a", alsoFive, nil}, {"a", paused, sale.ErrPaused},
			{"b", one, sale.ErrSoldOut}, {"a", five, sale.ErrAlreadyOrdered}, {"a", paused + 1, sale.ErrVoucherNotFound},
			{"owner", five, nil}, {"owner", alsoFive, sale.ErrAlreadyOrdered},
		} {
			requests, want = append(requests, asks(c.user, c.voucher)), append(want, c.want)
		}
		for i, result := range orders.placeAll(t, repo.Skip, requests) {
			require.ErrorIs(t, result.Err, want[i], "request %d", i)
			if result.Err == nil {
				stored, err := orders.Get(t.Context(), requests[i].orderID)
				require.NoError(t, err)
				assert.Equal(t, stored, result.Value)
				assert.Equal(t, requests[i].VoucherID, stored.VoucherID)
				assert.Equal(t, stored.VoucherID == five, stored.PriceCents == 7 && stored.ExpiresAt != nil, "each has its own voucher's terms")
			}
		}
		requireSound(t, store, one, 0, 1)
		requireSound(t, store, five, 3, 2)
		requireSound(t, store, alsoFive, 3, 2)
		requireSound(t, store, paused, 5, 0)
	})
}

func TestABuyerWhoseRowWasSkippedWaitsForItAlone(t *testing.T) {
	dsn := repotest.Schema(t)
	store, operator := repotest.MySQL(t, dsn), repotest.Operator(t, dsn)
	orders, _ := newServices(t, store)

	// The first few fill the queues of their own, so the last one is sent to mix.
	const stuck = maxSeparateVouchers + 1
	holders, placed := map[int64]*sql.Tx{}, make(chan error, stuck)
	for n := range stuck {
		id := repotest.OpenSale(t, store, 1)
		holders[id] = repotest.Hold(t, operator, "voucher", id)
		require.Equal(t, n == stuck-1, orders.isCrowdSpread(row{voucherID: id}, row{shard: store.ShardOf(id)}))
		go func() {
			_, err := orders.Place(t.Context(), buyer("patient", id))
			placed <- err
		}()
		repotest.AwaitStatements(t, operator, "%FOR UPDATE", n+1)
		require.False(t, orders.isCrowdSpread(row{voucherID: id}, row{shard: store.ShardOf(id)}), "its later buyers join its own queue")
	}

	_, err := orders.Place(t.Context(), buyer("other", repotest.OpenSale(t, store, 1)))
	require.NoError(t, err)
	_, err = orders.Place(t.Context(), buyer("other", 1000))
	require.ErrorIs(t, err, sale.ErrVoucherNotFound)

	for id, holder := range holders {
		require.NoError(t, holder.Commit())
		require.NoError(t, <-placed)
		requireSound(t, store, id, 0, 1)
	}
}

// If it had to wait for them, or gave up, it could deny an order that had committed.
func TestALostCommitReplyIsResolvedWhileOthersHoldTheRows(t *testing.T) {
	dsn := repotest.Schema(t)
	store, wire := repotest.BehindTripwire(t, dsn)
	operator := repotest.Operator(t, dsn)
	orders, _ := newServices(t, store)
	var requests []request
	for range 12 { // nearly the whole table, which tempts the server to scan it
		requests = append(requests, asks("a", repotest.OpenBeside(t, store, 1, 1)))
	}
	const stuck, contended = 5, 6
	repotest.Hold(t, operator, "voucher", requests[stuck].VoucherID)

	// The first attempt stops at its INSERT, while the test lines up for one of its rows.
	blocker, err := operator.BeginTx(t.Context(), nil)
	require.NoError(t, err)
	_, err = blocker.Exec("INSERT INTO voucher_order (id, user_id, voucher_id) VALUES ('blocker', 'a', ?)", requests[contended].VoucherID)
	require.NoError(t, err)
	wire.Arm(faultnet.MySQLCommit, faultnet.CutReply)
	done, rival := make(chan []result, 1), make(chan *sql.Tx, 1)
	go func() { done <- orders.placeAll(t, repo.Skip, requests) }()
	repotest.AwaitStatements(t, operator, "%INSERT %INTO voucher_order%", 1)
	go func() {
		defer close(rival)
		rival <- repotest.Hold(t, operator, "voucher", requests[contended].VoucherID)
	}()
	repotest.AwaitStatements(t, operator, "SELECT 1 FROM voucher%", 1)
	require.NoError(t, blocker.Rollback())

	<-rival
	results := <-done
	for i, r := range requests {
		if i == stuck {
			require.ErrorIs(t, results[i].Err, sale.ErrVoucherNotFound)
			continue
		}
		require.NoError(t, results[i].Err)
		assert.Equal(t, r.orderID, results[i].Value.ID)
		requireSound(t, store, r.VoucherID, 0, 1)
	}
}

func TestEveryVoucherIsJudgedByTheClockAfterTheLastWait(t *testing.T) {
	dsn := repotest.Schema(t)
	store, operator := repotest.MySQL(t, dsn), repotest.Operator(t, dsn)
	orders, _ := newServices(t, store)
	first, last := repotest.OpenPair(t, store, 1, 1)

	holder, done := repotest.Hold(t, operator, "voucher", last), make(chan []result, 1)
	go func() {
		done <- orders.placeAll(t, repo.Wait, []request{asks("a", first), asks("a", last)})
	}()
	repotest.AwaitStatements(t, operator, "%FOR UPDATE", 1)
	stillWaiting, err := store.Now(t.Context())
	require.NoError(t, err)
	require.NoError(t, holder.Commit())

	for _, result := range <-done {
		require.NoError(t, result.Err)
		assert.False(t, result.Value.CreatedAt.Before(stillWaiting))
	}
}
