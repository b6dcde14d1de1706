package e2e

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/testenv"
)

const clicks = 5

func TestRaceOfTwoThousandUsersForFiveHundredUnits(t *testing.T) {
	t.Run("redis", func(t *testing.T) { rush(sharedShop(t), 2000, 500) })
	t.Run("none", func(t *testing.T) { rush(newShop(t, 2, settings{"SECKILL_LOCK": "none"}), 2000, 500) })
}

func TestRaceUnderEveryOtherLock(t *testing.T) {
	users, units := 120, 30
	if os.Getenv("SECKILL_TEST_FULL") == "1" {
		users, units = 2000, 500
	}
	for _, lock := range usableLocks("redlock", "zookeeper", "etcd", "mysql-unique", "mysql-optimistic", "mysql-row", "local") {
		t.Run(lock, func(t *testing.T) {
			rush(newShop(t, 2, settings{"SECKILL_LOCK": lock}, lockServers(t, lock)), users, units)
		})
	}
}

func lockServers(t *testing.T, lock string) settings {
	t.Helper()
	switch lock {
	case "redlock":
		var urls []string
		for range 3 {
			urls = append(urls, testenv.Own(t, testenv.StartRedis, testenv.RedisOptions{}).URL())
		}
		return settings{"SECKILL_REDLOCK_URLS": strings.Join(urls, ",")}
	case "zookeeper":
		return settings{"SECKILL_ZOOKEEPER_ADDRS": testenv.Own(t, testenv.StartZooKeeper, testenv.ZooKeeperOptions{}).Addr}
	case "etcd":
		return settings{"SECKILL_ETCD_ENDPOINTS": testenv.Own(t, testenv.StartEtcd, testenv.EtcdOptions{}).Addr}
	default:
		return nil
	}
}

// rush has each user click five times at once, over both instances, and then
// sets every reply beside the tables.
func rush(s *shop, users, units int) {
	t := s.t
	v := s.a.newVoucher(units)
	s.a.sampled, s.b.sampled = true, true

	began := time.Now()
	replies := crowd(users*clicks, func(i int) reply { return s.either(i).buy(buyer(i/clicks), v) })
	t.Logf("%v in %s", tally(replies), time.Since(began).Round(time.Millisecond))

	assertOnly(t, replies, created, "already_ordered", "sold_out", "order_in_progress", "unavailable")
	stored := s.books(v)
	require.Len(t, stored.orderOf, units)
	assert.Zero(t, stored.stock)
	assert.Equal(t, units, tally(replies)[created], "one 201 for each order")
	for i, r := range replies {
		switch owned := stored.orderOf[buyer(i/clicks)]; r.Outcome {
		case created, "already_ordered":
			require.NotEmpty(t, owned, "%s was told of an order that is not stored", buyer(i/clicks))
			require.Equal(t, owned, r.orderID())
		case "sold_out":
			// No unit came back, so an order of theirs would have been there already.
			require.Empty(t, owned, "%s has an order and was told sold_out", buyer(i/clicks))
		}
	}

	var winners []string
	for winner := range stored.orderOf {
		winners = append(winners, winner)
	}
	again := crowd(2*units, func(i int) reply {
		return persist(func() reply { return s.either(i).buy(winners[i/2], v) })
	})
	for i, r := range again {
		require.Equal(t, stored.orderOf[winners[i/2]], expect(t, "already_ordered", r).orderID())
	}
}
