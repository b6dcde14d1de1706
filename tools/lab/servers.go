package main

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"

	"golang.org/x/sync/errgroup"

	"github.com/seckill/seckill/internal/repo"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/migrations"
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
	mysql *testenv.MySQL
	redis [3]*testenv.Redis // independent; a lock on one Redis uses the first
	etcd  *testenv.Etcd

	dsn      string
	redisURL string
	db       *sql.DB     // for the textbook's statements, and for measuring
	store    *repo.Store // the product's way into the same database
}

// start starts what the experiments need. Call stop even if it fails.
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
		group.Go(func() error { return s.startRedis(ctx) })
	}
	if needed&needsEtcd != 0 {
		group.Go(func() (err error) {
			s.etcd, err = testenv.StartEtcd(ctx, testenv.EtcdOptions{})
			return err
		})
	}
	return group.Wait()
}

func (s *servers) startRedis(ctx context.Context) (err error) {
	for i := range s.redis {
		if s.redis[i], err = testenv.StartRedis(ctx, testenv.RedisOptions{}); err != nil {
			return err
		}
	}
	s.redisURL = s.redis[0].URL()
	return nil
}

func (s *servers) startMySQL(ctx context.Context) (err error) {
	if s.mysql, err = testenv.StartMySQL(ctx, testenv.MySQLOptions{NoSync: true}); err != nil {
		return err
	}
	if s.dsn, err = s.mysql.CreateDatabase(ctx); err != nil {
		return err
	}
	if err := migrations.Up(ctx, s.dsn); err != nil {
		return err
	}
	s.dsn += "?clientFoundRows=true" // an UPDATE counts the rows that it matched, changed or not
	if s.db, err = sql.Open("mysql", s.dsn); err != nil {
		return err
	}
	for _, statement := range textbookSchema {
		if _, err := s.db.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	s.store, err = repo.OpenMySQL(repo.MySQLConfig{DSN: s.dsn, MaxConns: crowd, Timeout: patience, Logger: quiet})
	return err
}

func (s *servers) stop() error {
	var errs []error
	if s.store != nil {
		errs = append(errs, s.store.Close())
	}
	if s.db != nil {
		errs = append(errs, s.db.Close())
	}
	if s.mysql != nil {
		errs = append(errs, s.mysql.Stop())
	}
	if s.etcd != nil {
		errs = append(errs, s.etcd.Stop())
	}
	for _, redis := range s.redis {
		if redis != nil {
			errs = append(errs, redis.Stop())
		}
	}
	return errors.Join(errs...)
}
