package mysqllock

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"time"

	"github.com/seckill/seckill/internal/lock"
)

// Optimistic is a [lock.Backend] on compare-and-set: read the row, and if it is
// free, write a new owner on condition that its version has not moved. A waiter
// only reads. A released row stays for the next holder, until it is swept.
type Optimistic struct{ table }

// NewOptimistic returns a back end on the table lock_optimistic.
func NewOptimistic(dsn string, ttl time.Duration, logger *slog.Logger) (*Optimistic, error) {
	db, err := open(dsn, "lock_optimistic", ttl, logger)
	if err != nil {
		return nil, err
	}
	o := &Optimistic{}
	o.table = table{database: db, name: "lock_optimistic", take: o.compareAndSet,
		release: "UPDATE lock_optimistic SET owner = NULL, version = version + 1, expires_at = '2000-01-01' WHERE " + stillOwn}
	db.link.Every(sweepInterval, "delete free rows", o.sweep)
	return o, nil
}

func (o *Optimistic) compareAndSet(ctx context.Context, name []byte, owner string) error {
	var version int64
	var free bool
	err := o.pool.QueryRowContext(ctx, "SELECT version, "+expired+" FROM lock_optimistic WHERE name = ?", name).
		Scan(&version, &free)
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return o.insertFirst(ctx, name, owner)
	case err != nil:
		return err
	case !free:
		return lock.ErrHeld
	}
	// The version alone is not enough: it starts again when a row is swept.
	err = o.change(ctx, sql.ErrNoRows,
		"UPDATE lock_optimistic SET owner = ?, version = version + 1, expires_at = "+afterTTL+
			" WHERE name = ? AND version = ? AND "+expired,
		owner, o.ttl.Microseconds(), name, version)
	if errors.Is(err, sql.ErrNoRows) {
		// Either a rival has won, or the row was swept and the name is free.
		return o.insertFirst(ctx, name, owner)
	}
	return err
}

// insertFirst is the compare-and-set from no row to the first version.
func (o *Optimistic) insertFirst(ctx context.Context, name []byte, owner string) error {
	_, err := exec(ctx, o.pool, "INSERT INTO lock_optimistic (name, owner, version, expires_at) VALUES (?, ?, 1, "+afterTTL+")",
		name, owner, o.ttl.Microseconds())
	if hasErrorNumber(err, duplicateKey, deadlock) {
		return lock.ErrHeld
	}
	return err
}
