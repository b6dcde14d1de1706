package redislock

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-redsync/redsync/v4"
	redsyncredis "github.com/go-redsync/redsync/v4/redis"
	"github.com/redis/go-redis/v9"

	"github.com/seckill/seckill/internal/lock"
)

// A lease is one redsync mutex, used for one acquisition.
type lease struct {
	backend *Backend
	mutex   *redsync.Mutex
}

// acquire makes one try, and never uses redsync's own retries.
func (b *Backend) acquire(ctx context.Context, key string) (*lease, error) {
	if len(b.nodes) > 1 {
		var returned func() bool
		ctx, returned = cancelUntilReturn(ctx)
		defer returned()
	}
	pools := make([]redsyncredis.Pool, len(b.nodes))
	for i, n := range b.nodes {
		pools[i] = newOrderedPool(ctx, n)
	}
	mutex := redsync.New(pools...).NewMutex(key, b.settings...)
	if err := mutex.TryLock(); err != nil { // the pools have ctx
		return nil, err
	}
	return &lease{backend: b, mutex: mutex}, nil
}

// cancelUntilReturn returns a context that ends with ctx only until returned is called.
// We return on a majority, and the slower nodes must still get their command.
func cancelUntilReturn(ctx context.Context) (_ context.Context, returned func() bool) {
	waiting, cancel := context.WithCancel(context.WithoutCancel(ctx))
	return waiting, context.AfterFunc(ctx, cancel)
}

func (l *lease) Owner() string { return l.mutex.Value() }

func (l *lease) Renew(ctx context.Context) error {
	waiting, returned := cancelUntilReturn(ctx)
	defer returned()
	ok, err := l.mutex.ExtendContext(renewalContext{waiting})
	if !ok && ctx.Err() != nil {
		return ctx.Err()
	}
	return l.outcome(ok, err)
}

// Release cannot be cancelled, which would leave the key to its TTL. The nodes
// bound its time.
func (l *lease) Release(context.Context) error {
	return l.outcome(l.mutex.Unlock())
}

// outcome calls the lease lost only if no majority can still have it.
func (l *lease) outcome(ok bool, err error) error {
	switch {
	case ok:
		return nil
	case countVotes(err).refused > l.backend.toleratedFailures():
		return lock.ErrLost
	default:
		return unavailable(err)
	}
}

// votes are the nodes that did not say yes.
type votes struct{ refused, failed int }

// countVotes reads redsync's error, which joins one error for each such node.
//
//nolint:errorlint // It walks the tree itself, because errors.As stops at one match.
func countVotes(err error) (v votes) {
	switch e := err.(type) {
	case *redsync.ErrTaken:
		v.refused = len(e.Nodes)
	case *redsync.ErrNodeTaken:
		v.refused = 1
	case *redsync.RedisError:
		v.failed = 1
	case interface{ Unwrap() []error }:
		for _, part := range e.Unwrap() {
			p := countVotes(part)
			v = votes{v.refused + p.refused, v.failed + p.failed}
		}
	default:
		if errors.Is(err, redsync.ErrLockAlreadyExpired) {
			v.refused = 1
		}
	}
	return v
}

// FenceKey holds the last token given, for all names together.
const FenceKey = "seckill:fence"

// nextToken never falls behind the server's clock in microseconds, so tokens go
// on rising after a flush, a restart or a failover has lost the counter.
const nextToken = `
local time = redis.call("TIME")
local token = math.max(tonumber(redis.call("GET", KEYS[1]) or "0") + 1, time[1] * 1000000 + time[2])
token = string.format("%.0f", token)
redis.call("SET", KEYS[1], token)
return token`

// A fencedLease is a lease on a single deployment.
type fencedLease struct{ *lease }

// Fence draws a token and then checks that the lock is still ours, which proves
// that it was drawn while we held it. One script cannot do both, because the two
// keys may be on different Cluster nodes.
func (l fencedLease) Fence(ctx context.Context) (uint64, error) {
	drawn := redis.NewStringCmd(ctx, "eval", nextToken, 1, FenceKey)
	err := l.backend.nodes[0].do(ctx, FenceKey, confirmed, drawn)
	if ctx.Err() != nil {
		return 0, ctx.Err()
	}
	if err != nil {
		return 0, unavailable(err)
	}
	token, err := drawn.Uint64()
	if err != nil {
		return 0, fmt.Errorf("read the fencing token: %w", err)
	}
	if err := l.Renew(ctx); err != nil {
		return 0, err
	}
	return token, nil
}
