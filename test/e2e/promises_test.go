package e2e

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// staleLimit is how old an instance's view of a voucher is allowed to be. Tests
// sleep it out, since afterwards the very first request must see the change.
const staleLimit = time.Second

func TestRaceOwnerIsNeverTurnedAwayByAClosedSale(t *testing.T) {
	t.Parallel()
	s := sharedShop(t)
	now := time.Now()
	for refusal, closing := range map[string]fields{
		"sold_out":    {"total": 1},
		"paused":      {"paused": true},
		"not_started": {"begin_time": now.Add(time.Hour)},
		"ended":       {"begin_time": now.Add(-2 * time.Hour), "end_time": now.Add(-time.Hour)},
	} {
		v := s.a.newVoucher(5)
		s.b.awaitState(v, "open")
		o := s.a.newOrder("ann", v)
		s.a.edit(v, closing)

		// First while the other instance may remember an open sale, and then once it knows.
		for range 2 {
			for _, c := range []client{s.b, s.a} {
				r := expect(t, "already_ordered", c.buy("ann", v))
				assert.Equal(t, o.ID, r.orderID())
				assert.Equal(t, "unpaid", r.Problem.OrderStatus)
				expect(t, refusal, c.buy("bob", v))
			}
			s.b.awaitState(v, refusal)
		}
		assert.Len(t, s.books(v).orderOf, 1, "the refusals wrote nothing")
	}
}

func TestRaceOwnerIsKnownToAnInstanceThatRemembersSoldOut(t *testing.T) {
	t.Parallel()
	s := sharedShop(t)
	v := s.a.newVoucher(0)
	// Each unit comes and goes at one instance, so the other sees no stock at any time.
	for i := range 10 {
		if i == 5 { // enough for that instance to remember the owners too
			refused := crowd(2300, func(n int) reply { return s.b.buy(buyer(100+n), v) })
			assertOnly(t, refused, "sold_out")
		}
		expect(t, "sold_out", s.b.buy(buyer(i), v))
		s.a.edit(v, fields{"total": i + 1})
		var bought reply
		await(t, "the unit sells", func() bool {
			bought = s.a.buy(buyer(i), v)
			return bought.Outcome == created
		})
		assert.Equal(t, bought.orderID(), expect(t, "already_ordered", s.b.buy(buyer(i), v)).orderID())
	}
}

func TestRaceReturnedUnitIsOnSaleAtEveryInstance(t *testing.T) {
	t.Parallel()
	s := sharedShop(t)
	ways := map[string]func(v voucher, o order){
		"cancelled": func(_ voucher, o order) { expect(t, ok, s.a.cancel(o)) },
		"refunded":  func(_ voucher, o order) { expect(t, ok, s.a.pay(o, o.ID)); expect(t, ok, s.a.refund(o, true)) },
		"expired":   func(_ voucher, o order) { s.makeDue(o); s.a.awaitStatus(o, "expired") },
		"unpaid":    func(v voucher, _ order) { s.a.edit(v, fields{"total": 2}) },
	}
	vouchers := map[string]voucher{}
	for status, giveBack := range ways {
		v := s.a.newVoucher(1)
		o := s.a.newOrder("ann", v)
		expect(t, "sold_out", s.b.buy("bob", v))
		giveBack(v, o)
		vouchers[status] = v
	}

	time.Sleep(staleLimit)
	for status, v := range vouchers {
		assert.Equal(t, 1, s.b.voucher(v).Stock, status)
		assert.Equal(t, status, expect(t, "already_ordered", s.b.buy("ann", v)).Problem.OrderStatus, "no second order")
		expect(t, created, s.b.buy("bob", v))
		assert.Zero(t, s.books(v).stock)
	}
}

func TestRaceSaleEndsWhileABuyerWaitsForTheRow(t *testing.T) {
	t.Parallel()
	s := sharedShop(t)
	v := s.a.newVoucher(5)
	row := s.holdVoucher(v)
	bought := s.a.startBuying("ann", v)
	row.awaitWaiters(1)

	// The end falls after the buyer's statement began, and before it has the row.
	_, err := row.tx.Exec("UPDATE voucher SET end_time = UTC_TIMESTAMP(6) WHERE id = ?", v.ID)
	require.NoError(t, err)
	row.release()

	expect(t, "ended", bought())
	assert.Empty(t, s.books(v).orderOf)
}

func TestRaceOrderTakesTheTermsThatHoldAtItsCommit(t *testing.T) {
	t.Parallel()
	s := sharedShop(t)
	v := s.a.newVoucher(5, fields{"price_cents": 100})
	row := s.holdVoucher(v)
	edited := inFlight(t, func() reply { return s.b.patch(v, fields{"price_cents": 250}) })
	row.awaitWaiters(1)
	bought := s.a.startBuying("ann", v)
	row.awaitWaiters(2)
	row.release()

	expect(t, ok, edited())
	o := decode[order](t, created, bought())
	if editWentFirst := s.count("SELECT updated_at < ? FROM voucher WHERE id = ?", o.CreatedAt, v.ID) == 1; editWentFirst {
		assert.Equal(t, 250, o.PriceCents)
	} else {
		assert.Equal(t, 100, o.PriceCents)
	}
	assert.Equal(t, 4, s.books(v).stock, "the edit did not write back the stock that it first saw")
}
