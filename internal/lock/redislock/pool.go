package redislock

import (
	"context"
	"errors"
	"sync"
	"time"

	redsyncredis "github.com/go-redsync/redsync/v4/redis"
	"github.com/redis/go-redis/v9"
)

// An orderedPool is redsync's way to one node, for one acquisition.
//
// After a failed try redsync releases on every node at once, even where the SET
// is still on its way. This pool sends the release only where the key may be,
// only after the SET, and whatever became of the caller.
type orderedPool struct {
	node *node
	// caller can withdraw the SET. It stands in for redsync's timeout, a fraction
	// of the TTL that a busy process can exceed with Redis in good health.
	caller context.Context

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

// Get implements redsync's Pool.
func (p *orderedPool) Get(ctx context.Context) (redsyncredis.Conn, error) {
	return poolConn{orderedPool: p, ctx: ctx}, nil
}

// SetNX is the acquisition.
func (p *orderedPool) SetNX(key, owner string, ttl time.Duration) (bool, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.key != keyUnsent {
		return false, nil // the other nodes were done before this one began
	}
	set := redis.NewBoolCmd(p.caller, "set", key, owner, "px", ttl.Milliseconds(), "nx")
	err := p.node.do(p.caller, key, confirmed, set)
	switch {
	case err == nil && set.Val():
		p.key = keySet
	case err != nil && mayHaveRun(err):
		p.key = keyInDoubt
	default:
		p.key = keyAbsent
	}
	return p.key == keySet, err
}

func (p *orderedPool) release(script *redsyncredis.Script, keyAndOwner []any) (any, error) {
	p.mu.Lock()
	was := p.key
	p.key = keyAbsent
	p.mu.Unlock()

	if was == keySet {
		reply, err := p.node.eval(context.Background(), unconfirmed, script, keyAndOwner)
		if err != nil {
			p.node.retrier.retryRelease(script, keyAndOwner)
		}
		return reply, err
	}
	if was == keyInDoubt {
		// The caller has waited for this node once already.
		p.node.retrier.retryRelease(script, keyAndOwner)
	}
	return int64(0), nil // the script's word for "not ours"
}

// A renewalContext tells a pool that the script to come is not the release.
type renewalContext struct{ context.Context }

// A poolConn is redsync's Conn for one command.
type poolConn struct {
	*orderedPool
	ctx context.Context
}

// Eval is a renewal or the release.
func (c poolConn) Eval(script *redsyncredis.Script, args ...any) (any, error) {
	if _, renewing := c.ctx.(renewalContext); renewing {
		return c.node.eval(c.ctx, confirmed, script, args)
	}
	return c.release(script, args)
}

func (poolConn) Close() error { return nil }

// redsync needs none of these to lock, renew or release.

func (poolConn) Get(string) (string, error)            { return "", errors.ErrUnsupported }
func (poolConn) Set(string, string) (bool, error)      { return false, errors.ErrUnsupported }
func (poolConn) PTTL(string) (time.Duration, error)    { return 0, errors.ErrUnsupported }
func (poolConn) ScriptLoad(*redsyncredis.Script) error { return errors.ErrUnsupported }
