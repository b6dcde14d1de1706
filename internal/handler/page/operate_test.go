package page_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const saveTerms, termsNote = "#terms .primary", "#terms .note"

func term(name string) string { return fmt.Sprintf("#terms [name=%s]", name) }

func (p tab) find(clue string) {
	p.t.Helper()
	p.fill("#find [name=clue]", clue)
	p.click("#find form button")
}

func TestControlsFollowTheTokensRealRole(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	order := s.buy("ann", 1)
	p := s.open("#operate")
	const controls = "#operate-view button:not(.choice)"

	for _, tc := range []struct{ token, want string }{
		{admin, "New sale Its orders Edit Hide Pause End now Find Record a payment Cancel the order"},
		{"support", "Its orders Find Cancel the order"},
		{"reader", "Its orders Find"},
		{"payment", "Find Record a payment"},
	} {
		p.signIn(tc.token)
		assert.Empty(t, p.text("#order, #sale"), "what the last token was shown is gone")
		if tc.token != "payment" {
			p.click(row("#all-sales", 1) + " button")
		}
		p.find(order)
		p.sees(controls, "^"+tc.want+"$")
		p.sees("#order", "^Demo voucher")
		assert.Empty(t, p.text("#outage"), "it asks for nothing that its role is refused")
	}
	p.signIn("merchant")
	p.sees("#operate-view", "^Enter the token of an admin")

	p.signIn(admin)
	p.press("x")
	assert.Empty(t, p.text(controls), "a token that has not been checked has no role")
	p.sees("#staff .note", "^This token is not accepted")
	assert.Empty(t, p.text(controls))
}

func TestASaleFromDraftToEndWithAWrongClock(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	p := s.open("#operate", inZone("Asia/Shanghai"), withClockADayFast())
	p.signIn(admin)
	p.tabTo("#all-sales .new")
	p.press(kb.Enter + "Tickets" + kb.Tab)
	p.fill(term("stock"), "３")
	p.fill(term("price_cents"), "19,99 €")
	p.fill(term("currency"), "eur")
	p.fill(term("pay_within_seconds"), "1.5")
	p.pick(term("begin_time"), "2099-11-03T20:00")
	p.click(term("hidden"))
	s.meddle("POST /voucher", loseReply)
	p.click(saveTerms)
	p.sees(termsNote, "did not answer")
	p.click(saveTerms)
	p.sees("#sale", `^Tickets Not started Sale 2 · €19\.99 · Hidden 3 of 3 left Opens in`)
	assert.Len(t, s.asAdmin("GET", "/voucher", "")["items"], 2, "saving again made no second sale")
	assert.Subset(t, s.sale(2), fields{"price_cents": 1999.0, "begin_time": "2099-11-03T12:00:00Z", "pay_within_seconds": 90.0, "hidden": true})

	p.click("#sale .publish")
	p.sees("#sale .publish", "Hide")
	p.click("#sale .edit")
	s.edit(2, `{"title": "A colleague's title"}`)
	p.pick(term("begin_time"), "")
	p.fill(term("total"), "1,000")
	p.click(saveTerms)
	p.sees("#sale", "^A colleague's title Open .* 1,000 of 1,000 left")

	s.buy("ann", 2)
	s.buy("bob", 2)
	p.sees("#sale .plot", "^Live orders: 2 Stock: 998")
	p.await(`((points) => points[0].y === 100 && points.at(-1).y < 100)([...document.querySelector(".held-line").points])`)
	p.sees("#sale .audit", `998 \+ 2 = 1,000`)

	p.doubleClick("#sale .pause", func() { p.sees("#sale", "Paused .* Resume") })
	s.meddle("PATCH /voucher", loseRequest)
	p.click("#sale .publish")
	p.sees("#sale > .note", "did not answer")
	assert.Equal(t, true, s.sale(2)["paused"], "a double click counts once")
	p.click("#sale .end")
	p.sees("#confirm", "^End “A colleague's title” now")
	p.click("#confirm .yes")
	p.sees("#sale .badge, #sale > .note", "^Ended$")

	early := s.addSale(`{"title": "Called off", "stock": 1, "begin_time": "2099-01-01T00:00:00Z"}`)
	p.click("#all-sales .fresh")
	p.click(row("#all-sales", early) + " button")
	for _, action := range [][2]string{{"end", "Ended"}, {"delete", "Withdrawn"}} {
		p.click("#sale ." + action[0])
		p.click("#confirm .yes")
		p.sees("#sale .badge", action[1])
	}
}

func TestTheFormComplainsInItsOwnWords(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.buy("ann", 1)
	p := s.open("#operate", inZone("Europe/Berlin"), chromedp.EmulateViewport(320, 480))
	p.signIn(admin)
	refuses := func(name, want string) {
		t.Helper()
		p.click(saveTerms)
		p.sees(termsNote, want)
		require.True(t, p.focused(term(name)), "the field at fault takes the focus")
		require.Equal(t, "true", p.eval(fmt.Sprintf("%s.getBoundingClientRect().bottom <= innerHeight", visible(termsNote))), "and its message is in sight")
	}

	p.click("#all-sales .new")
	refuses("title", "^“Title” must have 1 to 200 characters.$")
	p.fill(term("title"), "Tickets")
	for _, price := range []string{"100000000", "1,299", "1,0000", "12.345", "-1", "cheap", "$5", "."} {
		p.fill(term("price_cents"), price)
		refuses("price_cents", "^“Price” must be a plain number from 0 to 90,000,000, with up to 2 decimals.$")
	}
	p.fill(term("currency"), "JPY")
	p.fill(term("price_cents"), "￥1,299")

	p.pick(term("begin_time"), "2099-07-01T20:00")
	p.pick(term("end_time"), "2099-07-01T19:00")
	refuses("end_time", "^“Ends” must be after “Opens”, which is 1 Jul 2099, 20:00:00.$")
	p.pick(term("end_time"), "2100-03-28T02:30") // the clocks skip it
	refuses("end_time", "^“Ends” needs a whole date and time")
	p.pick(term("end_time"), "")
	p.press("1") // half a date is not "never"
	refuses("end_time", "^“Ends” needs a whole date and time")
	p.pick(term("end_time"), "2099-07-01T21:00")

	p.click("#terms summary")
	p.fill(term("requires"), "gold")
	refuses("requires", "^“Members only” needs a claim")
	p.fill(term("requires"), "tier：gold，platinum\ncognito:groups: vip\n")
	p.click(saveTerms)
	p.sees("#sale", "^Tickets .*¥1,299")
	assert.Subset(t, s.sale(2), fields{
		"price_cents": 1299.0, "end_time": "2099-07-01T19:00:00Z",
		"requires": fields{"tier": []any{"gold", "platinum"}, "cognito:groups": []any{"vip"}},
	})

	p.click(row("#all-sales", 1) + " button")
	p.click("#sale .edit")
	p.fill(term("total"), "0")
	refuses("total", "^“Units in all” must be .* no less than the orders hold.$")
}

func TestAnOrderIsFoundByWhateverItsCustomerKnows(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	other := s.addSale(`{"title": "Other", "stock": 20}`)
	order, namesake := s.buy("李雷", 1), s.buy("1001", other)
	code := s.pay("李雷", order, "1001")
	s.asAdmin("POST", "/redemptions", fmt.Sprintf(`{"code": %q, "redemption_ref": "till"}`, code))
	p := s.open("#operate")
	p.signIn(admin)

	for _, clue := range []string{order, " #" + strings.ToUpper(order[:10]+" "+order[10:]), "李雷", code, "券码：" + strings.ToLower(code)} {
		p.find(clue)
		p.sees("#order", "Used Order ID "+order)
	}
	p.find("1001")
	p.sees("#find .title", "^1001$")
	p.click("#find .readings button:last-child")
	p.sees("#find .title", "^李雷$")
	p.find("nobody")
	p.sees("#find .empty", "^No order matches.$")

	for i := range 8 {
		s.buy(fmt.Sprint("user-", i), other)
	}
	p.click(row("#all-sales", other) + " button")
	p.click("#sale .list-orders")
	p.sees("#find .title", "^user-7 .* user-0$")
	s.meddle("GET /voucher-order", loseRequest)
	p.click("#find .older")
	p.click(row("#find", namesake) + " button")
	p.sees("#order", "^Other Unpaid Order ID "+namesake)

	p.pick("#find [name=created_to]", "2020-01-01T00:00")
	p.find("")
	p.sees("#find .empty", "^No order matches.$")
}

func TestStaffTakeAnOrderThroughItsLife(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	id := s.addSale(`{"title": "Tea", "stock": 5, "price_cents": 250, "pay_within_seconds": 600}`)
	order, rival := s.buy("ann", id), s.buy("bob", id)
	p := s.open("#operate")
	p.signIn(admin)
	change := func(action, field, text string) {
		t.Helper()
		p.click("#order ." + action)
		p.fill("#change [name="+field+"]", text)
		p.click("#change .yes")
	}

	p.find(order)
	for _, action := range []string{"extend", "cancel", "reinstate", "pay", "refund"} {
		field := "reason"
		if action == "pay" {
			field = "payment_ref"
		}
		change(action, field, "to "+action)
		p.sees("#change", "^$")
	}
	p.sees("#order .history", "^Placed ?by the buyer .* Given more time ?by admin Until .* “to extend” .* Cancelled .* “to cancel” .* Restored .* Paid .* Refunded .* “to refund”")
	p.sees(row("#find", order), "Refunded")
	assert.Subset(t, s.asAdmin("GET", fmt.Sprintf("/voucher/%d/audit", id), ""), fields{"stock": 4.0, "total": 5.0})

	p.find(rival)
	p.click("#order .extend")
	p.pick("#change [name=expires_at]", "2020-01-01T00:00")
	p.click("#change .yes")
	p.sees("#change .note", "^“New deadline” must be in the future, and after ")
	p.press(kb.Escape)

	p.tabTo("#order .cancel")
	p.press(kb.Enter + kb.Enter)
	assert.Empty(t, p.text("#change"), "a second Enter goes back")

	p.click("#order .pay")
	p.fill("#change [name=payment_ref]", "too-late")
	release := s.hold("POST /voucher-order", func() { p.click("#change .yes") })
	p.press(kb.Escape)
	s.asAdmin("POST", "/voucher-order/"+rival+"/cancel", `{"version": 1, "reason": "first"}`)
	release()
	p.sees("#change .note", "Return the money")
	p.sees("#order .history", "Payment refused .* The money of “too-late” must be returned")
	p.sees("#order .history", "Cancelled .* “first”")
}
