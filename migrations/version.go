package migrations

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"

	"github.com/go-sql-driver/mysql"
	"github.com/golang-migrate/migrate/v4/database"
	migratemysql "github.com/golang-migrate/migrate/v4/database/mysql"
)

const versionTable = "seckill_migrations"

// The server's errors.
const (
	unknownColumn   = 1054
	tableDenied     = 1142 // whether or not the table exists
	noSuchTable     = 1146
	lockWaitTimeout = 1205 // for a table or a row
	deadlock        = 1213
)

// firstTables are what migrations 1 to 6 create, in that order. They show how far
// the first release got, and their columns tell them from another application's.
var firstTables = []struct {
	name, columns string
	optional      bool // only a MySQL lock uses it, so the user may have no right to it
}{
	{name: "voucher", columns: "id, title, stock, total, price_cents, external_ref, paused, begin_time, end_time, " +
		"pay_within_seconds, last_order_at, created_at, updated_at"},
	{name: "voucher_order", columns: "id, user_id, voucher_id, status, price_cents, payment_ref, expires_at, paid_at, created_at, updated_at"},
	{name: "lock_unique", columns: "name, owner, expires_at", optional: true},
	{name: "lock_optimistic", columns: "name, owner, version, expires_at", optional: true},
	{name: "lock_row", columns: "id, name, created_at", optional: true},
	{name: "lock_fence", columns: "id, token", optional: true},
}

func statusOf(ctx context.Context, conn *sql.Conn, of series) (Status, error) {
	// Versions run from 1 without gaps, so the count is the latest.
	known, err := fs.Glob(files, of.folder+"/*.up.sql")
	if err != nil {
		return Status{}, err
	}
	status := Status{Latest: len(known)}
	err = conn.QueryRowContext(ctx, "SELECT version, dirty FROM "+of.table+" LIMIT 1").Scan(&status.Version, &status.Dirty)
	switch {
	case errors.Is(err, sql.ErrNoRows), is(err, noSuchTable) && of == forVitess:
		return status, nil
	case is(err, noSuchTable), is(err, tableDenied):
		status.Version, err = countApplied(ctx, conn, known)
	}
	return status, err
}

// countApplied reads the version from the schema itself, where none is recorded or
// the user may not read the record.
func countApplied(ctx context.Context, conn *sql.Conn, names []string) (int, error) {
	count, err := countFirstTables(ctx, conn)
	if err != nil || count < len(firstTables) {
		return count, err
	}
	for ; count < len(names); count++ {
		statement, err := fs.ReadFile(files, names[count])
		if err != nil {
			return 0, err
		}
		if done, err := applied(ctx, conn, string(statement)); !done {
			return count, err
		}
	}
	return count, nil
}

// countFirstTables returns how many exist before the first that is missing. It
// fails if any table has the name of one of ours and not its columns.
func countFirstTables(ctx context.Context, conn *sql.Conn) (int, error) {
	count := len(firstTables)
	for i, table := range firstTables {
		_, err := conn.ExecContext(ctx, "SELECT "+table.columns+" FROM "+table.name+" LIMIT 0")
		switch {
		case is(err, noSuchTable):
			count = min(count, i)
		case is(err, unknownColumn):
			return 0, fmt.Errorf("the table `%s` is not seckill's, and was left as it is; "+
				"give seckill a database of its own: %w", table.name, err)
		case is(err, tableDenied) && table.optional:
		case err != nil:
			return 0, fmt.Errorf("look at the table `%s`: %w", table.name, err)
		}
	}
	return count, nil
}

// openForChange creates the version table if it is missing. It starts empty even
// where the first release has been, whose migrations are harmless to repeat.
func (s session) openForChange(ctx context.Context, of series) (database.Driver, error) {
	if _, err := countFirstTables(ctx, s.conn); err != nil {
		return nil, err
	}
	// golang-migrate needs no lock of its own inside ours.
	db, err := migratemysql.WithConnection(ctx, s.conn, &migratemysql.Config{MigrationsTable: of.table, NoLock: true})
	if err != nil {
		return nil, fmt.Errorf("prepare the table `%s`: %w", of.table, err)
	}
	if s.keyspace != "" {
		return onEachShard{db, func(statement string) error { return s.runOnEachShard(ctx, statement) }}, nil
	}
	return skipApplied{db, func(statement string) (bool, error) { return applied(ctx, s.conn, statement) }}, nil
}

// is reports whether err is that error of the server's. It also looks inside
// golang-migrate's error, which has no Unwrap and comes as a value or as a pointer.
func is(err error, number uint16) bool {
	if failed, ok := errors.AsType[database.Error](err); ok {
		err = failed.OrigErr
	} else if failed, ok := errors.AsType[*database.Error](err); ok {
		err = failed.OrigErr
	}
	server, ok := errors.AsType[*mysql.MySQLError](err)
	return ok && server.Number == number
}
