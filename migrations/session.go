package migrations

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"hash/crc32"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/seckill/seckill/internal/vitess"
)

const lockPause = 50 * time.Millisecond

// sessionSettings run after the server's defaults and the DSN have had their say.
// Each of the versioned comments is read by one of MySQL and MariaDB.
//
// Every statement on a table queues behind an ALTER that waits for it, so the wait
// is the shortest that MySQL allows. wait_timeout outlasts [busyPause], and frees the
// advisory lock of a process that has frozen.
var sessionSettings = []string{
	`SET SESSION sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION', default_storage_engine = 'InnoDB',
		autocommit = 1, completion_type = 'NO_CHAIN',
		lock_wait_timeout = 1, innodb_lock_wait_timeout = 1, wait_timeout = 20,
		sql_safe_updates = 0, sql_big_selects = 1, sql_select_limit = 18446744073709551615
		/*!50708 , max_execution_time = 0 */ /*M!100101 , max_statement_time = 0 */`,
	"SET SESSION TRANSACTION READ WRITE",
}

// A session is a connection that holds the database's advisory lock.
type session struct {
	conn     *sql.Conn
	pool     *sql.DB
	keyspace vitess.Keyspace // empty on one server; otherwise conn is in its unsharded companion
}

// withLock runs fn on a connection of its own that holds the database's advisory
// lock, which MySQL frees when the connection closes. fn must be safe to repeat.
func withLock(ctx context.Context, dsn string, fn func(session) error) (err error) {
	config, err := mysql.ParseDSN(dsn)
	if err != nil {
		return err
	}
	config.MultiStatements = false // a file of several statements could stop half way
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return err
	}
	pool := sql.OpenDB(connector)
	defer func() { err = errors.Join(err, pool.Close()) }()
	conn, err := pool.Conn(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, conn.Close()) }()

	s := session{conn: conn, pool: pool}
	if err := s.setUp(ctx, vitess.KeyspaceOf(config.DBName)); err != nil {
		return fmt.Errorf("set up the session: %w", err)
	}
	if err := awaitLock(ctx, conn, lockName(config.DBName)); err != nil {
		return err
	}
	return retry(ctx, func() error { return fn(s) })
}

func (s *session) setUp(ctx context.Context, keyspace vitess.Keyspace) error {
	isSharded, err := keyspace.IsAt(ctx, s.conn)
	if err != nil {
		return err
	}
	settings := sessionSettings
	if isSharded {
		if err := vitess.Use(ctx, s.conn, keyspace.Global().At(0)); err != nil {
			return err
		}
		// Any setting makes vtgate keep a MySQL connection for the session, which the advisory lock needs.
		s.keyspace, settings = keyspace, []string{"SET innodb_lock_wait_timeout = 1"}
	}
	for _, statement := range settings {
		if _, err := s.conn.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// lockName is not the name that golang-migrate uses for schema_migrations, so we
// neither wait for another application's migrations nor hold them up. The first
// release may therefore migrate beside us: it only creates tables that are missing.
// If both create one at the same moment, MySQL may refuse either as a deadlock.
//
// A name has 64 characters at most, and a server may ignore a database's case.
func lockName(database string) string {
	return fmt.Sprintf("%s:%08x", versionTable, crc32.ChecksumIEEE([]byte(strings.ToLower(database))))
}

// awaitLock polls, because a wait on the server could outlast the DSN's readTimeout.
func awaitLock(ctx context.Context, conn *sql.Conn, name string) error {
	for refused := false; ; refused = true {
		var granted bool
		err := conn.QueryRowContext(ctx, "SELECT GET_LOCK('"+name+"', 0)").Scan(&granted)
		switch {
		case granted:
			return nil
		case refused && ctx.Err() != nil:
			return fmt.Errorf("another process is still migrating: %w", ctx.Err())
		case err != nil:
			return fmt.Errorf("take the migration lock: %w", err)
		}
		time.Sleep(lockPause)
	}
}
