package redislock_test

import (
	"context"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-redsync/redsync/v4"
	"github.com/go-redsync/redsync/v4/redis/goredis/v9"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/lock"
	"github.com/seckill/seckill/internal/lock/redislock"
)

// BenchmarkUncontended takes and frees a new name each time, as the order path
// does, beside redsync on its stock pool, with and without go-redis's AutoPipeline.
func BenchmarkUncontended(b *testing.B) {
	server := startRedis(b)
	backend, err := redislock.New(server.URL(), redislock.Options{TTL: 5 * time.Second})
	require.NoError(b, err)
	client := redis.NewClient(&redis.Options{Addr: server.Addr})
	b.Cleanup(func() {
		require.NoError(b, backend.Close())
		require.NoError(b, client.Close())
	})
	autoPipeline, err := client.AutoPipeline()
	require.NoError(b, err)
	locker := lock.New(backend, lock.Options{})

	b.Run("shared pipelines", crowd(func(ctx context.Context, name string) error {
		held, err := locker.TryLock(ctx, name)
		if err != nil {
			return err
		}
		return held.Unlock()
	}))
	b.Run("stock pool", crowd(onStockPool(client)))
	b.Run("stock pool on AutoPipeline", crowd(onStockPool(autoPipeline)))
}

func onStockPool(client redis.UniversalClient) func(ctx context.Context, name string) error {
	stock := redsync.New(goredis.NewPool(client))
	return func(ctx context.Context, name string) error {
		mutex := stock.NewMutex(name, redsync.WithTimeoutFactor(1))
		if err := mutex.TryLockContext(ctx); err != nil {
			return err
		}
		_, err := mutex.UnlockContext(ctx)
		return err
	}
}

func crowd(lockAndUnlock func(ctx context.Context, name string) error) func(*testing.B) {
	return func(b *testing.B) {
		var users atomic.Int64
		b.ReportAllocs()
		b.SetParallelism(128)
		b.RunParallel(func(pb *testing.PB) {
			ctx, cancel := context.WithCancel(b.Context())
			defer cancel()
			for pb.Next() {
				if err := lockAndUnlock(ctx, "order:1:"+strconv.FormatInt(users.Add(1), 10)); err != nil {
					b.Error(err)
					return
				}
			}
		})
	}
}
