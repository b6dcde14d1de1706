package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/testenv"
)

func TestOnlyMembersBuyAndOnlyStaffSeeWhoTheyAre(t *testing.T) {
	t.Parallel()
	c := anywhere(t)
	v := c.newVoucher(5, fields{"requires": fields{"tier": []string{"gold", "platinum"}, "verified": []bool{true}}})
	expect(t, "not_eligible", c.buy("ann", v))
	expect(t, "not_eligible", c.buyWith("ann", `"tier": "gold"`, v))
	expect(t, "not_eligible", c.buyWith("ann", `"tier": "Gold", "verified": true`, v))
	expect(t, created, c.buyWith("ann", `"tier": ["new", "platinum"], "verified": true`, v))
	expect(t, "already_ordered", c.buy("ann", v))

	c.edit(v, fields{"requires": fields{"tier": "diamond"}})
	expect(t, "not_eligible", c.buyWith("bob", `"tier": "gold", "verified": true`, v))
	await(t, "the feed has the edit", func() bool { return strings.Contains(string(c.get(admin, "/events").Body), "diamond") })
	for _, path := range []string{v.path(), "/voucher", "/events"} {
		assert.Contains(t, string(c.get(admin, path).Body), `"requires":{"tier":["diamond"]}`, path)
		shown := string(expect(t, ok, c.get(reader, path)).Body)
		assert.Contains(t, shown, `"requires":{"tier":[]}`, path)
		assert.NotRegexp(t, "gold|diamond", shown, path)
	}
	c.edit(v, fields{"requires": nil})
	expect(t, created, c.buy("bob", v))
}

func TestAVouchersNewTermsAreChecked(t *testing.T) {
	t.Parallel()
	c := anywhere(t)
	for _, bad := range []fields{
		{"currency": "EURO"}, {"currency": "ZZZ"}, {"max_attempts": 0}, {"limit_by": ""}, {"campaign": strings.Repeat("x", 129)},
		{"metadata": fields{"n": 1}}, {"metadata": fields{"n": strings.Repeat("x", 4096)}}, {"metadata": []string{}},
		{"requires": fields{"tier": []string{}}}, {"requires": fields{"tier": nil}}, {"requires": "gold"}, {"publish_at": "2031-01-01 10:00"},
	} {
		r := expect(t, "invalid_request", c.post(admin, "/voucher", merged(fields{"title": "x", "stock": 1}, bad)))
		assert.Contains(t, bad, r.Problem.Field)
	}
	expect(t, "invalid_request", c.post(admin, "/voucher", fields{"title": "x", "stock": 1, "auto_confirm": true, "price_cents": 1}))

	note := "<b>'张" + strings.Repeat("\x01", 4080)
	v := c.newVoucher(1, fields{"auto_confirm": true, "currency": " jpy", "pay_within_seconds": 1, "metadata": fields{"note": note}})
	for _, change := range []fields{{"price_cents": 1}, {"auto_confirm": false}, {"currency": "EUR"}, {"currency": nil}, {"limit_by": "phone"}, {"campaign": "shoe"}} {
		assert.Contains(t, change, expect(t, "invalid_request", c.patch(v, change)).Problem.Field)
	}
	c.edit(v, fields{"title": "Edited"})
	assert.Equal(t, map[string]any{"note": note}, decode[fields](t, ok, c.get(nobody, v.path()))["metadata"])

	o := c.newOrder("ann", v)
	assert.NotEmpty(t, o.RedeemCode)
	o = c.order(o)
	assert.Equal(t, []any{"paid", 1, "JPY", true, true}, []any{o.Status, o.Version, o.Currency, o.PaidAt != nil, o.ExpiresAt == nil})
}

func TestRaceOfManyAccountsForManySizesWithNoLock(t *testing.T) {
	s := newShop(t, 2, settings{"SECKILL_LOCK": "none"})
	const people, accounts = 30, 3
	terms := fields{"limit_by": "phone"}
	alone := s.a.newVoucher(1000, terms)
	var sizes, byUser []voucher
	for range 3 {
		sizes = append(sizes, s.a.newVoucher(1000, terms, fields{"campaign": "by person"}))
		byUser = append(byUser, s.a.newVoucher(1000, fields{"campaign": "by user"}))
	}
	for _, c := range []struct {
		vouchers []voucher
		each     int // orders for one person
	}{{[]voucher{alone}, 1}, {sizes, 1}, {byUser, accounts}} {
		var racing sync.WaitGroup
		outcomes := make([]map[string]int, people)
		for person := range people {
			racing.Go(func() {
				var replies []func() reply
				for n := range accounts * len(c.vouchers) {
					client := s.either(n + person)
					client.sampled = true
					replies = append(replies, inFlight(t, func() reply {
						return client.buyWith(fmt.Sprint("account-", person, "-", n%accounts), fmt.Sprintf(`"phone": "+4915%d"`, person), c.vouchers[n/accounts])
					}))
				}
				outcomes[person] = map[string]int{}
				for _, await := range replies {
					r := await()
					outcomes[person][r.Outcome]++
					assert.Empty(t, r.Problem.OrderID)
				}
			})
		}
		racing.Wait()
		stored := 0
		for _, v := range c.vouchers {
			stored += len(s.books(v).orderOf)
		}
		assert.Equal(t, people*c.each, stored)
		for _, got := range outcomes {
			require.Equal(t, map[string]int{created: c.each, "limit_reached": accounts*len(c.vouchers) - c.each}, got)
		}
	}
	assert.Zero(t, s.count("SELECT COUNT(*) FROM seckill_seat WHERE person LIKE '%+4915%'"))
	assert.NotContains(t, string(s.a.get(admin, "/events?limit=1000").Body)+s.a.Log()+s.b.Log(), "+4915")
}

func TestAPersonKeepsTheirSeatAtAVoucherAndLeavesTheCampaigns(t *testing.T) {
	t.Parallel()
	c := anywhere(t)
	terms := fields{"limit_by": "phone", "campaign": "shoe"}
	small, large := c.newVoucher(5, terms), c.newVoucher(5, terms)
	expect(t, "not_eligible", c.buy("ann", small))
	first := decode[order](t, created, c.buyWith("ann", `"phone": 491`, small))
	first = decode[order](t, ok, c.cancel(first))

	expect(t, "limit_reached", c.buyWith("ann-2", `"phone": "491"`, small))
	second := decode[order](t, created, c.buyWith("ann-2", `"phone": "491"`, large))
	assert.Empty(t, expect(t, "limit_reached", c.reinstate(support, first)).Problem.OrderID)
	expect(t, ok, c.cancel(second))
	expect(t, ok, c.reinstate(support, first))
}

func TestTheDataKeyCannotChangeOrGoMissing(t *testing.T) {
	t.Parallel()
	keyless := settings{"SECKILL_DATA_KEY": ""}
	s := newShop(t, 1)
	without := s.start(keyless)
	r := expect(t, "invalid_request", without.send(admin, http.MethodPost, "/voucher", fields{"title": "x", "stock": 1, "limit_by": "phone"}))
	assert.Contains(t, r.Problem.Detail, "SECKILL_DATA_KEY")
	expect(t, "unavailable", without.buyWith("ann", `"phone": 1`, s.a.newVoucher(1, fields{"limit_by": "phone"})))

	for want, change := range map[string]settings{"SECKILL_DATA_KEY is required": keyless, "SECKILL_DATA_KEY is not the key": {"SECKILL_DATA_KEY": "another"}} {
		_, err := testenv.StartService(t.Context(), testenv.ServiceOptions{Env: merged(s.settings, change)})
		require.ErrorContains(t, err, want)
	}
}
