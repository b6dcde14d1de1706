package redislock_test

import (
	"errors"
	"fmt"
	"net"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/lock"
	"github.com/seckill/seckill/internal/lock/redislock"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/internal/testenv/faultnet"
)

func TestAClusterWithAPasswordAndTLS(t *testing.T) {
	t.Parallel()
	tls := certificate(t)
	cluster := testenv.Own(t, testenv.StartRedisCluster, testenv.RedisClusterOptions{Password: password, TLS: tls})
	requireGuarded(t, cluster.URL(), tls.CertFile)
	b := open(t, redislock.Options{CAFile: tls.CertFile}, cluster.URL())

	var last uint64
	for _, name := range []string{"a", "b", "c", "d", "{}", "{a}", "}{", "\xff{"} {
		lease := acquire(t, b, name)
		token := fence(t, lease)
		require.Greater(t, token, last)
		last = token
		require.NoError(t, lease.Release(t.Context()))
	}
	require.NoError(t, errors.Join(together(300, lockAndUnlock(t.Context(), b))...))
	awaitKeys(t, 0, cluster.Nodes...)
	for _, node := range cluster.Nodes {
		assert.Greater(t, calls(t, node, "set"), 50)
	}

	// With no replicas, a WAIT that really runs must fail.
	strict := open(t, redislock.Options{CAFile: tls.CertFile, Replicas: 1}, cluster.URL())
	require.ErrorContains(t, requireOutage(t, strict, "a"), "0 of 1")
}

// nameOn returns a name whose key the node has, and its slot.
func nameOn(t *testing.T, node *testenv.Redis) (name, slot string) {
	t.Helper()
	for i := 0; ; i++ {
		name = fmt.Sprint("name-", i)
		if _, err := node.Do(t.Context(), "EXISTS", redislock.KeyPrefix+name); err == nil {
			return name, do(t, node, "CLUSTER", "KEYSLOT", redislock.KeyPrefix+name)
		}
		require.Less(t, i, 100)
	}
}

func TestAClusterLockFollowsItsSlot(t *testing.T) {
	t.Parallel()
	cluster := testenv.Own(t, testenv.StartRedisCluster, testenv.RedisClusterOptions{})
	from, to := cluster.Nodes[0], cluster.Nodes[1]
	b, stale := open(t, redislock.Options{}, cluster.URL()), open(t, redislock.Options{}, cluster.URL())
	require.NoError(t, stale.Ping(t.Context()))
	name, slot := nameOn(t, from)

	toID := do(t, to, "CLUSTER", "MYID")
	do(t, to, "CLUSTER", "SETSLOT", slot, "IMPORTING", do(t, from, "CLUSTER", "MYID"))
	do(t, from, "CLUSTER", "SETSLOT", slot, "MIGRATING", toID)
	lease := acquire(t, b, name) // ASK
	awaitKeys(t, 1, to)
	require.NoError(t, lease.Renew(t.Context()))

	do(t, to, "CLUSTER", "SETSLOT", slot, "NODE", toID)
	do(t, from, "CLUSTER", "SETSLOT", slot, "NODE", toID)
	_, err := stale.TryAcquire(t.Context(), name) // MOVED
	require.ErrorIs(t, err, lock.ErrHeld)
	require.NoError(t, lease.Release(t.Context()))
	awaitKeys(t, 0, cluster.Nodes...)
}

func TestAHungClusterNodeStopsOnlyItsOwnNames(t *testing.T) {
	t.Parallel()
	cluster := testenv.Own(t, testenv.StartRedisCluster, testenv.RedisClusterOptions{})
	b := open(t, redislock.Options{}, cluster.URL())
	stuck, _ := nameOn(t, cluster.Nodes[0])
	free, _ := nameOn(t, cluster.Nodes[1])
	require.NoError(t, lockAndUnlock(t.Context(), b)(stuck))

	require.NoError(t, cluster.Nodes[0].Pause())
	_ = requireOutage(t, b, stuck)
	acquire(t, b, free)
	require.NoError(t, cluster.Nodes[0].Resume())
	reacquire(t, b, stuck)
}

func TestAClusterNeverSendsALostSETAgain(t *testing.T) {
	t.Parallel()
	cluster := testenv.Own(t, testenv.StartRedisCluster, testenv.RedisClusterOptions{})
	from, to := cluster.Nodes[0], cluster.Nodes[1]
	wire := testenv.Own(t, faultnet.StartTripwire, to.Addr)
	_, port, err := net.SplitHostPort(wire.Addr)
	require.NoError(t, err)
	do(t, to, "CONFIG", "SET", "cluster-announce-port", port)
	for _, node := range cluster.Nodes {
		awaitReply(t, node, wire.Addr, "CLUSTER", "NODES")
	}
	b := open(t, redislock.Options{}, "redis+cluster://"+from.Addr)

	direct, _ := nameOn(t, to)
	redirected, slot := nameOn(t, from)
	do(t, to, "CLUSTER", "SETSLOT", slot, "IMPORTING", do(t, from, "CLUSTER", "MYID"))
	do(t, from, "CLUSTER", "SETSLOT", slot, "MIGRATING", do(t, to, "CLUSTER", "MYID"))
	for _, name := range []string{direct, redirected} {
		loseReply(t, to, wire, faultnet.CutReply, b, name)
		awaitKeys(t, 0, to)
		assert.Equal(t, 1, calls(t, to, "set"))
	}
}

func TestAClusterFailoverKeepsAConfirmedLock(t *testing.T) {
	t.Parallel()
	cluster := testenv.Own(t, testenv.StartRedisCluster, testenv.RedisClusterOptions{})
	old := cluster.Nodes[0]
	replica := addReplica(t, cluster)
	name, _ := nameOn(t, old)
	b := open(t, redislock.Options{}, cluster.URL())
	require.NoError(t, lockAndUnlock(t.Context(), b)(name))
	confirmed := reacquire(t, open(t, redislock.Options{Replicas: 1}, cluster.URL()), name)

	require.NoError(t, old.Pause())
	_ = requireOutage(t, b, name)
	do(t, replica, "CLUSTER", "FAILOVER", "TAKEOVER")
	require.Eventually(t, func() bool {
		_, err := b.TryAcquire(t.Context(), name)
		return errors.Is(err, lock.ErrHeld)
	}, patience, pollInterval)
	_ = confirmed.Release(t.Context()) // if that client is still finding the primary, its retrier does it
	awaitKeys(t, 0, replica)
	reacquire(t, b, name)
}

// addReplica gives the first node a replica.
func addReplica(t *testing.T, cluster *testenv.RedisCluster) *testenv.Redis {
	t.Helper()
	_, bus, err := net.SplitHostPort(testenv.FreeAddr(t))
	require.NoError(t, err)
	replica := testenv.Own(t, testenv.StartRedis, testenv.RedisOptions{Args: []string{"--cluster-enabled", "yes", "--cluster-port", bus}})
	host, port, err := net.SplitHostPort(replica.Addr)
	require.NoError(t, err)
	for _, node := range cluster.Nodes {
		do(t, node, "CLUSTER", "MEET", host, port, bus)
	}
	awaitReply(t, replica, "OK", "CLUSTER", "REPLICATE", do(t, cluster.Nodes[0], "CLUSTER", "MYID"))
	awaitReply(t, replica, "master_link_status:up", "INFO", "replication")
	awaitReply(t, replica, "cluster_state:ok", "CLUSTER", "INFO")
	return replica
}
