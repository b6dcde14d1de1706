package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/internal/testenv/faultnet"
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

// lockSettings tell an instance how to find its lock servers.
type lockSettings struct {
	fixed map[string]string
	// A lone server at upstream is reached through a link of the instance's own,
	// whose address goes after scheme in the variable addressIn.
	upstream, addressIn, scheme string
}

func noLock(_ context.Context, s *stage) (lockSettings, error) {
	s.heldLocks = func(context.Context) ([]string, error) { return nil, nil }
	return lockSettings{fixed: map[string]string{"SECKILL_LOCK": "none"}}, nil
}

func oneRedis(ctx context.Context, s *stage) (lockSettings, error) {
	node, err := own(ctx, s, testenv.StartRedis, testenv.RedisOptions{})
	if err != nil {
		return lockSettings{}, err
	}
	s.addRedis(node)
	if s.redisWire, err = own(ctx, s, faultnet.StartTripwire, node.Addr); err != nil {
		return lockSettings{}, err
	}
	return lockSettings{upstream: s.redisWire.Addr, addressIn: "SECKILL_REDIS_URL", scheme: "redis://"}, nil
}

func sentinel(ctx context.Context, s *stage) (_ lockSettings, err error) {
	if s.sentinel, err = own(ctx, s, testenv.StartSentinel, testenv.SentinelOptions{}); err != nil {
		return lockSettings{}, err
	}
	s.processes["sentinel"] = s.sentinel.Sentinels[0].Process
	for _, node := range s.sentinel.Nodes {
		s.addRedis(node)
	}
	return lockSettings{fixed: map[string]string{"SECKILL_REDIS_URL": s.sentinel.URL()}}, nil
}

func redisCluster(ctx context.Context, s *stage) (_ lockSettings, err error) {
	// The timeout holds the cluster back, so that the outage is long enough to judge.
	options := testenv.RedisClusterOptions{Replicas: true, NodeTimeout: max(orderTimeout, lockTTL)}
	if s.cluster, err = own(ctx, s, testenv.StartRedisCluster, options); err != nil {
		return lockSettings{}, err
	}
	for _, node := range s.cluster.Nodes {
		s.addRedis(node)
	}
	return lockSettings{fixed: map[string]string{"SECKILL_REDIS_URL": s.cluster.URL()}}, nil
}

func redlock(ctx context.Context, s *stage) (lockSettings, error) {
	var urls []string
	for range 3 {
		node, err := own(ctx, s, testenv.StartRedis, testenv.RedisOptions{})
		if err != nil {
			return lockSettings{}, err
		}
		s.addRedis(node)
		urls = append(urls, node.URL())
	}
	return lockSettings{fixed: map[string]string{
		"SECKILL_LOCK": "redlock", "SECKILL_REDLOCK_URLS": strings.Join(urls, ","),
	}}, nil
}

func (s *stage) addRedis(node *testenv.Redis) {
	s.redis = append(s.redis, node)
	s.processes[fmt.Sprint("redis-", len(s.redis))] = node.Process
	s.heldLocks = s.redisLocks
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

func zooKeeper(ctx context.Context, s *stage) (lockSettings, error) {
	server, err := own(ctx, s, testenv.StartZooKeeper, testenv.ZooKeeperOptions{})
	if err != nil {
		return lockSettings{}, err
	}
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
		return parseMetrics(text).read("zk_stale_sessions_expired")
	}
	return lockSettings{
		fixed:    map[string]string{"SECKILL_LOCK": "zookeeper"},
		upstream: server.Addr, addressIn: "SECKILL_ZOOKEEPER_ADDRS",
	}, nil
}

func etcd(ctx context.Context, s *stage) (lockSettings, error) {
	server, err := own(ctx, s, testenv.StartEtcd, testenv.EtcdOptions{})
	if err != nil {
		return lockSettings{}, err
	}
	s.processes["etcd"] = server.Process
	client, err := clientv3.New(clientv3.Config{Endpoints: []string{server.Addr}})
	if err != nil {
		return lockSettings{}, err
	}
	s.stops = append(s.stops, client.Close)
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
	return lockSettings{
		fixed:    map[string]string{"SECKILL_LOCK": "etcd"},
		upstream: server.Addr, addressIn: "SECKILL_ETCD_ENDPOINTS",
	}, nil
}

// mysqlLock is a lock in the sale's own database. held is its rows that stand for a lock.
func mysqlLock(name, held string) func(context.Context, *stage) (lockSettings, error) {
	return func(_ context.Context, s *stage) (lockSettings, error) {
		s.lockInMySQL = true
		s.history.MaxSessions += lockSessions
		s.heldLocks = func(ctx context.Context) ([]string, error) {
			var names string
			err := s.db.QueryRowContext(ctx, "SELECT COALESCE(GROUP_CONCAT(name SEPARATOR ' '), '') FROM "+held).Scan(&names)
			return strings.Fields(names), err
		}
		return lockSettings{fixed: map[string]string{"SECKILL_LOCK": name}}, nil
	}
}
