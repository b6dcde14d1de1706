package mysqllock

import (
	"context"
	"crypto/rand"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/seckill/seckill/internal/lock"
	"github.com/seckill/seckill/internal/mysqlpool"
)

// A rowTx is a connection on which one row may be locked. It is not an sql.Tx,
// whose COMMIT and ROLLBACK would wait for a hung server without limit.
type rowTx struct {
	*database
	conn *sql.Conn
	open bool  // the connection may be in a transaction
	id   int64 // of the locked row
}

func (t *rowTx) connect(ctx context.Context) (err error) {
	t.conn, err = t.pool.Conn(ctx)
	return err
}

// begin makes wait_timeout the lease: MySQL drops a connection that is idle for
// that long, and so frees the lock of a holder that is paused or cut off.
func (t *rowTx) begin(ctx context.Context, leaseSeconds int64) error {
	t.open = true
	return t.run(ctx, fmt.Sprintf("SET wait_timeout = %d", leaseSeconds), "START TRANSACTION")
}

func (t *rowTx) finish(ctx context.Context, how string) error {
	err := t.run(ctx, how, fmt.Sprintf("SET wait_timeout = %d", mysqlpool.SilenceSeconds))
	t.open = err != nil
	return err
}

func (t *rowTx) run(ctx context.Context, statements ...string) error {
	for _, statement := range statements {
		if _, err := t.conn.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// disconnect returns the connection to the pool, unless it may still hold a
// lock. Then it hangs up, and the server rolls back.
func (t *rowTx) disconnect() {
	if t.conn == nil {
		return
	}
	// Both errors say only that the connection is gone, which is the aim.
	if t.open {
		_ = t.conn.Raw(func(any) error { return driver.ErrBadConn })
	}
	_ = t.conn.Close()
	t.conn = nil
}

// A rowLease owns a connection slot and a rowTx until end is called.
type rowLease struct {
	row    *Row
	owner  string
	fence  fence
	expiry *time.Timer // takes back the connection slot of a lease that is not renewed
	end    func()

	life context.Context // ends a statement that end would have to wait for
	mu   sync.Mutex
	tx   rowTx
}

func newRowLease(r *Row) *rowLease {
	life, cancel := context.WithCancel(context.Background())
	l := &rowLease{row: r, owner: rand.Text(), life: life, tx: rowTx{database: r.database}}
	l.end = sync.OnceFunc(func() {
		cancel()
		l.mu.Lock()
		defer l.mu.Unlock()
		l.tx.disconnect()
		<-r.connSlots
	})
	return l
}

// use lends the transaction to fn, unless the lease has ended.
func (l *rowLease) use(ctx context.Context, fn func(context.Context) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(l.life, cancel)()
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.life.Err() != nil {
		return lock.ErrLost
	}
	return fn(ctx)
}

func (l *rowLease) take(ctx context.Context, name []byte) error {
	return l.use(ctx, func(ctx context.Context) error {
		if err := l.tx.connect(ctx); err != nil {
			return err
		}
		return l.tx.lockName(ctx, name)
	})
}

// confirm restarts wait_timeout, and checks that the server is still the primary.
// The lock lives and dies with the connection, so any failure is a loss.
func (l *rowLease) confirm(ctx context.Context) error {
	if err := l.use(ctx, func(ctx context.Context) error { return l.tx.conn.PingContext(ctx) }); err != nil {
		l.end()
		return lost(err)
	}
	return nil
}

func (l *rowLease) Owner() string { return l.owner }

func (l *rowLease) Renew(ctx context.Context) error {
	if l.life.Err() != nil {
		return lock.ErrLost
	}
	if err := l.row.link.Do(ctx, l.confirm); err != nil {
		return err
	}
	if !l.expiry.Stop() {
		return lock.ErrLost
	}
	l.expiry.Reset(l.row.ttl)
	return nil
}

func (l *rowLease) Release(ctx context.Context) error {
	defer l.end()
	if !l.expiry.Stop() {
		return lock.ErrLost
	}
	return l.row.link.Do(ctx, func(ctx context.Context) error { return lost(l.use(ctx, l.tx.unlock)) })
}

func (l *rowLease) Fence(ctx context.Context) (uint64, error) {
	return l.fence.draw(ctx, l.row.database, l.confirm)
}

func lost(err error) error {
	if err == nil || errors.Is(err, lock.ErrLost) {
		return err
	}
	return fmt.Errorf("%w with its connection: %s", lock.ErrLost, err.Error())
}
