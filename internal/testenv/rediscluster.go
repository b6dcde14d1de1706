package testenv

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

const clusterShards, clusterSlots = 3, 16384

// RedisClusterOptions change a cluster from its defaults.
type RedisClusterOptions struct {
	Password string
	TLS      *Certificate
	Replicas bool // give each primary one, so that the cluster can fail over
	// NodeTimeout is how long a silent node is given; 15 s by default, as in Redis.
	NodeTimeout time.Duration
}

// A RedisCluster is three primaries that share the hash slots equally. Any
// replicas come after them in Nodes.
type RedisCluster struct{ Nodes []*Redis }

// StartRedisCluster starts a cluster, and waits until every node serves.
func StartRedisCluster(ctx context.Context, options RedisClusterOptions) (*RedisCluster, error) {
	cluster := &RedisCluster{}
	if err := cluster.start(ctx, options); err != nil {
		return nil, errors.Join(err, cluster.Stop())
	}
	return cluster, nil
}

func (c *RedisCluster) start(ctx context.Context, options RedisClusterOptions) error {
	for shard := range clusterShards {
		err := c.addNode(ctx, options,
			[]any{"CLUSTER", "SET-CONFIG-EPOCH", shard + 1},
			[]any{"CLUSTER", "ADDSLOTSRANGE", shard * clusterSlots / clusterShards, (shard+1)*clusterSlots/clusterShards - 1})
		if err != nil {
			return err
		}
	}
	if options.Replicas {
		if err := c.addReplicas(ctx, options); err != nil {
			return err
		}
	}
	return c.AwaitWhole(ctx)
}

// addNode starts a node, gives it some commands and introduces it to the others.
func (c *RedisCluster) addNode(ctx context.Context, options RedisClusterOptions, commands ...[]any) error {
	timeout := strconv.FormatInt(cmp.Or(options.NodeTimeout, 15*time.Second).Milliseconds(), 10)
	node, err := startRedis(ctx, "redis-cluster", RedisOptions{Password: options.Password, TLS: options.TLS},
		func(_ string, bus Port) ([]string, error) {
			return []string{
				"--save", "", "--repl-diskless-sync-delay", "0",
				"--cluster-enabled", "yes", "--cluster-port", bus.String(), "--cluster-node-timeout", timeout,
			}, nil
		})
	if err != nil {
		return err
	}
	for _, peer := range c.Nodes {
		commands = append(commands, []any{"CLUSTER", "MEET", "127.0.0.1", peer.ports[0].Number, peer.ports[1].Number})
	}
	c.Nodes = append(c.Nodes, node)
	for _, command := range commands {
		if _, err := node.Do(ctx, command...); err != nil {
			return err
		}
	}
	return nil
}

func (c *RedisCluster) addReplicas(ctx context.Context, options RedisClusterOptions) error {
	for shard := range clusterShards {
		primary, err := c.Nodes[shard].Do(ctx, "CLUSTER", "MYID")
		if err != nil {
			return err
		}
		if err := c.addNode(ctx, options); err != nil {
			return err
		}
		// It refuses until it has met that primary.
		if err := c.Nodes[clusterShards+shard].awaitReply(ctx, "OK", "CLUSTER", "REPLICATE", primary); err != nil {
			return err
		}
	}
	return nil
}

// AwaitWhole waits until every node serves and knows of every replica, and each
// replica follows its primary. The cluster could then fail over.
func (c *RedisCluster) AwaitWhole(ctx context.Context) error {
	for _, node := range c.Nodes {
		if err := node.awaitView(ctx, len(c.Nodes)-clusterShards); err != nil {
			return err
		}
	}
	primaries, err := c.Primaries(ctx)
	if err != nil {
		return err
	}
	for _, node := range c.Nodes {
		if slices.Contains(primaries, node) {
			continue
		}
		if err := node.awaitReply(ctx, "master_link_status:up", "INFO", "replication"); err != nil {
			return err
		}
	}
	return nil
}

// AwaitFailover waits until every other node knows that a replica has taken the
// place of a dead primary.
func (c *RedisCluster) AwaitFailover(ctx context.Context, dead *Redis) error {
	for _, node := range c.Nodes {
		if node == dead {
			continue
		}
		if err := node.awaitView(ctx, len(c.Nodes)-clusterShards-1); err != nil {
			return err
		}
	}
	return nil
}

// awaitView waits until a node sees this many working replicas, and serves.
func (r *Redis) awaitView(ctx context.Context, replicas int) error {
	err := r.await(ctx, func(ctx context.Context) error {
		view, err := r.Do(ctx, "CLUSTER", "NODES")
		if err == nil && strings.Count(view, "slave ") != replicas { // a failing one is "slave,fail"
			return fmt.Errorf("it does not see %d replicas:\n%s", replicas, view)
		}
		return err
	})
	if err != nil {
		return err
	}
	return r.awaitReply(ctx, "cluster_state:ok", "CLUSTER", "INFO")
}

// Primaries returns the nodes that are primaries now. All must be running.
func (c *RedisCluster) Primaries(ctx context.Context) (primaries []*Redis, err error) {
	for _, node := range c.Nodes {
		info, err := node.Do(ctx, "INFO", "replication")
		if err != nil {
			return nil, err
		}
		if strings.Contains(info, "role:master") {
			primaries = append(primaries, node)
		}
	}
	return primaries, nil
}

// URL returns the cluster's address as SECKILL_REDIS_URL takes it.
func (c *RedisCluster) URL() string {
	return c.Nodes[0].options.url("+cluster", c.Nodes[0].Addr, url.Values{"addr": addrsOf(c.Nodes[1:])})
}

// Stop ends every node.
func (c *RedisCluster) Stop() error { return stopAll(c.Nodes) }
