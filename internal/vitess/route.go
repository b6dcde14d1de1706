package vitess

import (
	"context"
	"errors"
	"fmt"

	"github.com/seckill/seckill/internal/mysqlpool"
)

// ErrDown means that a statement needs a shard that does not answer.
var ErrDown = errors.New("a shard is down")

// A Route takes statements to one part of the database. The zero route is for a database that is one server.
type Route struct {
	target string
	up     context.Context // ends when that part stops answering
}

// Run calls fn with a context whose statements take the route. While its shard is down that
// fails at once, so that callers of one shard cannot hold the connections that the others need.
func (r Route) Run(ctx context.Context, fn func(context.Context) error) error {
	if r.up == nil {
		return fn(r.Divert(ctx))
	}
	if r.up.Err() != nil {
		return context.Cause(r.up)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(r.up, cancel)()

	err := fn(r.Divert(ctx))
	if err != nil && r.up.Err() != nil {
		return fmt.Errorf("%w: %w", context.Cause(r.up), err)
	}
	return err
}

// Divert is for a statement within another route's [Route.Run].
func (r Route) Divert(ctx context.Context) context.Context {
	if r.target == "" {
		return ctx
	}
	return mysqlpool.WithTarget(ctx, r.target)
}
