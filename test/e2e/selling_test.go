package e2e

import (
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRaceOfFiftyUsersForTwoUnits(t *testing.T) {
	t.Parallel()
	s := sharedShop(t)
	v := s.a.newVoucher(2)

	row := s.holdVoucher(v)
	replies := startCrowd(t, 50, func(i int) reply { return s.either(i).buy(buyer(i), v) })
	row.awaitWaiters(2) // a transaction of each instance
	row.release()

	assert.Equal(t, outcomes{created: 2, "sold_out": 48}, tally(replies()))
	assert.Len(t, s.books(v).orderOf, 2)
}

func TestRaceOfOneUserWithAHundredRequests(t *testing.T) {
	t.Parallel()
	s := sharedShop(t)
	v := s.a.newVoucher(10)

	replies := crowd(100, func(i int) reply { return s.either(i).buy("impatient", v) })

	assert.Equal(t, 1, tally(replies)[created])
	assertOnly(t, replies, created, "already_ordered", "order_in_progress")
	assert.Equal(t, 9, s.books(v).stock)
}

func TestRaceOfOneUserAtTwoInstancesWithNoLock(t *testing.T) {
	t.Parallel()
	s := newShop(t, 2, settings{"SECKILL_LOCK": "none"})
	// With one unit the loser finds no stock, and must still be told of the order.
	for _, stock := range []int{1, 5} {
		v := s.a.newVoucher(stock)
		row := s.holdVoucher(v)
		replies := startCrowd(t, 2, func(i int) reply { return s.either(i).buy("ann", v) })
		row.awaitWaiters(2)
		row.release()

		both := replies()
		assert.Equal(t, outcomes{created: 1, "already_ordered": 1}, tally(both))
		assert.Equal(t, both[0].orderID(), both[1].orderID())
		assert.Equal(t, stock-1, s.books(v).stock)
	}
}

func TestRaceRepeatedClicksUseUpNoStock(t *testing.T) {
	t.Parallel()
	s := sharedShop(t)
	v := s.a.newVoucher(10)

	assert.Equal(t, 1, tally(crowd(20, func(i int) reply { return s.either(i).buy("repeater", v) }))[created])
	assert.Equal(t, outcomes{created: 9}, tally(s.buyers(9, v)))
	assert.Zero(t, s.books(v).stock)
}

func TestRaceEarlyRequestsAndAFailedInsertUseUpNoStock(t *testing.T) {
	t.Parallel()
	s := newShop(t, 1)
	s.beside(1).exec(`CREATE TRIGGER reject_one BEFORE INSERT ON voucher_order FOR EACH ROW
		IF NEW.user_id = 'rejected' THEN SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'planted failure'; END IF`)
	v := s.a.newVoucher(10, fields{"begin_time": time.Now().Add(time.Hour)})
	assert.Equal(t, outcomes{"not_started": 30}, tally(s.buyers(30, v)))
	s.a.edit(v, fields{"begin_time": v.ServerTime})

	// Behind the first buyer, the one who fails shares a transaction with eight others.
	row := s.holdVoucher(v)
	first := s.a.startBuying("first", v)
	row.awaitWaiters(1)
	rejected := s.a.startBuying("rejected", v)
	s.awaitLock("rejected", v)
	others := startCrowd(t, 8, func(i int) reply { return s.a.buy(buyer(i), v) })
	for i := range 8 {
		s.awaitLock(buyer(i), v)
	}
	row.release()

	expect(t, created, first())
	assert.Equal(t, outcomes{created: 8}, tally(others()))
	failure := expect(t, "internal", rejected())
	assert.NotContains(t, string(failure.Body), "planted")
	logged := s.a.awaitLog("request_id", failure.Header.Get("X-Request-Id"))
	assert.Contains(t, logged["error"], "planted failure")

	s.a.newOrder("last", v)
	stored := s.books(v)
	assert.Zero(t, stored.stock)
	assert.NotContains(t, stored.orderOf, "rejected")
}

func TestRaceBuyerOfTheLastUnitAsksAnotherInstance(t *testing.T) {
	t.Parallel()
	s := sharedShop(t)
	v := s.a.newVoucher(1)
	s.b.awaitState(v, "open")
	o := s.a.newOrder("ann", v)

	assert.Equal(t, o.ID, expect(t, "already_ordered", s.b.buy("ann", v)).orderID())
	expect(t, "sold_out", s.b.buy("bob", v))
	assert.Equal(t, o.ID, expect(t, "already_ordered", s.b.buy("ann", v)).orderID())
}

func TestRaceWipingRedisForgetsNoOrder(t *testing.T) {
	// Not parallel: it would wipe the locks of the tests beside it.
	s := sharedShop(t)
	v := s.a.newVoucher(2)
	o := s.a.newOrder("ann", v)

	require.NoError(t, s.redis.FlushDB(t.Context()).Err())
	require.NoError(t, s.redis.ScriptFlush(t.Context()).Err())

	assert.Equal(t, o.ID, expect(t, "already_ordered", s.a.buy("ann", v)).orderID())
	expect(t, created, s.a.buy("bob", v))
	assert.Empty(t, s.lockOwner("bob", v), "the release works without its cached script")
}

func TestRaceWindowWithAnOffsetOpensAtThatInstant(t *testing.T) {
	t.Parallel()
	// Neither the process's zone nor the one in the DSN may matter.
	s := newShop(t, 0)
	s.start(settings{
		"TZ":                "America/Los_Angeles",
		"SECKILL_MYSQL_DSN": s.settings["SECKILL_MYSQL_DSN"] + "?loc=Local&time_zone=%27-03%3A00%27",
	})
	opens := time.Now().Add(2 * time.Second).Truncate(time.Millisecond)
	written := opens.In(time.FixedZone("", 8*60*60)).Format(time.RFC3339Nano)
	require.True(t, strings.HasSuffix(written, "+08:00"))
	v := s.a.newVoucher(1, fields{"begin_time": written})
	require.Equal(t, opens.UTC(), v.BeginTime)

	// The database is on this machine, so its clock is the test's.
	await(t, "the sale opens", func() bool {
		sent := time.Now()
		r := s.a.buy("early", v)
		if r.Outcome == "not_started" {
			require.True(t, sent.Before(opens), "refused %s after the opening", sent.Sub(opens))
			return false
		}
		assert.WithinRange(t, decode[order](t, created, r).CreatedAt, opens, time.Now())
		return true
	})
}

func TestRaceBuyingAndCancellingOnTwoVouchers(t *testing.T) {
	s := sharedShop(t)
	const users = 100
	vouchers := []voucher{s.a.newVoucher(users), s.a.newVoucher(users)}

	// Half of the users take the vouchers in the other order.
	replies := crowd(users, func(i int) (last reply) {
		for turn := range 2 {
			if last = s.either(i/2).buy(buyer(i), vouchers[(i+turn)%2]); last.Outcome != created {
				break
			}
			if last = s.either(i/2 + 1).cancel(order{ID: last.orderID(), UserID: buyer(i)}); last.Outcome != ok {
				break
			}
		}
		return last
	})

	assert.Equal(t, outcomes{ok: users}, tally(replies))
	for _, v := range vouchers {
		stored := s.books(v)
		assert.Len(t, stored.orderOf, users)
		assert.Equal(t, users, stored.stock)
	}
}

func TestRaceOfAHundredBuyersForFourConnections(t *testing.T) {
	s := newShop(t, 0, settings{"SECKILL_MYSQL_MAX_CONNS": "4"})
	// A lock that lives in MySQL must not starve the transactions that it guards.
	for _, lock := range usableLocks("redis", "mysql-row") {
		more := settings{"SECKILL_LOCK": lock}
		if lock == "redis" {
			more["SECKILL_BATCH_MAX"] = "1"
		}
		c := s.start(more)
		var vouchers []voucher
		for range 10 { // more vouchers than connections
			vouchers = append(vouchers, c.newVoucher(8))
		}
		replies := crowd(100, func(i int) reply { return c.buy(buyer(i), vouchers[i%10]) })
		assert.Equal(t, outcomes{created: 80, "sold_out": 20}, tally(replies), "%v", more)
		assert.Equal(t, 4.0, c.metrics()[`go_sql_max_open_connections{db_name="orders"}`])
	}
}

func TestRaceServiceKilledMidSale(t *testing.T) {
	s := newShop(t, 1, settings{"SECKILL_LOCK_TTL": "2s"})
	const users = 600
	v := s.a.newVoucher(users)
	s.a.sampled, s.b.sampled = true, true

	var sold atomic.Int64
	kill := sync.OnceFunc(func() { assert.NoError(t, s.a.Kill()) })
	replies := crowd(users, func(i int) reply {
		r := s.a.buy(buyer(i), v)
		if r.Outcome == created && sold.Add(1) >= users/4 {
			kill()
		}
		return r
	})
	require.NotZero(t, tally(replies)[noReply], "the kill came too late: %v", tally(replies))

	stored := s.books(v)
	for i, r := range replies {
		if r.Outcome == created {
			require.Equal(t, r.orderID(), stored.orderOf[buyer(i)])
		}
	}

	// The dead instance's locks run out, and then the rest sells.
	require.NoError(t, s.a.Restart(t.Context()))
	s.a.http.CloseIdleConnections()
	assertOnly(t, s.buyers(users, v), created, "already_ordered")
	assert.Zero(t, s.books(v).stock)
}
