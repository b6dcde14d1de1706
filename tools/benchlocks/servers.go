package main

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/seckill/seckill/internal/lock/backend"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/migrations"
)

const (
	ttl          = 5 * time.Second // the service's default
	redlockNodes = 3
)

// cleanups run in the reverse of the order in which they were added.
type cleanups []func() error

func (c *cleanups) add(cleanup func() error) { *c = append(*c, cleanup) }

func (c *cleanups) run() (err error) {
	for _, cleanup := range slices.Backward(*c) {
		err = errors.Join(err, cleanup())
	}
	*c = nil
	return err
}

// A bench is what all back ends share.
type bench struct {
	flags
	cleanups     cleanups
	mysql        *testenv.MySQL
	mysqlVersion string
}

func (b *bench) start(ctx context.Context) (err error) {
	if _, err := testenv.ServiceBinary(); err != nil {
		return err
	}
	if b.mysql, err = testenv.StartDatabaseServer(ctx, testenv.MySQLOptions{}); err != nil {
		return err
	}
	b.cleanups.add(b.mysql.Stop)
	db, err := sql.Open("mysql", b.mysql.DSN(""))
	if err != nil {
		return err
	}
	return errors.Join(db.QueryRowContext(ctx, "SELECT VERSION()").Scan(&b.mysqlVersion), db.Close())
}

// A site is one back end's servers, and an empty database.
type site struct {
	cleanups cleanups
	config   backend.Config
}

func (s *site) start(ctx context.Context, name string, mysql *testenv.MySQL) error {
	dsn, err := mysql.CreateDatabase(ctx)
	if err != nil {
		return err
	}
	s.config = backend.Config{Name: name, TTL: ttl, MySQLDSN: dsn}
	switch name {
	case "redis":
		if s.config.RedisURL, err = s.startRedis(ctx); err != nil {
			return err
		}
	case "redlock":
		for range redlockNodes {
			url, err := s.startRedis(ctx)
			if err != nil {
				return err
			}
			s.config.RedlockURLs = append(s.config.RedlockURLs, url)
		}
	case "zookeeper":
		server, err := testenv.StartZooKeeper(ctx, testenv.ZooKeeperOptions{})
		if err != nil {
			return err
		}
		s.cleanups.add(server.Stop)
		s.config.ZooKeeperAddrs = []string{server.Addr}
	case "etcd":
		server, err := testenv.StartEtcd(ctx, testenv.EtcdOptions{})
		if err != nil {
			return err
		}
		s.cleanups.add(server.Stop)
		s.config.EtcdEndpoints = []string{server.Addr}
	}
	return migrations.Up(ctx, dsn)
}

func (s *site) startRedis(ctx context.Context) (url string, err error) {
	server, err := testenv.StartRedis(ctx, testenv.RedisOptions{})
	if err != nil {
		return "", err
	}
	s.cleanups.add(server.Stop)
	return server.URL(), nil
}

// settings are the service's, for the same servers as config.
func (s *site) settings() map[string]string {
	env := map[string]string{"SECKILL_AUTH": "header", "SECKILL_ADMIN_TOKEN": testenv.AdminToken}
	for name, value := range map[string]string{
		"SECKILL_LOCK":            s.config.Name,
		"SECKILL_MYSQL_DSN":       s.config.MySQLDSN,
		"SECKILL_REDIS_URL":       s.config.RedisURL,
		"SECKILL_REDLOCK_URLS":    strings.Join(s.config.RedlockURLs, ","),
		"SECKILL_ZOOKEEPER_ADDRS": strings.Join(s.config.ZooKeeperAddrs, ","),
		"SECKILL_ETCD_ENDPOINTS":  strings.Join(s.config.EtcdEndpoints, ","),
	} {
		if value != "" {
			env[name] = value
		}
	}
	return env
}
