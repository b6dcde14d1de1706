// Package repo holds all of the service's SQL, and turns the drivers' errors
// into those of package sale.
//
// Every change goes through [Store.Write].
package repo

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/logger"
)

// reportTimeout bounds a list or an audit.
const reportTimeout = 30 * time.Second

// A Store is the database.
type Store struct {
	salePool     pool   // short statements that a sale waits for
	reportPool   pool   // lists and audits, kept apart so that they cannot starve a sale
	clock        string // SQL for the time now, in microseconds since 1970
	primaryClock string // the same, but zero on a server that is not the primary

	lockWaitSeconds int // of salePool's sessions; zero if the engine has no row locks
}

// A pool is a set of connections and the time that one use of them may take.
type pool struct {
	sql     *sql.DB
	gorm    *gorm.DB
	timeout time.Duration
}

func newPool(conns *sql.DB, dialector gorm.Dialector, timeout time.Duration) (pool, error) {
	db, err := gorm.Open(dialector, &gorm.Config{
		Logger:                 logger.Discard, // errors are returned, and logged with their request
		SkipDefaultTransaction: true,
		DisableAutomaticPing:   true,
	})
	if err != nil {
		return pool{}, errors.Join(err, conns.Close())
	}
	return pool{sql: conns, gorm: db, timeout: timeout}, nil
}

// run calls fn within the pool's timeout and translates its error.
func (p pool) run(ctx context.Context, operation string, fn func(db *gorm.DB) error) error {
	ctx, cancel := context.WithTimeout(ctx, p.timeout)
	defer cancel()
	return translate(operation, fn(p.gorm.WithContext(ctx)))
}

// Now reads the database's clock.
func (s *Store) Now(ctx context.Context) (now time.Time, err error) {
	err = s.salePool.run(ctx, "read the clock", func(db *gorm.DB) (err error) {
		now, err = readClock(db, s.clock)
		return err
	})
	return now, err
}

func readClock(db *gorm.DB, clock string) (time.Time, error) {
	var micros int64
	err := db.Raw("SELECT " + clock).Scan(&micros).Error
	return fromClock(micros), err
}

// Ping reports whether the database answers, and is the writable primary.
func (s *Store) Ping(ctx context.Context) error {
	return translate("ping", s.salePool.sql.PingContext(ctx))
}

// Pools returns the connection pools by name, for monitoring.
func (s *Store) Pools() map[string]*sql.DB {
	return map[string]*sql.DB{"orders": s.salePool.sql, "reports": s.reportPool.sql}
}

// Close closes every connection.
func (s *Store) Close() error {
	return errors.Join(s.salePool.sql.Close(), s.reportPool.sql.Close())
}
