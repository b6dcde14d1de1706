// Package repotest opens real stores for tests.
package repotest

import (
	"database/sql"
	"log/slog"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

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

// MySQL opens a store on dsn.
func MySQL(t testing.TB, dsn string) *repo.Store {
	t.Helper()
	store, err := repo.OpenMySQL(repo.MySQLConfig{DSN: dsn, MaxConns: 12, Timeout: Timeout, Logger: slog.New(slog.DiscardHandler)})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, store.Close()) })
	return store
}

// BehindTripwire opens a store on dsn whose requests and replies can be dropped.
func BehindTripwire(t *testing.T, dsn string) (*repo.Store, *faultnet.Tripwire) {
	t.Helper()
	mysql := testenv.SharedMySQL(t)
	wire := testenv.Own(t, faultnet.StartTripwire, mysql.Addr)
	return MySQL(t, strings.Replace(dsn, mysql.Addr, wire.Addr, 1)), wire
}

// Operator connects to dsn directly, to look at the tables or to get in the way.
func Operator(t testing.TB, dsn string) *sql.DB {
	t.Helper()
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
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		var waiting int
		require.NoError(t, operator.QueryRow(`
			SELECT COUNT(*) FROM information_schema.processlist
			WHERE db = DATABASE() AND info LIKE ? AND info NOT LIKE '%processlist%'`, pattern).Scan(&waiting))
		require.Equal(t, n, waiting)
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
