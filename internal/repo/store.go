// Package repo holds all of the service's SQL, and turns the drivers' errors
// into those of package sale.
//
// Every change goes through [Store.Write].
package repo

import (
	"context"
	"database/sql"
	"errors"
	"math"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/seckill/seckill/internal/vitess"
)

// reportTimeout bounds a list or an audit.
const reportTimeout = 30 * time.Second

// A Store is the database.
type Store struct {
	engine engine
	layout layout

	salePool   pool // short statements that a sale waits for
	reportPool pool // lists and audits, kept apart so that they cannot starve a sale
	feedPool   pool // the feed's jobs; on one server it is salePool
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
func (p pool) run(ctx context.Context, to vitess.Route, operation string, fn func(db *gorm.DB) error) error {
	ctx, cancel := context.WithTimeout(ctx, p.timeout)
	defer cancel()
	return translate(operation, to.Run(ctx, func(ctx context.Context) error { return fn(p.gorm.WithContext(ctx)) }))
}

// transaction runs fn between BEGIN and COMMIT, or ROLLBACK if it fails.
func (p pool) transaction(ctx context.Context, to vitess.Route, fn func(tx *gorm.DB) error) error {
	return to.Run(ctx, func(ctx context.Context) error { return p.gorm.WithContext(ctx).Transaction(fn) })
}

// lockWaitSeconds leaves time for a second attempt.
func lockWaitSeconds(timeout time.Duration) int { return int(math.Ceil(timeout.Seconds() / 2)) }

// Now reads the database's clock. Each shard has its own, and this is any of them.
func (s *Store) Now(ctx context.Context) (time.Time, error) {
	return ask(ctx, s.salePool, s.layout.Live()[0], "read the clock", func(db *gorm.DB) (time.Time, error) {
		return readClock(db, s.engine.clock)
	})
}

func readClock(db *gorm.DB, clock string) (time.Time, error) {
	var micros int64
	err := db.Raw("SELECT " + clock).Scan(&micros).Error
	return fromClock(micros), err
}

// Ping reports whether the database answers, and is the writable primary.
func (s *Store) Ping(ctx context.Context) error {
	return translate("ping", s.layout.Global().Run(ctx, s.salePool.sql.PingContext))
}

// Pools returns the connection pools by name, for monitoring.
func (s *Store) Pools() map[string]*sql.DB {
	pools := s.layout.ownPools()
	pools["orders"], pools["reports"] = s.salePool.sql, s.reportPool.sql
	return pools
}

// Close closes every connection.
func (s *Store) Close() error {
	return errors.Join(s.salePool.sql.Close(), s.reportPool.sql.Close(), s.feedPool.sql.Close(), s.layout.Close())
}
