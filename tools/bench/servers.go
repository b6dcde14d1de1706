package main

import (
	"context"
	"database/sql"
	"fmt"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/tools/harness"
)

// A bench is the servers that all trials share, and the results so far.
type bench struct {
	flags
	harness.Rig
	wrk         string
	mysql       *testenv.MySQL
	lock        harness.Lock
	root        *sql.DB
	redisClient *redis.Client // nil in the comparison of locks
	databases   map[table]*database

	runs        runs
	profileName string // of the trial under way, if it is to be profiled
}

func (b *bench) start(ctx context.Context) (err error) {
	if b.wrk, err = testenv.Find("wrk"); err != nil {
		return err
	}
	if err := b.startServers(ctx, testenv.StartMySQL, "redis"); err != nil {
		return err
	}
	b.redisClient = b.lock.Redis[0].Client()
	b.OnStop(b.redisClient.Close)
	return nil
}

func (b *bench) startServers(ctx context.Context, startMySQL func(context.Context, testenv.MySQLOptions) (*testenv.MySQL, error), lock string) (err error) {
	if b.Binary == "" {
		if b.Binary, err = testenv.ServiceBinary(); err != nil {
			return err
		}
	}
	if b.mysql, err = harness.Start(ctx, &b.Rig, startMySQL, testenv.MySQLOptions{Args: b.MySQLArg}); err != nil {
		return err
	}
	if b.lock, err = b.StartLock(ctx, lock); err != nil {
		return err
	}
	b.databases = map[table]*database{}
	b.root, err = b.open(b.mysql.DSN(""))
	return err
}

// open returns a pool of one connection, so that session settings and locks hold
// from one statement to the next.
func (b *bench) open(dsn string) (*sql.DB, error) {
	db, err := b.OpenDB(dsn)
	if err == nil {
		db.SetMaxOpenConns(1)
	}
	return db, err
}

// work is what the servers have been asked to do, by their own count.
type work struct{ statements, redisCommands int64 }

// workDuring counts what the servers do while load runs, for whatever reason.
func (b *bench) workDuring(ctx context.Context, load func() error) (work, error) {
	before, err := b.workSoFar(ctx)
	if err != nil {
		return work{}, err
	}
	if err := load(); err != nil {
		return work{}, err
	}
	after, err := b.workSoFar(ctx)
	// Each server counts one of the two readings.
	return work{after.statements - before.statements - 1, after.redisCommands - before.redisCommands - 1}, err
}

func (b *bench) workSoFar(ctx context.Context) (w work, err error) {
	var name string
	if err := b.root.QueryRowContext(ctx, "SHOW GLOBAL STATUS LIKE 'Questions'").Scan(&name, &w.statements); err != nil {
		return w, err
	}
	info, err := b.redisClient.Info(ctx, "commandstats").Result()
	if err != nil {
		return w, err
	}
	for line := range strings.Lines(info) { // cmdstat_set:calls=12,usec=…
		if _, rest, found := strings.Cut(line, ":calls="); found {
			digits, _, _ := strings.Cut(rest, ",")
			calls, err := strconv.ParseInt(digits, 10, 64)
			if err != nil {
				return w, fmt.Errorf("INFO commandstats: %w", err)
			}
			w.redisCommands += calls
		}
	}
	return w, nil
}
