// Package backend opens the lock back end that the settings name.
package backend

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/seckill/seckill/internal/lock"
	"github.com/seckill/seckill/internal/lock/etcdlock"
	"github.com/seckill/seckill/internal/lock/locallock"
	"github.com/seckill/seckill/internal/lock/mysqllock"
	"github.com/seckill/seckill/internal/lock/nolock"
	"github.com/seckill/seckill/internal/lock/redislock"
	"github.com/seckill/seckill/internal/lock/zklock"
)

// Names are the values of SECKILL_LOCK.
var Names = []string{
	"redis", "redlock", "zookeeper", "etcd", "mysql-unique", "mysql-optimistic", "mysql-row", "local", "none",
}

// UsesMySQL reports whether the named back end keeps its locks in the service's database.
func UsesMySQL(name string) bool { return strings.HasPrefix(tidyName(name), "mysql-") }

func tidyName(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

// Config holds the settings of every back end. Only the named one's are read.
type Config struct {
	Name           string
	TTL            time.Duration
	RedisURL       string
	RedisCAFile    string
	RedisReplicas  int
	RedlockURLs    []string
	ZooKeeperAddrs []string
	EtcdEndpoints  []string
	MySQLDSN       string
	Logger         *slog.Logger
}

// Open checks the settings and returns the back end, without waiting for its
// servers. An error names the setting at fault.
func Open(c Config) (lock.Backend, error) {
	switch {
	case c.TTL < time.Millisecond:
		return nil, fmt.Errorf("SECKILL_LOCK_TTL: %v is too short; try 5s", c.TTL)
	case c.RedisReplicas < 0:
		return nil, fmt.Errorf("SECKILL_REDIS_REPLICAS: %d is negative", c.RedisReplicas)
	}
	c.Logger = cmp.Or(c.Logger, slog.Default())
	b, setting, err := open(c)
	if errors.Is(err, redislock.ErrCAFile) {
		setting = "SECKILL_REDIS_CA_FILE"
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", setting, err)
	}
	return b, nil
}

// open also returns the setting that says where the back end's servers are.
func open(c Config) (b lock.Backend, setting string, err error) {
	redis := redislock.Options{TTL: c.TTL, CAFile: c.RedisCAFile, Replicas: c.RedisReplicas, Logger: c.Logger}
	switch tidyName(c.Name) {
	case "redis":
		b, err = redislock.New(c.RedisURL, redis)
		return b, "SECKILL_REDIS_URL", err
	case "redlock":
		b, err = redislock.NewRedlock(entries(c.RedlockURLs), redis)
		return b, "SECKILL_REDLOCK_URLS", err
	case "zookeeper":
		b, err = zklock.New(entries(c.ZooKeeperAddrs), c.TTL, c.Logger)
		return b, "SECKILL_ZOOKEEPER_ADDRS", err
	case "etcd":
		b, err = etcdlock.New(entries(c.EtcdEndpoints), c.TTL, c.Logger)
		return b, "SECKILL_ETCD_ENDPOINTS", err
	case "mysql-unique":
		b, err = mysqllock.NewUnique(c.MySQLDSN, c.TTL, c.Logger)
		return b, "SECKILL_MYSQL_DSN", err
	case "mysql-optimistic":
		b, err = mysqllock.NewOptimistic(c.MySQLDSN, c.TTL, c.Logger)
		return b, "SECKILL_MYSQL_DSN", err
	case "mysql-row":
		b, err = mysqllock.NewRow(c.MySQLDSN, c.TTL, c.Logger)
		return b, "SECKILL_MYSQL_DSN", err
	case "local":
		return locallock.New(), "", nil
	case "none":
		return nolock.New(), "", nil
	default:
		return nil, "SECKILL_LOCK", fmt.Errorf("%q is not one of %s", c.Name, strings.Join(Names, ", "))
	}
}

// entries forgives the spaces and stray commas of a list typed by hand.
func entries(list []string) []string {
	var kept []string
	for _, entry := range list {
		if entry = strings.TrimSpace(entry); entry != "" {
			kept = append(kept, entry)
		}
	}
	return kept
}
