package main

import (
	"context"
	"database/sql"
	"log/slog"

	"golang.org/x/sync/errgroup"

	"github.com/seckill/seckill/internal/repo"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/migrations"
	"github.com/seckill/seckill/tools/harness"
)

// needs are the servers that an experiment shares with the others.
type needs uint8

const (
	needsMySQL needs = 1 << iota
	needsRedis
	needsEtcd
)

// quiet takes the product's logs: the timeline tells the same story.
var quiet = slog.New(slog.DiscardHandler)

// servers last for the whole run. Every trial has a voucher of its own on them,
// and a trial that kills a server starts that one itself.
type servers struct {
	rig   harness.Rig
	redis []*testenv.Redis // three independent ones; a lock on one Redis uses the first
	etcd  *testenv.Etcd

	dsn      string
	redisURL string
	db       *sql.DB     // for the textbook's statements, and for measuring
	store    *repo.Store // the product's way into the same database
}

// start starts what the experiments need. Stop the rig even if it fails.
func (s *servers) start(ctx context.Context, experiments []experiment) error {
	var needed needs
	for _, e := range experiments {
		needed |= e.needs
	}
	group, ctx := errgroup.WithContext(ctx)
	if needed&needsMySQL != 0 {
		group.Go(func() error { return s.startMySQL(ctx) })
	}
	if needed&needsRedis != 0 {
		group.Go(func() error {
			redlock, err := s.rig.StartLock(ctx, "redlock")
			if err == nil {
				s.redis, s.redisURL = redlock.Redis, redlock.Addrs[0]
			}
			return err
		})
	}
	if needed&needsEtcd != 0 {
		group.Go(func() (err error) {
			s.etcd, err = harness.Start(ctx, &s.rig, testenv.StartEtcd, testenv.EtcdOptions{})
			return err
		})
	}
	return group.Wait()
}

func (s *servers) startMySQL(ctx context.Context) error {
	mysql, err := harness.Start(ctx, &s.rig, testenv.StartMySQL, testenv.MySQLOptions{NoSync: true})
	if err != nil {
		return err
	}
	if s.dsn, err = mysql.CreateDatabase(ctx); err != nil {
		return err
	}
	if err := migrations.Up(ctx, s.dsn); err != nil {
		return err
	}
	s.dsn += "?clientFoundRows=true" // an UPDATE counts the rows that it matched, changed or not
	if s.db, err = s.rig.OpenDB(s.dsn); err != nil {
		return err
	}
	for _, statement := range textbookSchema {
		if _, err := s.db.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	s.store, err = repo.OpenMySQL(repo.MySQLConfig{DSN: s.dsn, MaxConns: crowd, Timeout: patience, Logger: quiet})
	if err == nil {
		s.rig.OnStop(s.store.Close)
	}
	return err
}
