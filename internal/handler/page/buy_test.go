package page_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/auth"
)

const ownOrder = "#own-orders .row"

func (s *shop) openAs(user string) tab {
	s.t.Helper()
	p := s.open("#buy")
	p.fill("#buyer .user", user)
	return p
}

func fromNow(d time.Duration) string { return time.Now().Add(d).Format(time.RFC3339Nano) }

func TestBuyCancelBuyByKeyboard(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	p := s.open("#buy")
	buy := offer(1) + " .take"
	p.tabTo(buy)
	p.press(kb.Enter)
	p.sees(ownOrder, "^Demo voucher Unpaid")
	p.sees(offer(1), "99 of 100 left .* Order placed")
	require.True(t, p.focused(buy), "neither buying nor a live update moves the focus")

	p.tabTo(ownOrder + " .cancel")
	p.press(kb.Enter)
	p.sees("#confirm", "^Cancel your order for “Demo voucher”\\? This cannot be undone. You cannot buy from this sale again.")
	p.press(kb.Enter)
	p.sees("#confirm", "^$")
	assert.Len(t, s.orders("status", "unpaid"), 1, "a second Enter goes back")

	p.click(ownOrder + " .cancel")
	p.tabTo("#confirm .yes")
	p.press(kb.Enter)
	p.sees(ownOrder, `^Demo voucher Cancelled Order cancelled\. Order ID \w{20}$`)
	assert.True(t, p.focused(ownOrder), "the button has gone, so its row takes the focus")

	p.click(buy)
	p.sees(offer(1)+" .note[data-tone=bad]", "^Your order was cancelled, and each buyer gets only one order in a sale.$")
}

func TestNoSaleSlidesUnderThePointer(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	var ids []int
	for i := range 5 {
		ids = append(ids, s.addSale(fmt.Sprintf(`{"title": "Sale %d", "stock": 9}`, i)))
	}
	p := s.openAs("ann")
	p.sees("#offers .title", "^Sale 4 Sale 3 Sale 2 Sale 1 Sale 0$")
	x, y := p.centreOf(offer(ids[3]) + " .take")

	s.addSale(`{"title": "Newcomer", "stock": 9}`)
	s.addSale(`{"title": "Latecomer", "stock": 9}`)
	s.edit(ids[4], `{"hidden": true}`)
	s.buy("bob", ids[0])
	p.sees(offer(ids[4]), "Withdrawn")
	p.sees(offer(ids[0]), "8 of 9 left") // it has left the service's first page, and is still kept up to date
	p.sees("#offers .fresh", "Show new")

	p.do(chromedp.MouseClickXY(x, y))
	p.sees(ownOrder, "^Sale 3 Unpaid")
	p.click("#offers .fresh")
	p.sees("#offers .title", "^Latecomer Newcomer Sale 3 Sale 2 Sale 1$")
	p.click("#offers .older")
	p.sees("#offers .title", "^Sale 0 Demo voucher$")
}

func TestAMessageGoesWhenItStopsBeingTrue(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	refusals := map[int]string{
		s.addSale(`{"title": "Early", "stock": 1, "begin_time": "2099-01-01T00:00:00Z"}`): "not opened",
		s.addSale(`{"title": "Paused", "stock": 1, "paused": true}`):                      "is paused",
		s.addSale(`{"title": "Empty", "stock": 0}`):                                       "No unit",
		s.addSale(`{"title": "Members", "stock": 1, "requires": {"tier": ["gold"]}}`):     "not open to your account",
	}
	p := s.openAs("ann")
	for id, refusal := range refusals {
		p.click(offer(id) + " .take")
		p.sees(offer(id)+" .note", refusal)
	}
	for id := range refusals {
		s.edit(id, `{"begin_time": "2020-01-01T00:00:00Z", "paused": false, "total": 1, "requires": null}`)
	}
	p.sees("#offers .badge", "^Open( Open){4}$")
	p.sees("#offers .row .note", "^$")

	s.edit(1, `{"pay_within_seconds": 1}`)
	p.click(offer(1) + " .take")
	p.sees(ownOrder, "Expired It was not paid in time")
	p.sees(offer(1)+" .note", "^Your order was not paid in time")
}

func TestCancellingSaysOnlyWhatIsSo(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	ended := s.addSale(`{"title": "Ended", "stock": 5, "begin_time": "2020-01-01T00:00:00Z"}`)
	twice := s.addSale(`{"title": "Two tries", "stock": 5, "max_attempts": 2}`)
	late, paid, restored := s.buy("ann", ended), s.buy("ann", 1), s.buy("ann", twice)
	s.edit(ended, `{"end_time": "2020-01-02T00:00:00Z"}`)
	p := s.openAs("ann")
	own := func(id string) string { return row("#own-orders", id) }
	p.sees(own(restored), "^Two tries")

	p.click(own(late) + " .cancel")
	p.click("#confirm .yes")
	p.sees(own(late), `^Ended Cancelled Order cancelled\. Order ID \w{20}$`)

	p.click(own(paid) + " .cancel")
	code := s.pay("ann", paid, "just-in-time")
	p.click("#confirm .yes")
	p.sees(own(paid), "^Demo voucher Paid Show this code at the till. "+code+` Order ID \w{20} Nothing was changed, because the order is now paid.$`)
	s.change(paid, "refund", "")
	p.sees(own(paid), `Refunded It was refunded, and its code no longer works. Order ID \w{20}$`)

	p.click(own(restored) + " .cancel")
	p.sees("#confirm", "You can restore it only while")
	p.click("#confirm .yes")
	p.click(own(restored) + " .restore")
	p.click(own(restored) + " .cancel")
	p.sees("#confirm", "This cannot be undone")
}

func TestADrawAndItsLine(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	full := s.addSale(`{"title": "Full", "stock": 0, "waitlist": true}`)
	draw := s.addSale(fmt.Sprintf(`{"title": "Signed copy", "stock": 1, "draw_time": %q}`, fromNow(time.Hour)))
	ann, bob := s.openAs("ann"), s.openAs("bob")
	for _, p := range []tab{ann, bob} {
		p.sees(offer(draw), `Draw in 00:5\d:\d\d .* Enter the draw$`)
	}
	s.edit(draw, fmt.Sprintf(`{"draw_time": %q}`, fromNow(8*time.Second)))
	ann.click(offer(draw) + " .take")
	bob.click(offer(draw) + " .take")
	ann.click(offer(draw) + " summary")
	ann.sees(offer(draw)+" .proof", fmt.Sprintf(`Your entry \w{20} Commitment %s`, s.sale(draw)["draw_commitment"]))

	ann.sees(offer(draw)+" .note", "You got one!|You have not won")
	won := s.orders("voucher_id", draw)[0].(fields)
	winner, loser := ann, bob
	if won["user_id"] == "bob" {
		winner, loser = bob, ann
	}
	winner.sees(offer(draw)+" .note", "^You got one! Pay")
	winner.sees(ownOrder, "^Signed copy Unpaid")
	winner.sees(offer(draw)+" .take", "^See your order$")
	winner.click(offer(draw) + " .take")
	assert.True(t, winner.focused(ownOrder))
	loser.sees(offer(draw)+" .note", "^You have not won so far. Your number is 2")
	s.change(won["id"].(string), "cancel", "")
	loser.sees(ownOrder, "^Signed copy Unpaid")

	ann.sees(offer(full)+" .take", "Join the line")
	ann.click(offer(full) + " .take")
	ann.sees(offer(full)+" .note", "^You are in line. Your number is 1")
	ann.click(offer(full) + " .leave")
	ann.sees("#confirm", "This cannot be undone")
	ann.click("#confirm .yes")
	ann.sees(offer(full)+" .note", "^You gave up your entry")
}

func TestAGuestIsTheSameBuyerInANewTab(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	first := s.open("#buy")
	first.click(offer(1) + " .take")
	first.sees(ownOrder, "Unpaid")

	const name = `document.querySelector("#buyer .user").value`
	second := s.open("#buy")
	assert.Equal(t, first.eval(name), second.eval(name))
	second.sees(ownOrder, "^Demo voucher Unpaid")
}

func TestEveryOrderIsInReachAndALostTitleComes(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	for i := range 21 {
		s.buy("ann", s.addSale(fmt.Sprintf(`{"title": "Item %d", "stock": 1}`, i)))
	}
	p := s.openAs("ann")
	p.sees("#own-orders .title", "^Item 20 .* Item 11$")
	p.click("#own-orders .older")
	p.sees("#own-orders .title", "^Item 10 .* Item 1$")

	s.meddle("GET /voucher/2", loseRequest)
	p.click("#own-orders .older")
	p.sees("#own-orders .title", "^Item 0$")
	assert.Nil(t, s.meddling.Load(), "a request was lost")
	p.sees("#outage, #own-orders .note", "^$")
}

func TestASlowReplyStaysWithItsUser(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	p := s.openAs("ann")
	release := s.hold("POST /voucher-order", func() { p.click(offer(1) + " .take") })
	p.fill("#buyer .user", "bob")
	// A message that the next poll took away would be just as wrong.
	p.eval(fmt.Sprintf(`((note) => new MutationObserver(() => (window.toldBob += note.textContent))
		.observe(note, { childList: true }))(document.querySelector(%q), (window.toldBob = ""))`, offer(1)+" .note"))
	release()
	p.await(`performance.getEntriesByType("resource").some(({ responseStatus }) => responseStatus === 201)`)
	p.sees(offer(1), "99 of 100 left")
	p.sees("#own-orders .empty", "^None yet")
	assert.Empty(t, p.eval("window.toldBob"))

	p.fill("#buyer .user", "ann")
	p.sees(offer(1)+" .note", "^Order placed")

	p.fill("#buyer .user", strings.Repeat("雷", 43))
	assert.Empty(t, p.text(ownOrder), "the last user's orders are gone at once")
	p.sees("#buyer .note", "up to 128 bytes")
}

func TestABuyerWithAJWT(t *testing.T) {
	t.Parallel()
	cfg := auth.Config{JWTSecret: strings.Repeat("s", 32)}
	token, err := auth.Sign(cfg, "42", time.Hour)
	require.NoError(t, err)
	s := newShop(t, settings{"SECKILL_AUTH": "jwt", "SECKILL_JWT_SECRET": cfg.JWTSecret})
	p := s.open("")
	p.sees("#views", "^Buyers Operators Merchants$")
	p.click(offer(1) + " .take")
	p.sees(offer(1)+" .note", "^Paste the token")
	p.fill("#buyer .token", "not-a-token")
	p.sees("#buyer .note", "not accepted")

	p.fill("#buyer .token", "Bearer "+token)
	p.click(offer(1) + " .take")
	p.sees(ownOrder, "Unpaid")
	assert.Len(t, s.orders("user_id", 42), 1)
	p.fill("#buyer .token", admin)
	p.sees("#buyer .note", "staff token")
	assert.Empty(t, p.text(ownOrder))

	p.click("[href='#operate']")
	p.fill("#staff input", token)
	p.sees("#staff .note", "has no role")
	assert.NotContains(t, p.eval(`JSON.stringify([sessionStorage, localStorage, document.cookie, location])`), token)
	assert.Equal(t, s.url+"/openapi.yaml", p.eval(`document.querySelector("#spec").href`))
}
