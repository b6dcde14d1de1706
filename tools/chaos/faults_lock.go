package main

import (
	"context"
	"errors"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/internal/testenv/faultnet"
	"github.com/seckill/seckill/tools/chaos/history"
)

// lockOutage is an outage of the whole lock service. Its evidence depends on
// what the instances were told to do about one.
func (k *strike) lockOutage(ctx context.Context, damage, meanwhile, heal action) error {
	if !k.proceed {
		if err := k.outage(damage, meanwhile, heal); err != nil {
			return err
		}
		return k.sawCalls(ctx, "replies of 503", unavailable)
	}
	return k.counting(ctx, "locks bypassed", k.metric("seckill_lock_bypasses_total"), func() error {
		return k.outage(damage, func() error {
			start := k.recorder.Now()
			err := meanwhile()
			k.record.Bypass = &history.Span{Start: start, End: k.recorder.Now()}
			return err
		}, heal)
	})
}

func (k *strike) killRedis(ctx context.Context) error {
	node := k.redis[0]
	return k.lockOutage(ctx, node.Kill, k.lasting(ctx, pastDeadline), func() error { return node.Restart(ctx) })
}

func (k *strike) pauseRedis(ctx context.Context) error {
	node := k.redis[0]
	return k.lockOutage(ctx, node.Pause, k.lasting(ctx, pastDeadline), node.Resume)
}

// flushRedis takes away the keys, and the scripts that release them.
func (k *strike) flushRedis(ctx context.Context) error {
	flush := k.repeating(ctx, briefly, func() error {
		_, keysErr := k.redis[0].Do(ctx, "FLUSHALL")
		_, scriptsErr := k.redis[0].Do(ctx, "SCRIPT", "FLUSH")
		return errors.Join(keysErr, scriptsErr)
	})
	return k.counting(ctx, "leases lost", k.metric("seckill_lock_losses_total"), func() error {
		return k.outage(nothing, func() error { return k.whileBusy(ctx, k.victim, flush) }, nothing)
	})
}

func (k *strike) dropRedisReplies(ctx context.Context) error {
	if err := k.dropReplies(ctx, k.redisWire, "SET", "", faultnet.RedisCommand("set")); err != nil {
		return err
	}
	return k.dropReplies(ctx, k.redisWire, "EVALSHA", "", faultnet.RedisCommand("evalsha"))
}

// failOverSentinel kills the primary. It is healed once Sentinel has promoted the replica.
func (k *strike) failOverSentinel(ctx context.Context) error {
	old, err := k.sentinel.Primary(ctx)
	if err != nil {
		return err
	}
	// Sentinel is held back so that the outage is long enough to judge.
	watcher := k.sentinel.Sentinels[0]
	setPatience := func(d time.Duration) error {
		_, err := watcher.Do(ctx, "SENTINEL", "SET", testenv.SentinelMaster, "down-after-milliseconds", d.Milliseconds())
		return err
	}
	if err := setPatience(pastDeadline); err != nil {
		return err
	}

	var promoted *testenv.Redis
	switches := func(context.Context) (int, error) { return strings.Count(watcher.Log(), "+promoted-slave"), nil }
	err = k.counting(ctx, "replica promoted", switches, func() error {
		return k.lockOutage(ctx, old.Kill, func() (err error) {
			promoted, err = k.sentinel.AwaitFailover(ctx, old)
			return err
		}, nothing)
	})
	if err != nil {
		return err
	}
	return k.rejoin(ctx, old, promoted)
}

// rejoin brings a dead primary back as a replica that Sentinel could promote.
// Left alone, Sentinel would take many seconds to demote it.
func (k *strike) rejoin(ctx context.Context, node, primary *testenv.Redis) error {
	host, port, err := net.SplitHostPort(primary.Addr)
	if err != nil {
		return err
	}
	if err := node.Restart(ctx); err != nil {
		return err
	}
	if _, err := node.Do(ctx, "REPLICAOF", host, port); err != nil {
		return err
	}
	return await(ctx, waitLimit, func() (bool, error) {
		replicas, err := k.sentinel.Sentinels[0].Do(ctx, "SENTINEL", "REPLICAS", testenv.SentinelMaster)
		return strings.Contains(replicas, "flags slave ") && strings.Contains(replicas, "master-link-status ok") &&
			strings.Contains(replicas, "master-port "+port), err
	})
}

// failOverCluster kills one of the primaries. It is healed once every other node
// knows of the replica that they elected.
func (k *strike) failOverCluster(ctx context.Context) error {
	primaries, err := k.cluster.Primaries(ctx)
	if err != nil {
		return err
	}
	old := primaries[k.dice.IntN(len(primaries))]
	k.repairs = append(k.repairs, func() error {
		if err := old.Restart(ctx); err != nil {
			return err
		}
		return k.cluster.AwaitWhole(ctx)
	})

	elections := func(context.Context) (won int, _ error) {
		for _, node := range k.cluster.Nodes {
			won += strings.Count(node.Log(), "Failover election won")
		}
		return won, nil
	}
	return k.counting(ctx, "replica elected", elections, func() error {
		return k.lockOutage(ctx,
			func() error { return k.whileBusy(ctx, k.victim, old.Kill) },
			func() error { return k.cluster.AwaitFailover(ctx, old) },
			nothing)
	})
}

// stopMinority pauses a Redlock node, which is harder on its clients than a
// death: they get no refusal, and must not wait for it.
func (k *strike) stopMinority(ctx context.Context) error {
	node := k.redis[k.dice.IntN(len(k.redis))]
	return k.outage(node.Pause, func() error {
		since := k.recorder.Now()
		err := k.lasting(ctx, pastDeadline)()
		k.saw("orders placed with a node down", k.calls(func(c history.Call) bool {
			return c.Reply.Status == http.StatusCreated && c.Start > since
		}))
		return err
	}, node.Resume)
}

// stopMajority kills one Redlock node and pauses another.
func (k *strike) stopMajority(ctx context.Context) error {
	first := k.dice.IntN(len(k.redis))
	killed, paused := k.redis[first], k.redis[(first+1)%len(k.redis)]
	return k.lockOutage(ctx,
		func() error { return errors.Join(killed.Kill(), paused.Pause()) },
		k.lasting(ctx, pastDeadline),
		func() error { return errors.Join(killed.Restart(ctx), paused.Resume()) })
}

// expireSession cuts a busy instance off from ZooKeeper or etcd until the server
// says that it has expired its session or its leases.
func (k *strike) expireSession(ctx context.Context) error {
	link := k.victim.lockLink
	return k.outage(nothing, func() error {
		return k.counting(ctx, "expiries on the server", k.expiries, func() error {
			if err := k.whileBusy(ctx, k.victim, link.BlackHole); err != nil {
				return err
			}
			return k.lasting(ctx, pastDeadline)()
		})
	}, link.Heal)
}
