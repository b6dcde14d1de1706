package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/internal/testenv/faultnet"
	"github.com/seckill/seckill/tools/harness"
)

// lockServers are a stage's lock servers. Each kind sets the fields that apply to it.
type lockServers struct {
	redis       []*testenv.Redis
	redisWire   *faultnet.Tripwire
	sentinel    *testenv.SentinelGroup
	cluster     *testenv.RedisCluster
	lockInMySQL bool
	// heldLocks lists the locks that the servers hold.
	heldLocks func(context.Context) ([]string, error)
	// expiries is the server's own count of the sessions that it has expired.
	expiries counter
}

// A lockRoute tells an instance how to find its lock servers.
type lockRoute struct {
	harness.Lock
	upstream string // of a lone server, which each instance reaches through a link of its own
}

func direct(name string, addrs ...string) lockRoute {
	return lockRoute{Lock: harness.Lock{Name: name, Addrs: addrs}}
}

func noLock(_ context.Context, s *stage) (lockRoute, error) {
	s.heldLocks = func(context.Context) ([]string, error) { return nil, nil }
	return direct("none"), nil
}

func oneRedis(ctx context.Context, s *stage) (lockRoute, error) {
	lock, err := s.StartLock(ctx, "redis")
	if err != nil {
		return lockRoute{}, err
	}
	s.addRedis(lock.Redis)
	if s.redisWire, err = harness.Start(ctx, &s.Rig, faultnet.StartTripwire, lock.Redis[0].Addr); err != nil {
		return lockRoute{}, err
	}
	return lockRoute{lock, s.redisWire.Addr}, nil
}

func sentinel(ctx context.Context, s *stage) (_ lockRoute, err error) {
	if s.sentinel, err = harness.Start(ctx, &s.Rig, testenv.StartSentinel, testenv.SentinelOptions{}); err != nil {
		return lockRoute{}, err
	}
	s.processes["sentinel"] = s.sentinel.Sentinels[0].Process
	s.addRedis(s.sentinel.Nodes)
	return direct("redis", s.sentinel.URL()), nil
}

func redisCluster(ctx context.Context, s *stage) (_ lockRoute, err error) {
	// The timeout holds the cluster back, so that the outage is long enough to judge.
	options := testenv.RedisClusterOptions{Replicas: true, NodeTimeout: max(orderTimeout, lockTTL)}
	if s.cluster, err = harness.Start(ctx, &s.Rig, testenv.StartRedisCluster, options); err != nil {
		return lockRoute{}, err
	}
	s.addRedis(s.cluster.Nodes)
	return direct("redis", s.cluster.URL()), nil
}

func redlock(ctx context.Context, s *stage) (lockRoute, error) {
	lock, err := s.StartLock(ctx, "redlock")
	s.addRedis(lock.Redis)
	return lockRoute{Lock: lock}, err
}

func (s *stage) addRedis(nodes []*testenv.Redis) {
	s.redis, s.heldLocks = nodes, s.redisLocks
	for n, node := range nodes {
		s.processes[fmt.Sprint("redis-", n+1)] = node.Process
	}
}

func (s *stage) redisLocks(ctx context.Context) (held []string, err error) {
	for _, node := range s.redis {
		client := node.Client()
		keys, err := client.Keys(ctx, "seckill:lock:*").Result()
		if err := errors.Join(err, client.Close()); err != nil {
			return nil, err
		}
		held = append(held, keys...)
	}
	return held, nil
}

func zooKeeper(ctx context.Context, s *stage) (lockRoute, error) {
	lock, err := s.StartLock(ctx, "zookeeper")
	if err != nil {
		return lockRoute{}, err
	}
	server := lock.ZooKeeper
	s.processes["zookeeper"] = server.Process
	s.heldLocks = func(ctx context.Context) (held []string, err error) {
		dump, err := server.Ask(ctx, "dump") // lists every ephemeral node
		for word := range strings.FieldsSeq(dump) {
			if strings.HasPrefix(word, "/seckill/") {
				held = append(held, word)
			}
		}
		return held, err
	}
	s.expiries = func(ctx context.Context) (int, error) {
		text, err := server.Ask(ctx, "mntr")
		if err != nil {
			return 0, err
		}
		return harness.Metrics(text).Sum("zk_stale_sessions_expired")
	}
	return lockRoute{lock, server.Addr}, nil
}

func etcd(ctx context.Context, s *stage) (lockRoute, error) {
	lock, err := s.StartLock(ctx, "etcd")
	if err != nil {
		return lockRoute{}, err
	}
	server := lock.Etcd
	s.processes["etcd"] = server.Process
	client, err := clientv3.New(clientv3.Config{Endpoints: []string{server.Addr}})
	if err != nil {
		return lockRoute{}, err
	}
	s.OnStop(client.Close)
	s.heldLocks = func(ctx context.Context) (held []string, err error) {
		ctx, cancel := context.WithTimeout(ctx, waitLimit)
		defer cancel()
		reply, err := client.Get(ctx, "seckill/", clientv3.WithPrefix())
		if err != nil {
			return nil, err
		}
		for _, pair := range reply.Kvs {
			held = append(held, string(pair.Key))
		}
		return held, nil
	}
	s.expiries = metricAt("etcd_debugging_server_lease_expired_total", "http://"+server.Addr)
	return lockRoute{lock, server.Addr}, nil
}

// mysqlLock is a lock in the sale's own database. held is its rows that stand for a lock.
func mysqlLock(name, held string) func(context.Context, *stage) (lockRoute, error) {
	return func(_ context.Context, s *stage) (lockRoute, error) {
		s.lockInMySQL = true
		s.history.MaxSessions += lockSessions
		s.heldLocks = func(ctx context.Context) ([]string, error) {
			var names string
			err := s.db.QueryRowContext(ctx, "SELECT COALESCE(GROUP_CONCAT(name SEPARATOR ' '), '') FROM "+held).Scan(&names)
			return strings.Fields(names), err
		}
		return direct(name), nil
	}
}
