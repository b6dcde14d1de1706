package main

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/seckill/seckill/internal/lock"
)

var stuckHolder = experiment{
	name:  "stuck-holder",
	title: "A watchdog renews a stuck holder for ever",
	lesson: `A watchdog proves that the process is alive, not that the work is moving. If A
		hangs on a call with no timeout, the lease that should free its lock never ends,
		and Alice cannot buy until someone restarts the instance. So renewal stops at a
		maximum hold, and the holder's context is cancelled.`,
	needs: needsMySQL | needsRedis,
	mistakes: []trial{
		{"renew for as long as the process lives", func(s *scene) finding { return hang(s, 100*365*24*time.Hour) }},
	},
	fixes: []trial{
		{"a maximum hold of two leases", func(s *scene) finding { return hang(s, 2*s.shortLease) }},
	},
}

// forEver is how many renewals the lab watches. They take four leases.
const forEver = 12

func hang(s *scene, maxHold time.Duration) finding {
	shop := s.openShop(textbookTables, 10)
	var renewals atomic.Int64
	began := time.Now()
	locker := lock.New(s.redisLock(s.shortLease), lock.Options{
		TTL: s.shortLease, MaxHold: maxHold, Logger: quiet, OnRenew: func() { renewals.Add(1) },
	})
	held, err := locker.TryLock(s.ctx, shop.lockName())
	s.must(err)
	s.note("A", "takes the lock on a lease of %v, and hangs", s.shortLease)

	// Alice keeps trying, until she gets in or the lab has seen enough.
	var turn lock.Lease
	redis, tries := s.redisLock(longLease), 0
	s.note("B", "asks for the lock, again and again")
	s.until("A's watchdog", func() bool {
		tries++
		turn = s.tryAcquire(redis, shop.lockName())
		return turn != nil || renewals.Load() >= forEver
	})
	s.note("A", "its watchdog has renewed the lease %d times", renewals.Load())

	if turn == nil {
		s.note("Redis", "still has A's key, with %s ms to live", s.ask(s.redis[0], "PTTL", shop.lockKey()))
	} else {
		s.await("A to be told", held.Context().Done())
		cause := context.Cause(held.Context())
		if !strings.Contains(cause.Error(), "maximum") {
			s.must(cause) // lost to a stall, which is another lesson
		}
		s.note("A", "its context is cancelled (%v)", cause)
		s.note("B", "takes the lock")
		s.race(s.actor("B", shop.place))
		s.must(turn.Release(s.ctx))
	}
	s.must(unlockIfHeld(held))
	_, orders, _ := s.books(shop)
	return finding{harm: orders == 0, text: fmt.Sprintf("%s after %.1f s; B asked for the lock %d times",
		count(orders, "order"), time.Since(began).Seconds(), tries)}
}
