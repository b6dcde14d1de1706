package zklock

import (
	"context"
	"fmt"
	"log/slog"
	"math"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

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
	var server *testenv.ZooKeeper
	locktest.Run(t, locktest.Subject{
		Offers: locktest.Offers{Processes: true, Order: true, Fencing: true},
		Setup: func(t *testing.T) locktest.Site {
			server = testenv.SharedZooKeeper(t)
			return locktest.Site{Addrs: []string{server.Addr}}
		},
		Open: func(site locktest.Site, ttl time.Duration, logger *slog.Logger) (lock.Backend, error) {
			return New(site.Addrs, ttl, logger)
		},
		// Every node on the server, so that a parent left for each name would show.
		Records: func(ctx context.Context, _ locktest.Site) (int, error) {
			return statistic(ctx, server, "zk_znode_count")
		},
		ClaimRequest: func(name string) string { return newNodeName(name).queue },
	})
}

func statistic(ctx context.Context, server *testenv.ZooKeeper, name string) (n int, err error) {
	report, err := server.Ask(ctx, "mntr")
	if err == nil {
		_, value, _ := strings.Cut(report, name+"\t")
		_, err = fmt.Sscan(value, &n)
	}
	return n, err
}

func open(t *testing.T, ttl time.Duration, logger *slog.Logger, addrs ...string) *Backend {
	t.Helper()
	b, err := New(addrs, ttl, logger)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, b.Close()) })
	require.Eventually(t, func() bool { return b.Ping(t.Context()) == nil }, patience, pollInterval)
	return b
}

func openShared(t *testing.T) *Backend {
	t.Helper()
	return open(t, longTTL, nil, testenv.SharedZooKeeper(t).Addr)
}

// take tries until it has the lock, through any outage.
func take(t *testing.T, b *Backend, name string) (c *claim) {
	t.Helper()
	require.EventuallyWithT(t, func(collect *assert.CollectT) {
		lease, err := b.TryAcquire(t.Context(), name)
		require.NoError(collect, err)
		c, _ = lease.(*claim)
	}, patience, pollInterval)
	return c
}

// enqueue starts a waiter, and returns its node once it is in the queue.
func enqueue(t *testing.T, b *Backend, name string) (node string, outcome <-chan error) {
	t.Helper()
	conn, bucket := b.sessions.current().conn, newNodeName(name).bucket
	before, _, err := conn.Children(bucket)
	require.NoError(t, err)
	result := make(chan error, 1)
	go func() {
		lease, err := b.Acquire(t.Context(), name)
		if err == nil {
			err = lease.Release(t.Context())
		}
		result <- err
	}()
	require.EventuallyWithT(t, func(collect *assert.CollectT) {
		nodes, _, err := conn.Children(bucket)
		require.NoError(collect, err)
		require.Len(collect, nodes, len(before)+1)
		for _, n := range nodes {
			if number(n) > number(node) {
				node = bucket + "/" + n
			}
		}
	}, patience, pollInterval)
	return node, result
}

func TestEachWaiterWatchesOnlyItsPredecessor(t *testing.T) {
	server, b := testenv.SharedZooKeeper(t), openShared(t)
	holder := take(t, b, t.Name())
	nodes := []string{holder.node}
	var outcomes []<-chan error
	for range 4 {
		node, outcome := enqueue(t, openShared(t), t.Name())
		nodes, outcomes = append(nodes, node), append(outcomes, outcome)
	}
	requireWatched := func(want []string) {
		require.EventuallyWithT(t, func(collect *assert.CollectT) {
			bySession, err := server.Ask(t.Context(), "wchc")
			require.NoError(collect, err)
			var watched []string
			for word := range strings.FieldsSeq(bySession) {
				if path.IsAbs(word) {
					watched = append(watched, word)
				}
			}
			require.ElementsMatch(collect, want, watched)
		}, patience, pollInterval)
	}
	requireWatched(nodes[:4])

	require.NoError(t, holder.Release(t.Context()))
	for _, outcome := range outcomes {
		require.NoError(t, <-outcome)
	}
	requireWatched(nil)
}

func TestAWaiterWhoseNodeHasGoneIsNotToldThatItHolds(t *testing.T) {
	b := openShared(t)
	holder := take(t, b, t.Name())
	node, outcome := enqueue(t, b, t.Name())
	require.NoError(t, holder.session.conn.Delete(node, anyVersion))
	require.NoError(t, holder.Release(t.Context()))
	require.ErrorIs(t, <-outcome, lock.ErrUnavailable)
}

func TestAHolderWhoseNodeHasGoneIsTold(t *testing.T) {
	holder := take(t, openShared(t), t.Name())
	require.NoError(t, holder.session.conn.Delete(holder.node, anyVersion))
	require.ErrorIs(t, holder.Renew(t.Context()), lock.ErrLost)
	require.ErrorIs(t, holder.Release(t.Context()), lock.ErrLost)
}

func TestNamesInOneBucketDoNotBlockEachOther(t *testing.T) {
	b, other := openShared(t), ""
	for newNodeName(other).bucket != newNodeName(t.Name()).bucket {
		other += "x"
	}
	take(t, b, t.Name())
	_, err := b.TryAcquire(t.Context(), other)
	require.NoError(t, err)
}

func TestTokensRiseWhenTheNumbersStartAgain(t *testing.T) {
	b := openShared(t)
	var last uint64
	for range 3 {
		holder := take(t, b, t.Name())
		token, err := holder.Fence(t.Context())
		require.NoError(t, err)
		require.Greater(t, token, last)
		last = token
		require.NoError(t, holder.Release(t.Context()))
		require.NoError(t, holder.session.conn.Delete(holder.bucket, anyVersion))
	}
}

func TestAFailedReleaseIsFinishedLater(t *testing.T) {
	wire := testenv.Own(t, faultnet.StartTripwire, testenv.SharedZooKeeper(t).Addr)
	holder := take(t, open(t, longTTL, nil, wire.Addr), t.Name())
	wire.Arm(holder.owner, faultnet.CutRequest)
	require.ErrorIs(t, holder.Release(t.Context()), lock.ErrUnavailable)
	take(t, openShared(t), t.Name())
	require.False(t, holder.session.hasEnded())
}

// Each reconnection is four events, and the client's channel has room for six.
func TestBriefCutsKeepTheLockAndALongOneEndsTheSession(t *testing.T) {
	t.Parallel()
	proxy := testenv.Own(t, faultnet.StartProxy, testenv.SharedZooKeeper(t).Addr)
	b := open(t, 5*time.Second, nil, proxy.Addr)
	holder := take(t, b, t.Name())
	for range 3 {
		proxy.Cut()
		require.NoError(t, proxy.Heal())
		require.Eventually(t, func() bool { return holder.Renew(t.Context()) == nil }, patience, pollInterval)
	}
	proxy.Cut()
	require.Eventually(t, holder.session.hasEnded, patience, pollInterval)
	require.ErrorIs(t, holder.Renew(t.Context()), lock.ErrLost)
	require.NoError(t, proxy.Heal())
	require.NoError(t, take(t, b, t.Name()).Release(t.Context()))
}

func TestAServerThatLostItsDataIsUsedAgain(t *testing.T) {
	t.Parallel()
	server := testenv.Own(t, testenv.StartZooKeeper, testenv.ZooKeeperOptions{})
	b := open(t, 2*time.Second, nil, server.Addr)
	take(t, b, t.Name())
	require.NoError(t, server.Kill())
	require.NoError(t, os.RemoveAll(filepath.Join(server.Dir, "data")))
	require.NoError(t, server.Restart(t.Context()))
	take(t, b, t.Name())
}

func TestAHungServerIsPassedOver(t *testing.T) {
	t.Parallel()
	addr := testenv.SharedZooKeeper(t).Addr
	hung, healthy := testenv.Own(t, faultnet.StartProxy, addr), testenv.Own(t, faultnet.StartProxy, addr)
	healthy.Cut()
	b := open(t, longTTL, nil, hung.Addr, healthy.Addr)

	hung.Cut()
	require.NoError(t, hung.Heal())
	require.NoError(t, hung.BlackHole())
	require.Eventually(t, func() bool { return b.sessions.current().conn.State() == zk.StateConnected }, patience, pollInterval)
	require.NoError(t, healthy.Heal())
	require.NoError(t, take(t, b, t.Name()).Release(t.Context()))
}

func TestASessionTimeoutThatTheServerChangesIsLogged(t *testing.T) {
	var log locktest.Log
	addr := testenv.SharedZooKeeper(t).Addr
	open(t, longTTL, log.Logger(), addr)
	require.NotContains(t, log.String(), "level=WARN msg=\"ZooKeeper changed")
	open(t, time.Hour, log.Logger(), addr)
	require.Contains(t, log.String(), "granted=1m0s")
}

func TestASpentCounterGrantsNothing(t *testing.T) {
	p := newNodeName("name")
	for _, n := range []int{math.MaxInt32, math.MinInt32} {
		own := fmt.Sprintf("%s%s_%010d", p.queue, p.owner, n)
		_, err := p.predecessor([]string{own}, own)
		require.ErrorContains(t, err, p.bucket)
	}
}

func TestBadAddressesAreRefused(t *testing.T) {
	for _, addrs := range [][]string{nil, {""}, {"zk://127.0.0.1:2181"}, {"127.0.0.1:2181/app"}, {"127.0.0.1:port"}} {
		_, err := New(addrs, time.Second, nil)
		assert.Error(t, err, "%q", addrs)
	}
}
