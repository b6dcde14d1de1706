package main

var checkThenInsert = experiment{
	name:  "check-then-insert",
	title: "Check, then insert, with no lock and no unique index",
	lesson: `Alice clicks twice, and her requests A and B each check that she has no order.
		A transaction does not help: a plain SELECT locks nothing, so both checks pass.
		A lock makes B check after A has committed. A unique index lets both check, and
		refuses the second insert. The service has both.`,
	needs: needsMySQL | needsRedis,
	mistakes: []trial{
		{"a transaction, and nothing else", func(s *scene) finding { return clickTwice(s, textbookTables) }},
	},
	fixes: []trial{
		{"a lock on the user and voucher", clickTwiceUnderLock},
		{"a unique index on the user and voucher", func(s *scene) finding { return clickTwice(s, productTables) }},
	},
}

func clickTwice(s *scene, t tables) finding {
	shop := s.openShop(t, 10)
	s.race(s.actor("A", shop.place), s.actor("B", shop.place))
	return s.auditUser(shop)
}

func clickTwiceUnderLock(s *scene) finding {
	shop, redis := s.openShop(textbookTables, 10), s.redisLock(longLease)
	s.race(s.buyer("A", shop, redis), s.buyer("B", shop, redis))
	return s.auditUser(shop)
}
