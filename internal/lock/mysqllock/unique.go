package mysqllock

import (
	"context"
	"log/slog"
	"time"

	"github.com/seckill/seckill/internal/lock"
)

// Unique is a [lock.Backend] on a unique key: whoever inserts the name holds the
// lock, until it deletes the row or the row expires.
type Unique struct{ table }

// NewUnique returns a back end on the table lock_unique.
func NewUnique(dsn string, ttl time.Duration, logger *slog.Logger) (*Unique, error) {
	db, err := open(dsn, "lock_unique", ttl, logger)
	if err != nil {
		return nil, err
	}
	u := &Unique{}
	u.table = table{database: db, name: "lock_unique", take: u.insertOrReclaim,
		release: "DELETE FROM lock_unique WHERE " + stillOwn}
	db.link.Every(sweepInterval, "delete expired rows", u.sweep)
	return u, nil
}

func (u *Unique) insertOrReclaim(ctx context.Context, name []byte, owner string) error {
	if err := u.insert(ctx, name, owner); !hasErrorNumber(err, duplicateKey, deadlock) {
		return err
	}
	// The row may be a dead holder's. The condition spares a live one, even one
	// that has taken the name since the insert failed.
	err := u.change(ctx, lock.ErrHeld, "DELETE FROM lock_unique WHERE name = ? AND "+expired, name)
	if err == nil {
		err = u.insert(ctx, name, owner)
	}
	if hasErrorNumber(err, duplicateKey, deadlock) {
		return lock.ErrHeld
	}
	return err
}

func (u *Unique) insert(ctx context.Context, name []byte, owner string) error {
	_, err := exec(ctx, u.pool, "INSERT INTO lock_unique (name, owner, expires_at) VALUES (?, ?, "+afterTTL+")",
		name, owner, u.ttl.Microseconds())
	return err
}
