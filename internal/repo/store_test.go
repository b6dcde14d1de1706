package repo_test

import (
	"context"
	"errors"
	"slices"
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

func TestMain(m *testing.M) { testenv.Main(m) }

func insert(t *testing.T, store *repo.Store, voucherID int64, users ...string) error {
	return store.Transact(t.Context(), func(tx repo.Tx) error {
		voucher, err := tx.LockVoucher(voucherID)
		require.NoError(t, err)
		var orders []sale.Order
		for _, user := range users {
			order, err := voucher.Sell(sale.NewOrderID(time.Now()), user)
			require.NoError(t, err)
			orders = append(orders, order)
		}
		require.NoError(t, tx.TakeStock(orders))
		return tx.InsertOrders(orders)
	})
}

func TestTheIndexRefusesASecondOrderAndComparesBytes(t *testing.T) {
	repotest.OnBoth(t, func(t *testing.T, store *repo.Store) {
		id := repotest.OpenSale(t, store, 100)
		users := []string{"a", "A", "a ", "á", "a\u0301", "a\x00", `a'"\`, "?", "@a", "1", "01", "1.0", "😀", "😁"}
		require.NoError(t, insert(t, store, id, users...))
		require.Error(t, insert(t, store, id, "new", "a"))

		for _, user := range users {
			voucher, orders, err := store.Standing(t.Context(), id, []string{user, "new"})
			require.NoError(t, err)
			assert.Len(t, orders, 1)
			assert.Contains(t, orders, user)
			assert.EqualValues(t, 100-len(users), voucher.Stock, "the failed insert took no stock")
		}
	})
}

func TestTakeStockChecksTheSaleForItself(t *testing.T) {
	repotest.OnBoth(t, func(t *testing.T, store *repo.Store) {
		id, undo := repotest.OpenSale(t, store, 2), errors.New("roll back")
		for name, change := range map[string]func(*sale.Voucher){
			"too few":     func(v *sale.Voucher) { v.Stock = 1 },
			"paused":      func(v *sale.Voucher) { v.Paused = true },
			"not started": func(v *sale.Voucher) { v.BeginTime = v.AsOf.Add(time.Microsecond) },
			"ended":       func(v *sale.Voucher) { v.EndTime = &v.AsOf },
		} {
			err := store.Transact(t.Context(), func(tx repo.Tx) error {
				voucher, err := tx.LockVoucher(id)
				require.NoError(t, err)
				two := slices.Repeat([]sale.Order{{VoucherID: id, CreatedAt: voucher.AsOf}}, 2)
				require.NoError(t, tx.TakeStock(two))
				change(&voucher)
				require.NoError(t, tx.SaveVoucher(voucher))
				assert.ErrorIs(t, tx.TakeStock(two), sale.ErrUnavailable, name)
				return undo
			})
			require.ErrorIs(t, err, undo)
		}
	})
}

func TestTheSchemaRefusesImpossibleStock(t *testing.T) {
	dsn := repotest.Schema(t)
	repotest.OpenSale(t, repotest.MySQL(t, dsn), 1)
	operator := repotest.Operator(t, dsn)

	_, err := operator.ExecContext(t.Context(), "UPDATE voucher SET stock = -1")
	require.ErrorContains(t, err, "chk_stock_not_negative")
	_, err = operator.ExecContext(t.Context(), "UPDATE voucher SET stock = 2")
	require.ErrorContains(t, err, "chk_stock_within_total")
}

func TestTheDSNCannotUndoWhatTheStoreReliesOn(t *testing.T) {
	hostile := "?parseTime=false&loc=Asia%2FShanghai&time_zone=%27%2B08%3A00%27&charset=latin1&autocommit=0&columnsWithAlias=true"
	store := repotest.MySQL(t, repotest.Schema(t)+hostile)

	now, err := store.Now(t.Context())
	require.NoError(t, err)
	assert.WithinDuration(t, time.Now(), now, time.Hour)

	want, err := sale.Draft{Stock: 1, Terms: sale.Edit{Title: sale.To("秒杀 😀")}}.Voucher(now)
	require.NoError(t, err)
	want, err = store.CreateVoucher(t.Context(), want)
	require.NoError(t, err)
	got, err := store.Vouchers(t.Context(), []int64{want.ID})
	require.NoError(t, err)
	require.Len(t, got, 1)
	want.AsOf = got[0].AsOf
	assert.Equal(t, want, got[0])
}

func TestADeadlockedTransactionRunsAgain(t *testing.T) {
	store := repotest.MySQL(t, repotest.Schema(t))
	ids := []int64{repotest.OpenSale(t, store, 10), repotest.OpenSale(t, store, 10)}
	holding := []chan struct{}{make(chan struct{}), make(chan struct{})}
	attempts, done := make([]int, 2), make(chan error)

	for me, other := range []int{1, 0} {
		go func() {
			done <- store.Transact(t.Context(), func(tx repo.Tx) error {
				if _, err := tx.LockVoucher(ids[me]); err != nil {
					return err
				}
				if attempts[me]++; attempts[me] == 1 {
					close(holding[me])
					<-holding[other]
				}
				_, err := tx.LockVoucher(ids[other])
				return err
			})
		}()
	}
	require.NoError(t, <-done)
	require.NoError(t, <-done)
	assert.GreaterOrEqual(t, attempts[0]+attempts[1], 3)
}

func TestAFrozenInstanceLosesTheVouchersRow(t *testing.T) {
	t.Parallel()
	store := repotest.MySQL(t, repotest.Schema(t))
	id := repotest.OpenSale(t, store, 10)

	frozen := true
	err := store.Transact(t.Context(), func(tx repo.Tx) error {
		_, err := tx.LockVoucher(id)
		if frozen {
			frozen = false
			require.NoError(t, insert(t, store, id, "another instance's buyer"))
		}
		return err
	})
	require.NoError(t, err)
}

func TestAnUnreachableServerIsAnOutage(t *testing.T) {
	store := repotest.MySQL(t, "root@tcp("+testenv.FreeAddr(t)+")/none")

	require.ErrorIs(t, store.Ping(t.Context()), sale.ErrUnavailable)
	_, err := store.Audit(t.Context(), 1)
	require.ErrorIs(t, err, sale.ErrUnavailable)
	err = store.Transact(t.Context(), func(repo.Tx) error { return nil })
	require.ErrorIs(t, err, sale.ErrUnavailable)
	require.NotErrorIs(t, err, sale.ErrOutcomeUnknown)
}

func TestAnyFailureToConnectIsAnOutage(t *testing.T) {
	mysql := testenv.SharedMySQL(t)
	for _, dsn := range []string{mysql.DSN("missing"), "nobody@tcp(" + mysql.Addr + ")/mysql", mysql.DSN("mysql") + "?tls=true"} {
		require.ErrorIs(t, repotest.MySQL(t, dsn).Ping(t.Context()), sale.ErrUnavailable, dsn)
	}
}

func TestASilentCommitEndsWithItsContext(t *testing.T) {
	dsn, mysql := repotest.Schema(t), testenv.SharedMySQL(t)
	wire := testenv.Own(t, faultnet.StartTripwire, mysql.Addr)
	store := repotest.MySQL(t, strings.Replace(dsn, mysql.Addr, wire.Addr, 1))
	id := repotest.OpenSale(t, store, 1)

	ctx, cancel := context.WithCancel(t.Context())
	fired := wire.Arm(faultnet.MySQLCommit, faultnet.HangReply)
	go func() {
		<-fired
		cancel()
	}()
	err := store.Transact(ctx, func(tx repo.Tx) error {
		_, err := tx.LockVoucher(id)
		return err
	})
	require.ErrorIs(t, err, sale.ErrOutcomeUnknown)
	require.ErrorIs(t, err, context.Canceled, "the context ended it, not the socket's timeout")
}

func TestATransactionThatRunsOutOfTimeLeavesNothingOnItsConnection(t *testing.T) {
	store := repotest.MySQL(t, repotest.Schema(t))
	id := repotest.OpenSale(t, store, 100)
	for range 20 {
		ctx, cancel := context.WithCancel(t.Context())
		require.Error(t, store.Transact(ctx, func(tx repo.Tx) error {
			defer cancel()
			return tx.TakeStock([]sale.Order{{VoucherID: id, CreatedAt: time.Now().Add(time.Hour)}})
		}))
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
	err = store.Transact(ctx, func(tx repo.Tx) error {
		_, err := tx.LockVoucher(id)
		return err
	})
	require.ErrorIs(t, err, sale.ErrUnavailable)
	require.Eventually(t, func() bool {
		var waiting int
		err := operator.QueryRow("SELECT COUNT(*) FROM information_schema.processlist WHERE db = DATABASE() AND info LIKE '%FOR UPDATE'").Scan(&waiting)
		return err == nil && waiting == 0
	}, repotest.Timeout/4, 10*time.Millisecond, "far sooner than the server's own limit on the wait")
}
