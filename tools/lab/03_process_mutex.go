package main

import "github.com/seckill/seckill/internal/lock/locallock"

var processMutex = experiment{
	name:  "process-mutex",
	title: "A process mutex with two instances",
	lesson: `A mutex for each user passes every test on one instance. Behind a load balancer,
		Alice's two clicks reach two processes, and each locks a mutex of its own. The lock
		has to live somewhere that every instance can see.`,
	needs: needsMySQL | needsRedis,
	mistakes: []trial{
		{"a mutex in each process", func(s *scene) finding { return twoInstances(s, buyUnderMutex) }},
	},
	fixes: []trial{
		{"one lock in Redis", func(s *scene) finding { return twoInstances(s, buyUnderRedis) }},
	},
}

func twoInstances(s *scene, job job) finding {
	shop := s.openShop(textbookTables, 10)
	s.race(s.instance("A", job, shop).actor, s.instance("B", job, shop).actor)
	return s.auditUser(shop)
}

// These two run in the instances.

func buyWithMutex(a *actor, shop shop) {
	a.must(a.buy(shop, locallock.New(), shop.place)) // the mistake
}

func buyWithRedisLock(a *actor, shop shop) {
	a.must(a.buy(shop, a.redisLock(longLease), shop.place))
}
