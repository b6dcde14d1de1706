package main

import (
	"errors"

	"github.com/seckill/seckill/internal/lock"
)

var plainDel = experiment{
	name:  "plain-del",
	title: "A plain DEL frees the next holder's lock",
	lesson: `A loses its lease and writes nothing, which is harmless so far. Then it tidies up
		with DEL, and the key that it deletes is B's. So C gets in beside B, though neither
		did anything wrong. A release must compare the owner and delete in one step, which
		in Redis is a script.`,
	needs: needsMySQL | needsRedis,
	mistakes: []trial{
		{"release with DEL", func(s *scene) finding { return lateRelease(s, deleteKey) }},
	},
	fixes: []trial{
		{"release only if the key still names this owner", func(s *scene) finding { return lateRelease(s, releaseOwn) }},
	},
}

func lateRelease(s *scene, release func(a *actor, key string, lease lock.Lease)) finding {
	shop, redis := s.openShop(textbookTables, 10), s.redisLock(longLease)
	lease, err := s.redisLock(s.shortLease).TryAcquire(s.ctx, shop.lockName())
	s.must(err)
	s.note("A", "takes the lock for %v, and stalls", s.shortLease)
	s.awaitExpiry(shop.lockKey())

	s.race(
		s.buyer("B", shop, redis),
		s.actor("A", func(a *actor) { release(a, shop.lockKey(), lease) }),
		s.buyer("C", shop, redis),
	)
	return s.auditUser(shop)
}

func deleteKey(a *actor, key string, _ lock.Lease) {
	deleted := a.ask(a.redis[0], "DEL", key) // the mistake
	a.say("gives up, and sends DEL: %s key deleted", deleted)
}

func releaseOwn(a *actor, _ string, lease lock.Lease) {
	err := lease.Release(a.ctx)
	if errors.Is(err, lock.ErrLost) {
		a.say("gives up, and runs the script: the key is not its own, and stays")
		return
	}
	a.must(err)
	a.say("gives up, and runs the script: the key is deleted")
}
