package repo

import (
	"context"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"
	"gorm.io/gorm"

	"github.com/seckill/seckill/internal/sale"
	"github.com/seckill/seckill/internal/vitess"
)

// maxShardsAtOnce bounds the connections of one question to many shards.
const maxShardsAtOnce = 4

// A Shard is the same for rows that may share a transaction. On one server, that is all of them.
type Shard int

// unknownShard is that of an order whose ID has no slot.
const unknownShard Shard = -1

// ShardOf returns the shard of a voucher, its orders and its campaign.
func (s *Store) ShardOf(voucherID int64) Shard {
	return Shard(s.layout.ShardOf(sale.SlotOf(voucherID)))
}

// ShardOfOrder is [Store.ShardOf] by an order's ID. Among several shards, the first release's orders have a value of their own.
func (s *Store) ShardOfOrder(id string) Shard {
	if slot, found := sale.SlotOfOrder(id); found || len(s.layout.Each()) == 1 {
		return Shard(s.layout.ShardOf(slot))
	}
	return unknownShard
}

// ShardsDown counts the shards that do not answer.
func (s *Store) ShardsDown() int { return s.layout.Down() }

func (s *Store) toVoucher(id int64) vitess.Route { return s.layout.Slot(sale.SlotOf(id)) }

func (s *Store) aroundVoucher(id int64) []vitess.Route { return s.layout.Around(sale.SlotOf(id)) }

// diverted returns db for a statement that takes another route than those around it.
func diverted(db *gorm.DB, to vitess.Route) *gorm.DB {
	return db.WithContext(to.Divert(db.Statement.Context))
}

// askEach runs a query on each of some shards. With the first error, it still returns what the others found.
func askEach[T any](ctx context.Context, p pool, shards []vitess.Route, operation string, query func(*gorm.DB) ([]T, error)) ([]T, error) {
	return gather(shards, func(shard vitess.Route) ([]T, error) { return ask(ctx, p, shard, operation, query) })
}

// askOwners is [askEach] for some keys. Each shard is asked only for those that it may have.
func askOwners[K, T any](
	ctx context.Context, p pool, keys []K, shardsOf func(K) []vitess.Route, operation string, query func(*gorm.DB, []K) ([]T, error),
) ([]T, error) {
	byShard := map[vitess.Route][]K{}
	for _, key := range keys {
		for _, shard := range shardsOf(key) {
			byShard[shard] = append(byShard[shard], key)
		}
	}
	return gather(slices.Collect(maps.Keys(byShard)), func(shard vitess.Route) ([]T, error) {
		return ask(ctx, p, shard, operation, func(db *gorm.DB) ([]T, error) { return query(db, byShard[shard]) })
	})
}

func ask[T any](ctx context.Context, p pool, to vitess.Route, operation string, query func(*gorm.DB) (T, error)) (found T, err error) {
	err = p.run(ctx, to, operation, func(db *gorm.DB) (err error) {
		found, err = query(db)
		return err
	})
	return found, err
}

func gather[S, T any](shards []S, from func(S) ([]T, error)) ([]T, error) {
	if len(shards) == 1 {
		return from(shards[0])
	}
	found := make([][]T, len(shards))
	var asking errgroup.Group
	asking.SetLimit(maxShardsAtOnce)
	for i, shard := range shards {
		asking.Go(func() (err error) {
			found[i], err = from(shard)
			return err
		})
	}
	err := asking.Wait()
	return slices.Concat(found...), err
}
