package e2e

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/testenv"
)

func (s *shop) expire(o order) order {
	s.t.Helper()
	s.exec("UPDATE voucher_order SET expires_at = created_at WHERE id = ? AND voucher_id = ?", o.ID, o.VoucherID)
	s.a.awaitStatus(o, "expired")
	return s.a.order(o)
}

func TestReinstating(t *testing.T) {
	t.Parallel()
	s := sharedShop(t)
	ann := user("ann")
	v := s.a.newVoucher(1, fields{"max_attempts": 2, "price_cents": 100, "pay_within_seconds": 600})
	placed := s.a.newOrder("ann", v)
	cancel := func(version int) reply { return s.b.post(ann, placed.path()+"/cancel", fields{"version": version}) }
	cancelled := decode[order](t, ok, cancel(1))
	expect(t, ok, cancel(1))
	s.a.edit(v, fields{"price_cents": 200})
	expect(t, "already_ordered", s.a.buy("ann", v))
	expect(t, "invalid_request", s.a.post(ann, placed.path()+"/reinstate", nil))
	expect(t, "invalid_request", s.a.post(ann, placed.path()+"/reinstate", fields{"version": 2, "reason": "please"}))

	back := decode[order](t, ok, s.a.reinstate(ann, cancelled))
	assert.Equal(t, []any{placed.ID, "unpaid", 3, 100}, []any{back.ID, back.Status, back.Version, back.PriceCents})
	assert.True(t, back.ExpiresAt.After(*placed.ExpiresAt))
	assert.Equal(t, back, decode[order](t, ok, s.b.reinstate(ann, cancelled)))
	expect(t, "order_changed", cancel(1))
	expect(t, "sold_out", s.a.buy("bob", v))

	again := decode[order](t, ok, cancel(3))
	expect(t, "order_changed", s.a.reinstate(ann, cancelled))
	expect(t, "no_attempts_left", s.a.reinstate(ann, again))
	bobs := s.b.newOrder("bob", v)
	expect(t, "sold_out", s.a.reinstate(support, again))
	bobs = decode[order](t, ok, s.a.cancel(bobs))
	s.a.edit(v, fields{"begin_time": "2000-01-01T00:00:00Z", "end_time": "2001-01-01T00:00:00Z"})
	expect(t, "ended", s.a.reinstate(user("bob"), bobs))
	expect(t, ok, s.a.post(support, placed.path()+"/reinstate", fields{"version": 4, "reason": "Ticket 81"}))

	events := decode[page[struct{ Type, Reason string }]](t, ok, s.a.get(support, placed.path()+"/events")).Items
	require.Len(t, events, 5)
	assert.Equal(t, [2]string{"order.reinstated", "Ticket 81"}, [2]string{events[4].Type, events[4].Reason})
	assert.Zero(t, s.books(v).stock)
}

func TestExtending(t *testing.T) {
	t.Parallel()
	c := anywhere(t)
	extend := func(o order, to time.Time) reply {
		return c.send(support, http.MethodPatch, o.path(), fields{"expires_at": to})
	}
	o := c.newOrder("ann", c.newVoucher(1, fields{"pay_within_seconds": 600}))
	later := o.ExpiresAt.Add(time.Hour)
	expect(t, "invalid_request", extend(o, o.ExpiresAt.Add(-time.Second)))
	for range 2 {
		expect(t, ok, extend(o, later))
		assert.Equal(t, []any{2, later}, []any{c.order(o).Version, *c.order(o).ExpiresAt})
	}
	expect(t, "order_changed", c.reinstate(support, o))
	expect(t, ok, c.pay(o, "ref"))
	expect(t, "order_closed", extend(o, later.Add(time.Hour)))
	expect(t, "invalid_request", extend(c.newOrder("ann", c.newVoucher(1)), later))
}

func TestAPaymentsFirstAnswerStands(t *testing.T) {
	t.Parallel()
	s := sharedShop(t)
	v := s.a.newVoucher(1, fields{"price_cents": 100, "pay_within_seconds": 600})
	ann := s.a.newOrder("ann", v)
	payExactly := func(ref string, cents int) reply {
		return s.b.post(cashier, ann.path()+"/pay", fields{"payment_ref": ann.ID + ref, "amount_cents": cents, "revive": true})
	}
	expect(t, "amount_mismatch", payExactly("short", 99))
	expect(t, "amount_mismatch", payExactly("short", 100))
	s.expire(ann)
	expect(t, "order_closed", s.a.pay(ann, ann.ID+"late"))
	expect(t, "order_closed", payExactly("late", 100))

	bob := s.a.newOrder("bob", v)
	expect(t, "order_closed", payExactly("no unit", 100))
	expect(t, ok, s.a.cancel(bob))
	expect(t, "order_closed", s.a.revive(bob, "only an expired order"))
	expect(t, "order_closed", payExactly("no unit", 100))

	s.a.edit(v, fields{"begin_time": "2000-01-01T00:00:00Z", "end_time": "2001-01-01T00:00:00Z"})
	assert.Equal(t, "paid", decode[order](t, ok, payExactly("good", 100)).Status)
	expect(t, ok, payExactly("good", 1))
	assert.Zero(t, s.books(v).stock)

	var told []string
	for _, e := range decode[page[struct{ Type, Code string }]](t, ok, s.a.get(support, ann.path()+"/events")).Items {
		told = append(told, e.Type+" "+e.Code)
	}
	assert.Equal(t, []string{
		"order.placed ", "payment.refused amount_mismatch", "order.expired ", "payment.refused order_closed", "payment.refused order_closed", "order.paid ",
	}, told)

	assert.Zero(t, s.a.audit(v).SharedPaymentRefs)
	expect(t, ok, s.a.pay(s.a.newOrder("ann", s.a.newVoucher(1)), ann.ID+"good"))
	audit := s.a.audit(v)
	assert.Equal(t, []any{1, true}, []any{audit.SharedPaymentRefs, audit.OK})
}

func TestRaceForAUnitThatCameBack(t *testing.T) {
	s := newShop(t, 2, settings{"SECKILL_LOCK": "none"})
	for range 4 {
		v := s.a.newVoucher(1, fields{"max_attempts": 2, "pay_within_seconds": 600})
		late, sorry := s.expire(s.a.newOrder("late", v)), decode[order](t, ok, s.a.cancel(s.a.newOrder("sorry", v)))
		row := s.holdVoucher(v)
		replies := []func() reply{
			inFlight(t, func() reply { return s.a.revive(late, "ref") }), inFlight(t, func() reply { return s.b.reinstate(user("sorry"), sorry) }),
			s.a.startBuying("new-1", v), s.b.startBuying("new-2", v),
		}
		row.awaitWaiters(2)
		row.release()
		winners := 0
		for _, await := range replies {
			if r := await(); r.Status < http.StatusMultipleChoices {
				winners++
			} else {
				assert.Contains(t, []string{"sold_out", "order_closed"}, r.Outcome)
			}
		}
		assert.Equal(t, 1, winners)
		assert.Zero(t, s.books(v).stock)
	}
}

func TestWhatTheFirstReleaseClosedStaysClosedAndWhatItPaidHasACode(t *testing.T) {
	testenv.NotOnVitess(t, "the first release cannot run there")
	t.Parallel()
	s := newShop(t, 0)
	old := newClient(t, testenv.Own(t, testenv.StartService, testenv.ServiceOptions{Binary: testenv.ReleasedBinary(t), Env: s.settings}))
	old.released = true
	v := old.newVoucher(5, fields{"pay_within_seconds": 600})
	paid, expired, extended := old.newOrder("paid", v), old.newOrder("expired", v), old.newOrder("extended", v)
	expect(t, ok, old.pay(paid, "ref"))
	s.exec("UPDATE voucher_order SET expires_at = created_at WHERE id = ?", expired.ID)
	old.awaitStatus(expired, "expired")

	c := s.start()
	expect(t, ok, c.send(support, http.MethodPatch, extended.path(), fields{"expires_at": "2099-01-01T00:00:00Z"}))
	expect(t, ok, old.cancel(extended))
	expect(t, "order_closed", c.reinstate(support, c.order(extended)))
	expect(t, "order_closed", c.reinstate(support, c.order(expired)))
	expect(t, "order_closed", c.revive(expired, "ref"))
	expect(t, ok, c.redeem(c.codeOf(paid), "till"))
}
