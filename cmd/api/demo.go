package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/alicebob/miniredis/v2"

	"github.com/seckill/seckill/internal/auth"
	"github.com/seckill/seckill/internal/lock/backend"
	"github.com/seckill/seckill/internal/repo"
)

const demoGreeting = `
seckill is running on embedded stores, which last until you stop it.
Open http://%[1]s/ (admin token: demo), or buy voucher 1:

  curl -i %[1]s/voucher-order -H 'X-User-Id: 42' -d '{"voucher_id": 1}'

`

type demoCommand struct {
	Service serviceSettings `embed:""`
}

// Run serves on SQLite and an embedded Redis, through the same code as serve.
func (c *demoCommand) Run(ctx context.Context) (err error) {
	if err := c.Service.check(); err != nil {
		return err
	}
	logger := c.Service.logger()
	c.Service.DataKey = cmp.Or(c.Service.DataKey, rand.Text()+rand.Text())
	authenticator, err := auth.New(ctx, auth.Config{
		Mode: auth.ModeHeader, Tokens: c.Service.roleTokens([]string{"demo"}), Logger: logger,
		DataKey: auth.DataKey(c.Service.DataKey), TrustClaimsHeader: c.Service.TrustClaimsHeader,
	})
	if err != nil {
		return err
	}

	dir, err := os.MkdirTemp("", "seckill-demo-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	store, err := repo.OpenSQLite(filepath.Join(dir, "demo.db"), c.Service.OrderTimeout)
	if err != nil {
		return err
	}
	defer closeLogged(logger, "database", store)

	redis, err := miniredis.Run()
	if err != nil {
		return err
	}
	defer redis.Close()
	defer inBackground(ctx, func(ctx context.Context) { keepTime(ctx, redis) })()
	locks, err := backend.Open(backend.Config{Name: "redis", RedisURL: "redis://" + redis.Addr(), TTL: c.Service.LockTTL, Logger: logger})
	if err != nil {
		return err
	}
	defer closeLogged(logger, "lock", locks)

	return app{
		settings: c.Service, store: store, storeReady: store.Ping, locks: locks, logger: logger,
		auth: authenticator, authMode: auth.ModeHeader, demoVoucher: true,
		onListen: func(addr string) { fmt.Printf(demoGreeting, reachable(addr)) },
	}.run(ctx)
}

// keepTime makes keys expire, which in miniredis they do only when told to.
func keepTime(ctx context.Context, redis *miniredis.Miniredis) {
	const step = 25 * time.Millisecond
	ticker := time.NewTicker(step)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			redis.FastForward(step)
		case <-ctx.Done():
			return
		}
	}
}
