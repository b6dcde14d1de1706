package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"time"

	"github.com/seckill/seckill/internal/auth"
	"github.com/seckill/seckill/internal/lock/backend"
	"github.com/seckill/seckill/internal/repo"
	"github.com/seckill/seckill/migrations"
)

const (
	pingTimeout  = 2 * time.Second
	pingInterval = 200 * time.Millisecond
)

type serveCommand struct {
	Service     serviceSettings  `embed:""`
	Database    databaseSettings `embed:""`
	Locks       lockSettings     `embed:""`
	Identity    authSettings     `embed:""`
	DemoVoucher bool             `env:"SECKILL_DEMO_VOUCHER" help:"Create voucher 1 with 100 units, unless it exists."`
}

func (c *serveCommand) check() error {
	return errors.Join(c.Service.check(), c.Database.check())
}

// Run checks every setting, then waits for the servers, then serves.
func (c *serveCommand) Run(ctx context.Context) error {
	if err := c.check(); err != nil {
		return err
	}
	logger := c.Service.logger()

	// Keys must go on being refreshed while the last requests are answered.
	authCtx, stopAuth := context.WithCancel(context.WithoutCancel(ctx))
	defer stopAuth()
	authenticator, err := auth.New(authCtx, c.authConfig(logger))
	if err != nil {
		return err
	}
	locks, err := backend.Open(c.lockConfig(logger))
	if err != nil {
		return err
	}
	defer closeLogged(logger, "lock", locks)

	store, err := c.Database.open(ctx, c.Service.OrderTimeout, logger, (*repo.Store).Ping)
	if err != nil {
		return err
	}
	defer closeLogged(logger, "database", store)
	if backend.UsesMySQL(c.Locks.Lock) && !store.CanKeepBuyerLocks() {
		return fmt.Errorf("SECKILL_LOCK: %s cannot work on Vitess, since it needs every order to pass through one MySQL; "+
			"use redis, redlock, zookeeper or etcd", strings.TrimSpace(c.Locks.Lock))
	}
	if err := store.CheckServer(ctx); err != nil {
		return fmt.Errorf("cannot use %s: %w", mysqlServer, err)
	}
	if err := c.Database.migrate(ctx); err != nil {
		return err
	}

	err = waitFor(ctx, c.Locks.server(), locks.Ping, c.Database.StartupTimeout, logger)
	if err != nil && (!c.Service.proceedsWithoutLock() || ctx.Err() != nil) {
		return err
	}
	if err != nil {
		logger.Error("starting without the lock", "error", err)
	}

	return app{
		settings: c.Service, store: store, storeReady: store.Ready, safeguards: store.Safeguards, locks: locks, logger: logger,
		auth: authenticator, authMode: c.Identity.Auth, demoVoucher: c.DemoVoucher,
	}.run(ctx)
}

func (c *serveCommand) authConfig(logger *slog.Logger) auth.Config {
	config := c.Identity.Signing.authConfig()
	config.Mode = c.Identity.Auth
	config.JWKSURL = c.Identity.JWKSURL
	config.JWTRolesClaim = c.Identity.JWTRolesClaim
	config.Tokens = c.Service.roleTokens(c.Identity.AdminToken)
	config.DataKey, config.TrustClaimsHeader = auth.DataKey(c.Service.DataKey), c.Service.TrustClaimsHeader
	config.Logger = logger
	return config
}

func (s signingSettings) authConfig() auth.Config {
	return auth.Config{
		Mode: auth.ModeJWT, JWTSecret: s.JWTSecret, JWTSecretFile: s.JWTSecretFile,
		JWTAlgorithm: s.JWTAlgorithm, JWTIssuer: s.JWTIssuer, JWTAudience: s.JWTAudience,
	}
}

func (c *serveCommand) lockConfig(logger *slog.Logger) backend.Config {
	return backend.Config{
		Name:           c.Locks.Lock,
		TTL:            c.Service.LockTTL,
		RedisURL:       c.Locks.RedisURL,
		RedisCAFile:    c.Locks.RedisCAFile,
		RedisReplicas:  c.Locks.RedisReplicas,
		RedlockURLs:    tidyList(c.Locks.RedlockURLs),
		ZooKeeperAddrs: tidyList(c.Locks.ZooKeeperAddrs),
		EtcdEndpoints:  tidyList(c.Locks.EtcdEndpoints),
		MySQLDSN:       c.Database.MySQLDSN,
		Logger:         logger,
	}
}

const mysqlServer = "MySQL (SECKILL_MYSQL_DSN)"

// server names what the chosen lock needs, and the setting that points to it.
func (l lockSettings) server() string {
	switch l.Lock {
	case "redis":
		return "Redis (SECKILL_REDIS_URL)"
	case "redlock":
		return "a majority of the Redis nodes (SECKILL_REDLOCK_URLS)"
	case "zookeeper":
		return "ZooKeeper (SECKILL_ZOOKEEPER_ADDRS)"
	case "etcd":
		return "etcd (SECKILL_ETCD_ENDPOINTS)"
	default:
		return mysqlServer
	}
}

// open waits until the database has said what it is, and passes ping.
func (d *databaseSettings) open(
	ctx context.Context, timeout time.Duration, logger *slog.Logger, ping func(*repo.Store, context.Context) error,
) (store *repo.Store, err error) {
	config := repo.MySQLConfig{DSN: d.MySQLDSN, MaxConns: d.MySQLMaxConns, Timeout: timeout, Logger: logger}
	err = waitFor(ctx, mysqlServer, func(ctx context.Context) (err error) {
		if store == nil {
			if store, err = repo.Open(ctx, config); err != nil {
				return err
			}
		}
		return ping(store, ctx)
	}, d.StartupTimeout, logger)
	if err != nil && store != nil {
		closeLogged(logger, "database", store)
	}
	return store, err
}

func (d *databaseSettings) migrate(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, d.StartupTimeout)
	defer cancel()
	if err := migrations.Up(ctx, d.MySQLDSN); err != nil {
		return fmt.Errorf("cannot migrate the schema: %w", err)
	}
	return nil
}

// waitFor pings a server until it answers or patience runs out.
func waitFor(ctx context.Context, server string, ping func(context.Context) error, patience time.Duration, logger *slog.Logger) error {
	giveUp := time.After(patience)
	for attempt := 0; ; attempt++ {
		pingCtx, cancel := context.WithTimeout(ctx, pingTimeout)
		err := ping(pingCtx)
		cancel()
		if err == nil {
			return nil
		}
		if attempt == 0 {
			logger.Warn("waiting for "+server, "error", err)
		}
		select {
		case <-time.After(pingInterval):
		case <-giveUp:
			return fmt.Errorf("cannot reach %s after %s: %w", server, patience, err)
		case <-ctx.Done():
			return fmt.Errorf("stopped while waiting for %s: %w", server, err)
		}
	}
}

func closeLogged(logger *slog.Logger, what string, c io.Closer) {
	if err := c.Close(); err != nil {
		logger.Warn("cannot close the "+what, "error", err)
	}
}
