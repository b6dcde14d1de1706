package redislock_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/lock/locktest"
	"github.com/seckill/seckill/internal/lock/redislock"
	"github.com/seckill/seckill/internal/testenv"
)

func TestPingNamesWhatWouldStopALock(t *testing.T) {
	t.Parallel()
	server := startRedis(t)
	acl := func(rules ...any) []any { return slices.Concat([]any{"ACL", "SETUSER", "seller"}, rules) }
	permit := acl("on", ">pw", "resetkeys", "~seckill:*", "+@connection", "+set", "+get", "+del", "+pexpire", "+eval", "+evalsha")
	do(t, server, permit...)
	b := open(t, redislock.Options{}, "redis://seller:pw@"+server.Addr)

	set := func(name string, value any) []any { return []any{"CONFIG", "SET", name, value} }
	for _, fault := range []struct {
		cause        string
		begin, cease []any
	}{
		{"out of memory", set("maxmemory", 1), set("maxmemory", 0)},
		{"min-replicas-to-write", set("min-replicas-to-write", 1), set("min-replicas-to-write", 0)},
		{"ACL", acl("-eval", "-evalsha"), permit},
		{"ACL", acl("-pexpire"), permit},
		{"ACL", acl("-set"), permit},
		{"ACL", acl("resetkeys", "~other:*"), permit},
	} {
		require.NoError(t, b.Ping(t.Context()))
		do(t, server, fault.begin...)
		locktest.RequireCause(t, b.Ping(t.Context()), fault.cause)
		assert.Equal(t, "0", do(t, server, "DBSIZE"), "after %v", fault.begin)
		do(t, server, fault.cease...)
	}

	// Nothing can delete this key, so it must not have the lease's long life.
	do(t, server, acl("-del")...)
	locktest.RequireCause(t, b.Ping(t.Context()), "ACL")
	assert.Contains(t, []string{"0", "1", "2", "3"}, do(t, server, "TTL", do(t, server, "RANDOMKEY")))
}

func TestPingNamesAReplicaAndAWantOfReplicas(t *testing.T) {
	t.Parallel()
	primary := startRedis(t)
	replica := testenv.Own(t, testenv.StartRedis, testenv.RedisOptions{ReplicaOf: primary.Addr})
	locktest.RequireCause(t, open(t, redislock.Options{}, replica.URL()).Ping(t.Context()), "read-only replica")
	locktest.RequireCause(t, open(t, redislock.Options{Replicas: 2}, primary.URL()).Ping(t.Context()), "SECKILL_REDIS_REPLICAS")
	locktest.RequireCause(t, open(t, redislock.Options{}, "redis+cluster://"+primary.Addr).Ping(t.Context()), "is not one")
	awaitKeys(t, 0, primary)
}

func TestPingsOfSeveralInstancesNeverMeetAndLeaveNothing(t *testing.T) {
	t.Parallel()
	server := startRedis(t)
	a, b := open(t, redislock.Options{}, server.URL()), open(t, redislock.Options{}, server.URL())
	require.NoError(t, errors.Join(together(20, func(string) error {
		return errors.Join(a.Ping(t.Context()), b.Ping(t.Context()))
	})...))
	assert.Equal(t, "0", do(t, server, "DBSIZE"))
}

func TestPingNeedsEveryPrimaryOfACluster(t *testing.T) {
	t.Parallel()
	cluster := testenv.Own(t, testenv.StartRedisCluster, testenv.RedisClusterOptions{})
	b := open(t, redislock.Options{}, cluster.URL())
	for _, node := range cluster.Nodes {
		locktest.RequireCause(t, open(t, redislock.Options{}, node.URL()).Ping(t.Context()), "redis+cluster")

		require.NoError(t, b.Ping(t.Context()))
		do(t, node, "CONFIG", "SET", "maxmemory", 1)
		locktest.RequireCause(t, b.Ping(t.Context()), "out of memory")
		do(t, node, "CONFIG", "SET", "maxmemory", 0)
	}
	for _, node := range cluster.Nodes {
		assert.Equal(t, "0", do(t, node, "DBSIZE"))
	}
	require.NoError(t, cluster.Nodes[2].Kill())
	locktest.RequireCause(t, b.Ping(t.Context()), "does not answer")
}

func TestPingNeedsARedlockMajorityThatCanDoEveryStep(t *testing.T) {
	t.Parallel()
	b, nodes := startRedlock(t, redislock.Options{})
	do(t, nodes[0], "CONFIG", "SET", "maxmemory", 1)
	require.NoError(t, b.Ping(t.Context()))

	do(t, nodes[1], "ACL", "SETUSER", "default", "-@scripting")
	err := b.Ping(t.Context())
	for _, words := range []string{"no majority", "out of memory", "ACL"} {
		locktest.RequireCause(t, err, words)
	}
	awaitKeys(t, 0, nodes...)
}
