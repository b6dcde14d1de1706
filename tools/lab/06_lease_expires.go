package main

import (
	"errors"

	"github.com/seckill/seckill/internal/lock"
)

var leaseExpires = experiment{
	name:  "lease-expires",
	title: "The lease ends before the work does",
	lesson: `A lock needs a lease, or a crashed holder would keep it for ever. But no lease is
		long enough for every slow query, and Redis does not tell the holder when one ends. A watchdog
		renews the lease every third of its length, so it can be short and still outlast
		the work of a living holder.`,
	needs: needsMySQL | needsRedis,
	mistakes: []trial{
		{"SET NX PX, and hope", func(s *scene) finding { return slowWork(s, holdBareLease) }},
	},
	fixes: []trial{
		{"a watchdog renews the lease", func(s *scene) finding { return slowWork(s, holdWithWatchdog) }},
	},
}

func slowWork(s *scene, buy func(*actor, shop)) finding {
	shop := s.openShop(textbookTables, 10)
	s.race(
		s.actor("A", func(a *actor) { buy(a, shop) }),
		s.actor("Redis", func(redis *actor) {
			s.note("A", "is slow: it needs %v, on a lease of %v", 2*s.shortLease, s.shortLease)
			s.sleep("A's work", 2*s.shortLease)
			if s.hasKey(s.redis[0], shop.lockKey()) {
				redis.say("still has A's key")
			} else {
				redis.say("has let A's key expire")
			}
		}),
		s.buyer("B", shop, s.redisLock(longLease)),
	)
	return s.auditUser(shop)
}

func holdBareLease(a *actor, shop shop) {
	lease, err := narrated{a.redisLock(a.shortLease), a}.TryAcquire(a.ctx, shop.lockName())
	a.must(err)
	shop.place(a) // the mistake: nothing calls lease.Renew meanwhile
	if err := lease.Release(a.ctx); !errors.Is(err, lock.ErrLost) {
		a.must(err)
	}
}

func holdWithWatchdog(a *actor, shop shop) {
	held, err := a.locker(a.redisLock(a.shortLease), a.shortLease, longLease).TryLock(a.ctx, shop.lockName())
	a.must(err)
	defer func() { a.fail(held.Unlock()) }()
	shop.place(a)
}
