package mysqllock

import (
	"context"
	"crypto/rand"
	"errors"

	"github.com/seckill/seckill/internal/lock"
	"github.com/seckill/seckill/internal/lock/remote"
)

// Fragments of SQL. UTC_TIMESTAMP, unlike NOW, ignores the session's time zone.
const (
	afterTTL = "UTC_TIMESTAMP(6) + INTERVAL ? MICROSECOND"
	expired  = "expires_at <= UTC_TIMESTAMP(6)"
	stillOwn = "name = ? AND owner = ? AND expires_at > UTC_TIMESTAMP(6)"
)

// A table keeps each lease as a row with an owner and an expiry time. [Unique]
// and [Optimistic] differ only in how they take such a row and give it up.
type table struct {
	*database
	name    string
	take    func(ctx context.Context, name []byte, owner string) error
	release string // a statement whose condition is stillOwn
}

// TryAcquire takes the lock if it is free or its lease has expired.
func (t *table) TryAcquire(ctx context.Context, name string) (lock.Lease, error) {
	key, err := nameBytes(name)
	if err != nil {
		return nil, err
	}
	l := &lease{table: t, key: key, owner: rand.Text()}
	mayHold := false
	err = t.link.Claim(ctx, func(ctx context.Context) error {
		err := t.take(ctx, l.key, l.owner)
		mayHold = !errors.Is(err, lock.ErrHeld) // a statement can commit and its reply be lost
		return err
	}, func() {
		if mayHold {
			t.link.CleanUp(l.free, nil)
		}
	})
	if err != nil {
		return nil, err
	}
	return l, nil
}

// Acquire polls until it has the lock.
func (t *table) Acquire(ctx context.Context, name string) (lock.Lease, error) {
	return lock.Poll(ctx, func(ctx context.Context) (lock.Lease, error) { return t.TryAcquire(ctx, name) })
}

// sweep deletes expired rows, whose names may never be asked for again.
func (t *table) sweep(ctx context.Context) error {
	for {
		result, err := exec(ctx, t.pool, "DELETE FROM "+t.name+" WHERE "+expired+" ORDER BY name LIMIT ?", sweepSize)
		if err != nil {
			return err
		}
		if rows, err := result.RowsAffected(); err != nil || rows < sweepSize {
			return err
		}
	}
}

type lease struct {
	table *table
	key   []byte
	owner string
	fence fence
}

func (l *lease) Owner() string { return l.owner }

func (l *lease) Renew(ctx context.Context) error { return l.table.link.Do(ctx, l.extend) }

func (l *lease) Release(ctx context.Context) error {
	err := l.table.link.Do(ctx, l.free)
	if !remote.IsRemoved(err) {
		l.table.link.CleanUp(l.free, nil)
	}
	return err
}

func (l *lease) Fence(ctx context.Context) (uint64, error) {
	return l.fence.draw(ctx, l.table.database, l.extend)
}

func (l *lease) extend(ctx context.Context) error {
	return l.table.change(ctx, lock.ErrLost, "UPDATE "+l.table.name+" SET expires_at = "+afterTTL+" WHERE "+stillOwn,
		l.table.ttl.Microseconds(), l.key, l.owner)
}

func (l *lease) free(ctx context.Context) error {
	return l.table.change(ctx, lock.ErrLost, l.table.release, l.key, l.owner)
}
