package migrations_test

// These tests find the migrations by their files, so a new one is covered as it is added.

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/repo/repotest"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/migrations"
)

// statements returns each migration's text. Version 1 is at index 0.
func statements(t *testing.T) (all []string) {
	t.Helper()
	names, err := filepath.Glob("mysql/*.up.sql")
	require.NoError(t, err)
	for _, name := range names {
		statement, err := os.ReadFile(name)
		require.NoError(t, err)
		all = append(all, string(statement))
	}
	require.Greater(t, len(all), firstReleaseVersion)
	return all
}

func restore(t *testing.T, dsn, path string) {
	t.Helper()
	dump, err := os.ReadFile(path)
	require.NoError(t, err)
	operator, script := repotest.Operator(t, dsn+"?multiStatements=true"), string(dump)
	if isMariaDB(t, operator) {
		script = strings.ReplaceAll(script, "utf8mb4_0900_ai_ci", "utf8mb4_general_ci")
	}
	exec(t, operator, script)
}

// databaseAt returns a database at version. From the first release's on, it has rows.
func databaseAt(t *testing.T, version int) (dsn string, operator *sql.DB) {
	t.Helper()
	dsn = testenv.Database(t)
	operator = repotest.Operator(t, dsn)
	pending := statements(t)[:version]
	if version >= firstReleaseVersion {
		restore(t, dsn, "testdata/first_schema.sql")
		pending = pending[firstReleaseVersion:]
	}
	exec(t, operator, pending...)
	require.NoError(t, migrations.Force(t.Context(), dsn, version))
	return dsn, operator
}

// contents returns each table's definition and the checksum of its rows.
func contents(t *testing.T, db *sql.DB) map[string]string {
	t.Helper()
	all := map[string]string{}
	for table := range strings.SplitSeq(tables(t, db), ",") {
		var definition, checksum string
		require.NoError(t, db.QueryRowContext(t.Context(), "SHOW CREATE TABLE "+table).Scan(new(string), &definition))
		require.NoError(t, db.QueryRowContext(t.Context(), "CHECKSUM TABLE "+table).Scan(new(string), &checksum))
		all[table] = definition + checksum
	}
	return all
}

// With an algorithm named, the server refuses a change for which it would block writes.
func TestEveryMigrationHasAFormThatLetsASaleGoOn(t *testing.T) {
	form := regexp.MustCompile(`^(-- .*\n)*(?s:` +
		`CREATE TABLE IF NOT EXISTS \w+ \(.*|` +
		`ALTER TABLE \w+\s.*,\s+ALGORITHM = (INSTANT|INPLACE, LOCK = NONE)|` +
		`INSERT IGNORE INTO \w+ \([\w, ]+\)\s+VALUES .*` +
		`);\n$`)
	for _, statement := range statements(t) {
		assert.Regexp(t, form, statement, "see \"Writing a migration\" in CONTRIBUTING.md")
	}
}

// A migration is three atomic steps: mark its version dirty, run its statement, and
// mark it clean. A repair begins with a fourth, which records the version before.
func TestEveryMigrationEndsTheSameWhereverItWasInterrupted(t *testing.T) {
	uninterrupted := func(version int) map[string]string {
		dsn, operator := databaseAt(t, version)
		require.NoError(t, migrations.Up(t.Context(), dsn))
		return contents(t, operator)
	}
	empty, withRows := uninterrupted(0), uninterrupted(firstReleaseVersion)

	for before, statement := range statements(t) {
		want := empty
		if before >= firstReleaseVersion {
			want = withRows
		}
		dirty := fmt.Sprintf("INSERT INTO seckill_migrations VALUES (%d, TRUE)", before+1)
		for name, done := range map[string][]string{
			"before its statement": {"DELETE FROM seckill_migrations", dirty},
			"after its statement":  {"DELETE FROM seckill_migrations", dirty, statement},
			"during its repair":    {statement},
		} {
			t.Run(fmt.Sprint(before+1, " ", name), func(t *testing.T) {
				t.Parallel()
				dsn, operator := databaseAt(t, before)
				exec(t, operator, done...)
				require.NoError(t, migrations.Up(t.Context(), dsn))
				assert.Equal(t, want, contents(t, operator))
			})
		}
	}
}

// holdEveryTable opens a transaction that has read them all, as a report or a dump does.
func holdEveryTable(t *testing.T, operator *sql.DB) *sql.Tx {
	t.Helper()
	tx, err := operator.BeginTx(t.Context(), nil) // rolled back when the test ends
	require.NoError(t, err)
	for table := range strings.SplitSeq(tables(t, operator), ",") {
		require.NoError(t, tx.QueryRow("SELECT COUNT(*) FROM "+table).Scan(new(int)))
	}
	return tx
}

// startUp migrates in the background, and returns once that waits for a table or has ended.
func startUp(ctx context.Context, t *testing.T, dsn string, operator *sql.DB) <-chan error {
	t.Helper()
	result := make(chan error, 1)
	go func() { result <- migrations.Up(ctx, dsn) }()
	require.Eventually(t, func() bool {
		var waiting int
		err := operator.QueryRowContext(t.Context(), `SELECT COUNT(*) FROM information_schema.processlist
			WHERE db = DATABASE() AND state = 'Waiting for table metadata lock'`).Scan(&waiting)
		return !assert.NoError(t, err) || waiting > 0 || len(result) > 0
	}, repotest.Timeout, 10*time.Millisecond)
	return result
}

func TestEveryMigrationLetsWritesPassWhileALongTransactionHoldsItUp(t *testing.T) {
	for before := firstReleaseVersion; before < len(statements(t)); before++ {
		t.Run(fmt.Sprint(before+1), func(t *testing.T) {
			t.Parallel()
			dsn, operator := databaseAt(t, before)
			report := holdEveryTable(t, operator)
			result := startUp(t.Context(), t, dsn, operator)

			// 5 s is an order's default timeout.
			buyer := repotest.Operator(t, dsn+"?lock_wait_timeout=5")
			for table := range strings.SplitSeq(tables(t, operator), ",") {
				exec(t, buyer, "DELETE FROM "+table+" WHERE FALSE")
			}
			require.NoError(t, report.Commit())
			require.NoError(t, <-result)
			requireCurrent(t, dsn)
		})
	}
}

func TestAMigrationThatNeverGetsItsTableSaysWhyAndIsFinishedLater(t *testing.T) {
	dsn, operator := databaseAt(t, firstReleaseVersion)
	report := holdEveryTable(t, operator)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	result := startUp(ctx, t, dsn, operator)
	stop()
	require.ErrorContains(t, <-result, "a long transaction")

	require.NoError(t, report.Commit())
	require.NoError(t, migrations.Up(t.Context(), dsn))
	requireCurrent(t, dsn)
}
