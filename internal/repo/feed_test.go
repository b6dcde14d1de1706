package repo_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/seckill/seckill/internal/apijson"
	"github.com/seckill/seckill/internal/repo"
	"github.com/seckill/seckill/internal/repo/repotest"
	"github.com/seckill/seckill/internal/sale"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/internal/testenv/faultnet"
)

func publishAll(t *testing.T, store *repo.Store) {
	t.Helper()
	for more := true; more; {
		var err error
		more, err = store.Publish(t.Context())
		require.NoError(t, err)
	}
}

// readOn publishes, and then follows the feed from a cursor in small pages.
func readOn(t *testing.T, store *repo.Store, after *sale.Cursor) (events []string, end *sale.Cursor) {
	t.Helper()
	publishAll(t, store)
	for {
		page, err := store.ReadFeed(t.Context(), after, 2)
		require.NoError(t, err)
		if after = new(page.Next()); len(page.Entries) == 0 {
			return events, after
		}
		for _, entry := range page.Entries {
			var event apijson.Event
			require.NoError(t, json.Unmarshal(entry.JSON, &event))
			events = append(events, nameOf(event))
		}
	}
}

func nameOf(event apijson.Event) string {
	if event.Order == nil {
		return string(event.Type)
	}
	return strings.TrimSpace(fmt.Sprint(event.Type, " ", event.Order.UserID, " ", event.PaymentRef))
}

func published(t *testing.T, store *repo.Store) []string {
	t.Helper()
	events, _ := readOn(t, store, nil)
	return events
}

func pruneAll(t *testing.T, store *repo.Store, through int64) {
	t.Helper()
	for more := true; more; {
		var err error
		more, err = store.Prune(t.Context(), time.Now().Add(time.Hour), through)
		require.NoError(t, err)
	}
}

func TestAnUnfinishedTransactionHoldsNothingBackAndIsNotSkipped(t *testing.T) {
	for name, commits := range map[string]bool{"it commits": true, "it rolls back": false} {
		t.Run(name, func(t *testing.T) {
			dsn := repotest.Schema(t)
			store, stalling := repotest.MySQL(t, dsn), repotest.MySQL(t, dsn)
			slow, quick := repotest.OpenSale(t, store, 1), repotest.OpenSale(t, store, 1)
			_, cursor := readOn(t, store, nil)

			ctx, giveUp := context.WithCancel(t.Context())
			defer giveUp()
			var meanwhile []string
			attempts := 0
			require.NoError(t, stalling.AfterStatement(faultnet.MySQLChange, func() {
				if attempts++; attempts > 1 {
					return
				}
				placeOrders(t, store, quick, "later")
				meanwhile, cursor = readOn(t, store, cursor)
				if !commits {
					giveUp()
				}
			}))
			err := stalling.Write(ctx, rowOf(slow), selling(t, slow, "earlier"))
			require.Equal(t, commits, err == nil, err)
			require.Equal(t, 1, attempts, "the publisher did not wait until the server gave up on the transaction")

			assert.Equal(t, []string{"order.placed later"}, meanwhile)
			rest, _ := readOn(t, store, cursor)
			assert.Equal(t, map[bool][]string{true: {"order.placed earlier"}}[commits], rest)
		})
	}
}

func TestRacingPublishersKeepEachOrdersSequence(t *testing.T) {
	const writers, ordersEach = 4, 25
	store := repotest.MySQL(t, repotest.Schema(t))
	var done atomic.Bool
	var publishing, writing errgroup.Group
	for range 3 {
		publishing.Go(func() (err error) {
			for err == nil && !done.Load() {
				_, err = store.Publish(t.Context())
			}
			return err
		})
	}
	for w := range writers {
		id := repotest.OpenSale(t, store, ordersEach)
		writing.Go(func() (err error) {
			for n := 0; n < ordersEach && err == nil; n++ {
				user := fmt.Sprint(w, "-", n)
				err = store.Write(t.Context(), rowOf(id), func(l *sale.Ledger) { _, _ = l.Place(sale.Buyer{UserID: user, VoucherID: id}, user) })
				if err == nil {
					err = store.Write(t.Context(), repo.Rows{Orders: keys(user)}, func(l *sale.Ledger) { _, _ = l.Pay(charge(user, "ref")) })
				}
			}
			return err
		})
	}
	var events, more []string
	var cursor *sale.Cursor
	for deadline := time.Now().Add(repotest.Timeout); len(events) < writers*(1+2*ordersEach) && time.Now().Before(deadline); {
		more, cursor = readOn(t, store, cursor)
		events = append(events, more...)
	}
	require.NoError(t, writing.Wait())
	done.Store(true)
	require.NoError(t, publishing.Wait())

	assert.Equal(t, published(t, store), events, "a reader who kept up saw what one who came later does")
	byUser := map[string][]string{}
	for _, event := range events {
		if kind, user, isOrder := strings.Cut(event, " "); isOrder {
			byUser[user] = append(byUser[user], kind)
		}
	}
	require.Len(t, byUser, writers*ordersEach)
	for user, kinds := range byUser {
		assert.Equal(t, []string{"order.placed", "order.paid"}, kinds, user)
	}
}

func TestPruningNeverLetsAReaderSkip(t *testing.T) {
	repotest.OnBoth(t, func(t *testing.T, store *repo.Store) {
		id := repotest.OpenSale(t, store, 9)
		_, beforeOrders := readOn(t, store, nil)
		placeOrders(t, store, id, "a", "b")
		_, afterB := readOn(t, store, nil)
		placeOrders(t, store, id, "c", "d")
		_, end := readOn(t, store, nil)

		pruned, err := store.Prune(t.Context(), time.Now().Add(-time.Hour), end.Position)
		require.NoError(t, err)
		require.False(t, pruned, "none is old enough")
		pruneAll(t, store, afterB.Position+1)

		for _, cursor := range []*sale.Cursor{nil, afterB} {
			events, _ := readOn(t, store, cursor)
			assert.Equal(t, []string{"order.placed c", "order.placed d"}, events)
		}
		for _, cursor := range []sale.Cursor{{}, *beforeOrders, {Position: afterB.Position - 1, BatchID: afterB.BatchID}} {
			_, err := store.ReadFeed(t.Context(), &cursor, 10)
			require.ErrorIs(t, err, sale.ErrCursorExpired, cursor)
		}

		pruneAll(t, store, end.Position)
		placeOrders(t, store, id, "e")
		events, _ := readOn(t, store, end)
		assert.Equal(t, []string{"order.placed e"}, events, "a reader who had kept up goes on")
	})
}

func TestMySQLCanShowTheStoredEvents(t *testing.T) {
	dsn := repotest.Schema(t)
	repotest.OpenSale(t, repotest.MySQL(t, dsn), 1)
	var lines string
	require.NoError(t, repotest.Operator(t, dsn).QueryRow("SELECT UNCOMPRESS(events) FROM seckill_outbox").Scan(&lines))
	assert.Contains(t, lines, `"type":"voucher.created"`)
}

func TestACursorFromBeforeARestoreIsRefused(t *testing.T) {
	var stores [2]*repo.Store // the second has other events in the same places
	for i := range stores {
		stores[i] = repotest.MySQL(t, repotest.Schema(t))
		repotest.OpenSale(t, stores[i], 1)
	}
	_, cursor := readOn(t, stores[0], nil)
	_, err := stores[1].ReadFeed(t.Context(), cursor, 10)
	require.ErrorIs(t, err, sale.ErrCursorExpired, "it is past the end")

	placeOrders(t, stores[1], 1, "a")
	publishAll(t, stores[1])
	_, err = stores[1].ReadFeed(t.Context(), cursor, 10)
	require.ErrorIs(t, err, sale.ErrCursorExpired, "the feed has grown past it")
}

func TestAFailedCommitIsFoundWhereverItsEventsHaveGone(t *testing.T) {
	for name, c := range map[string]struct {
		prune bool
		want  error
	}{"published": {false, nil}, "deleted": {true, sale.ErrOutcomeUnknown}} {
		t.Run(name, func(t *testing.T) {
			dsn := repotest.Schema(t)
			other := repotest.MySQL(t, dsn)
			store, wire := repotest.BehindTripwire(t, dsn)
			id := repotest.OpenSale(t, other, 2)
			fired := wire.ArmAfter(faultnet.MySQLChange, faultnet.MySQLCommit, faultnet.CutReply)
			require.NoError(t, store.BeforeRead(func() {
				select {
				case <-fired:
					if publishAll(t, other); c.prune {
						pruneAll(t, other, 2)
					}
				default:
				}
			}))

			require.ErrorIs(t, insert(t, store, id, "a"), c.want)
			audit, err := other.Audit(t.Context(), id)
			require.NoError(t, err)
			assert.EqualValues(t, 1, audit.Orders())
		})
	}
}

func TestAnOrdersHistoryIsWholeBeforeAndAfterPublishing(t *testing.T) {
	repotest.OnBoth(t, func(t *testing.T, store *repo.Store) {
		id := repotest.OpenSale(t, store, 2)
		placeOrders(t, store, id, "a", "also a")
		pay := func(ref string) {
			rows := repo.Rows{Orders: keys("a"), Payments: []sale.Payment{{OrderID: "a", PaymentRef: ref}}}
			require.NoError(t, store.Write(t.Context(), rows, func(l *sale.Ledger) { _, _ = l.Pay(charge("a", ref)) }))
		}
		pay("first")
		publishAll(t, store)
		pay("second")
		pay("second")
		var order sale.Order
		require.NoError(t, store.Write(t.Context(), repo.Rows{Vouchers: []int64{id}, Orders: keys("a")}, func(l *sale.Ledger) {
			order, _ = l.Refund("a", sale.RefundTerms{Restock: true})
		}))

		for range 2 {
			history, err := store.History(t.Context(), order)
			require.NoError(t, err)
			var names []string
			for _, event := range history {
				names = append(names, nameOf(event))
			}
			assert.Equal(t, []string{"order.placed a", "order.paid a", "payment.refused a second", "order.refunded a"}, names)
			publishAll(t, store)
		}

		pruneAll(t, store, 100)
		pay("second")
		assert.Empty(t, published(t, store), "a refused payment is remembered longer than its event")
	})
}

func TestTheFeedsPlansReadNoMoreThanTheyNeed(t *testing.T) {
	testenv.NotOnVitess(t, "it counts one server's reads")
	const stored, few = 20_000, 3000
	dsn, ctx := repotest.Schema(t), t.Context()
	store, operator := repotest.MySQL(t, dsn), repotest.Operator(t, dsn)
	_, err := operator.ExecContext(ctx, `
		INSERT INTO seckill_outbox (voucher_id, batch_id, happened_at, size, events)
		WITH RECURSIVE d (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM d WHERE i < 999)
		SELECT 1, 'batch', '2000-01-01' + INTERVAL a.i * 1000 + b.i SECOND, 1, COMPRESS('{}') FROM d a, d b WHERE a.i < ? / 1000`, stored)
	require.NoError(t, err)
	reads := func(name string, query func() error) {
		before := rowsRead(t, operator)
		require.NoError(t, query(), name)
		assert.LessOrEqual(t, rowsRead(t, operator)-before, int64(few), name)
	}

	reads("the state", func() error { _, err := store.FeedState(ctx); return err })
	reads("publishing", func() error { _, err := store.Publish(ctx); return err })
	publishAll(t, store)
	reads("a page", func() error {
		_, err := store.ReadFeed(ctx, &sale.Cursor{Position: stored / 2, BatchID: "batch"}, 100)
		return err
	})
	reads("the webhook's lag", func() error { _, err := store.PublishedAfter(ctx, stored/2); return err })
	reads("a history", func() error {
		_, err := store.History(ctx, sale.Order{ID: "a", CreatedAt: time.Now(), UpdatedAt: time.Now()})
		return err
	})
	reads("pruning", func() error { _, err := store.Prune(ctx, time.Now().Add(time.Hour), stored); return err })
}
