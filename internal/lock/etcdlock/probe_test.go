package etcdlock

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/seckill/seckill/internal/lock/locktest"
	"github.com/seckill/seckill/internal/testenv"
)

func TestPingLeavesNothingAndNamesAFullDatabase(t *testing.T) {
	server := testenv.Own(t, testenv.StartEtcd, testenv.EtcdOptions{Args: []string{"--quota-backend-bytes", "1000000"}})
	b := open(t, longTTL, server.Addr)
	keys, err := b.client.Get(t.Context(), "", clientv3.WithPrefix())
	require.NoError(t, err)
	assert.Empty(t, keys.Kvs)
	leases, err := b.client.Leases(t.Context())
	require.NoError(t, err)
	assert.Empty(t, leases.Leases)

	held := take(t, b, "held")
	_, err = b.client.Put(t.Context(), "ballast", strings.Repeat("x", 1_100_000))
	require.ErrorIs(t, err, rpctypes.ErrNoSpace)
	locktest.RequireCause(t, b.Ping(t.Context()), "space quota")

	require.NoError(t, b.link.Ping(t.Context()), "a full server is not a silent one")
	require.NoError(t, held.Renew(t.Context()))
	require.NoError(t, held.Release(t.Context()))
}
