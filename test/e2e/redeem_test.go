package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func (c client) newPaidOrder(userID string, v voucher) order {
	c.t.Helper()
	return decode[order](c.t, ok, c.pay(c.newOrder(userID, v), fmt.Sprint("ref-", v.ID, userID)))
}

func TestOnlyTheOwnerIsShownACode(t *testing.T) {
	t.Parallel()
	c := anywhere(t, settings{"SECKILL_LOG_LEVEL": "debug"})
	v := c.newVoucher(2)
	assert.Empty(t, c.codeOf(c.newOrder("unpaid", v)))
	o := c.newPaidOrder("ann", v)
	assert.Empty(t, o.RedeemCode)
	code := c.codeOf(o)
	require.NotEmpty(t, code)
	own := c.get(user("ann"), "/voucher-order")
	assert.Contains(t, string(own.Body), code)
	assert.Equal(t, "private, no-store", own.Header.Get("Cache-Control"))

	shown := string(expect(t, ok, c.redeem(code, "till")).Body)
	await(t, "the feed tells", func() bool { return strings.Contains(string(c.get(admin, "/events").Body), "order.redeemed") })
	for _, path := range []string{o.path(), o.path() + "/events", "/voucher-order", "/voucher-order?format=csv", v.path() + "/orders", "/events"} {
		for _, who := range []headers{admin, merged(admin, user("ann")), merged(merchant, user("ann"))} {
			shown += string(c.get(who, path).Body)
		}
	}
	assert.NotContains(t, shown+c.Log(), code)
}

func TestAVoucherIsUsedOnce(t *testing.T) {
	t.Parallel()
	s := sharedShop(t)
	v := s.a.newVoucher(3)
	used, returned, late := s.a.newPaidOrder("used", v), s.a.newPaidOrder("returned", v), s.a.newPaidOrder("late", v)
	code, returnedCode := s.a.codeOf(used), s.a.codeOf(returned)
	lookUp := func() reply { return s.b.post(merchant, "/redemptions", fields{"code": code, "dry_run": true}) }

	assert.Equal(t, used, decode[order](t, ok, lookUp()))
	expect(t, "invalid_request", s.b.post(merchant, "/redemptions", fields{"code": code}))
	redeemed := decode[order](t, ok, s.b.redeem(strings.ToLower(strings.ReplaceAll(code, "-", " ")), "first"))
	assert.Equal(t, []any{"paid", 3, true}, []any{redeemed.Status, redeemed.Version, redeemed.RedeemedAt != nil})
	assert.Equal(t, redeemed, decode[order](t, ok, s.a.redeem(code, "first")))
	expect(t, "already_redeemed", s.a.redeem(code, "second"))
	expect(t, "already_redeemed", lookUp())
	expect(t, "already_redeemed", s.a.refund(used, true))
	expect(t, ok, s.a.post(cashier, used.path()+"/refund", fields{"force": true, "restock": true}))
	assert.Equal(t, [2]int{0, 2}, [2]int{s.books(v).stock, s.books(v).total})

	expect(t, ok, s.a.refund(returned, true))
	expect(t, "order_not_paid", s.a.redeem(returnedCode, "third"))
	s.a.edit(v, fields{"redeem_until": "2001-01-01T00:00:00Z"})
	expect(t, "redemption_ended", s.b.redeem(s.a.codeOf(late), "fourth"))
	expect(t, ok, s.b.redeem(code, "first"))
}

func TestRaceOfTwoTillsAndARefund(t *testing.T) {
	s := sharedShop(t)
	v := s.a.newVoucher(30)
	refunds := 0
	for i := range 30 {
		o := s.a.newPaidOrder(fmt.Sprint("user-", i), v)
		code := s.a.codeOf(o)
		one, two := inFlight(t, func() reply { return s.a.redeem(code, "one") }), inFlight(t, func() reply { return s.b.redeem(code, "two") })
		got := s.either(i).refund(o, true).Outcome + " " + one().Outcome + " " + two().Outcome
		assert.Contains(t, []string{"200 order_not_paid order_not_paid", "already_redeemed 200 already_redeemed", "already_redeemed already_redeemed 200"}, got)
		if strings.HasPrefix(got, ok) {
			refunds++
		}
	}
	assert.Equal(t, refunds, s.books(v).stock)
}

func TestGuessingCodesIsRateLimitedAndGoodCodesAreNot(t *testing.T) {
	t.Parallel()
	c := anywhere(t)
	o := c.newPaidOrder("ann", c.newVoucher(1))
	code := c.codeOf(o)
	for range 40 {
		expect(t, ok, c.redeem(code, "till"))
	}
	misses := 0
	// The limit eases with time, so a slow machine may need another round.
	await(t, "even a good code is refused", func() bool {
		for ; misses < 1000 && c.redeem(o.ID, "till").Outcome == "code_not_found"; misses++ {
			continue
		}
		return c.post(headers{"Authorization": "bearer  " + merchantToken}, "/redemptions", fields{"code": code, "dry_run": true}).Outcome == "rate_limited"
	})
	assert.GreaterOrEqual(t, misses, 20)
	expect(t, ok, c.post(admin, "/redemptions", fields{"code": code, "redemption_ref": "till"}))
}
