package repo

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/go-sql-driver/mysql"
	gormmysql "gorm.io/driver/mysql"

	"github.com/seckill/seckill/internal/mysqlpool"
	"github.com/seckill/seckill/internal/vitess"
)

const reportConns = 4

// A buyer's order must be visible as soon as the voucher's row is ours,
// whereas an audit needs all of its statements to see one snapshot.
const (
	saleIsolation   = "READ COMMITTED"
	reportIsolation = "REPEATABLE READ"
)

// MySQLConfig says how to reach MySQL, MariaDB or vtgate.
type MySQLConfig struct {
	DSN      string
	MaxConns int
	Timeout  time.Duration // of one transaction, with its retries
	Logger   *slog.Logger
}

// Open asks the server whether it is a sharded keyspace of Vitess, and returns the store that suits it.
func Open(ctx context.Context, config MySQLConfig) (*Store, error) {
	dsn, err := mysql.ParseDSN(config.DSN)
	if err != nil {
		return nil, err
	}
	name := vitess.KeyspaceOf(dsn.DBName)
	isSharded, err := isKeyspace(ctx, config, name)
	switch {
	case err != nil:
		return nil, translate("connect", err)
	case isSharded:
		return openKeyspace(ctx, config, name)
	default:
		return OpenMySQL(config)
	}
}

func isKeyspace(ctx context.Context, config MySQLConfig, name vitess.Keyspace) (_ bool, err error) {
	conns, err := mysqlpool.OpenPlain(config.pool(1, config.Timeout, ""))
	if err != nil {
		return false, err
	}
	defer func() { err = errors.Join(err, conns.Close()) }()
	conn, err := conns.Conn(ctx)
	if err != nil {
		return false, fmt.Errorf("cannot connect: %w", err)
	}
	defer func() { err = errors.Join(err, conn.Close()) }()
	return name.IsAt(ctx, conn)
}

// OpenMySQL prepares a store on one server. It does not connect until the store is used.
func OpenMySQL(config MySQLConfig) (*Store, error) {
	orders, err := openPool(config.pool(config.MaxConns, config.Timeout, saleIsolation))
	if err != nil {
		return nil, err
	}
	reports, err := openPool(config.pool(reportConns, reportTimeout, reportIsolation))
	if err != nil {
		return nil, errors.Join(err, orders.sql.Close())
	}
	store := &Store{engine: mysqlEngine, salePool: orders, reportPool: reports, feedPool: orders}
	store.layout = oneServer{store}
	return store, nil
}

func (c MySQLConfig) pool(size int, timeout time.Duration, isolation string) mysqlpool.Config {
	return mysqlpool.Config{
		DSN: c.DSN, Size: size, Isolation: isolation, Timeout: timeout,
		LockWait: time.Duration(lockWaitSeconds(timeout)) * time.Second, Logger: c.Logger, LogLevel: slog.LevelWarn,
	}
}

func openPool(config mysqlpool.Config) (pool, error) {
	conns, err := mysqlpool.Open(config)
	if err != nil {
		return pool{}, err
	}
	return newPool(conns, gormmysql.New(gormmysql.Config{Conn: conns, SkipInitializeWithVersion: true}), config.Timeout)
}
