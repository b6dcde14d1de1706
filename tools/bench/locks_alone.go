package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/seckill/seckill/internal/lock"
	"github.com/seckill/seckill/internal/lock/backend"
	"github.com/seckill/seckill/tools/harness"
)

// This is the one file of the benchmark that calls the code it measures.

var lockNames = backend.Names

const (
	ttl           = 5 * time.Second // the service's default
	warmUpCallers = 16
	handOverWait  = 20 * time.Millisecond // how long the waiter has waited when the holder lets go
	contenders    = 8
	contendedHold = 5 * time.Millisecond
	patience      = 30 * time.Second // beyond the measures' own length
)

// lockFigures describe a lock with no service around it.
type lockFigures struct {
	uncontended float64 // a second
	handOvers   []time.Duration
	waits       []time.Duration
}

// A pair stands for two instances: each has connections of its own.
type pair [2]*lock.Locker

func (b *bench) measureLock(ctx context.Context, d time.Duration) (f lockFigures, err error) {
	database, err := b.prepare(ctx, lockTables)
	if err != nil {
		return f, err
	}
	addrs := b.lock.Addrs // only the named back end's setting is read
	config := backend.Config{
		Name: b.lock.Name, TTL: ttl, MySQLDSN: database.dsn,
		RedisURL: strings.Join(addrs, ","), RedlockURLs: addrs, ZooKeeperAddrs: addrs, EtcdEndpoints: addrs,
	}
	ctx, cancel := context.WithTimeout(ctx, 4*d+patience)
	defer cancel()
	var p pair
	var clients harness.Rig
	defer func() { err = errors.Join(err, clients.Stop()) }()
	for i := range p {
		client, err := backend.Open(config)
		if err != nil {
			return f, err
		}
		clients.OnStop(client.Close)
		if err := awaitServers(ctx, client); err != nil {
			return f, err
		}
		p[i] = lock.New(client, lock.Options{TTL: ttl})
	}
	if config.Name == "local" { // two of these would not know of each other
		p[1] = p[0]
	}

	// This fills the pools, and gets ZooKeeper's code compiled.
	if _, err := p.uncontended(ctx, warmUpCallers, d/2); err != nil {
		return f, fmt.Errorf("warm-up: %w", err)
	}
	if f.uncontended, err = p.uncontended(ctx, 1, d); err != nil {
		return f, fmt.Errorf("uncontended rate: %w", err)
	}
	if f.handOvers, err = p.handOvers(ctx, d); err != nil {
		return f, fmt.Errorf("hand-over: %w", err)
	}
	if f.waits, err = p.waits(ctx, d); err != nil {
		return f, fmt.Errorf("waits: %w", err)
	}
	return f, nil
}

func awaitServers(ctx context.Context, b lock.Backend) error {
	for {
		if err := b.Ping(ctx); err == nil || ctx.Err() != nil {
			return err
		}
		time.Sleep(50 * time.Millisecond)
	}
}

// repeat calls step once, and then until d has passed.
func repeat(d time.Duration, step func() error) error {
	for end := time.Now().Add(d); ; {
		if err := step(); err != nil || time.Now().After(end) {
			return err
		}
	}
}

// uncontended locks and unlocks a new name each time, as buyers do.
func (p pair) uncontended(ctx context.Context, callers int, d time.Duration) (perSecond float64, err error) {
	var count atomic.Int64
	var running errgroup.Group
	prefix, began := rand.Text(), time.Now()
	for i := range callers {
		running.Go(func() error {
			return repeat(d, func() error {
				held, err := p[i%2].TryLock(ctx, fmt.Sprint(prefix, count.Add(1)))
				if err != nil {
					return err
				}
				return held.Unlock()
			})
		})
	}
	err = running.Wait()
	return float64(count.Load()) / time.Since(began).Seconds(), err
}

// handOvers times each from the holder's call of Unlock to the waiter's grant.
func (p pair) handOvers(ctx context.Context, d time.Duration) (times []time.Duration, err error) {
	err = repeat(d, func() error {
		name := rand.Text()
		held, err := p[0].TryLock(ctx, name)
		if err != nil {
			return err
		}
		var granted time.Time
		var waiter errgroup.Group
		waiter.Go(func() error {
			next, err := p[1].Lock(ctx, name)
			if granted = time.Now(); err != nil {
				return err
			}
			return next.Unlock()
		})
		time.Sleep(handOverWait)
		released := time.Now()
		if err := errors.Join(held.Unlock(), waiter.Wait()); err != nil {
			return err
		}
		if granted.Before(released) {
			return errors.New("the waiter got a lock that was still held")
		}
		times = append(times, granted.Sub(released))
		return nil
	})
	return times, err
}

// waits has callers compete for one name. Each asks again as soon as it has let
// go. A wait that is under way at the end counts in full.
func (p pair) waits(ctx context.Context, d time.Duration) ([]time.Duration, error) {
	name, waits := rand.Text(), make([][]time.Duration, contenders)
	var running errgroup.Group
	for i := range contenders {
		running.Go(func() error {
			return repeat(d, func() error {
				asked := time.Now()
				held, err := p[i%2].Lock(ctx, name)
				if err != nil {
					return err
				}
				waits[i] = append(waits[i], time.Since(asked))
				time.Sleep(contendedHold)
				return held.Unlock()
			})
		})
	}
	err := running.Wait()
	return slices.Concat(waits...), err
}
