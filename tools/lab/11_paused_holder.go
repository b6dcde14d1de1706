package main

import (
	"context"
	"time"

	"github.com/seckill/seckill/internal/lock"
)

var pausedHolder = experiment{
	name:  "paused-holder",
	title: "A holder is paused past its lease, then writes",
	lesson: `Here one lock guards the stock. A pause, for garbage collection or a moving virtual
		machine, stops the watchdog with everything else. Asking "do I still hold it?"
		cannot help, since the pause may come just after the answer. A fencing token rises
		with each holder. Each stamps the row with its own before reading, and the row takes
		a write only from the latest.`,
	needs: needsMySQL | needsRedis,
	mistakes: []trial{
		{"check the lock, then write", func(s *scene) finding { return freeze(s, sellUnfenced) }},
	},
	fixes: []trial{
		{"the write carries a fencing token", func(s *scene) finding { return freeze(s, sellFenced) }},
	},
}

func freeze(s *scene, job job) finding {
	shop := s.openShop(textbookTables, 1)
	a := s.instance("A", job, shop)
	s.race(
		a.actor,
		s.actor("OS", func(system *actor) {
			s.must(a.process.Pause())
			system.say("freezes A with SIGSTOP")
			s.awaitExpiry(shop.lockKey())
		}),
		s.actor("B", func(b *actor) {
			b.barrier = func() {} // B runs from start to finish while A is frozen
			sellUnderLock(b, shop, longLease, job == sellFenced)
		}),
		s.actor("OS", func(system *actor) {
			system.say("wakes A with SIGCONT")
			s.must(a.process.Resume())
		}),
	)
	return s.auditStock(shop)
}

func sellUnderLock(a *actor, shop shop, lease time.Duration, fenced bool) {
	locker := lock.New(a.redisLock(lease), lock.Options{TTL: lease, MaxHold: longLease, Logger: quiet})
	held, err := locker.TryLock(a.ctx, shop.lockName())
	a.must(err)
	defer func() { a.fail(unlockIfHeld(held)) }()
	a.say("takes the lock")

	var token uint64 // the mistake: left at 0, it makes the write unconditional
	if fenced {
		token, err = held.Fence(a.ctx)
		a.must(err)
		_, err = a.db.ExecContext(a.ctx,
			"UPDATE textbook_voucher SET fence = GREATEST(fence, ?) WHERE id = ?", token, shop.VoucherID)
		a.must(err)
		a.say("stamps the row with token %d", token)
	}

	tx := shop.begin(a)
	stock := tx.readStock()
	a.must(context.Cause(held.Context()))
	a.say("makes sure that it still holds the lock")
	a.barrier()

	if stock < 1 {
		tx.rollback()
		return
	}
	if !tx.update("stock = ?", "fence = ?", stock-1, token) {
		a.note("MySQL", "turns %s's write away: the row has a later token", a.name)
		tx.rollback()
		return
	}
	a.say("writes stock %d", stock-1)
	tx.insertOrder("user-" + a.name)
	tx.commit()
}
