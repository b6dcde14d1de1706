package main

import (
	"strings"

	"github.com/seckill/seckill/internal/lock"
	"github.com/seckill/seckill/internal/lock/redislock"
)

var failover = experiment{
	name:  "failover",
	title: "A Redis failover loses the lock",
	lesson: `Redis answers before it replicates. If the primary dies in between, its successor
		has never heard of A's lock. Waiting for a replica refuses such a lock, and a quorum
		keeps it on other servers. Both only narrow the gap: the replica that confirmed
		may not be the one promoted, and a quorum can forget too. The unique index
		does not depend on the lock at all.`,
	needs: needsMySQL | needsRedis,
	mistakes: []trial{
		{"trust the primary's word", func(s *scene) finding { return losePrimary(s, textbookTables, lockOnPrimary) }},
	},
	fixes: []trial{
		{"WAIT for a replica to confirm the lock", func(s *scene) finding { return losePrimary(s, textbookTables, lockWithReplica) }},
		{"a quorum of three independent servers (Redlock)", func(s *scene) finding { return losePrimary(s, textbookTables, lockOnQuorum) }},
		{"lose the lock, and let the unique index decide", func(s *scene) finding { return losePrimary(s, productTables, lockOnPrimary) }},
	},
}

func losePrimary(s *scene, t tables, buy func(a *actor, shop shop, primaryURL string)) finding {
	shop, pair := s.openShop(t, 10), s.startReplicated()
	s.must(pair.link.BlackHole())
	s.note("Redis", "the replica falls behind the primary")
	s.race(
		s.actor("A", func(a *actor) { buy(a, shop, pair.primary.URL()) }),
		s.actor("Redis", func(redis *actor) {
			s.must(pair.primary.Kill())
			redis.say("the primary is killed")
			pair.promote(s)
			redis.say("the replica is promoted; EXISTS on the lock's key says %s", s.ask(pair.replica, "EXISTS", shop.lockKey()))
		}),
		s.actor("B", func(b *actor) { buy(b, shop, pair.replica.URL()) }),
	)
	return s.auditUser(shop)
}

func (a *actor) lockAt(url string, replicas int) lock.Backend {
	return a.keep(redislock.New(url, redislock.Options{TTL: longLease, Replicas: replicas, Logger: quiet}))
}

func lockOnPrimary(a *actor, shop shop, primaryURL string) {
	a.must(a.buy(shop, a.lockAt(primaryURL, 0), shop.place))
}

func lockWithReplica(a *actor, shop shop, primaryURL string) {
	err := a.buy(shop, a.lockAt(primaryURL, 1), shop.place)
	if err != nil && a.name == "A" && strings.Contains(err.Error(), "too few replicas") {
		a.say("is refused: no replica confirms its lock")
		return
	}
	a.must(err)
}

func lockOnQuorum(a *actor, shop shop, primaryURL string) {
	others := a.redis[1:]
	a.must(a.buy(shop, a.redlock(primaryURL, others[0].URL(), others[1].URL()), func(a *actor) {
		// Two of three grant the lock, but it outlives a loss only if all three have it.
		if a.name == "A" {
			a.awaitKey(shop.lockKey(), others)
			a.say("has its key on both of the other servers too")
		}
		shop.place(a)
	}))
}
