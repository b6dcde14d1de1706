package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/testenv"
)

func TestOnVitessTheLocksInMySQLAreRefusedByName(t *testing.T) {
	testenv.OnlyOnVitess(t)
	s := newShop(t, 0)
	for _, lock := range []string{"mysql-unique", " MySQL-Optimistic", "mysql-row"} {
		_, err := testenv.StartService(t.Context(), testenv.ServiceOptions{Env: merged(s.settings, settings{"SECKILL_LOCK": lock})})
		assert.ErrorContains(t, err, fmt.Sprintf("SECKILL_LOCK: %s cannot work on Vitess", strings.TrimSpace(lock)))
	}
}

func (c client) awaitShardsDown(n float64) {
	c.t.Helper()
	await(c.t, fmt.Sprint(n, " shards are down"), func() bool { return c.metrics()["seckill_shards_down"] == n })
}

// newOnShard creates vouchers until one is odd, and so on 80-, or even, and so on -80.
func (c client) newOnShard(shard string, terms ...fields) voucher {
	c.t.Helper()
	for {
		if v := c.newVoucher(100, terms...); (v.ID%2 == 1) == (shard == "80-") {
			return v
		}
	}
}

func onOwnCluster(t *testing.T, options testenv.VitessOptions) (*testenv.Vitess, *shop) {
	t.Helper()
	cluster := testenv.Own(t, testenv.StartVitess, options)
	return cluster, connect(t, merged(baseSettings, settings{
		"SECKILL_MYSQL_DSN": cluster.DSN(testenv.Keyspace), "SECKILL_REDIS_URL": testenv.RedisURL(t),
		"SECKILL_AUTH": "header", "SECKILL_ADMIN_TOKEN": testenv.AdminToken,
	}))
}

func TestOnVitessTheSaleGoesOnWithoutAnyOneMySQL(t *testing.T) {
	testenv.OnlyOnVitess(t)
	cluster, s := onOwnCluster(t, testenv.VitessOptions{})
	first := s.start()

	// sellOn takes orders through their whole life, and lets no request be repeated.
	sellOn := func(c client, v voucher, name string) (paid order) {
		t.Helper()
		expect(t, ok, c.get(nobody, "/readyz"))
		assert.Equal(t, outcomes{created: 20}, tally(crowd(20, func(i int) reply { return c.buy(name+buyer(i), v) })))
		paid = decode[order](t, created, c.buy(name, v))
		expect(t, ok, c.pay(paid, name))
		expect(t, ok, c.redeem(c.codeOf(paid), name))
		late := decode[order](t, created, c.buy(name+" is late", v))
		s.makeDue(late)
		c.awaitStatus(late, "expired")
		assert.True(t, c.audit(v).OK)
		return paid
	}

	for _, c := range []struct {
		down, up string
		hangs    bool
	}{{"-80", "80-", false}, {"80-", "-80", true}} {
		lost, kept := first.newOnShard(c.down), first.newOnShard(c.up)
		stranded := first.newOrder("ann", lost)
		_, cursor := first.follow("", 1)
		server := cluster.Shard(c.down).MySQL
		damage, heal := server.Kill, func() error { return cluster.RestartMySQL(t.Context(), c.down) }
		if c.hangs {
			damage, heal = server.Pause, server.Resume
		}
		require.NoError(t, damage())
		// Left to wait, these would hold every connection for the whole order timeout.
		assertOnly(t, crowd(100, func(i int) reply { return first.get(user(buyer(i)), "/voucher-order") }), "unavailable")
		assert.NotContains(t, first.Log(), "list orders: context deadline exceeded")
		first.awaitShardsDown(1)

		for i := 0; i < 8 && !c.hangs; i++ { // vtgate picks a shard at random for some statements, and none of start-up's may be such
			succeed(t, s.settings, "migrate", "up")
		}
		paid := sellOn(first, kept, "bob")
		sellOn(s.start(), first.newOnShard(c.up), "someone at a new instance")
		events, _ := first.follow(cursor, 50)
		assert.True(t, slices.ContainsFunc(events, func(e event) bool { return e.Order.ID == paid.ID && e.Type == "order.redeemed" }))
		for _, r := range []reply{first.buy("bob", lost), first.get(admin, stranded.path()), first.pay(stranded, "ref"), first.get(admin, "/voucher")} {
			expect(t, "unavailable", r)
		}
		expect(t, "unavailable", first.get(admin, "/voucher-order/00000000000000000000")) // it may be there

		require.NoError(t, heal())
		first.awaitShardsDown(0)
		expect(t, ok, first.pay(stranded, "ref"))
		expect(t, "order_not_found", first.get(admin, "/voucher-order/00000000000000000000"))
		require.NoError(t, s.b.Kill())
	}

	// Without the unsharded keyspace, only the feed and new vouchers have to wait.
	v, idle := first.newVoucher(100), s.start()
	_, cursor := first.follow("", 1)
	require.NoError(t, cluster.Shard(testenv.GlobalShard).MySQL.Kill())
	idle.awaitShardsDown(1) // it has yet to open most of its connections
	sellOn(idle, v, "cat")
	expect(t, "unavailable", idle.get(reader, "/events"))
	require.NoError(t, cluster.RestartMySQL(t.Context(), testenv.GlobalShard))
	events, _ := idle.follow(cursor, 25)
	assert.Len(t, events, 25)
}

func TestOnVitessAShardWhoseCommitsStallIsDownAndConfirmsNothing(t *testing.T) {
	testenv.OnlyOnVitess(t)
	testenv.NotInShortRun(t)
	cluster, s := onOwnCluster(t, testenv.VitessOptions{WithReplica: "-80"})
	c := s.start()
	stalled, sound, pair := c.newOnShard("-80"), c.newOnShard("80-"), cluster.Shard("-80").Pair

	require.NoError(t, pair.StallReplica(t.Context()))
	expect(t, "outcome_unknown", c.buy("ann", stalled))
	assert.Contains(t, c.awaitLog("msg", "a shard is down")["error"], "commits are stalled")
	expect(t, "unavailable", c.buy("ann", stalled))
	expect(t, created, c.buy("ann", sound))
	expect(t, ok, c.get(nobody, "/readyz"))

	require.NoError(t, pair.ResumeReplica(t.Context()))
	c.awaitShardsDown(0)
	expect(t, "already_ordered", c.buy("ann", stalled))
}
