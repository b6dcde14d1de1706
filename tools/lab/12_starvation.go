package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"

	"github.com/seckill/seckill/internal/lock"
	"github.com/seckill/seckill/internal/lock/etcdlock"
)

var starvation = experiment{
	name:  "starvation",
	title: "A polling lock starves a waiter",
	lesson: `A waiter that polls has no place in any line. If the lock is released while it
		sleeps, whoever asks next wins, and on a busy lock that can happen every time. etcd
		and ZooKeeper keep a queue on the server. This matters for a lock that many want,
		and hardly at all for one user's own.`,
	needs:    needsRedis | needsEtcd,
	mistakes: []trial{{"poll Redis for a busy lock", waitByPolling}},
	fixes:    []trial{{"queue for it in etcd", waitInQueue}},
}

const newcomers = 6

// crowdOut has W wait for a held lock. Each time that W is known to be waiting,
// the holder releases and a newcomer asks at once.
func crowdOut(s *scene, b lock.Backend, name string, wait func(context.Context) (lock.Lease, error), waiting func()) finding {
	holder, err := b.TryAcquire(s.ctx, name)
	s.must(err)
	s.note("N0", "takes the lock")

	var won lock.Lease
	ctx, giveUp := context.WithCancel(s.ctx)
	defer giveUp()
	done := s.spawn(func() {
		lease, err := wait(ctx)
		if ctx.Err() == nil {
			s.must(err)
		}
		won = lease
	})

	for n := 1; n <= newcomers; n++ {
		waiting()
		s.must(holder.Release(s.ctx))
		if holder = s.tryAcquire(b, name); holder == nil {
			s.note(fmt.Sprint("N", n), "asks just as N%d releases, and is refused", n-1)
			s.await("W to get the lock", done)
			s.note("W", "has the lock")
			s.must(won.Release(s.ctx))
			return finding{harm: n > 1, text: fmt.Sprintf("overtaken %s; W got the lock", count(n-1, "time"))}
		}
		s.note(fmt.Sprint("N", n), "asks just as N%d releases, and takes the lock", n-1)
	}
	waiting()
	giveUp()
	s.await("W to give up", done)
	s.must(holder.Release(s.ctx))
	return finding{harm: true, text: fmt.Sprintf("overtaken %s; W never got the lock", count(newcomers, "time"))}
}

// waitByPolling is the Redis lock's own Acquire, with a barrier that keeps each
// of W's sleeps going until the lock has changed hands.
func waitByPolling(s *scene) finding {
	redis, name := s.redisLock(longLease), rand.Text()
	wake, refused := make(chan struct{}, 1), make(chan struct{}, 1)
	poll := func(ctx context.Context) (lock.Lease, error) {
		select {
		case <-wake:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		lease, err := redis.TryAcquire(ctx, name)
		if errors.Is(err, lock.ErrHeld) {
			s.note("W", "asks, finds it held, and sleeps")
			refused <- struct{}{}
		}
		return lease, err
	}
	return crowdOut(s, redis, name,
		func(ctx context.Context) (lock.Lease, error) { return lock.Poll(ctx, poll) },
		func() {
			wake <- struct{}{}
			s.await("W to be refused", refused)
		})
}

func waitInQueue(s *scene) finding {
	etcd, name := s.keep(etcdlock.New([]string{s.etcd.Addr}, longLease, quiet)), rand.Text()
	observer, err := clientv3.New(clientv3.Config{Endpoints: []string{s.etcd.Addr}, Logger: zap.NewNop()})
	s.must(err)
	s.atEnd(observer.Close)
	return crowdOut(s, etcd, name,
		func(ctx context.Context) (lock.Lease, error) { return etcd.Acquire(ctx, name) },
		func() {
			s.until("W to join the queue", func() bool {
				queue, err := observer.Get(s.ctx, "seckill/lock/"+name+"/", clientv3.WithPrefix(), clientv3.WithCountOnly())
				s.must(err)
				return queue.Count == 2
			})
			s.note("W", "asks, finds it held, and is second in etcd's queue")
		})
}
