package mysqllock

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"time"

	"github.com/seckill/seckill/internal/lock"
	"github.com/seckill/seckill/internal/lock/remote"
)

// RowCapacity is how many locks one [Row] can hold at once, since each keeps a
// connection. Further callers wait their turn.
const RowCapacity = maxConns - 4

// Row is a [lock.Backend] on InnoDB's row locks: SELECT … FOR UPDATE, in a
// transaction that stays open for as long as the lock is held.
type Row struct {
	*database
	connSlots chan struct{} // one is taken for each connection that a lease keeps
}

// NewRow returns a back end on the table lock_row.
func NewRow(dsn string, ttl time.Duration, logger *slog.Logger) (*Row, error) {
	db, err := open(dsn, "lock_row", ttl, logger)
	if err != nil {
		return nil, err
	}
	r := &Row{database: db, connSlots: make(chan struct{}, RowCapacity)}
	db.link.Every(sweepInterval, "delete abandoned rows", r.sweep)
	return r, nil
}

// TryAcquire takes the lock unless another transaction has its row.
func (r *Row) TryAcquire(ctx context.Context, name string) (lock.Lease, error) {
	key, err := nameBytes(name)
	if err != nil {
		return nil, err
	}
	if err := r.link.WaitForSlot(ctx, r.connSlots); err != nil {
		return nil, err
	}
	l := newRowLease(r)
	if err := r.link.Claim(ctx, func(ctx context.Context) error { return l.take(ctx, key) }, l.end); err != nil {
		return nil, err
	}
	l.expiry = time.AfterFunc(r.ttl, l.end)
	return l, nil
}

// Acquire polls. To wait inside FOR UPDATE would keep a connection for each
// waiter, and one busy name would then starve all the others.
func (r *Row) Acquire(ctx context.Context, name string) (lock.Lease, error) {
	return lock.Poll(ctx, func(ctx context.Context) (lock.Lease, error) { return r.TryAcquire(ctx, name) })
}

// lockName locks the row for name, which it creates if need be.
func (t *rowTx) lockName(ctx context.Context, name []byte) error {
	for range maxTries {
		id, err := t.findOrCreate(ctx, name)
		if err == nil {
			err = t.lockRow(ctx, id)
		}
		if !errors.Is(err, sql.ErrNoRows) && !hasErrorNumber(err, duplicateKey, deadlock) {
			return err
		}
	}
	return lock.ErrHeld // others keep creating the row, and deleting it
}

// findOrCreate commits the row before anyone locks it: FOR UPDATE on a missing
// row excludes nobody.
func (t *rowTx) findOrCreate(ctx context.Context, name []byte) (id int64, err error) {
	err = t.conn.QueryRowContext(ctx, "SELECT id FROM lock_row WHERE name = ?", name).Scan(&id)
	if !errors.Is(err, sql.ErrNoRows) {
		return id, err
	}
	result, err := exec(ctx, t.conn, "INSERT INTO lock_row (name, created_at) VALUES (?, UTC_TIMESTAMP(6))", name)
	if err != nil {
		return 0, err
	}
	return result.LastInsertId()
}

// lockRow locks by ID and not by name. That leaves the name's index entry
// unlocked, so a rival's INSERT fails at once and does not wait for the holder.
// It returns sql.ErrNoRows if the last holder has just deleted the row.
func (t *rowTx) lockRow(ctx context.Context, id int64) error {
	if err := t.begin(ctx, remote.CeilSeconds(t.ttl)); err != nil {
		return err
	}
	err := t.conn.QueryRowContext(ctx, "SELECT id FROM lock_row WHERE id = ? FOR UPDATE NOWAIT", id).Scan(&t.id)
	if err == nil {
		return nil
	}
	if err := t.finish(ctx, "ROLLBACK"); err != nil {
		return err
	}
	if hasErrorNumber(err, lockNoWait, lockWaitTimeout) {
		return lock.ErrHeld
	}
	return err
}

// unlock deletes the row, so that none is left for each name, and commits.
func (t *rowTx) unlock(ctx context.Context) error {
	// A deadlock rolls back, which unlocks as well. The row is then swept.
	if _, err := t.conn.ExecContext(ctx, "DELETE FROM lock_row WHERE id = ?", t.id); err != nil && !hasErrorNumber(err, deadlock) {
		return err
	}
	return t.finish(ctx, "COMMIT")
}

// sweep deletes the old rows that nobody has locked: their holders died.
func (r *Row) sweep(ctx context.Context) error {
	tx := rowTx{database: r.database}
	if err := tx.connect(ctx); err != nil {
		return err
	}
	defer tx.disconnect()
	ids, err := tx.oldRows(ctx)
	if err != nil {
		return err
	}
	for _, id := range ids {
		if err = tx.lockRow(ctx, id); err == nil {
			err = tx.unlock(ctx)
		}
		if err != nil && !errors.Is(err, lock.ErrHeld) && !errors.Is(err, sql.ErrNoRows) {
			return err
		}
	}
	return nil
}

func (t *rowTx) oldRows(ctx context.Context) (ids []int64, err error) {
	rows, err := t.conn.QueryContext(ctx, "SELECT id FROM lock_row WHERE created_at < "+afterTTL+" LIMIT ?",
		-t.ttl.Microseconds(), sweepSize)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, rows.Close()) }()
	for rows.Next() {
		var id int64
		if err := rows.Scan(&id); err != nil {
			return nil, err
		}
		ids = append(ids, id)
	}
	return ids, rows.Err()
}
