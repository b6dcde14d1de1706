package main

var unlockBeforeCommit = experiment{
	name:  "unlock-before-commit",
	title: "The lock is released inside the transaction",
	lesson: `A deferred unlock inside a transaction's function runs before the commit, as does
		the end of a synchronized block in a @Transactional method. B gets the lock while
		A's order is still invisible. In the service, the lock and the transaction are in
		separate packages, and the inner one cannot import the lock.`,
	needs: needsMySQL | needsRedis,
	mistakes: []trial{
		{"BEGIN, lock, work, unlock, COMMIT", func(s *scene) finding { return slowCommit(s, lockInside) }},
	},
	fixes: []trial{
		{"lock, BEGIN, work, COMMIT, unlock", func(s *scene) finding { return slowCommit(s, lockOutside) }},
	},
}

func slowCommit(s *scene, buy func(*actor, shop)) finding {
	shop := s.openShop(textbookTables, 10)
	click := func(a *actor) { buy(a, shop) }
	s.race(s.actor("A", click), s.actor("B", click))
	return s.auditUser(shop)
}

func lockInside(a *actor, shop shop) {
	tx := shop.begin(a)
	a.must(a.buy(shop, a.redisLock(longLease), func(*actor) { // the mistake
		if !tx.hasOrder(alice) {
			tx.sell(alice)
		}
	}))
	a.barrier()
	tx.commit()
}

func lockOutside(a *actor, shop shop) {
	a.must(a.buy(shop, a.redisLock(longLease), func(*actor) {
		tx := shop.begin(a)
		if !tx.hasOrder(alice) {
			tx.sell(alice)
		}
		a.barrier()
		tx.commit()
	}))
}
