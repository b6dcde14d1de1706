package harness

import (
	"context"
	"strings"

	"github.com/seckill/seckill/internal/testenv"
)

// A Lock is a lock back end and its servers. Those that live in MySQL or in the
// service have none.
type Lock struct {
	Name  string   // as SECKILL_LOCK takes it
	Addrs []string // as the service takes them: URLs for Redis, otherwise host:port

	Redis     []*testenv.Redis
	ZooKeeper *testenv.ZooKeeper
	Etcd      *testenv.Etcd
}

// StartLock starts the named back end's servers: three for Redlock, otherwise one.
func (r *Rig) StartLock(ctx context.Context, name string) (l Lock, err error) {
	l.Name = name
	for range map[string]int{"redis": 1, "redlock": 3}[name] {
		node, err := Start(ctx, r, testenv.StartRedis, testenv.RedisOptions{})
		if err != nil {
			return Lock{}, err
		}
		l.Redis, l.Addrs = append(l.Redis, node), append(l.Addrs, node.URL())
	}
	switch name {
	case "zookeeper":
		if l.ZooKeeper, err = Start(ctx, r, testenv.StartZooKeeper, testenv.ZooKeeperOptions{}); err == nil {
			l.Addrs = []string{l.ZooKeeper.Addr}
		}
	case "etcd":
		if l.Etcd, err = Start(ctx, r, testenv.StartEtcd, testenv.EtcdOptions{}); err == nil {
			l.Addrs = []string{l.Etcd.Addr}
		}
	}
	return l, err
}

// Via returns the lock as it is reached through a proxy for its one server.
func (l Lock) Via(proxyAddr string) Lock {
	if l.Name == "redis" {
		proxyAddr = "redis://" + proxyAddr
	}
	l.Addrs = []string{proxyAddr}
	return l
}

var addressSettings = map[string]string{
	"redis":     "SECKILL_REDIS_URL",
	"redlock":   "SECKILL_REDLOCK_URLS",
	"zookeeper": "SECKILL_ZOOKEEPER_ADDRS",
	"etcd":      "SECKILL_ETCD_ENDPOINTS",
}

// Settings make an instance use this lock.
func (l Lock) Settings() map[string]string {
	env := map[string]string{"SECKILL_LOCK": l.Name}
	if setting, hasServers := addressSettings[l.Name]; hasServers {
		env[setting] = strings.Join(l.Addrs, ",")
	}
	return env
}
