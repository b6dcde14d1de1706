package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/seckill/seckill/internal/testenv"
)

// A bench is the servers that all trials share, and the results so far.
type bench struct {
	flags
	wrk         string
	mysql       *testenv.MySQL
	redis       *testenv.Redis
	root        *sql.DB
	redisClient *redis.Client
	databases   map[table]*database
	cleanups    []func() error

	runs        runs
	profileName string // of the trial under way, if it is to be profiled
}

func (b *bench) start(ctx context.Context) (err error) {
	if b.wrk, err = testenv.Find("wrk"); err != nil {
		return err
	}
	if b.Binary == "" {
		if b.Binary, err = testenv.ServiceBinary(); err != nil {
			return err
		}
	}
	if b.mysql, err = testenv.StartMySQL(ctx, testenv.MySQLOptions{Args: b.MySQLArg}); err != nil {
		return err
	}
	b.cleanups = append(b.cleanups, b.mysql.Stop)
	if b.redis, err = testenv.StartRedis(ctx, testenv.RedisOptions{}); err != nil {
		return err
	}
	b.redisClient = b.redis.Client()
	b.cleanups = append(b.cleanups, b.redis.Stop, b.redisClient.Close)
	b.databases = map[table]*database{}
	b.root, err = b.open(b.mysql.DSN(""))
	return err
}

// open returns a pool of one connection, so that session settings and locks hold
// from one statement to the next.
func (b *bench) open(dsn string) (*sql.DB, error) {
	db, err := sql.Open("mysql", dsn)
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	b.cleanups = append(b.cleanups, db.Close)
	return db, nil
}

func (b *bench) stop() (err error) {
	for _, cleanup := range slices.Backward(b.cleanups) {
		err = errors.Join(err, cleanup())
	}
	return err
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
