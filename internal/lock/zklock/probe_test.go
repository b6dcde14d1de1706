package zklock

import (
	"testing"

	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/lock/locktest"
	"github.com/seckill/seckill/internal/testenv"
)

func TestPingNamesAnACLThatForbidsAnyStepAndLeavesNoNode(t *testing.T) {
	t.Parallel()
	// Without a flush for each of the many changes of ACL.
	server := testenv.Own(t, testenv.StartZooKeeper, testenv.ZooKeeperOptions{Config: []string{"forceSync=no"}})
	b := open(t, longTTL, nil, server.Addr)
	for _, forbidden := range []int32{zk.PermRead, zk.PermCreate, zk.PermDelete, zk.PermWrite} {
		for n := range buckets {
			_, err := b.sessions.current().conn.SetACL(bucketPath(n), zk.WorldACL(zk.PermAll&^forbidden), anyVersion)
			require.NoError(t, err)
		}
		if err := b.Ping(t.Context()); forbidden == zk.PermWrite {
			require.NoError(t, err, "no lock sets a node's data")
		} else {
			locktest.RequireCause(t, err, "ACL")
		}
		nodes, err := statistic(t.Context(), server, "zk_ephemerals_count")
		require.NoError(t, err)
		assert.Zero(t, nodes)
	}
}

func TestPingNamesAReadOnlyServer(t *testing.T) {
	t.Parallel()
	server := testenv.Own(t, testenv.StartReadOnlyZooKeeper, struct{}{})
	b, err := New([]string{server.Addr}, longTTL, nil)
	require.NoError(t, err)
	defer b.Close()
	locktest.RequireCause(t, b.Ping(t.Context()), "read-only")
}
