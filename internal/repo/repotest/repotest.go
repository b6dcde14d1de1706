// Package repotest opens real stores for tests.
package repotest

import (
	"database/sql"
	"log/slog"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/repo"
	"github.com/seckill/seckill/internal/sale"
	"github.com/seckill/seckill/internal/testenv"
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
	now, err := store.Now(t.Context())
	require.NoError(t, err)
	voucher, err := sale.Draft{Stock: stock, Terms: sale.Edit{Title: sale.To("Test sale")}}.Voucher(now)
	require.NoError(t, err)
	voucher, err = store.CreateVoucher(t.Context(), voucher)
	require.NoError(t, err)
	return voucher.ID
}
