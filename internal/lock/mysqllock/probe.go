package mysqllock

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"github.com/go-sql-driver/mysql"

	"github.com/seckill/seckill/internal/lock"
)

// Ping takes, renews and deletes a lock whose name nobody else has.
func (t *table) Ping(ctx context.Context) error {
	l := &lease{table: t, key: probeName(), owner: rand.Text()}
	// A row that a failed probe leaves is in nobody's way, and is swept.
	return t.link.Probe(ctx, func(ctx context.Context) error {
		err := t.take(ctx, l.key, l.owner)
		if err == nil {
			err = l.extend(ctx)
		}
		if err == nil {
			_, err = exec(ctx, t.pool, "DELETE FROM "+t.name+" WHERE name = ?", l.key)
		}
		return explain(err)
	}, func() {})
}

// Ping takes and releases a lock whose name nobody else has. It needs no connection slot.
func (r *Row) Ping(ctx context.Context) error {
	return r.link.Probe(ctx, func(ctx context.Context) error {
		tx := rowTx{database: r.database}
		defer tx.disconnect()
		err := tx.connect(ctx)
		if err == nil {
			err = tx.lockName(ctx, probeName())
		}
		if err == nil {
			err = tx.unlock(ctx)
		}
		return explain(err)
	}, func() {})
}

func probeName() []byte { return []byte("probe:" + rand.Text()) }

func explain(err error) error {
	if server, refused := errors.AsType[*mysql.MySQLError](err); refused {
		return lock.Unavailable(fmt.Sprintf("MySQL answers a step of locking with error %d", server.Number), err)
	}
	return err
}
