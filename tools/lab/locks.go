package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/seckill/seckill/internal/lock"
	"github.com/seckill/seckill/internal/lock/redislock"
	"github.com/seckill/seckill/internal/sale"
	"github.com/seckill/seckill/internal/service/seckill"
	"github.com/seckill/seckill/internal/testenv"
)

// redisLock is the product's Redis lock, on the shared server.
func (s *scene) redisLock(lease time.Duration) lock.Backend {
	return s.keep(redislock.New(s.redisURL, redislock.Options{TTL: lease, Logger: quiet}))
}

// redlock is the product's Redlock.
func (s *scene) redlock(urls ...string) lock.Backend {
	return s.keep(redislock.NewRedlock(urls, redislock.Options{TTL: longLease, Logger: quiet}))
}

// keep takes a constructor's results, and closes the back end with the scene.
func (s *scene) keep(b lock.Backend, err error) lock.Backend {
	s.must(err)
	s.atEnd(b.Close)
	return b
}

// lockName is what the product calls alice's lock, and lockKey its key in Redis.
func (sh shop) lockName() string { return fmt.Sprintf("order:%d:%s", sh.VoucherID, alice) }
func (sh shop) lockKey() string  { return redislock.KeyPrefix + sh.lockName() }

// ask runs one command on a Redis server.
func (s *scene) ask(server *testenv.Redis, command ...any) string {
	reply, err := server.Do(s.ctx, command...)
	s.must(err)
	return reply
}

func (s *scene) hasKey(server *testenv.Redis, key string) bool {
	return s.ask(server, "EXISTS", key) == "1"
}

// awaitKey waits for a SET that is on its way to each of the servers. One that
// takes this long has been given up.
func (s *scene) awaitKey(key string, servers []*testenv.Redis) {
	giveUp := time.Now().Add(5 * time.Second)
	for _, server := range servers {
		s.until("the key to arrive", func() bool {
			late, arrived := time.Now().After(giveUp), s.hasKey(server, key)
			if late && !arrived {
				s.must(fmt.Errorf("a key never reached its server: %w", errStalled))
			}
			return arrived
		})
	}
}

// awaitExpiry waits until the shared server has let a lock's key run out.
func (s *scene) awaitExpiry(key string) {
	s.until("the lease to run out", func() bool { return !s.hasKey(s.redis[0], key) })
	s.note("Redis", "the lease runs out, and the key is gone")
}

// buyer is a request from alice that goes through the product's lock service.
func (s *scene) buyer(name string, sh shop, b lock.Backend) *actor {
	return s.actor(name, func(a *actor) { a.must(a.buy(sh, b, sh.place)) })
}

// buy runs the product's lock service with transaction in place of the product's
// order service, whose own guards would hide what the lock does.
func (a *actor) buy(sh shop, b lock.Backend, transaction func(*actor)) error {
	standIn := standIn(func() { transaction(a) })
	service := seckill.Service{
		Locks:  seckill.BuyerLocks{Locker: a.locker(b, longLease, longLease), Wait: patience, Logger: quiet},
		Orders: standIn, Vouchers: standIn, Timeout: patience,
	}
	_, err := service.Buy(a.ctx, sale.Buyer{UserID: alice, VoucherID: sh.VoucherID})
	return err
}

// A standIn is an order service and a voucher that is always on sale.
type standIn func()

func (place standIn) Place(context.Context, sale.Buyer) (sale.Order, error) {
	place()
	return sale.Order{}, nil
}
func (standIn) Refusal(context.Context, sale.Buyer) error        { return nil }
func (standIn) Get(context.Context, int64) (sale.Voucher, error) { return sale.Voucher{Stock: 1}, nil }

// locker is the product's Locker, with the actor's timeline listening in.
func (a *actor) locker(b lock.Backend, lease, maxHold time.Duration) *lock.Locker {
	return lock.New(narrated{b, a}, lock.Options{TTL: lease, MaxHold: maxHold, Logger: quiet})
}

// narrated passes every call on to a real back end, and tells the timeline and
// the race what came of it.
type narrated struct {
	lock.Backend
	a *actor
}

func (n narrated) TryAcquire(ctx context.Context, name string) (lock.Lease, error) {
	lease, err := n.Backend.TryAcquire(ctx, name)
	if errors.Is(err, lock.ErrHeld) {
		n.a.say("finds the lock held, and waits")
		n.a.blocked()
	}
	return n.granted(lease, err)
}

// Acquire ends with the scene, which the lock service's own context does not.
func (n narrated) Acquire(_ context.Context, name string) (lock.Lease, error) {
	return n.granted(n.Backend.Acquire(n.a.ctx, name))
}

func (n narrated) granted(lease lock.Lease, err error) (lock.Lease, error) {
	if err != nil {
		return nil, err
	}
	n.a.say("takes the lock")
	return narratedLease{lease, n.a}, nil
}

type narratedLease struct {
	lock.Lease
	a *actor
}

func (l narratedLease) Renew(ctx context.Context) error {
	err := l.Lease.Renew(ctx)
	if err == nil {
		l.a.say("its watchdog renews the lease")
	}
	return err
}

func (l narratedLease) Release(ctx context.Context) error {
	l.a.say("releases the lock")
	err := l.Lease.Release(ctx)
	switch {
	case errors.Is(err, lock.ErrLost):
		l.a.say("is told that the lock was no longer its own")
	case err != nil:
		l.a.say("cannot reach the lock's servers")
	}
	return err
}

// tryAcquire returns nil if somebody else has the lock.
func (s *scene) tryAcquire(b lock.Backend, name string) lock.Lease {
	lease, err := b.TryAcquire(s.ctx, name)
	if !errors.Is(err, lock.ErrHeld) {
		s.must(err)
	}
	return lease
}

// unlockIfHeld is Unlock for a story in which the lease may have been lost.
func unlockIfHeld(held *lock.Lock) error {
	if err := held.Unlock(); !errors.Is(err, lock.ErrLost) {
		return err
	}
	return nil
}
