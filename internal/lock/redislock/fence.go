package redislock

import (
	"context"
	"fmt"

	"github.com/redis/go-redis/v9"
)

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
