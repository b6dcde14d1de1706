package migrations_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/golang-migrate/migrate/v4"
	migratemysql "github.com/golang-migrate/migrate/v4/database/mysql"
	"github.com/golang-migrate/migrate/v4/source/iofs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/seckill/seckill/internal/repo/repotest"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/migrations"
)

const (
	firstReleaseVersion = 6
	golangMigrateTable  = "CREATE TABLE schema_migrations (version BIGINT PRIMARY KEY, dirty BOOL NOT NULL)"
)

func exec(t *testing.T, db *sql.DB, statements ...string) {
	t.Helper()
	for _, statement := range statements {
		_, err := db.ExecContext(t.Context(), statement)
		require.NoError(t, err, statement)
	}
}

func text(t *testing.T, db *sql.DB, query string) string {
	t.Helper()
	var value sql.NullString
	require.NoError(t, db.QueryRowContext(t.Context(), query).Scan(&value))
	return value.String
}

func isMariaDB(t *testing.T, db *sql.DB) bool {
	t.Helper()
	return strings.Contains(text(t, db, "SELECT VERSION()"), "MariaDB")
}

func tables(t *testing.T, db *sql.DB) string {
	t.Helper()
	return text(t, db, "SELECT GROUP_CONCAT(table_name ORDER BY table_name) FROM information_schema.tables WHERE table_schema = DATABASE()")
}

// firstRelease migrates as that release did: with golang-migrate's own table and lock.
func firstRelease(db *sql.DB, version uint) (err error) {
	conn, err := db.Conn(context.Background())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, conn.Close()) }()
	driver, err := migratemysql.WithConnection(context.Background(), conn, &migratemysql.Config{})
	if err != nil {
		return err
	}
	source, err := iofs.New(os.DirFS("."), "mysql")
	if err != nil {
		return err
	}
	migrator, err := migrate.NewWithInstance("iofs", source, "mysql", driver)
	if err != nil {
		return err
	}
	return migrator.Migrate(version)
}

func TestAnotherApplicationsVersionIsNeitherBelievedNorChanged(t *testing.T) {
	const railsTable = "CREATE TABLE schema_migrations (version VARCHAR(255) PRIMARY KEY)"
	for rows, table := range map[string]string{
		"(3, FALSE)": golangMigrateTable, "(6, FALSE)": golangMigrateTable, "(2, TRUE)": golangMigrateTable,
		"(20240101120000, FALSE)": golangMigrateTable, "('20240101120000'), ('20240202120000'), ('6')": railsTable,
	} {
		t.Run(rows, func(t *testing.T) {
			t.Parallel()
			dsn := testenv.Database(t)
			operator := repotest.Operator(t, dsn)
			exec(t, operator, table, "INSERT INTO schema_migrations VALUES "+rows)
			checksum := func() (sum int64) {
				require.NoError(t, operator.QueryRowContext(t.Context(), "CHECKSUM TABLE schema_migrations").Scan(new(string), &sum))
				return sum
			}
			before := checksum()

			status, err := migrations.Read(t.Context(), dsn)
			require.NoError(t, err)
			assert.Equal(t, migrations.Status{Latest: status.Latest}, status)
			require.NoError(t, migrations.Up(t.Context(), dsn))
			repotest.OpenSale(t, repotest.MySQL(t, dsn), 1)
			require.NoError(t, migrations.Force(t.Context(), dsn, requireCurrent(t, dsn)))
			assert.Equal(t, before, checksum())
		})
	}
}

func TestAnotherApplicationsTableIsRefusedByName(t *testing.T) {
	for _, name := range []string{"voucher", "voucher_order", "lock_row"} {
		dsn := testenv.Database(t)
		operator := repotest.Operator(t, dsn)
		exec(t, operator, "CREATE TABLE "+name+" (id BIGINT PRIMARY KEY, title TEXT, stock INT)")

		refusal := "`" + name + "` is not seckill's"
		require.ErrorContains(t, migrations.Up(t.Context(), dsn), refusal)
		require.ErrorContains(t, migrations.Force(t.Context(), dsn, firstReleaseVersion), refusal)
		assert.Equal(t, name, tables(t, operator))
	}
}

func TestOnlyOurOwnLockIsWaitedFor(t *testing.T) {
	dsn := testenv.Database(t)
	operator := repotest.Operator(t, dsn)
	other, err := migratemysql.WithInstance(operator, &migratemysql.Config{})
	require.NoError(t, err)
	defer other.Close()
	require.NoError(t, other.Lock())
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	require.NoError(t, migrations.Up(ctx, dsn))

	// One caller stops at the version table, with the lock. The other must give up.
	blocker, err := operator.Conn(ctx)
	require.NoError(t, err)
	defer blocker.Close()
	_, err = blocker.ExecContext(ctx, "LOCK TABLES seckill_migrations WRITE")
	require.NoError(t, err)
	var first errgroup.Group
	first.Go(func() error { return migrations.Up(ctx, dsn) })
	for text(t, operator, "SELECT MAX(id) FROM information_schema.processlist WHERE db = DATABASE() AND info LIKE 'SELECT version%'") == "" {
		require.NoError(t, ctx.Err())
	}
	brief, cancel := context.WithTimeout(ctx, 500*time.Millisecond)
	defer cancel()
	assert.ErrorContains(t, migrations.Up(brief, dsn), "another process is still migrating")
	_, err = blocker.ExecContext(ctx, "UNLOCK TABLES")
	require.NoError(t, errors.Join(err, first.Wait()))
}

func TestAMigrationThatTheFirstReleaseLeftUnfinishedIsFinished(t *testing.T) {
	for _, stop := range []struct{ made, begun uint }{{1, 1}, {1, 2}, {5, 6}, {6, 6}} {
		t.Run(fmt.Sprint(stop), func(t *testing.T) {
			t.Parallel()
			dsn := testenv.Database(t)
			operator := repotest.Operator(t, dsn)
			require.NoError(t, firstRelease(operator, stop.made))
			exec(t, operator, fmt.Sprint("UPDATE schema_migrations SET dirty = TRUE, version = ", stop.begun))
			status, err := migrations.Read(t.Context(), dsn)
			require.NoError(t, err)
			assert.EqualValues(t, stop.made, status.Version)

			require.NoError(t, migrations.Up(t.Context(), dsn))
			requireCurrent(t, dsn)
			assert.Subset(t, strings.Split(tables(t, operator), ","),
				[]string{"voucher", "voucher_order", "lock_unique", "lock_optimistic", "lock_row", "lock_fence"})
		})
	}
}

func TestTheFirstReleaseMigratesAfterAndBesideThisBuild(t *testing.T) {
	dsn := repotest.Schema(t)
	operator, store := repotest.Operator(t, dsn), repotest.MySQL(t, dsn)
	assert.NotContains(t, tables(t, operator), "schema_migrations", "another application would believe it")
	repotest.OpenSale(t, store, 1)
	require.NoError(t, firstRelease(operator, firstReleaseVersion))
	assert.Equal(t, "1", text(t, operator, "SELECT COUNT(*) FROM voucher"))
	requireCurrent(t, dsn)

	for range 20 {
		dsn := testenv.Database(t)
		operator := repotest.Operator(t, dsn)
		released := make(chan error, 1)
		go func() { released <- firstRelease(operator, firstReleaseVersion) }()
		require.NoError(t, migrations.Up(t.Context(), dsn))
		if err := <-released; err != nil {
			require.ErrorContains(t, err, "Error 1213", "it does not retry a deadlock until its next start")
		}
		requireCurrent(t, dsn)
	}
}

// asUser returns dsn for a new user who may only read and write these tables' rows.
func asUser(t *testing.T, operator *sql.DB, dsn string, tables ...string) string {
	t.Helper()
	config, err := mysql.ParseDSN(dsn)
	require.NoError(t, err)
	config.User = fmt.Sprint(config.DBName, "_", len(tables))
	account := "'" + config.User + "'@'127.0.0.1'"
	exec(t, operator, "CREATE USER "+account)
	for _, table := range tables {
		exec(t, operator, "GRANT SELECT, INSERT, UPDATE, DELETE ON "+config.DBName+"."+table+" TO "+account)
	}
	return config.FormatDSN()
}

func TestAUserWhoMayNotCreateStartsOnAMigratedDatabase(t *testing.T) {
	released, ours, empty := testenv.Database(t), repotest.Schema(t), testenv.Database(t)
	require.NoError(t, firstRelease(repotest.Operator(t, released), firstReleaseVersion))
	early := asUser(t, repotest.Operator(t, released), released, "voucher", "voucher_order", "schema_migrations")
	require.ErrorContains(t, migrations.Up(t.Context(), early), "run `seckill migrate up` as a user who may")
	require.NoError(t, migrations.Up(t.Context(), released))
	require.ErrorContains(t, migrations.Up(t.Context(), early), "the tables whose names begin with seckill_")
	for _, dsn := range []string{released, ours} {
		for _, granted := range [][]string{{"*"}, {"voucher", "voucher_order", "seckill_migrations", "seckill_outbox"}} {
			limited := asUser(t, repotest.Operator(t, dsn), dsn, granted...)
			require.NoError(t, migrations.Up(t.Context(), limited), granted)
			requireCurrent(t, limited)
		}
	}
	require.ErrorContains(t, migrations.Up(t.Context(), asUser(t, repotest.Operator(t, empty), empty, "*")), "CREATE command denied")
}

func TestTheStatusIsReadOnAReadOnlyServer(t *testing.T) {
	released, ours, empty := testenv.Database(t), repotest.Schema(t), testenv.Database(t)
	operator := repotest.Operator(t, released)
	require.NoError(t, firstRelease(operator, firstReleaseVersion))
	want := map[string]int{}
	for dsn, version := range map[string]int{released: firstReleaseVersion, ours: requireCurrent(t, ours), empty: 0} {
		limited := asUser(t, operator, dsn, "*") // root may write to a read-only server
		want[limited] = version
	}
	// The server is shared, so this test is not parallel.
	exec(t, operator, "SET GLOBAL read_only = ON")
	defer exec(t, operator, "SET GLOBAL read_only = OFF")
	for dsn, version := range want {
		status, err := migrations.Read(t.Context(), dsn)
		require.NoError(t, err)
		assert.Equal(t, version, status.Version)
	}
}

func TestTheSessionsDefaultsDoNotMatter(t *testing.T) {
	operator := repotest.Operator(t, testenv.Database(t))
	readOnly := "transaction_read_only"
	if isMariaDB(t, operator) {
		readOnly = "tx_read_only"
	}
	hostile := []string{
		"autocommit=0", "completion_type=2", "sql_safe_updates=1", "sql_select_limit=0", "max_join_size=1",
		"default_storage_engine=MyISAM", "sql_mode=ANSI", readOnly + "=1",
	}
	check := func(dsn string) {
		require.NoError(t, migrations.Up(t.Context(), dsn))
		require.NoError(t, migrations.Force(t.Context(), dsn, requireCurrent(t, dsn)))
	}

	inDSN, onServer := testenv.Database(t), testenv.Database(t)
	check(inDSN + "?" + strings.Join(hostile, "&"))
	assert.Equal(t, "InnoDB", text(t, repotest.Operator(t, inDSN),
		"SELECT GROUP_CONCAT(DISTINCT engine) FROM information_schema.tables WHERE table_schema = DATABASE()"))

	// The server is shared, so this test is not parallel.
	for _, setting := range hostile {
		name, _, _ := strings.Cut(setting, "=")
		defer exec(t, operator, "SET GLOBAL "+name+" = DEFAULT")
		exec(t, operator, "SET GLOBAL "+setting)
	}
	check(onServer)
}
