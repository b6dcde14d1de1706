package main

import (
	"time"

	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/internal/testenv/faultnet"
	"github.com/seckill/seckill/tools/harness"
)

// replicated is a Redis primary and its replica, joined by a link that can fail.
type replicated struct {
	primary, replica *testenv.Redis
	link             *faultnet.Proxy
}

func (s *scene) startReplicated() replicated {
	primary := s.startOwnRedis("")
	link := s.startProxy(primary.Addr)
	replica := s.startOwnRedis(link.Addr)
	s.awaitReplication(primary)
	return replicated{primary, replica, link}
}

// promote does what Sentinel would. The new primary gets a replica of its own,
// without which it could confirm no lock.
func (r replicated) promote(s *scene) {
	s.ask(r.replica, "REPLICAOF", "NO", "ONE")
	s.startOwnRedis(r.replica.Addr)
	s.awaitReplication(r.replica)
}

// awaitReplication returns once a replica has confirmed a write. A link that
// reports itself up may not be carrying any yet.
func (s *scene) awaitReplication(primary *testenv.Redis) {
	client := primary.Client()
	s.atEnd(client.Close)
	s.until("a replica to confirm a write", func() bool {
		pipe := client.Pipeline()
		pipe.Incr(s.ctx, "lab:probe")
		wait := pipe.Do(s.ctx, "WAIT", 1, (50 * time.Millisecond).Milliseconds())
		_, err := pipe.Exec(s.ctx)
		s.must(err)
		return wait.Val() == int64(1)
	})
}

func (s *scene) startOwnRedis(replicaOf string) *testenv.Redis {
	// A new replica is served only after its primary's next tick.
	server, err := harness.Start(s.ctx, &s.own, testenv.StartRedis, testenv.RedisOptions{ReplicaOf: replicaOf, Args: []string{"--hz", "100"}})
	s.must(err)
	return server
}

func (s *scene) startProxy(upstream string) *faultnet.Proxy {
	proxy, err := harness.Start(s.ctx, &s.own, faultnet.StartProxy, upstream)
	s.must(err)
	return proxy
}
