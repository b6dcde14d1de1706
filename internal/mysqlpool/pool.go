// Package mysqlpool opens connection pools that stay sound while MySQL is in
// trouble. A pool from here:
//
//   - sets every session variable that its users rely on;
//   - runs statements only on the writable primary, and leaves any other server;
//   - has a bounded number of sessions, counting those that it has hung up on.
package mysqlpool

import (
	"database/sql"
	"log/slog"
	"time"
)

// maxIdle ends an idle connection within 2 s, since database/sql looks for them
// once a second. So even a pool that nobody uses leaves a demoted server.
const maxIdle = 900 * time.Millisecond

// Config describes a pool.
type Config struct {
	DSN       string
	Size      int           // connections in use; see [SpareSessions]
	Isolation string        // such as "READ COMMITTED"
	Timeout   time.Duration // of connecting, and of one exchange
	LockWait  time.Duration // how long the server lets a statement wait for a lock
	Logger    *slog.Logger
	LogLevel  slog.Level // of the driver's complaints

	// TrustFor is how long a connection may go without asking whether its server
	// is still the primary. At zero it asks before each use, so that a read sees
	// every commit that was confirmed before the read began.
	TrustFor time.Duration

	Vtgate *Vtgate // nil if the server is MySQL itself
}

// Open returns a pool. It does not connect until the pool is used.
func Open(config Config) (*sql.DB, error) {
	plain, err := plainConnector(config)
	if err != nil {
		return nil, err
	}
	pool := sql.OpenDB(newConnector(plain, config))
	pool.SetMaxOpenConns(config.Size)
	pool.SetMaxIdleConns(config.Size)
	pool.SetConnMaxIdleTime(maxIdle)
	if config.Vtgate != nil {
		pool.SetConnMaxIdleTime(maxIdleOnVtgate)
	}
	return pool, nil
}

// OpenPlain returns a pool with none of those safeguards, for asking what kind of server it is.
func OpenPlain(config Config) (*sql.DB, error) {
	plain, err := plainConnector(config)
	if err != nil {
		return nil, err
	}
	return sql.OpenDB(plain), nil
}
