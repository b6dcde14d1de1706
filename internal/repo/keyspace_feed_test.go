package repo_test

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/repo"
	"github.com/seckill/seckill/internal/repo/repotest"
	"github.com/seckill/seckill/internal/sale"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/migrations"
)

func TestOnVitessAPublisherThatDiesHalfWayRepeatsNoEvent(t *testing.T) {
	store, dsn := onKeyspace(t)
	id := repotest.OpenSale(t, store, 2)
	placeOrders(t, store, id, "a")
	dying, died := repotest.MySQL(t, dsn), errors.New("it died")
	require.NoError(t, dying.BeforeWrite("DELETE", func() error { return died }))
	_, err := dying.Publish(t.Context())
	require.ErrorIs(t, err, died)

	page, err := store.ReadFeed(t.Context(), nil, 10)
	require.NoError(t, err)
	require.Len(t, page.Entries, 2, "they are in the feed, and still in the outbox")
	orders, err := store.Orders(t.Context(), []string{"a"})
	require.NoError(t, err)
	history, err := store.History(t.Context(), orders[0])
	require.NoError(t, err)
	assert.Len(t, history, 1)
	pruned, err := store.Prune(t.Context(), time.Now().Add(time.Hour), 2)
	require.NoError(t, err)
	assert.False(t, pruned, "only the feed's row shows that the outbox's was copied")

	placeOrders(t, store, id, "b")
	later, _ := readOn(t, store, new(page.Next()))
	assert.Equal(t, []string{"order.placed b"}, later)
	pruned, err = store.Prune(t.Context(), time.Now().Add(time.Hour), 2)
	require.NoError(t, err)
	assert.True(t, pruned)
}

func TestOnVitessAnOrdersEventsKeepTheirSequenceThroughASplit(t *testing.T) {
	testenv.OnlyOnVitess(t)
	testenv.NotInShortRun(t)
	cluster := testenv.Own(t, testenv.StartVitess, testenv.VitessOptions{NoSync: true})
	dsn := cluster.DSN(testenv.Keyspace)
	require.NoError(t, migrations.Up(t.Context(), dsn))
	store := repotest.MySQL(t, dsn)
	low, high := repotest.OpenPair(t, store, 1, 1) // 1 will be on 80-c0, and 3 on c0-
	publishAll(t, store)

	// One transaction has both, and is not published before they part.
	require.NoError(t, store.Write(t.Context(), repo.Rows{Vouchers: []int64{low, high}}, func(l *sale.Ledger) {
		succeeds(t)(l.Place(sale.Buyer{UserID: "high", VoucherID: high}, "high"))
		succeeds(t)(l.Place(sale.Buyer{UserID: "low", VoucherID: low}, "low"))
	}))
	resharding, err := cluster.BeginReshard(t.Context(), []string{"80-"}, []string{"80-c0", "c0-"})
	require.NoError(t, err)
	require.NoError(t, resharding.SwitchTraffic(t.Context()))
	require.Eventually(t, func() bool { return store.ShardOf(low) != store.ShardOf(high) && store.ShardsDown() == 0 },
		repotest.Timeout, 10*time.Millisecond)
	for _, id := range []string{"low", "high"} {
		require.NoError(t, store.Write(t.Context(), repo.Rows{Orders: keys(id)}, func(l *sale.Ledger) { succeeds(t)(l.Pay(charge(id, "ref"))) }))
	}

	// Both halves have now given their next ID, and the old shard must take both rows for the split to be undone.
	require.EventuallyWithT(t, func(attempt *assert.CollectT) {
		rows, err := cluster.Shard("80-").MySQL.Value(t.Context(), "SELECT COUNT(*) FROM seckill.seckill_outbox")
		require.NoError(attempt, err)
		assert.Equal(attempt, "4", rows)
	}, repotest.Timeout/3, 50*time.Millisecond)
	assert.Equal(t, []string{"order.placed low", "order.paid low", "order.placed high", "order.paid high"}, published(t, store)[3:])
}
