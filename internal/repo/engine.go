package repo

import (
	"context"
	"database/sql"
	"fmt"

	"gorm.io/gorm"

	"github.com/seckill/seckill/internal/mysqlpool"
	"github.com/seckill/seckill/internal/sale"
	"github.com/seckill/seckill/internal/vitess"
)

// An engine is a kind of database, by what it can do. This file states all that differs between them.
type engine struct {
	clock        string // SQL for the time now, in microseconds since 1970
	primaryClock string // the same, but zero on a server that is not the primary
	deleteByKey  string // begins a DELETE from a table that may not scan it, and so wait for other rows

	hasRowLocks       bool
	hasGrantsByTable  bool // an account may lack the right to one table
	canKeepBuyerLocks bool // the lock back ends that are named mysql-* work on it
}

const (
	// SYSDATE is read after any wait for a row's lock. NOW would be the time
	// before that wait, and could sell from a sale that had ended meanwhile.
	mysqlClock        = "TIMESTAMPDIFF(MICROSECOND, '1970-01-01', SYSDATE(6))"
	mysqlPrimaryClock = "IF(" + mysqlpool.IsPrimary + ", " + mysqlClock + ", 0)"
	sqliteClock       = "CAST(unixepoch('subsec') * 1000000 AS INTEGER)"
)

var (
	mysqlEngine = engine{ // and MariaDB
		clock: mysqlClock, primaryClock: mysqlPrimaryClock, deleteByKey: "DELETE %[1]s FROM %[1]s FORCE INDEX (PRIMARY)",
		hasRowLocks: true, hasGrantsByTable: true, canKeepBuyerLocks: true,
	}
	vitessEngine = engine{
		clock: mysqlClock, primaryClock: mysqlPrimaryClock, deleteByKey: "DELETE /*+ INDEX(%[1]s `PRIMARY`) */ FROM %[1]s",
		hasRowLocks: true,
	}
	sqliteEngine = engine{clock: sqliteClock, primaryClock: sqliteClock, deleteByKey: "DELETE FROM %s"}
)

func (e engine) deleteFrom(table string) string { return fmt.Sprintf(e.deleteByKey, table) }

// A layout is where the rows are: on [oneServer], or on the shards of a [keyspace].
type layout interface {
	routes

	// locate returns the route of a transaction, and notes in rows what it reserved for one that creates a voucher.
	locate(ctx context.Context, rows *Rows) (vitess.Route, error)
	insertVoucher(tx *gorm.DB, v *sale.Voucher, reservedID int64) error

	// groupEvents divides a transaction's events into the rows of the outbox.
	groupEvents(events []sale.Event) [][]sale.Event
	feedState(ctx context.Context) (sale.FeedState, error)
	publish(ctx context.Context) (more bool, err error)
	// checkPrunable fails with [ErrHeld] if publishing still needs the rows.
	checkPrunable(tx *gorm.DB, rows []feedRow) error

	ownPools() map[string]*sql.DB
	Close() error
}

// routes are those of [vitess.Shards]. Every statement of the store takes one.
type routes interface {
	ShardOf(slot int64) int
	Slot(slot int64) vitess.Route
	Around(slot int64) []vitess.Route
	Each() []vitess.Route
	Live() []vitess.Route
	ByKey() vitess.Route
	Merged() vitess.Route
	Global() vitess.Route
	Down() int
}

// oneServer is a single shard that has every table.
type oneServer struct{ store *Store }

var onlyRoute = []vitess.Route{{}}

func (oneServer) ShardOf(int64) int           { return 0 }
func (oneServer) Slot(int64) vitess.Route     { return vitess.Route{} }
func (oneServer) Around(int64) []vitess.Route { return onlyRoute }
func (oneServer) Each() []vitess.Route        { return onlyRoute }
func (oneServer) Live() []vitess.Route        { return onlyRoute }
func (oneServer) ByKey() vitess.Route         { return vitess.Route{} }
func (oneServer) Merged() vitess.Route        { return vitess.Route{} }
func (oneServer) Global() vitess.Route        { return vitess.Route{} }
func (oneServer) Down() int                   { return 0 }
func (oneServer) Close() error                { return nil }

func (oneServer) locate(context.Context, *Rows) (vitess.Route, error) { return vitess.Route{}, nil }
func (oneServer) groupEvents(events []sale.Event) [][]sale.Event      { return [][]sale.Event{events} }
func (oneServer) checkPrunable(*gorm.DB, []feedRow) error             { return nil }
func (oneServer) ownPools() map[string]*sql.DB                        { return map[string]*sql.DB{} }

// CanKeepBuyerLocks reports whether the lock back ends that are named mysql-* work on this database.
func (s *Store) CanKeepBuyerLocks() bool { return s.engine.canKeepBuyerLocks }
