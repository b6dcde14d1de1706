package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/internal/testenv/faultnet"
)

func TestRaceConnectionCutAtACommit(t *testing.T) {
	t.Parallel()
	s := newShop(t, 0)
	wire := s.startBehindTripwire()
	cut := func(fate faultnet.Fate, request func() reply) reply {
		fired := wire.ArmAfter(faultnet.MySQLChange, faultnet.MySQLCommit, fate)
		r := request()
		receive(t, "the COMMIT", fired)
		return r
	}

	for _, fate := range []faultnet.Fate{faultnet.CutReply, faultnet.CutRequest} {
		// The last unit: its buyer must never hear sold_out.
		v := s.a.newVoucher(1)
		bought := cut(fate, func() reply { return s.a.buy("ann", v) })
		require.Contains(t, []string{created, "outcome_unknown"}, bought.Outcome)
		again := persist(func() reply { return s.a.buy("ann", v) })
		o := order{ID: s.books(v).orderOf["ann"], UserID: "ann"}
		require.NotEmpty(t, o.ID)
		assert.Equal(t, o.ID, again.orderID())
		if bought.Outcome == created {
			assert.Equal(t, o.ID, bought.orderID())
		}

		// Each later step takes effect once, however often it is run.
		settle := func(request func() reply) {
			assert.Contains(t, []string{ok, "outcome_unknown"}, cut(fate, request).Outcome)
			expect(t, ok, request())
		}
		settle(func() reply { return s.a.patch(v, fields{"total": 3}) })
		settle(func() reply { return s.a.pay(o, "receipt") })
		settle(func() reply { return s.a.refund(o, false) })
		other := s.a.newOrder("bob", v)
		settle(func() reply { return s.a.cancel(other) })
		stored := s.books(v)
		assert.Equal(t, 2, stored.stock)
		assert.Equal(t, 2, stored.total)
	}

	for _, draft := range []fields{{"title": "named", "stock": 1, "external_ref": "named"}, {"title": "unnamed", "stock": 1}} {
		r := cut(faultnet.CutReply, func() reply { return s.a.post(admin, "/voucher", draft) })
		assert.Contains(t, []string{created, "outcome_unknown"}, r.Outcome)
		assert.Equal(t, 1, s.count("SELECT COUNT(*) FROM voucher WHERE title = ?", draft["title"]))
	}
}

func TestRaceCommitThatIsNeverAnswered(t *testing.T) {
	t.Parallel()
	s := newShop(t, 0)
	wire := s.startBehindTripwire(settings{"SECKILL_ORDER_TIMEOUT": "4s"})
	v := s.a.newVoucher(1)

	fired := wire.ArmAfter(faultnet.MySQLChange, faultnet.MySQLCommit, faultnet.HangReply)
	bought := s.a.startBuying("ann", v)
	receive(t, "the COMMIT", fired)
	assert.NotEmpty(t, s.lockOwner("ann", v), "the lock is held while the COMMIT is in doubt")

	assert.Contains(t, []string{created, "outcome_unknown"}, bought().Outcome)
	again := expect(t, "already_ordered", persist(func() reply { return s.a.buy("ann", v) }))
	assert.Equal(t, s.books(v).orderOf["ann"], again.orderID())
}

func TestRaceRequestsThatTimeOutInTheQueue(t *testing.T) {
	t.Parallel()
	s := newShop(t, 1, settings{"SECKILL_ORDER_TIMEOUT": "2s", "SECKILL_BATCH_MAX": "2"})
	v := s.a.newVoucher(100)

	row := s.holdVoucher(v)
	replies := crowd(20, func(i int) reply { return s.a.buy(buyer(i), v) })
	row.release()
	// Once the instance has drained and gone, no more orders can appear.
	require.NoError(t, s.a.Terminate())

	assertOnly(t, replies, "unavailable", "overloaded", "outcome_unknown")
	require.Less(t, tally(replies)["outcome_unknown"], len(replies), "some must have been refused outright")
	stored := s.books(v)
	for i, r := range replies {
		if r.Outcome != "outcome_unknown" {
			assert.NotContains(t, stored.orderOf, buyer(i), "refused as %s", r.Outcome)
		}
	}
}

func TestRaceDatabaseOutageIsNeverA500(t *testing.T) {
	t.Parallel()
	s := newShop(t, 0)
	proxy := testenv.Own(t, faultnet.StartProxy, testenv.DatabaseAddr(t))
	c := s.start(s.mysqlThrough(proxy.Addr))
	v := c.newVoucher(5)
	o := c.newOrder("ann", v)

	proxy.Cut()
	for name, r := range map[string]reply{
		"buy": c.buy("bob", v), "pay": c.pay(o, "receipt"), "cancel": c.cancel(o), "refund": c.refund(o, true),
		"create": c.post(admin, "/voucher", fields{"title": "x", "stock": 1}), "edit": c.patch(v, fields{"total": 9}),
		"order": c.get(admin, o.path()), "orders": c.get(user("ann"), "/voucher-order"), "vouchers": c.get(nobody, "/voucher"),
		"audit": c.get(admin, v.path()+"/audit"), "ready": c.get(nobody, "/readyz"),
	} {
		assert.Equal(t, "unavailable", r.Outcome, name)
	}
	expect(t, ok, c.get(nobody, "/livez"))

	require.NoError(t, proxy.Heal())
	require.NoError(t, c.WaitReady(t.Context()))
	assert.Equal(t, books{stock: 4, total: 5, orderOf: map[string]string{"ann": o.ID}}, s.books(v))
	c.newOrder("bob", v)
}
