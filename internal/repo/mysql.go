package repo

import (
	"errors"
	"log/slog"
	"math"
	"time"

	gormmysql "gorm.io/driver/mysql"

	"github.com/seckill/seckill/internal/mysqlpool"
)

const (
	reportConns = 4

	// SYSDATE is read after any wait for a row's lock. NOW would be the time
	// before that wait, and could sell from a sale that had ended meanwhile.
	mysqlClock = "TIMESTAMPDIFF(MICROSECOND, '1970-01-01', SYSDATE(6))"
)

// MySQLConfig says how to reach MySQL or MariaDB.
type MySQLConfig struct {
	DSN      string
	MaxConns int
	Timeout  time.Duration // of one transaction, with its retries
	Logger   *slog.Logger
}

// OpenMySQL prepares a store. It does not connect until the store is used.
func OpenMySQL(config MySQLConfig) (*Store, error) {
	// A buyer's order must be visible as soon as the voucher's row is ours,
	// whereas an audit needs all of its statements to see one snapshot.
	orders, err := openPool(config, config.MaxConns, config.Timeout, "READ COMMITTED")
	if err != nil {
		return nil, err
	}
	reports, err := openPool(config, reportConns, reportTimeout, "REPEATABLE READ")
	if err != nil {
		return nil, errors.Join(err, orders.sql.Close())
	}
	return &Store{
		salePool: orders, reportPool: reports, lockWaitSeconds: lockWaitSeconds(config.Timeout),
		clock: mysqlClock, primaryClock: "IF(" + mysqlpool.IsPrimary + ", " + mysqlClock + ", 0)",
	}, nil
}

// lockWaitSeconds leaves time for a second attempt.
func lockWaitSeconds(timeout time.Duration) int { return int(math.Ceil(timeout.Seconds() / 2)) }

func openPool(config MySQLConfig, size int, timeout time.Duration, isolation string) (pool, error) {
	conns, err := mysqlpool.Open(mysqlpool.Config{
		DSN: config.DSN, Size: size, Isolation: isolation, Timeout: timeout,
		LockWait: time.Duration(lockWaitSeconds(timeout)) * time.Second, Logger: config.Logger, LogLevel: slog.LevelWarn,
	})
	if err != nil {
		return pool{}, err
	}
	return newPool(conns, gormmysql.New(gormmysql.Config{Conn: conns, SkipInitializeWithVersion: true}), timeout)
}
