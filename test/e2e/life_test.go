package e2e

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOrderLife(t *testing.T) {
	t.Parallel()
	service := anywhere(t)
	// begin sells the first of three units.
	begin := func(t *testing.T, terms ...fields) (client, voucher, order) {
		c := service.in(t)
		v := c.newVoucher(3, append(terms, fields{"price_cents": 990})...)
		return c, v, c.newOrder("ann", v)
	}
	assertCounts := func(c client, v voucher, stock, total int) {
		c.t.Helper()
		a := c.audit(v)
		assert.Equal(c.t, [2]int{stock, total}, [2]int{a.Stock, a.Total}, "stock and total")
		assert.True(c.t, a.OK)
	}
	assertRefused := func(t *testing.T, code, status string, r reply) {
		t.Helper()
		assert.Equal(t, status, expect(t, code, r).Problem.OrderStatus)
	}

	t.Run("placed", func(t *testing.T) {
		c, v, o := begin(t)
		assert.Equal(t, order{
			ID: o.ID, UserID: "ann", VoucherID: v.ID, Status: "unpaid", Version: 1, PriceCents: 990, CreatedAt: o.CreatedAt, UpdatedAt: o.CreatedAt,
		}, o)
		assert.Equal(t, o, c.order(o), "what was returned is what was stored")
		assertRefused(t, "order_not_paid", "unpaid", c.refund(o, true))

		byPath := c.post(user("bob"), "/voucher-order/seckill"+v.path()[len("/voucher"):], nil)
		assert.Equal(t, decode[order](t, created, byPath), decode[order](t, ok, c.get(user("bob"), byPath.Header.Get("Location"))))
		assertCounts(c, v, 1, 3)
	})

	t.Run("paid", func(t *testing.T) {
		c, v, o := begin(t)
		paid := decode[order](t, ok, c.pay(o, "receipt"))
		assert.Equal(t, "paid", paid.Status)
		assert.Equal(t, "receipt", paid.PaymentRef)
		assert.NotNil(t, paid.PaidAt)
		assert.Equal(t, paid, decode[order](t, ok, c.pay(o, "receipt")))
		for _, other := range []string{"another", "RECEIPT", "receipt "} {
			assertRefused(t, "order_closed", "paid", c.pay(o, other))
		}
		assertRefused(t, "order_closed", "paid", c.cancel(o))
		assertRefused(t, "already_ordered", "paid", c.buy("ann", v))
		assertCounts(c, v, 2, 3)
	})

	t.Run("cancelled", func(t *testing.T) {
		c, v, o := begin(t)
		cancelled := decode[order](t, ok, c.cancel(o))
		assert.Equal(t, "cancelled", cancelled.Status)
		assert.Equal(t, cancelled, decode[order](t, ok, c.post(admin, o.path()+"/cancel", nil)))
		assertRefused(t, "order_closed", "cancelled", c.pay(o, "receipt"))
		assertRefused(t, "order_not_paid", "cancelled", c.refund(o, true))
		assertRefused(t, "already_ordered", "cancelled", c.buy("ann", v))
		assertCounts(c, v, 3, 3)
	})

	for name, want := range map[string]struct {
		restock bool
		units   int
	}{"refunded with restock": {true, 3}, "refunded without": {false, 2}} {
		t.Run(name, func(t *testing.T) {
			c, v, o := begin(t)
			expect(t, ok, c.pay(o, "receipt"))
			refunded := decode[order](t, ok, c.refund(o, want.restock))
			assert.Equal(t, "refunded", refunded.Status)
			for _, repeat := range []reply{c.refund(o, true), c.refund(o, false), c.pay(o, "receipt")} {
				assert.Equal(t, refunded, decode[order](t, ok, repeat))
			}
			assertRefused(t, "order_closed", "refunded", c.cancel(o))
			assertRefused(t, "already_ordered", "refunded", c.buy("ann", v))
			assertCounts(c, v, want.units, want.units)
		})
	}

	t.Run("expired", func(t *testing.T) {
		c, v, o := begin(t, fields{"pay_within_seconds": 1})
		require.Equal(t, o.CreatedAt.Add(time.Second), *o.ExpiresAt)
		c.awaitStatus(o, "expired")
		late := c.order(o).UpdatedAt.Sub(*o.ExpiresAt)
		t.Logf("expired %s after its deadline", late)
		assert.GreaterOrEqual(t, late, time.Duration(0))
		assertRefused(t, "order_closed", "expired", c.pay(o, "receipt"))
		assertRefused(t, "order_closed", "expired", c.cancel(o))
		assertRefused(t, "order_not_paid", "expired", c.refund(o, true))
		assertRefused(t, "already_ordered", "expired", c.buy("ann", v))
		assertCounts(c, v, 3, 3)
	})
}

// makeDue brings an order's deadline forward to now.
func (s *shop) makeDue(o order) {
	s.t.Helper()
	s.exec("UPDATE voucher_order SET expires_at = UTC_TIMESTAMP(6) WHERE id = ? AND voucher_id = ?", o.ID, o.VoucherID)
}

func TestRacePaymentAgainstCancellation(t *testing.T) {
	t.Parallel()
	s := sharedShop(t)
	for first := range 2 {
		v := s.a.newVoucher(1)
		o := s.a.newOrder("ann", v)
		steps := [2]func() reply{func() reply { return s.a.pay(o, "receipt") }, func() reply { return s.b.cancel(o) }}

		row := s.holdOrder(o)
		steps[first] = inFlight(t, steps[first])
		row.awaitWaiters(1)
		steps[1-first] = inFlight(t, steps[1-first])
		row.awaitWaiters(2)
		row.release()

		paid, cancelled := steps[0](), steps[1]()
		require.Equal(t, outcomes{ok: 1, "order_closed": 1}, tally([]reply{paid, cancelled}))
		s.assertPaymentAgrees(v, o, paid, "cancelled")
	}
}

func TestRacePaymentAgainstExpiry(t *testing.T) {
	// Not parallel: it holds up the expiry jobs of the shared instances.
	s := sharedShop(t)

	t.Log("expiry has chosen the order, and the payment commits first")
	v := s.a.newVoucher(1)
	o := s.a.newOrder("ann", v)
	row := s.holdVoucher(v)
	s.makeDue(o)
	row.awaitWaiters(1)
	paid := expect(t, ok, s.b.pay(o, "receipt"))
	row.release()
	s.holdVoucher(v).release() // waits its turn behind the expiry
	s.assertPaymentAgrees(v, o, paid, "expired")

	t.Log("both wait for the order's row, expiry in front")
	v = s.a.newVoucher(1)
	o = s.a.newOrder("ann", v)
	gate := s.holdVoucher(v)
	s.makeDue(o)
	row = s.holdOrder(o)
	gate.release()
	row.awaitWaiters(1)
	paying := inFlight(t, func() reply { return s.b.pay(o, "receipt") })
	row.awaitWaiters(2)
	row.release()
	s.assertPaymentAgrees(v, o, paying(), "expired")
}

// assertPaymentAgrees checks a sale of one unit against the reply to its payment.
func (s *shop) assertPaymentAgrees(v voucher, o order, payment reply, rival string) {
	s.t.Helper()
	status, stock := "paid", 0
	if payment.Outcome != ok {
		status, stock = rival, 1
		assert.Equal(s.t, rival, expect(s.t, "order_closed", payment).Problem.OrderStatus)
	}
	assert.Equal(s.t, status, s.a.order(o).Status)
	assert.Equal(s.t, stock, s.books(v).stock)
}

func TestRaceSameOrderReleasedTwiceAtOnce(t *testing.T) {
	t.Parallel()
	s := sharedShop(t)
	v := s.a.newVoucher(3)
	unpaid, paid := s.a.newOrder("ann", v), s.a.newOrder("bob", v)
	s.a.newOrder("cat", v) // so that a unit too many would break no constraint
	expect(t, ok, s.a.pay(paid, "receipt"))

	for returned, release := range []func(int) reply{
		func(i int) reply { return s.either(i).cancel(unpaid) },
		func(i int) reply { return s.either(i).refund(paid, true) },
	} {
		row := s.holdVoucher(v)
		replies := startCrowd(t, 2, release)
		row.awaitWaiters(2)
		row.release()
		assert.Equal(t, outcomes{ok: 2}, tally(replies()))
		assert.Equal(t, returned+1, s.books(v).stock)
	}
}

func TestRaceCancellationsOfAStalledVoucherLeaveThePoolFree(t *testing.T) {
	t.Parallel()
	s := newShop(t, 1, settings{"SECKILL_MYSQL_MAX_CONNS": "4"})
	stalled, other := s.a.newVoucher(12), s.a.newVoucher(1)
	orders := s.buyers(12, stalled)

	row := s.holdVoucher(stalled)
	cancelled := startCrowd(t, 12, func(i int) reply { return s.a.cancel(order{ID: orders[i].orderID(), UserID: buyer(i)}) })
	await(t, "all are in flight, and the scrape too", func() bool { return s.a.metrics()["seckill_requests_in_flight"] == 13 })
	row.awaitWaiters(1)

	expect(t, ok, s.a.get(nobody, "/readyz"))
	expect(t, created, s.a.buy("ann", other))
	row.release()
	assert.Equal(t, outcomes{ok: 12}, tally(cancelled()))
	assert.Equal(t, 12, s.books(stalled).stock)
}
