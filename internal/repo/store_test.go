package repo_test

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
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/internal/testenv/faultnet"
	"github.com/seckill/seckill/migrations"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func rowOf(voucherID int64) repo.Rows { return repo.Rows{Vouchers: []int64{voucherID}} }

// selling places orders without looking for those that the users already have.
func selling(t *testing.T, voucherID int64, users ...string) func(*sale.Ledger) {
	return func(ledger *sale.Ledger) {
		for _, user := range users {
			_, err := ledger.Place(sale.Buyer{UserID: user, VoucherID: voucherID}, sale.NewOrderID(time.Now(), voucherID))
			require.NoError(t, err)
		}
	}
}

func insert(t *testing.T, store *repo.Store, voucherID int64, users ...string) error {
	return store.Write(t.Context(), rowOf(voucherID), selling(t, voucherID, users...))
}

func buyersOf(voucherID int64, users ...string) repo.Rows {
	rows := rowOf(voucherID)
	for _, user := range users {
		rows.Buyers = append(rows.Buyers, sale.Buyer{UserID: user, VoucherID: voucherID})
	}
	return rows
}

func TestTheIndexRefusesASecondOrderAndComparesBytes(t *testing.T) {
	repotest.OnBoth(t, func(t *testing.T, store *repo.Store) {
		id := repotest.OpenSale(t, store, 100)
		users := []string{"a", "A", "a ", "á", "a\u0301", "a\x00", `a'"\`, "?", "@a", "1", "01", "1.0", "😀", "😁"}
		require.NoError(t, insert(t, store, id, users...))
		require.Error(t, insert(t, store, id, "new", "a"))

		for _, user := range users {
			ledger, err := store.Read(t.Context(), buyersOf(id, user, "new"))
			require.NoError(t, err)
			assert.Len(t, ledger.Owned, 1)
			assert.Contains(t, ledger.Owned, sale.Owner{UserID: user, VoucherID: id})
			assert.EqualValues(t, 100-len(users), ledger.Vouchers[id].Stock, "the failed insert took no stock")
		}
	})
}

func TestTheDecrementChecksTheSaleForItself(t *testing.T) {
	repotest.OnBoth(t, func(t *testing.T, store *repo.Store) {
		for name, edit := range map[string]func(now time.Time) sale.Edit{
			"too few":     func(time.Time) sale.Edit { return sale.Edit{Total: sale.To[int64](1)} },
			"paused":      func(time.Time) sale.Edit { return sale.Edit{Paused: sale.To(true)} },
			"not started": func(now time.Time) sale.Edit { return sale.Edit{BeginTime: sale.To(now.Add(time.Microsecond))} },
			"ended": func(now time.Time) sale.Edit {
				return sale.Edit{BeginTime: sale.To(now.Add(-time.Hour)), EndTime: sale.To(&now)}
			},
		} {
			id := repotest.OpenSale(t, store, 2)
			err := store.Write(t.Context(), rowOf(id), func(ledger *sale.Ledger) {
				open := *ledger.Vouchers[id]
				_, err := ledger.Edit(id, edit(ledger.Now))
				require.NoError(t, err)
				ledger.Vouchers[id] = &open // so the rules miss the edit, which is saved first
				selling(t, id, "a", "b")(ledger)
			})
			require.ErrorIs(t, err, sale.ErrUnavailable, name)
			require.ErrorContains(t, err, "take stock", name)
			require.NoError(t, insert(t, store, id, "a", "b"), "the sale is as it was")
		}
	})
}

func TestTheSchemaRefusesImpossibleStock(t *testing.T) {
	dsn := repotest.Schema(t)
	repotest.OpenSale(t, repotest.MySQL(t, dsn), 1)
	operator := repotest.Operator(t, dsn)

	_, err := operator.ExecContext(t.Context(), "UPDATE voucher SET stock = -1 WHERE id = 1")
	require.ErrorContains(t, err, "chk_stock_not_negative")
	_, err = operator.ExecContext(t.Context(), "UPDATE voucher SET stock = 2 WHERE id = 1")
	require.ErrorContains(t, err, "chk_stock_within_total")
}

func TestTheDSNCannotUndoWhatTheStoreReliesOn(t *testing.T) {
	hostile := "?parseTime=false&loc=Asia%2FShanghai&time_zone=%27%2B08%3A00%27&charset=latin1&autocommit=0&columnsWithAlias=true"
	store := repotest.MySQL(t, repotest.Schema(t)+hostile)

	now, err := store.Now(t.Context())
	require.NoError(t, err)
	assert.WithinDuration(t, time.Now(), now, time.Hour)

	want, err := repotest.Create(t, store, sale.Draft{Stock: 1, Terms: sale.Edit{Title: sale.To("秒杀 😀")}})
	require.NoError(t, err)
	got, err := store.Vouchers(t.Context(), []int64{want.ID})
	require.NoError(t, err)
	require.Len(t, got, 1)
	want.AsOf = got[0].AsOf
	assert.Equal(t, *want, got[0])
}

func TestADeadlockedTransactionRunsAgain(t *testing.T) {
	dsn := repotest.Schema(t)
	store, operator := repotest.MySQL(t, dsn), repotest.Operator(t, dsn)
	first, second := repotest.OpenPair(t, store, 10, 10)

	// The rival takes the rows in the other order. Having written, it is not the victim.
	rival, err := operator.BeginTx(t.Context(), nil)
	require.NoError(t, err)
	touch := func(id int64) error {
		_, err := rival.Exec("UPDATE voucher SET price_cents = price_cents + 1 WHERE id = ?", id)
		return err
	}
	for range 10 {
		require.NoError(t, touch(second))
	}
	done := make(chan error, 1)
	go func() {
		done <- store.Write(t.Context(), repo.Rows{Vouchers: []int64{first, second}}, selling(t, first, "a"))
	}()
	repotest.AwaitStatements(t, operator, "%FOR UPDATE", 1)
	require.Eventually(t, func() bool {
		return operator.QueryRow("SELECT 1 FROM voucher WHERE id = ? FOR UPDATE NOWAIT", first).Scan(new(int)) != nil
	}, repotest.Timeout/4, 5*time.Millisecond, "the write holds the first row")

	require.NoError(t, touch(first), "which only the write's rollback can allow")
	require.NoError(t, rival.Commit())
	require.NoError(t, <-done)
}

func TestAFrozenInstanceLosesTheVouchersRow(t *testing.T) {
	t.Parallel()
	store := repotest.MySQL(t, repotest.Schema(t))
	id := repotest.OpenSale(t, store, 10)

	frozen := true
	err := store.Write(t.Context(), rowOf(id), func(*sale.Ledger) {
		if frozen {
			frozen = false
			require.NoError(t, insert(t, store, id, "another instance's buyer"))
		}
	})
	require.NoError(t, err)
}

func TestAnUnreachableServerIsAnOutage(t *testing.T) {
	testenv.NotOnVitess(t, "a store there connects when it is opened")
	store := repotest.MySQL(t, "root@tcp("+testenv.FreeAddr(t)+")/none")

	require.ErrorIs(t, store.Ping(t.Context()), sale.ErrUnavailable)
	_, err := store.Audit(t.Context(), 1)
	require.ErrorIs(t, err, sale.ErrUnavailable)
	err = store.Write(t.Context(), repo.Rows{}, func(*sale.Ledger) {})
	require.ErrorIs(t, err, sale.ErrUnavailable)
	require.NotErrorIs(t, err, sale.ErrOutcomeUnknown)
}

func TestAnyFailureToConnectIsAnOutage(t *testing.T) {
	testenv.NotOnVitess(t, "a store there connects when it is opened")
	mysql := testenv.SharedMySQL(t)
	for _, dsn := range []string{mysql.DSN("missing"), "nobody@tcp(" + mysql.Addr + ")/mysql", mysql.DSN("mysql") + "?tls=true"} {
		require.ErrorIs(t, repotest.MySQL(t, dsn).Ping(t.Context()), sale.ErrUnavailable, dsn)
	}
}

func TestASilentCommitEndsWithItsContext(t *testing.T) {
	store, wire := repotest.BehindTripwire(t, repotest.Schema(t))
	id := repotest.OpenSale(t, store, 1)

	ctx, cancel := context.WithCancel(t.Context())
	fired := wire.Arm(faultnet.MySQLCommit, faultnet.HangReply)
	go func() {
		<-fired
		cancel()
	}()
	err := store.Write(ctx, rowOf(id), selling(t, id, "a"))
	require.ErrorIs(t, err, sale.ErrOutcomeUnknown)
	require.ErrorIs(t, err, context.Canceled, "the context ended it, not the socket's timeout")
}

func TestATransactionThatRunsOutOfTimeLeavesNothingOnItsConnection(t *testing.T) {
	store := repotest.MySQL(t, repotest.Schema(t))
	id := repotest.OpenSale(t, store, 100)
	var runOut context.CancelFunc
	require.NoError(t, store.AfterStatement("INSERT INTO voucher_order", func() { runOut() }))
	for i := range 20 {
		ctx, cancel := context.WithCancel(t.Context())
		runOut = cancel
		require.Error(t, store.Write(ctx, rowOf(id), selling(t, id, fmt.Sprint("late-", i))))
	}
	// BEGIN on a connection with an open transaction would commit that one.
	require.NoError(t, insert(t, store, id, "a"))
	audit, err := store.Audit(t.Context(), id)
	require.NoError(t, err)
	assert.EqualValues(t, 99, audit.Voucher.Stock)
}

func TestAWaitForARowEndsOnTheServerWhenItsCallerGivesUp(t *testing.T) {
	t.Parallel()
	dsn, err := testenv.Own(t, testenv.StartMySQL, testenv.MySQLOptions{NoSync: true}).CreateDatabase(t.Context()) // MariaDB has no such hint
	require.NoError(t, err)
	require.NoError(t, migrations.Up(t.Context(), dsn))
	store, operator := repotest.MySQL(t, dsn), repotest.Operator(t, dsn)
	id := repotest.OpenSale(t, store, 1)
	holder, err := operator.BeginTx(t.Context(), nil)
	require.NoError(t, err)
	require.NoError(t, holder.QueryRow("SELECT 1 FROM voucher WHERE id = ? FOR UPDATE", id).Scan(new(int)))

	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	err = store.Write(ctx, rowOf(id), func(*sale.Ledger) {})
	require.ErrorIs(t, err, sale.ErrUnavailable)
	require.Eventually(t, func() bool {
		var waiting int
		err := operator.QueryRow("SELECT COUNT(*) FROM information_schema.processlist WHERE db = DATABASE() AND info LIKE '%FOR UPDATE'").Scan(&waiting)
		return err == nil && waiting == 0
	}, repotest.Timeout/4, 10*time.Millisecond, "far sooner than the server's own limit on the wait")
}
