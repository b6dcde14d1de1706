package e2e

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// seedDueOrders sells n units, at most 100,000, to orders whose time is up.
func (s *shop) seedDueOrders(v voucher, n int) {
	s.t.Helper()
	tx, err := s.beside(v.ID).db.BeginTx(s.t.Context(), nil)
	require.NoError(s.t, err)
	_, err = tx.Exec(`
		INSERT INTO voucher_order (id, user_id, voucher_id, expires_at)
		WITH digit (d) AS (
			SELECT 0 UNION SELECT 1 UNION SELECT 2 UNION SELECT 3 UNION SELECT 4 UNION
			SELECT 5 UNION SELECT 6 UNION SELECT 7 UNION SELECT 8 UNION SELECT 9
		), numbers (n) AS (
			SELECT a.d + 10*b.d + 100*c.d + 1000*e.d + 10000*f.d FROM digit a, digit b, digit c, digit e, digit f
		)
		SELECT CONCAT(LPAD(?, 8, '0'), LPAD(n, 12, '0')), CONCAT('seeded-', n), ?, UTC_TIMESTAMP(6)
		FROM numbers WHERE n < ? ORDER BY n`, v.ID, v.ID, n)
	require.NoError(s.t, err)
	_, err = tx.Exec("UPDATE voucher SET stock = stock - ? WHERE id = ?", n, v.ID)
	require.NoError(s.t, err)
	require.NoError(s.t, tx.Commit())
}

func TestRaceTwoInstancesExpireTheSameOrders(t *testing.T) {
	t.Parallel()
	s := newShop(t, 2, settings{"SECKILL_LOCK": "none"})
	v := s.a.newVoucher(100)
	kept := s.a.newOrder("ann", v)
	due := s.a.newOrder("bob", v)

	row := s.holdVoucher(v)
	s.makeDue(due)
	row.awaitWaiters(2)
	row.release()
	s.a.awaitStatus(due, "expired")
	s.holdVoucher(v).release() // waits its turn behind both

	assert.Equal(t, 99, s.books(v).stock)
	assert.Equal(t, "unpaid", s.a.order(kept).Status, "an order with no deadline stays")
	await(t, "one expiry is counted", func() bool {
		return s.a.metrics()["seckill_orders_expired_total"]+s.b.metrics()["seckill_orders_expired_total"] == 1
	})
}

func TestRaceExpiryGoesOnWhenItsLockHolderHasDied(t *testing.T) {
	t.Parallel()
	s := newShop(t, 1)
	require.NoError(t, s.redis.Set(t.Context(), "seckill:lock:expiry", "a dead instance", time.Hour).Err())
	v := s.a.newVoucher(1, fields{"pay_within_seconds": 1})
	s.a.awaitStatus(s.a.newOrder("ann", v), "expired")
	assert.Equal(t, 1, s.books(v).stock)
}

func TestRaceFiftyThousandOrdersExpireWhileTheSaleGoesOn(t *testing.T) {
	const seeded, units = 50_000, 1_000_000
	s := sharedShop(t)
	v := s.a.newVoucher(units)
	s.seedDueOrders(v, seeded)
	tables := s.beside(v.ID)
	stillDue := func() bool {
		return tables.count(`SELECT EXISTS (SELECT 1 FROM voucher_order
			WHERE voucher_id = ? AND payment_ref IS NULL AND status = 'unpaid' AND expires_at IS NOT NULL)`, v.ID) == 1
	}

	began, sold := time.Now(), 0
	var slowest time.Duration
	for ; stillDue(); sold++ {
		require.Less(t, time.Since(began), 5*patience, "expiry is stuck")
		sent := time.Now()
		expect(t, created, s.either(sold).buy(buyer(sold), v))
		slowest = max(slowest, time.Since(sent))
		time.Sleep(20 * time.Millisecond) // a steady trickle of buyers
	}
	t.Logf("%d orders expired in %s; %d were sold meanwhile, the slowest in %s", seeded, time.Since(began), sold, slowest)

	// Counted by the database's own stamps, so the machine's speed plays no part.
	assert.Positive(t, tables.count(`
		SELECT COUNT(*) FROM voucher_order, (
			SELECT MIN(updated_at) AS first_at, MAX(updated_at) AS last_at FROM voucher_order
			WHERE voucher_id = ? AND status = 'expired'
		) AS expiry
		WHERE voucher_id = ? AND status = 'unpaid' AND created_at BETWEEN first_at AND last_at`, v.ID, v.ID),
		"orders placed between the first expiry and the last")
	a := s.a.audit(v)
	assert.True(t, a.OK, a.Violations)
	assert.Equal(t, seeded, a.OrdersByStatus["expired"])
	assert.Equal(t, units-sold, a.Stock)
}
