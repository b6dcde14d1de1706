package mysqlpool

import (
	"context"
	"database/sql/driver"
	"fmt"
	"math"
	"strings"
	"time"
)

// maxIdleOnVtgate can be long, since vtgate follows a change of primary by itself.
const maxIdleOnVtgate = 30 * time.Second

// Vtgate describes a pool whose server is Vitess's gateway.
//
// Its tablets know their primaries and bound their sessions, so such a pool asks for neither.
type Vtgate struct {
	// MaxTransaction stands in for [SilenceSeconds], since vtgate ignores wait_timeout.
	MaxTransaction time.Duration
	// SetUpIn returns a keyspace whose first shard is up.
	SetUpIn func() string
}

type targetKey struct{}

// WithTarget marks the context of statements that vtgate is to run as after `USE target`.
func WithTarget(ctx context.Context, target string) context.Context {
	return context.WithValue(ctx, targetKey{}, target)
}

// TargetOf returns what [WithTarget] was last given, or "".
func TargetOf(ctx context.Context) string {
	target, _ := ctx.Value(targetKey{}).(string)
	return target
}

// vtgateSetup leaves the settings with vtgate, which hands them to a pooled MySQL connection with each statement.
//
// Outside a shard, vtgate forgets a value that equals the first shard's default, although another's may differ.
// Within one it keeps any, but a session's very first setting would then tie up a MySQL connection.
// So the first is made outside, and has a value that no server has.
//
// A cached plan keeps the target of whichever session made it for the same shard. At
// the moment of a split, that could lead a statement to the wrong half.
func vtgateSetup(config Config) []string {
	keyspace := config.Vtgate.SetUpIn()
	return []string{
		UseStatement(keyspace),
		fmt.Sprintf(`SET
			autocommit = 1, sql_select_limit = DEFAULT, transaction_mode = 'single', transaction_timeout = %d,
			skip_query_plan_cache = 1, innodb_lock_wait_timeout = 999983`, config.Vtgate.MaxTransaction.Milliseconds()),
		UseStatement(keyspace + "[00]"),
		fmt.Sprintf("SET time_zone = '+00:00', transaction_isolation = '%s', innodb_lock_wait_timeout = %d",
			strings.ReplaceAll(config.Isolation, " ", "-"), int(math.Ceil(config.LockWait.Seconds()))),
	}
}

// UseStatement returns the SQL that gives a session a target.
func UseStatement(target string) string { return "USE `" + strings.ReplaceAll(target, "`", "``") + "`" }

// A vtgateConn gives each statement the target in its context. vtgate answers USE by itself.
type vtgateConn struct {
	driverConn
	target string
}

func (c *vtgateConn) aim(ctx context.Context) error {
	target := TargetOf(ctx)
	if target == c.target {
		return nil
	}
	if _, err := c.driverConn.ExecContext(ctx, UseStatement(target), nil); err != nil {
		return err
	}
	c.target = target
	return nil
}

func (c *vtgateConn) ExecContext(ctx context.Context, statement string, args []driver.NamedValue) (driver.Result, error) {
	if err := c.aim(ctx); err != nil {
		return nil, err
	}
	return c.driverConn.ExecContext(ctx, statement, args)
}

func (c *vtgateConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	if err := c.aim(ctx); err != nil {
		return nil, err
	}
	return c.driverConn.QueryContext(ctx, query, args)
}

// check stands in for [checkPrimary]. It asks only that vtgate is there, which a change of target shows too.
func (c *vtgateConn) check(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, quickStepTimeout)
	defer cancel()
	if TargetOf(ctx) != c.target {
		return c.aim(ctx)
	}
	return c.Ping(ctx)
}
