package judge_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/seckill/seckill/tools/chaos/history"
	"github.com/seckill/seckill/tools/chaos/judge"
)

// next adds the next version of an order to the feed, and makes it the stored one.
func (r *run) next(user, step, status string, change func(*history.OrderState)) {
	state := r.state(user)
	state.Version, state.Status, r.row(user).Status = state.Version+1, status, status
	if change != nil {
		change(state)
	}
	r.Told.Feed = append(r.Told.Feed, history.Event{ID: user + step + status + fmt.Sprint(state.Version), Type: "order." + step, Order: *state})
}

func (r *run) state(user string) *history.OrderState {
	for i := range r.States {
		if r.States[i].User == user {
			return &r.States[i]
		}
	}
	panic("no order of " + user)
}

// withFans has the payer use their voucher, the canceller come back and go again, and the idler
// pay late and be refunded. The latecomer is the payer's second account.
func (r *run) withFans() {
	r.tell()
	r.Sizes = []int64{1}
	r.ask(22, latecomer, refusal(409, "limit_reached"))

	r.change(22, history.Redeem, payer, ok(payer)).RedemptionRef = "till"
	r.next(payer, "redeemed", "paid", func(o *history.OrderState) { o.RedemptionRef = "till" })

	r.change(7, history.Reinstate, canceller, ok(canceller)).Version = 2
	r.call(history.Cancel, canceller).Version = 1
	r.change(8, history.Cancel, canceller, ok(canceller)).Version = 3
	r.next(canceller, "reinstated", "unpaid", nil)
	r.next(canceller, "cancelled", "cancelled", nil)

	r.change(7, history.Pay, idler, history.Reply{Status: 200, OrderID: orderOf(idler), Version: 3, Attempts: 2}).Revive = true
	r.change(8, history.Refund, idler, ok(idler))
	r.row(idler).PaymentRef = paymentOf(idler)
	r.next(idler, "paid", "paid", func(o *history.OrderState) { o.PaymentRef = paymentOf(idler) })
	r.next(idler, "refunded", "refunded", nil)
	r.place(9, "another idler", "expired")
	r.row("another idler").ChangedWhenDue = true
	r.States = append(r.States, history.OrderState{ID: orderOf("another idler"), User: "another idler", Voucher: 1})
	r.next("another idler", "placed", "unpaid", nil)
	r.next("another idler", "expired", "expired", nil)
}

func (r *run) onePerson(users ...string) {
	for i, call := range r.Calls {
		for _, user := range users {
			if call.User == user {
				r.Calls[i].Person = "both"
			}
		}
	}
}

func TestLimitsSecondChancesAndTheTill(t *testing.T) {
	broken := func(spoil func(*run)) []judge.Rule {
		return rulesBroken(func(r *run) { r.withFans(); spoil(r); r.onePerson(payer, latecomer); r.deliver() })
	}
	assert.Empty(t, broken(func(*run) {}))
	for rule, runs := range map[judge.Rule]map[string]func(*run){
		judge.OnePerPerson: {
			"a second account after a cancellation": func(r *run) { r.onePerson(canceller) },
			"a limit that nobody had reached":       func(r *run) { r.ask(23, "stranger", refusal(409, "limit_reached")) },
		},
		judge.UsedOnce: {
			"two tills accepted it": func(r *run) { r.change(23, history.Redeem, payer, ok(payer)).RedemptionRef = "another" },
			"a lost redemption":     func(r *run) { r.change(23, history.Redeem, returner, ok(returner)).RedemptionRef = "lost" },
			"called used, and never": func(r *run) {
				r.change(23, history.Refund, holder, history.Reply{Status: 409, Code: "already_redeemed", OrderStatus: "unpaid"})
			},
			"back on sale": func(r *run) {
				r.change(23, history.Refund, payer, ok(payer))
				r.next(payer, "refunded", "refunded", nil)
				r.place(24, "next", "paid")
				r.change(25, history.Pay, "next", ok("next"))
				r.row("next").PaymentRef = paymentOf("next")
				r.States = append(r.States, history.OrderState{ID: orderOf("next"), User: "next", Voucher: 1})
				r.next("next", "placed", "unpaid", nil)
				r.next("next", "paid", "paid", nil)
			},
		},
		judge.RefusedIsAbsent: {"a delayed cancellation undid a reinstatement": func(r *run) {
			for i := range r.Calls {
				if r.Calls[i].Op == history.Cancel {
					r.Calls[i].Version = 1
				}
			}
		}},
		judge.AcceptedExists: {"a lost reinstatement": func(r *run) { r.call(history.Reinstate, canceller).Reply.Version = 5 }},
		judge.EnoughTraffic:  {"nobody revived": func(r *run) { r.call(history.Pay, idler).Reply.Attempts = 0 }},
	} {
		for name, spoil := range runs {
			assert.Equal(t, []judge.Rule{rule}, broken(spoil), name)
		}
	}
}

func TestTwoSizesThatWereLiveTogetherOnlyForAWhile(t *testing.T) {
	tables := judge.Tables{Orders: []judge.Order{{ID: "a", User: "ann", Voucher: 1, Status: "cancelled"}, {ID: "b", User: "ann", Voucher: 2, Status: "unpaid"}}}
	event := func(id string, voucher int64, status string) history.Event {
		return history.Event{Order: history.OrderState{ID: id, User: "ann", Voucher: voucher, Status: status}}
	}
	isCaught := func(feed ...history.Event) bool {
		for _, v := range judge.Check(history.History{Sizes: []int64{1, 2}, Told: &history.Told{Feed: feed}}, tables) {
			if v.Rule == judge.OnePerPerson {
				return true
			}
		}
		return false
	}
	assert.False(t, isCaught(event("a", 1, "unpaid"), event("a", 1, "cancelled"), event("b", 2, "unpaid")))
	assert.True(t, isCaught(event("a", 1, "unpaid"), event("b", 2, "unpaid"), event("a", 1, "cancelled")))
}
