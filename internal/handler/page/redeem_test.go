package page_test

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
)

func (p tab) check(code string) {
	p.t.Helper()
	p.fill("#redeem-view input", code)
	p.click("#redeem-view form button")
}

func TestOnlyOneAnswerSaysToHandItOver(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	paid := func(user string) (order, code string) {
		order = s.buy(user, 1)
		return order, s.pay(user, order, user)
	}
	p := s.open("#redeem", chromedp.EmulateViewport(320, 640))
	p.signIn("support")
	p.sees("#redeem-view", "^Enter a merchant’s token")
	p.signIn("merchant")

	order, code := paid("ann")
	p.fill("#redeem-view input", " "+strings.ToLower(code))
	p.press(kb.Enter)
	p.sees(".answer", "^→ Valid, not yet redeemed Demo voucher")
	p.press(kb.Enter) // a scanner's second one
	assert.NotContains(t, s.asAdmin("GET", "/voucher-order/"+order, ""), "redeemed_at")
	p.press(kb.Tab + kb.Enter)
	p.sees(".answer", "^✓ Redeemed. Hand it over. Demo voucher")
	p.click("#redeem-view form button")
	p.sees(".answer", "^✕ Do not hand it over The code has already been used")

	p.press("25QX") // the next customer's, from a scanner
	assert.Empty(t, p.text(".answer"), "no answer stands beside another code")
	p.press(kb.Enter)
	p.sees(".answer", "^✕ .* A code has 20 letters and digits, and this has 4")
	p.check(order)
	p.sees(".answer", "^✕ .* No order has this code")

	order, code = paid("bob")
	p.check(code)
	p.sees(".answer", "Valid")
	s.change(order, "refund", "")
	p.click(".answer .use")
	p.sees(".answer", "^✕ Do not hand it over The order is refunded")

	loseRedemption := func(user string) (order string) {
		order, code := paid(user)
		p.check(code)
		p.sees(".answer", "Valid")
		s.meddle("POST /redemptions", loseReply)
		p.click(".answer .use")
		p.sees(".answer", `^\? No answer yet. Do not hand it over.`)
		return order
	}
	// The till knows its own redemption whichever way it asks again, and a double click does not wipe the answer.
	for user, again := range map[string]string{"cai": ".answer .use", "dan": "#redeem-view form button"} {
		loseRedemption(user)
		p.doubleClick(again, func() { p.sees(".answer", "^✓ Redeemed") })
		assert.Regexp(t, "^✓ Redeemed", p.text(".answer"))
	}
	s.change(loseRedemption("eve"), "refund", `{"force": true}`)
	p.click(".answer .use")
	p.sees(".answer", "^✕ Do not hand it over The order is refunded")
}
