package etcdlock

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.etcd.io/etcd/api/v3/etcdserverpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	"golang.org/x/sync/errgroup"

	"github.com/seckill/seckill/internal/lock"
	"github.com/seckill/seckill/internal/lock/locktest"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/internal/testenv/faultnet"
)

const (
	longTTL      = 50 * time.Second // outlasts patience
	patience     = 20 * time.Second
	pollInterval = 20 * time.Millisecond
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestConformance(t *testing.T) {
	var counter *Backend
	locktest.Run(t, locktest.Subject{
		Offers: locktest.Offers{Processes: true, Order: true, Fencing: true},
		Setup: func(t *testing.T) locktest.Site {
			addr := testenv.SharedEtcd(t).Addr
			counter = open(t, longTTL, addr)
			return locktest.Site{Addrs: []string{addr}}
		},
		Open: func(site locktest.Site, ttl time.Duration, logger *slog.Logger) (lock.Backend, error) {
			return New(site.Addrs, ttl, logger)
		},
		Records: func(ctx context.Context, _ locktest.Site) (int, error) {
			reply, err := counter.client.Get(ctx, "", clientv3.WithPrefix(), clientv3.WithCountOnly())
			if err != nil {
				return 0, err
			}
			return int(reply.Count), nil
		},
	})
}

func open(t *testing.T, ttl time.Duration, endpoints ...string) *Backend {
	t.Helper()
	b, err := New(endpoints, ttl, nil)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, b.Close()) })
	require.Eventually(t, func() bool { return b.Ping(t.Context()) == nil }, patience, pollInterval)
	return b
}

func take(t *testing.T, b *Backend, name string) *claim {
	t.Helper()
	lease, err := b.TryAcquire(t.Context(), name)
	require.NoError(t, err)
	c, _ := lease.(*claim)
	return c
}

// enqueue starts a waiter behind holder, and returns its key once it is there.
func enqueue(t *testing.T, b *Backend, holder *claim, name string) (key string, outcome <-chan error) {
	t.Helper()
	result := make(chan error, 1)
	go func() {
		_, err := b.Acquire(t.Context(), name)
		result <- err
	}()
	require.EventuallyWithT(t, func(collect *assert.CollectT) {
		reply, err := b.client.Get(t.Context(), holder.queue, clientv3.WithPrefix(), clientv3.WithMinCreateRev(holder.revision+1))
		require.NoError(collect, err)
		require.NotEmpty(collect, reply.Kvs)
		key = string(reply.Kvs[0].Key)
	}, patience, pollInterval)
	return key, result
}

func TestANameDoesNotSeeTheKeysOfALongerOne(t *testing.T) {
	b := open(t, longTTL, testenv.SharedEtcd(t).Addr)
	take(t, b, t.Name()+"/b")
	take(t, b, t.Name())
}

func TestGoroutinesOfOneClientAreDifferentOwners(t *testing.T) {
	b := open(t, longTTL, testenv.SharedEtcd(t).Addr)
	holder, bystander := take(t, b, t.Name()), take(t, b, t.Name()+"2")
	_, err := b.TryAcquire(t.Context(), t.Name())
	require.ErrorIs(t, err, lock.ErrHeld)
	require.NoError(t, holder.Release(t.Context()))
	require.NoError(t, bystander.Renew(t.Context()))
}

func TestAWaiterWhoseKeyHasGoneIsNotToldThatItHolds(t *testing.T) {
	b := open(t, longTTL, testenv.SharedEtcd(t).Addr)
	holder := take(t, b, t.Name())
	key, outcome := enqueue(t, b, holder, t.Name())
	_, err := b.client.Delete(t.Context(), key)
	require.NoError(t, err)
	require.NoError(t, holder.Release(t.Context()))
	require.ErrorIs(t, <-outcome, lock.ErrUnavailable)
}

func TestAHolderWhoseKeyHasGoneIsTold(t *testing.T) {
	b := open(t, longTTL, testenv.SharedEtcd(t).Addr)
	holder := take(t, b, t.Name())
	_, err := b.client.Delete(t.Context(), holder.key())
	require.NoError(t, err)
	require.ErrorIs(t, holder.Renew(t.Context()), lock.ErrLost)
}

func TestAWaiterKeepsItsPlacePastItsTTL(t *testing.T) {
	t.Parallel()
	const ttl = 3 * time.Second
	addr := testenv.SharedEtcd(t).Addr
	holder := take(t, open(t, longTTL, addr), t.Name())
	_, outcome := enqueue(t, open(t, ttl, addr), holder, t.Name())
	require.Never(t, func() bool { return len(outcome) > 0 }, ttl+time.Second, pollInterval)
	require.NoError(t, holder.Release(t.Context()))
	require.NoError(t, <-outcome)
}

func TestNoLeaseIsLeftAndLocksWorkAfterARestart(t *testing.T) {
	t.Parallel()
	server := testenv.Own(t, testenv.StartEtcd, testenv.EtcdOptions{})
	proxy := testenv.Own(t, faultnet.StartProxy, server.Addr)
	b := open(t, longTTL, proxy.Addr)
	holder := take(t, b, t.Name())
	_, err := b.TryAcquire(t.Context(), t.Name())
	require.ErrorIs(t, err, lock.ErrHeld)
	_, waiter := enqueue(t, b, holder, t.Name())

	proxy.Cut()
	require.ErrorIs(t, holder.Release(t.Context()), lock.ErrUnavailable)
	require.ErrorIs(t, <-waiter, lock.ErrUnavailable)
	require.NoError(t, server.Restart(t.Context()))
	require.NoError(t, proxy.Heal())

	require.Eventually(t, func() bool {
		reply, err := b.client.Leases(t.Context())
		return err == nil && len(reply.Leases) == 0
	}, patience, pollInterval)
	take(t, b, t.Name())
}

func TestEndpoints(t *testing.T) {
	for endpoint, want := range map[string]string{
		"etcd:2379": "http://etcd:2379", "HTTPS://etcd:2379/": "https://etcd:2379", "[::1]:2379": "http://[::1]:2379",
		"": "", "etcd": "", "redis://etcd:2379": "", "etcd:2379/v3": "", "http://root:secret@etcd:2379": "",
	} {
		got, err := endpointURL(endpoint)
		assert.Equal(t, want, got, endpoint)
		assert.Equal(t, want == "", err != nil, endpoint)
	}
}

func TestALockOutlivesTheLeader(t *testing.T) {
	t.Parallel()
	peers := []string{"http://" + testenv.FreeAddr(t), "http://" + testenv.FreeAddr(t), "http://" + testenv.FreeAddr(t)}
	cluster := fmt.Sprintf("0=%s,1=%s,2=%s", peers[0], peers[1], peers[2])
	members, endpoints := make([]*testenv.Etcd, len(peers)), make([]string, len(peers))
	var starting errgroup.Group // none is ready until a majority runs
	for i, peer := range peers {
		starting.Go(func() (err error) {
			members[i], err = testenv.StartEtcd(t.Context(), testenv.EtcdOptions{Args: []string{
				"--name", fmt.Sprint(i), "--initial-cluster", cluster, "--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer,
			}})
			if err == nil {
				t.Cleanup(func() { assert.NoError(t, members[i].Stop()) })
				endpoints[i] = members[i].Addr
			}
			return err
		})
	}
	testenv.Require(t, starting.Wait())
	b := open(t, longTTL, endpoints...)
	holder := take(t, b, t.Name())

	status, err := b.client.Status(t.Context(), endpoints[0])
	require.NoError(t, err)
	list, err := b.client.MemberList(t.Context())
	require.NoError(t, err)
	leader := list.Members[slices.IndexFunc(list.Members, func(m *etcdserverpb.Member) bool { return m.ID == status.Leader })]
	require.NoError(t, members[slices.Index(peers, leader.PeerURLs[0])].Kill())

	require.Eventually(t, func() bool { return holder.Renew(t.Context()) == nil }, patience, pollInterval)
	require.Eventually(t, func() bool {
		_, err := b.TryAcquire(t.Context(), t.Name())
		return errors.Is(err, lock.ErrHeld)
	}, patience, pollInterval)
	require.NoError(t, holder.Release(t.Context()))
	require.Greater(t, take(t, b, t.Name()).revision, holder.revision)
}
