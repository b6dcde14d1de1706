package page_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/testenv"
)

const sendCrowd, verdict, crowdAudit = "#crowd form button", "#crowd .verdict", "#crowd .audit"

func TestTheCrowdStaysAtTheSaleThatWasChosen(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	pair := s.addSale(`{"title": "A pair", "stock": 2}`)
	p := s.open("")
	p.sees("#crowd select", "A pair")
	assert.Equal(t, "1", p.eval(`document.querySelector("#crowd select").value`), "at first it is the demo's, and never a real sale")

	p.pick("#crowd select", pair)
	p.fill("#crowd [name=buyers]", "5")
	for i := range 20 {
		s.addSale(fmt.Sprintf(`{"title": "Newer %d", "stock": 9}`, i))
	}
	p.sees("#crowd select", "Newer 19")
	for _, want := range []string{
		`^15 clicks from 5 buyers made 2 orders at “A pair” \(sale 2\)\. Nobody got two\.$`,
		`^The crowd got nothing from “A pair” \(sale 2\)\. It was told: No unit is free\.$`,
	} {
		p.click(sendCrowd)
		p.sees("#confirm", "^Send a crowd at “A pair”")
		p.click("#confirm .yes")
		p.sees(verdict, want)
	}
	assert.Len(t, s.orders("status", "unpaid"), 2, "no other sale was touched")

	p.pick("#crowd select", "new")
	p.click(sendCrowd)
	p.sees(verdict, "needs the admin token")
	p.click("#staff .demo")
	p.sees(verdict, "^$")
	p.click(sendCrowd)
	p.sees(verdict, "made 5 orders at “Crowd test”")
	p.sees(crowdAudit, `95 \+ 5 = 100`)
}

func TestACrowdWhoseClicksAllFailIsNoSuccess(t *testing.T) {
	t.Parallel()
	redis := testenv.Own(t, testenv.StartRedis, testenv.RedisOptions{})
	p := newShop(t, settings{"SECKILL_REDIS_URL": redis.URL()}).open("")
	p.sees("#crowd select", "Demo voucher")
	require.NoError(t, redis.Kill())
	p.click(sendCrowd)
	p.sees(verdict+"[data-tone=bad]", "^Every click at “Demo voucher” .* failed, so nothing was tested. The service could not reach its database or its lock")
}

func TestTheAuditCatchesUp(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	p := s.open("")
	p.signIn("reader")
	p.sees("#crowd select", "Demo voucher")
	p.fill("#crowd [name=buyers]", "2000")
	p.click(sendCrowd)
	p.sees("#crowd .outcomes", "^Order placed [1-9]")

	require.NoError(t, s.service.Kill())
	p.sees(verdict+"[data-tone=warn]", "failed, so only the audit can tell")
	p.sees(crowdAudit, "^The audit could not be read")
	p.sees("#outage", "not answering")

	require.NoError(t, s.service.Restart(t.Context()))
	p.sees("#outage", "^$")
	orders := s.orders("voucher_id", 1)
	p.sees(crowdAudit, fmt.Sprintf(`%d \+ %d = 100 .* passed`, 100-len(orders), len(orders)))

	s.change(orders[0].(fields)["id"].(string), "cancel", "")
	p.sees(crowdAudit, fmt.Sprintf(`%d \+ %d = 100 .* passed`, 101-len(orders), len(orders)-1))
}

func TestBotsAgainstPeopleShowsWhatWasSold(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	p := s.open("")
	p.click("#bots button")
	p.sees("#bots > .note", "need the admin token")
	p.signIn(admin)
	p.click("#bots button")
	p.sees("#bots .result", `^(Bots had \d+ of \d+ accounts, and got \d+ of 10 units\. ?){3}$`)

	for round := 1; round <= 3; round++ {
		won := captures(`user_id:(bot)-`, fmt.Sprint(s.orders("voucher_id", 1+round)))
		shown := fmt.Sprintf("#bots li:nth-child(%d)", round)
		p.sees(shown, fmt.Sprintf("got %d of 10 units", len(won)))
		assert.Equal(t, fmt.Sprint(len(won)), p.eval(allVisible(shown+" .bot")+".length"))
	}
	assert.Len(t, s.call("X-User-Id", "ann", "GET", "/voucher", "")["items"], 1, "buyers are not shown them")
	assert.NotContains(t, s.sale(2), "draw_time")
	assert.EqualValues(t, 100, s.sale(3)["entries"])
	assert.EqualValues(t, 190, s.sale(4)["entries"])
}
