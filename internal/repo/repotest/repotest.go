// Package repotest opens real stores for tests.
package repotest

import (
	"context"
	"database/sql"
	"log/slog"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/mysqlpool"
	"github.com/seckill/seckill/internal/repo"
	"github.com/seckill/seckill/internal/sale"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/internal/testenv/faultnet"
	"github.com/seckill/seckill/migrations"
)

// Timeout is long enough that a slow machine does not reach it.
const Timeout = time.Minute

// Schema returns the DSN of a new, migrated MySQL database.
func Schema(t testing.TB) string {
	t.Helper()
	dsn := testenv.Database(t)
	require.NoError(t, migrations.Up(t.Context(), dsn))
	return dsn
}

// MySQL opens a store on dsn. Only on Vitess does it connect at once.
func MySQL(t testing.TB, dsn string) *repo.Store {
	t.Helper()
	open := func(_ context.Context, config repo.MySQLConfig) (*repo.Store, error) { return repo.OpenMySQL(config) }
	if testenv.OnVitess() {
		open = repo.Open
	}
	store, err := open(t.Context(), repo.MySQLConfig{DSN: dsn, MaxConns: 12, Timeout: Timeout, Logger: slog.New(slog.DiscardHandler)})
	require.NoError(t, err)
	database, _, _ := strings.Cut(path.Base(dsn), "?")
	databases.Store(store, database)
	t.Cleanup(func() {
		databases.Delete(store)
		assert.NoError(t, store.Close())
	})
	return store
}

// databases has the name in each open store's DSN.
var databases sync.Map

// Exec runs a statement about one voucher on a store's own connections, which are all that SQLite has.
func Exec(ctx context.Context, store *repo.Store, statement string, args ...any) error {
	if database, found := databases.Load(store); found {
		ctx = mysqlpool.WithTarget(ctx, database.(string))
	}
	_, err := store.Pools()["orders"].ExecContext(ctx, statement, args...)
	return err
}

// BehindTripwire opens a store on dsn whose requests and replies can be dropped.
func BehindTripwire(t *testing.T, dsn string) (*repo.Store, *faultnet.Tripwire) {
	t.Helper()
	addr := testenv.DatabaseAddr(t)
	wire := testenv.Own(t, faultnet.StartTripwire, addr)
	return MySQL(t, strings.Replace(dsn, addr, wire.Addr, 1)), wire
}

// Operator connects to dsn directly, to look at the tables or to get in the way.
func Operator(t testing.TB, dsn string) *sql.DB {
	t.Helper()
	if testenv.OnVitess() && strings.Contains(dsn, testenv.DatabaseAddr(t)) && !strings.Contains(dsn, "?") {
		dsn += "?transaction_mode=%27multi%27" // setting a scene may take every shard
	}
	db, err := sql.Open("mysql", dsn)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, db.Close()) })
	return db
}

// OnBoth runs test on MySQL and on the demo's SQLite, which needs no server.
func OnBoth(t *testing.T, test func(t *testing.T, store *repo.Store)) {
	t.Run("mysql", func(t *testing.T) { test(t, MySQL(t, Schema(t))) })
	t.Run("sqlite", func(t *testing.T) {
		store, err := repo.OpenSQLite(filepath.Join(t.TempDir(), "test.db"), Timeout)
		require.NoError(t, err)
		t.Cleanup(func() { assert.NoError(t, store.Close()) })
		test(t, store)
	})
}

// OpenSale creates a voucher that is on sale, and returns its ID.
func OpenSale(t testing.TB, store *repo.Store, stock int64) int64 {
	t.Helper()
	voucher, err := Create(t, store, sale.Draft{Stock: stock, Terms: sale.Edit{Title: sale.To("Test sale")}})
	require.NoError(t, err)
	return voucher.ID
}

// OpenPair is [OpenSale] for two vouchers that may share a transaction.
func OpenPair(t testing.TB, store *repo.Store, firstStock, secondStock int64) (first, second int64) {
	t.Helper()
	first = OpenSale(t, store, firstStock)
	return first, OpenBeside(t, store, first, secondStock)
}

// OpenBeside is [OpenSale] for a voucher on another's shard.
func OpenBeside(t testing.TB, store *repo.Store, other, stock int64) int64 {
	t.Helper()
	for {
		if id := OpenSale(t, store, stock); store.ShardOf(id) == store.ShardOf(other) {
			return id
		}
	}
}

// Create stores a valid draft, and returns the store's error.
func Create(t testing.TB, store *repo.Store, draft sale.Draft) (voucher *sale.Voucher, err error) {
	t.Helper()
	err = store.Write(t.Context(), repo.Rows{}, func(ledger *sale.Ledger) {
		var invalid error
		voucher, invalid = ledger.Create(draft)
		require.NoError(t, invalid)
	})
	return voucher, err
}

// AwaitStatements waits until the server is running n statements that are like pattern.
func AwaitStatements(t *testing.T, operator *sql.DB, pattern string, n int) {
	t.Helper()
	require.EventuallyWithT(t, func(attempt *assert.CollectT) {
		waiting, err := testenv.CountRunning(t, operator, "info LIKE ?", pattern)
		require.NoError(attempt, err)
		require.Equal(attempt, n, waiting)
	}, Timeout/3, 5*time.Millisecond)
}

// Hold locks rows of a table until the transaction or the test ends.
func Hold(t *testing.T, operator *sql.DB, table string, ids ...any) *sql.Tx {
	t.Helper()
	tx, err := operator.BeginTx(t.Context(), nil)
	require.NoError(t, err)
	for _, id := range ids {
		require.NoError(t, tx.QueryRowContext(t.Context(), "SELECT 1 FROM "+table+" WHERE id = ? FOR UPDATE", id).Scan(new(int)))
	}
	return tx
}
