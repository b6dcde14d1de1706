package repo_test

import (
	"database/sql"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/repo"
	"github.com/seckill/seckill/internal/repo/repotest"
	"github.com/seckill/seckill/internal/sale"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/internal/testenv/faultnet"
	"github.com/seckill/seckill/migrations"
)

// placeOrders sells a unit to each user, and names each order after its user.
func placeOrders(t *testing.T, store *repo.Store, voucherID int64, users ...string) {
	require.NoError(t, store.Write(t.Context(), rowOf(voucherID), func(ledger *sale.Ledger) {
		for _, user := range users {
			succeeds(t)(ledger.Place(sale.Buyer{UserID: user, VoucherID: voucherID}, user))
		}
	}))
}

func keys(ids ...string) (keys []repo.OrderKey) {
	for _, id := range ids {
		keys = append(keys, repo.OrderKey{ID: id})
	}
	return keys
}

func succeeds(t *testing.T) func(sale.Order, error) {
	return func(_ sale.Order, err error) { require.NoError(t, err) }
}

func TestWhatALedgerShowsIsWhatIsStored(t *testing.T) {
	repotest.OnBoth(t, func(t *testing.T, store *repo.Store) {
		one, two := repotest.OpenPair(t, store, 4, 2)
		placeOrders(t, store, one, "a", "b", "c", "d")
		placeOrders(t, store, two, "e", "f")
		rows := repo.Rows{Vouchers: []int64{one, two}, Orders: keys("a", "b", "c", "d", "e", "f")}

		var written *sale.Ledger
		require.NoError(t, store.Write(t.Context(), rows, func(ledger *sale.Ledger) {
			ok := succeeds(t)
			ok(ledger.Pay(charge("a", "for a")))
			ok(ledger.Refund("a", sale.RefundTerms{Restock: false}))
			ok(ledger.Pay(charge("b", "WHEN ? '张")))
			ok(ledger.Pay(charge("c", "for c")))
			ok(ledger.Refund("c", sale.RefundTerms{Restock: true}))
			ok(ledger.Cancel("e", sale.AnyVersion))
			ok(ledger.Place(sale.Buyer{UserID: "g", VoucherID: two}, "g")) // e's unit
			_, err := ledger.Cancel("b", sale.AnyVersion)
			require.ErrorIs(t, err, sale.ErrOrderClosed, "a refusal undoes nothing")
			written = ledger
		}))

		stored, err := store.Read(t.Context(), rows)
		require.NoError(t, err)
		assert.Equal(t, written.Orders, stored.Orders)
		for id, version := range map[string]int64{"a": 3, "b": 2, "c": 3, "d": 1, "e": 2} {
			assert.Equal(t, version, stored.Orders[id].Version, id)
		}
		for id, counts := range map[int64][2]int64{one: {1, 3}, two: {0, 2}} {
			voucher := *stored.Vouchers[id]
			assert.Equal(t, counts, [2]int64{voucher.Stock, voucher.Total})
			voucher.AsOf = written.Now
			assert.Equal(t, *written.Vouchers[id], voucher)
		}
	})
}

func TestARepeatedRequestRecordsNoChange(t *testing.T) {
	repotest.OnBoth(t, func(t *testing.T, store *repo.Store) {
		shanghai := time.Date(2999, 1, 1, 8, 0, 0, 0, time.FixedZone("CST", 8*60*60))
		draft := sale.Draft{ID: 1, Stock: 3, Terms: sale.Edit{Title: sale.To("Sale")}}
		edit := sale.Edit{Total: sale.To[int64](5), EndTime: sale.To(&shanghai), PayWithinSeconds: sale.To(new(int64(60)))}
		_, err := repotest.Create(t, store, sale.Draft{ID: 3, Stock: 2, Terms: draft.Terms})
		require.NoError(t, err)
		placeOrders(t, store, 3, "paid", "cancelled")

		for _, request := range []struct {
			name  string
			apply func(*sale.Ledger) (any, error)
		}{
			{"create", func(l *sale.Ledger) (any, error) { return l.Create(draft) }},
			{"edit", func(l *sale.Ledger) (any, error) { return l.Edit(1, edit) }},
			{"pay", func(l *sale.Ledger) (any, error) { return l.Pay(charge("paid", "ref")) }},
			{"refund", func(l *sale.Ledger) (any, error) { return l.Refund("paid", sale.RefundTerms{Restock: true}) }},
			{"cancel", func(l *sale.Ledger) (any, error) { return l.Cancel("cancelled", sale.AnyVersion) }},
		} {
			for _, isRepeat := range []bool{false, true} {
				rows := repo.Rows{Vouchers: []int64{1, 3}, Orders: keys("paid", "cancelled")}
				require.NoError(t, store.Write(t.Context(), rows, func(ledger *sale.Ledger) {
					_, err := request.apply(ledger)
					require.NoError(t, err, request.name)
					assert.Equal(t, isRepeat, assert.ObjectsAreEqual(sale.Changes{}, ledger.Changes), request.name)
				}))
			}
		}
	})
}

// A cutShop's next COMMIT can be cut, with another session next in line for a row.
type cutShop struct {
	store    *repo.Store
	operator *sql.DB
	wire     *faultnet.Tripwire
}

func newCutShop(t *testing.T) cutShop {
	dsn := repotest.Schema(t)
	store, wire := repotest.BehindTripwire(t, dsn)
	return cutShop{store, repotest.Operator(t, testenv.BesideVoucher(t, dsn, 1)), wire}
}

// write runs apply, cuts its COMMIT, and lets meanwhile run before the store can
// look at the rows again. It counts the calls of apply.
func (s cutShop) write(t *testing.T, rows repo.Rows, fate faultnet.Fate, meanwhile string, apply func(*sale.Ledger)) (calls int, err error) {
	ran := make(chan error, 1)
	err = s.store.Write(t.Context(), rows, func(ledger *sale.Ledger) {
		apply(ledger)
		if calls++; calls > 1 {
			return
		}
		s.wire.Arm(faultnet.MySQLCommit, fate)
		go func() {
			_, err := s.operator.Exec(meanwhile)
			ran <- err
		}()
		repotest.AwaitStatements(t, s.operator, meanwhile, 1)
	})
	require.NoError(t, <-ran)
	return calls, err
}

func TestAFailedCommitIsJudgedByItsEventsAndNeverAppliedTwice(t *testing.T) {
	const (
		looks   = "UPDATE voucher_order SET version = version WHERE id = 'a'"
		reopens = "UPDATE voucher_order SET status = 'unpaid', version = version + 1 WHERE id = 'a'"
	)
	for name, c := range map[string]struct {
		fate      faultnet.Fate
		meanwhile string
		calls     int
		status    sale.Status
	}{
		"it arrived":                 {faultnet.CutReply, looks, 1, sale.Cancelled},
		"it was lost":                {faultnet.CutRequest, looks, 2, sale.Cancelled},
		"it arrived, and was undone": {faultnet.CutReply, reopens, 1, sale.Unpaid},
		"another took its version":   {faultnet.CutRequest, reopens, 2, sale.Cancelled},
	} {
		t.Run(name, func(t *testing.T) {
			s := newCutShop(t)
			id := repotest.OpenSale(t, s.store, 1)
			placeOrders(t, s.store, id, "a")

			rows := repo.Rows{Vouchers: []int64{id}, Orders: keys("a")}
			calls, err := s.write(t, rows, c.fate, c.meanwhile, func(ledger *sale.Ledger) { succeeds(t)(ledger.Cancel("a", sale.AnyVersion)) })

			require.NoError(t, err)
			assert.Equal(t, c.calls, calls)
			stored, err := s.store.Read(t.Context(), rows)
			require.NoError(t, err)
			assert.Equal(t, c.status, stored.Orders["a"].Status)
			assert.EqualValues(t, 1, stored.Vouchers[id].Stock)
			assert.Equal(t, []string{"voucher.created", "order.placed a", "order.cancelled a"}, published(t, s.store))
		})
	}
}

func TestAnEditWhoseCommitFailedNeverOverwritesALaterOne(t *testing.T) {
	s := newCutShop(t)
	id := repotest.OpenSale(t, s.store, 1)

	const later = "UPDATE voucher SET title = 'later', updated_at = SYSDATE(6) + INTERVAL 1 DAY"
	_, err := s.write(t, rowOf(id), faultnet.CutReply, later, func(ledger *sale.Ledger) {
		_, err := ledger.Edit(id, sale.Edit{Title: sale.To("earlier")})
		require.NoError(t, err)
	})

	require.NoError(t, err)
	stored, err := s.store.Vouchers(t.Context(), []int64{id})
	require.NoError(t, err)
	assert.Equal(t, "later", stored[0].Title)
}

func TestAFailedCommitOfPaymentsIsJudgedRightBesideTheFirstRelease(t *testing.T) {
	s := newCutShop(t)
	placeOrders(t, s.store, repotest.OpenSale(t, s.store, 2), "a", "b")

	const refundsWithNoVersion = "UPDATE voucher_order SET status = 'refunded' WHERE id = 'a'"
	calls, err := s.write(t, repo.Rows{Orders: keys("a", "b")}, faultnet.CutReply, refundsWithNoVersion, func(ledger *sale.Ledger) {
		succeeds(t)(ledger.Pay(charge("a", "ref")))
		succeeds(t)(ledger.Pay(charge("b", "ref")))
	})

	require.NoError(t, err)
	assert.Equal(t, 1, calls, "it was found to have committed")
}

func TestTheOrdersOfASkippedVoucherAreLeftToItsHolder(t *testing.T) {
	dsn := repotest.Schema(t)
	store := repotest.MySQL(t, dsn)
	held, free := repotest.OpenPair(t, store, 1, 1)
	placeOrders(t, store, held, "a")
	placeOrders(t, store, free, "b")
	repotest.Hold(t, repotest.Operator(t, dsn), "voucher", held)

	ledger, err := store.Read(t.Context(), repo.Rows{
		Vouchers: []int64{held, free}, IfHeld: repo.Skip,
		Orders: []repo.OrderKey{{ID: "a", VoucherID: held}, {ID: "b", VoucherID: free}},
	})
	require.NoError(t, err)
	assert.Contains(t, ledger.Orders, "b")
	assert.NotContains(t, ledger.Orders, "a")
}

func TestAShortenedLockWaitEndsWithItsTransaction(t *testing.T) {
	store := repotest.MySQL(t, repotest.Schema(t))
	placeOrders(t, store, repotest.OpenSale(t, store, 1), "a")
	store.Pools()["orders"].SetMaxOpenConns(1)

	require.NoError(t, store.Write(t.Context(), repo.Rows{Orders: keys("a"), IfHeld: repo.Skip}, func(ledger *sale.Ledger) {
		succeeds(t)(ledger.Pay(charge("a", "ref")))
	}))

	var seconds float64
	require.NoError(t, store.QueryBeside(t.Context(), 1, "SELECT @@innodb_lock_wait_timeout", &seconds))
	assert.InDelta(t, repotest.Timeout.Seconds()/2, seconds, 0)
}

// The tests' account is one that read_only does not bind, so no statement fails by itself.
func TestNothingIsWrittenOrReadOnADemotedServer(t *testing.T) {
	t.Parallel()
	dsn, err := testenv.Own(t, testenv.StartMySQL, testenv.MySQLOptions{NoSync: true}).CreateDatabase(t.Context())
	require.NoError(t, err)
	require.NoError(t, migrations.Up(t.Context(), dsn))
	store, operator := repotest.MySQL(t, dsn), repotest.Operator(t, dsn)
	id := repotest.OpenSale(t, store, 1)
	placeOrders(t, store, id, "a")
	demote := func() {
		_, err := operator.Exec("SET GLOBAL read_only = OFF")
		require.NoError(t, err)
		require.Eventually(t, func() bool { return store.Ping(t.Context()) == nil },
			repotest.Timeout, 10*time.Millisecond, "which leaves a connection in the pool")
		_, err = operator.Exec("SET GLOBAL read_only = ON")
		require.NoError(t, err)
	}

	for name, rows := range map[string]repo.Rows{
		"a voucher":         rowOf(id),
		"a missing voucher": rowOf(id + 1),
		"a refused crowd":   {Vouchers: []int64{id}, IfHeld: repo.Skip},
		"an order":          {Orders: keys("a"), IfHeld: repo.Skip},
		"an unlocked row":   {Vouchers: []int64{id}, IfHeld: repo.ReadPast},
		"no row":            {},
	} {
		demote()
		err := store.Write(t.Context(), rows, func(*sale.Ledger) { assert.Fail(t, "it was applied", name) })
		require.ErrorIs(t, err, sale.ErrUnavailable, name)

		demote()
		_, err = store.Read(t.Context(), rows)
		require.ErrorIs(t, err, sale.ErrUnavailable, name)
	}
}

func TestARefusedCrowdsReadLeavesAServerThatHasVanished(t *testing.T) {
	t.Parallel()
	testenv.NotOnVitess(t, "it cuts the wire to one server")
	dsn, server := testenv.Database(t), testenv.SharedMySQL(t)
	require.NoError(t, migrations.Up(t.Context(), dsn))
	wire := testenv.Own(t, faultnet.StartTripwire, server.Addr)
	store := repotest.MySQL(t, strings.Replace(dsn, server.Addr, wire.Addr, 1))
	id := repotest.OpenSale(t, store, 1)

	fired := wire.Arm("SKIP LOCKED", faultnet.HangReply)
	ledger, err := store.Read(t.Context(), repo.Rows{Vouchers: []int64{id}, IfHeld: repo.Skip})
	require.NoError(t, err)
	assert.Contains(t, ledger.Vouchers, id)
	<-fired
}

func charge(orderID, ref string) sale.Charge {
	return sale.Charge{Payment: sale.Payment{OrderID: orderID, PaymentRef: ref}}
}
