package redislock

import (
	"context"
	"errors"
	"sync"
	"time"

	redsyncredis "github.com/go-redsync/redsync/v4/redis"
	"github.com/redis/go-redis/v9"
)

// An orderedPool is one acquisition's dealings with one node. To redsync it is a pool.
//
// It remembers what became of the SET. redsync releases on every node after a
// failed try, and on its caller's context; an orderedPool sends that release only where
// the key may be, after the SET, and whatever became of the caller.
type orderedPool struct {
	node   *node
	caller context.Context // of the acquisition; it can withdraw the SET
	conn   poolConn

	mu  sync.Mutex // held across the SET, so that a release cannot overtake it
	key keyState
}

type keyState uint8

const (
	keyUnsent keyState = iota
	keySet
	keyInDoubt // the SET may have run, or may yet
	keyAbsent  // refused or released, and never to be sent again
)

func newOrderedPool(caller context.Context, n *node) *orderedPool {
	c := &orderedPool{node: n, caller: caller}
	c.conn.orderedPool = c
	return c
}

// Get implements redsync's Pool.
func (c *orderedPool) Get(ctx context.Context) (redsyncredis.Conn, error) {
	if ctx, ok := ctx.(renewalContext); ok {
		return renewal{node: c.node, ctx: ctx}, nil
	}
	return &c.conn, nil
}

func (c *orderedPool) set(key, owner string, ttl time.Duration) (bool, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.key != keyUnsent {
		return false, nil // the other nodes were done before this one began
	}
	set := redis.NewBoolCmd(c.caller, "set", key, owner, "px", ttl.Milliseconds(), "nx")
	err := c.node.do(c.caller, key, confirmed, set)
	switch {
	case err == nil && set.Val():
		c.key = keySet
	case err != nil && mayHaveRun(err):
		c.key = keyInDoubt
	default:
		c.key = keyAbsent
	}
	return c.key == keySet, err
}

func (c *orderedPool) release(script *redsyncredis.Script, keyAndOwner []any) (any, error) {
	c.mu.Lock()
	was := c.key
	c.key = keyAbsent
	c.mu.Unlock()

	if was == keySet {
		reply, err := c.node.eval(context.Background(), unconfirmed, script, keyAndOwner)
		if err != nil {
			c.node.retrier.retryRelease(script, keyAndOwner)
		}
		return reply, err
	}
	if was == keyInDoubt {
		// The caller has waited for this node once already.
		c.node.retrier.retryRelease(script, keyAndOwner)
	}
	return int64(0), nil // the script's word for "not ours"
}

// unusedCalls are the parts of redsync's Conn that a connection is never asked for.
type unusedCalls struct{}

func (unusedCalls) SetNX(string, string, time.Duration) (bool, error) {
	return false, errors.ErrUnsupported
}
func (unusedCalls) Get(string) (string, error)            { return "", errors.ErrUnsupported }
func (unusedCalls) Set(string, string) (bool, error)      { return false, errors.ErrUnsupported }
func (unusedCalls) PTTL(string) (time.Duration, error)    { return 0, errors.ErrUnsupported }
func (unusedCalls) ScriptLoad(*redsyncredis.Script) error { return errors.ErrUnsupported }
func (unusedCalls) Close() error                          { return nil }

// A poolConn is the connection that acquires and releases.
type poolConn struct {
	unusedCalls
	orderedPool *orderedPool
}

func (c *poolConn) SetNX(key, owner string, ttl time.Duration) (bool, error) {
	return c.orderedPool.set(key, owner, ttl)
}

func (c *poolConn) Eval(script *redsyncredis.Script, keyAndOwner ...any) (any, error) {
	return c.orderedPool.release(script, keyAndOwner)
}

// A renewalContext tells an orderedPool that the script to come is not the release.
type renewalContext struct{ context.Context }

// A renewal is the connection for one renewal.
type renewal struct {
	unusedCalls
	node *node
	ctx  context.Context
}

func (r renewal) Eval(script *redsyncredis.Script, keyOwnerAndTTL ...any) (any, error) {
	return r.node.eval(r.ctx, confirmed, script, keyOwnerAndTTL)
}
