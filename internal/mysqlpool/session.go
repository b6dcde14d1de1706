package mysqlpool

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"time"
)

// driverConn is everything that database/sql looks for in a connection.
type driverConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.ExecerContext
	driver.QueryerContext
	driver.NamedValueChecker
	driver.Pinger
	driver.SessionResetter
	driver.Validator
}

// A session is a connection that gives itself up once its server is demoted or
// away, so that the next one follows the name in the DSN to wherever it now leads.
type session struct {
	driverConn
	check    func(context.Context) error // that the server is the primary
	trustFor time.Duration

	// checkedAt is zero while a check is due. A new session's is, since the pool
	// may keep it a while and then hand it out without calling ResetSession.
	checkedAt time.Time
	away      bool
}

// ResetSession is called before each reuse. After an error from here,
// database/sql takes another connection and the caller notices nothing.
func (s *session) ResetSession(ctx context.Context) error {
	if err := s.driverConn.ResetSession(ctx); err != nil {
		return err
	}
	if time.Since(s.checkedAt) >= s.trustFor && ctx.Value(selfCheckingKey{}) == nil {
		s.checkedAt = time.Time{}
	}
	return s.checkIfDue(ctx)
}

func (s *session) checkIfDue(ctx context.Context) error {
	if !s.checkedAt.IsZero() {
		return nil
	}
	return s.Ping(ctx)
}

// Ping succeeds only on the primary.
func (s *session) Ping(ctx context.Context) error {
	if err := s.check(ctx); err != nil {
		return fmt.Errorf("%w: %w", driver.ErrBadConn, err)
	}
	s.checkedAt = time.Now()
	return nil
}

func (s *session) IsValid() bool { return !s.away && s.driverConn.IsValid() }

func (s *session) ExecContext(ctx context.Context, statement string, args []driver.NamedValue) (driver.Result, error) {
	return onPrimary(ctx, s, func() (driver.Result, error) { return s.driverConn.ExecContext(ctx, statement, args) })
}

func (s *session) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	return onPrimary(ctx, s, func() (driver.Rows, error) { return s.driverConn.QueryContext(ctx, query, args) })
}

// BeginTx returns a transaction that keeps its deadline to the end. The driver's
// own would wait for the reply to COMMIT or ROLLBACK whatever its context says.
func (s *session) BeginTx(ctx context.Context, options driver.TxOptions) (driver.Tx, error) {
	// BEGIN may be the first word to a server that has vanished. Like a check, it
	// is then given up soon, for another connection.
	quick, cancel := context.WithTimeout(ctx, quickStepTimeout)
	defer cancel()
	if _, err := onPrimary(quick, s, func() (driver.Tx, error) { return s.driverConn.BeginTx(quick, options) }); err != nil {
		if s.away {
			return nil, fmt.Errorf("%w: %w", driver.ErrBadConn, err)
		}
		return nil, err
	}
	return boundedTx{ctx: ctx, conn: s.driverConn}, nil
}

func onPrimary[T any](ctx context.Context, s *session, statement func() (T, error)) (result T, err error) {
	if err := s.checkIfDue(ctx); err != nil {
		return result, err
	}
	if result, err = statement(); err != nil && IsAway(err) {
		s.away = true
	}
	return result, err
}

type boundedTx struct {
	ctx  context.Context
	conn driverConn
}

func (tx boundedTx) Commit() error   { return tx.end("COMMIT") }
func (tx boundedTx) Rollback() error { return tx.end("ROLLBACK") }

// end closes a connection whose transaction may still be open, so that the pool
// cannot hand it out again.
func (tx boundedTx) end(statement string) error {
	if _, err := tx.conn.ExecContext(tx.ctx, statement, nil); err != nil {
		return errors.Join(err, tx.conn.Close())
	}
	return nil
}
