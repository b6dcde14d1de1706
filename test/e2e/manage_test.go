package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/testenv"
)

func TestManagingASale(t *testing.T) {
	t.Parallel()
	service := anywhere(t)

	t.Run("defaults", func(t *testing.T) {
		c := service.in(t)
		v := c.newVoucher(7)
		assert.Equal(t, voucher{
			ID: v.ID, Title: "A sale", State: "open", Stock: 7, Total: 7, BeginTime: v.BeginTime, ServerTime: v.ServerTime,
		}, v)
		assert.WithinDuration(t, time.Now(), v.BeginTime, patience)
		assert.Nil(t, c.newOrder("ann", v).ExpiresAt)
	})

	t.Run("a repeated external_ref returns the first voucher", func(t *testing.T) {
		c := service.in(t)
		v := c.newVoucher(5, fields{"external_ref": "spring"})
		c.newOrder("ann", v)
		again := c.newVoucher(99, fields{"external_ref": "spring"})
		assert.Equal(t, v.ID, again.ID)
		assert.Equal(t, 4, again.Stock)
		for _, other := range []string{"Spring", "spring ", "spríng"} {
			assert.NotEqual(t, v.ID, c.newVoucher(5, fields{"external_ref": other}).ID)
		}
	})

	t.Run("existing orders keep their terms", func(t *testing.T) {
		c := service.in(t)
		v := c.newVoucher(5, fields{"price_cents": 100, "pay_within_seconds": 600})
		before := c.newOrder("ann", v)
		edited := c.edit(v, fields{"title": "秒杀 🎟 <b>'x'</b>", "price_cents": 250, "pay_within_seconds": 900})
		assert.Equal(t, "秒杀 🎟 <b>'x'</b>", edited.Title)
		after := c.newOrder("bob", v)
		assert.Equal(t, before, c.order(before))
		assert.Equal(t, 250, after.PriceCents)
		assert.Equal(t, after.CreatedAt.Add(900*time.Second), *after.ExpiresAt)
	})

	t.Run("closing and reopening", func(t *testing.T) {
		c := service.in(t)
		v := c.newVoucher(5, fields{"begin_time": "2020-01-01T00:00:00Z"})
		for state, change := range map[string][2]fields{
			"paused": {{"paused": true}, {"paused": false}},
			"ended":  {{"end_time": "2020-01-02T00:00:00Z"}, {"end_time": nil}},
		} {
			assert.Equal(t, state, c.edit(v, change[0]).State)
			expect(t, state, c.buy(state, v))
			assert.Equal(t, "open", c.edit(v, change[1]).State)
			c.awaitState(v, "open")
			expect(t, created, c.buy(state, v))
		}
	})

	t.Run("resizing", func(t *testing.T) {
		c := service.in(t)
		v := c.newVoucher(5)
		c.newOrder("ann", v)
		c.newOrder("bob", v)
		for range 2 {
			assert.Equal(t, 8, c.edit(v, fields{"total": 10}).Stock)
		}
		expect(t, "total_below_live_orders", c.patch(v, fields{"total": 1, "title": "changed"}))
		shrunk := c.edit(v, fields{"total": 2})
		assert.Equal(t, "sold_out", shrunk.State)
		assert.Equal(t, v.Title, shrunk.Title, "the refused edit changed nothing")
	})
}

func TestRaceOneVoucherCreatedManyTimesAtOnce(t *testing.T) {
	t.Parallel()
	s := sharedShop(t)
	ref := fmt.Sprint("once-", s.a.newVoucher(0).ID)

	// An insert that rolls back leaves all of its waiters to fight for the key.
	tx, err := s.db.BeginTx(t.Context(), nil)
	require.NoError(t, err)
	_, err = tx.Exec("INSERT INTO voucher (title, stock, total, external_ref) VALUES ('x', 0, 0, ?)", ref)
	require.NoError(t, err)
	replies := startCrowd(t, 12, func(i int) reply {
		return persist(func() reply {
			return s.either(i).post(admin, "/voucher", fields{"title": "x", "stock": 5, "external_ref": ref})
		})
	})
	await(t, "the inserts wait", func() bool {
		waiting, err := testenv.CountRunning(t, s.db, "info LIKE ?", "INSERT%'"+ref+"'%")
		require.NoError(t, err)
		return waiting == 12
	})
	require.NoError(t, tx.Rollback())

	all := replies()
	id := s.count("SELECT id FROM voucher WHERE external_ref = ?", ref)
	for _, r := range all {
		assert.EqualValues(t, id, decode[voucher](t, created, r).ID)
	}
}

func TestRaceEditsDuringARush(t *testing.T) {
	s := sharedShop(t)
	const users, finalTotal = 600, 650
	v := s.a.newVoucher(100)
	s.a.sampled, s.b.sampled = true, true

	// Every twentieth request is the admin's, so edits land all through the rush.
	edits := []fields{{"total": 300}, {"paused": true}, {"paused": false}, {"total": 50}, {"title": "Renamed"}, {"total": 450}}
	replies := crowd(users, func(i int) reply {
		if i%20 == 0 {
			r := s.either(i/20).patch(v, edits[i/20%len(edits)])
			assert.Contains(t, []string{ok, "total_below_live_orders"}, r.Outcome)
			assert.Contains(t, string(s.a.get(admin, v.path()+"/audit").Body), `"ok":true`, "an audit in mid-rush")
		}
		return s.either(i).buy(buyer(i), v)
	})
	assertOnly(t, replies, created, "sold_out", "paused")
	assert.Len(t, s.books(v).orderOf, tally(replies)[created])

	s.a.edit(v, fields{"paused": false, "total": finalTotal})
	s.b.awaitState(v, "open")
	s.a.awaitState(v, "open")
	assertOnly(t, s.buyers(finalTotal+50, v), created, "already_ordered", "sold_out")
	assert.Len(t, s.books(v).orderOf, finalTotal)
}

func TestRaceAuditReportsPlantedViolations(t *testing.T) {
	t.Parallel()
	s := newShop(t, 1)
	v := s.a.newVoucher(10, fields{"price_cents": 300})
	var orders []order
	for i := range 6 {
		orders = append(orders, s.a.newOrder(buyer(i), v))
	}
	for _, o := range orders[:3] {
		expect(t, ok, s.a.pay(o, o.ID))
	}
	expect(t, ok, s.a.refund(orders[2], false))
	expect(t, ok, s.a.cancel(orders[3]))
	s.makeDue(orders[4])
	s.a.awaitStatus(orders[4], "expired")
	require.Equal(t, audit{
		OK: true, Violations: []string{}, Stock: 6, Total: 9, Orders: 6, LiveOrders: 3, PaidCents: 600,
		OrdersByStatus: map[string]int{"unpaid": 1, "paid": 2, "cancelled": 1, "expired": 1, "refunded": 1},
	}, s.a.audit(v))

	assertViolations := func(n int) audit {
		t.Helper()
		a := s.a.audit(v)
		assert.False(t, a.OK)
		assert.Len(t, a.Violations, n)
		return a
	}
	tables := s.beside(v.ID)
	tables.exec("UPDATE voucher SET stock = 7")
	assertViolations(1)

	const duplicate = "INSERT INTO voucher_order (id, user_id, voucher_id, status) VALUES (UUID_SHORT(), 'buyer-0', ?, 'cancelled')"
	const oversell = "UPDATE voucher SET stock = -1, total = 2"
	_, err := tables.db.Exec(duplicate, v.ID)
	require.ErrorContains(t, err, "uk_user_voucher")
	_, err = tables.db.Exec(oversell)
	require.ErrorContains(t, err, "chk_stock_not_negative")

	tables.exec("ALTER TABLE voucher DROP CONSTRAINT chk_stock_not_negative")
	tables.exec(oversell)
	assert.Equal(t, -1, assertViolations(1).Stock)

	tables.exec("ALTER TABLE voucher_order DROP INDEX uk_user_voucher")
	tables.exec(duplicate, v.ID)
	assert.Equal(t, 1, assertViolations(2).DuplicateUsers)
}
