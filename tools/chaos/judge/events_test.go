package judge_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/seckill/seckill/tools/chaos/history"
	"github.com/seckill/seckill/tools/chaos/judge"
)

// Places in the feed that tell gives.
const (
	cancellerPlaced = 1
	cancellation    = 2
	lateRefusal     = 11
)

// tell gives the sound run its events, a refused payment, and a webhook that tries one page twice.
func (r *run) tell() {
	r.Told = &history.Told{Feed: []history.Event{{Type: "voucher.created"}}}
	r.Told.Feed[0].Voucher.ID, r.Told.Feed[0].Voucher.Total = 1, 2
	for _, row := range r.Orders {
		state := history.OrderState{ID: row.ID, User: row.User, Voucher: 1}
		path := map[string][]string{"unpaid": nil, "refunded": {"paid", "refunded"}}
		if _, special := path[row.Status]; !special {
			path[row.Status] = []string{row.Status}
		}
		for _, step := range append([]string{"placed"}, path[row.Status]...) {
			if state.Version++; step == "placed" {
				state.Status = "unpaid"
			} else {
				state.Status = step
			}
			r.Told.Feed = append(r.Told.Feed, history.Event{Type: "order." + step, Order: state})
		}
		r.States = append(r.States, state)
	}
	r.change(21, history.Pay, canceller, closed("cancelled"))
	r.Told.Feed = append(r.Told.Feed, history.Event{Type: "payment.refused", Order: r.States[0], PaymentRef: paymentOf(canceller)})
	for i := range r.Told.Feed {
		r.Told.Feed[i].ID = fmt.Sprint("event-", i)
	}
	r.deliver()
}

func (r *run) deliver() {
	head, rest := slices.Clone(r.Told.Feed[:3]), slices.Clone(r.Told.Feed[3:])
	r.Told.Deliveries = []history.Delivery{
		{Events: head, Signed: true}, {Events: head, Signed: true, Taken: true},
		{Events: rest, Signed: true, Taken: true}, {Events: slices.Clone(rest), Signed: true, Taken: true},
	}
}

func TestEventsThatRebuildTheTablesPass(t *testing.T) {
	assert.Empty(t, rulesBroken((*run).tell))
}

func TestEachFlawInTheEventsIsFound(t *testing.T) {
	without := func(i int) func(*run) {
		return func(r *run) { r.Told.Feed = slices.Delete(r.Told.Feed, i, i+1) }
	}
	for name, spoil := range map[string]func(*run){
		"a voucher is not told":     without(0),
		"a first step is missing":   without(cancellerPlaced),
		"a last step is missing":    without(cancellation),
		"a refusal is missing":      without(lateRefusal),
		"two steps are swapped":     func(r *run) { slices.Reverse(r.Told.Feed[cancellerPlaced : cancellation+1]) },
		"a step has the wrong type": func(r *run) { r.Told.Feed[cancellation].Type = "order.expired" },
		"a column differs":          func(r *run) { r.States[1].UpdatedAt++ },
		"an order was rolled back":  func(r *run) { r.States = r.States[1:] },
		"a total differs":           func(r *run) { r.Told.Feed[0].Voucher.Total++ },
		"a refusal is told twice": func(r *run) {
			r.Told.Feed = append(r.Told.Feed, r.Told.Feed[lateRefusal])
			r.Told.Feed[lateRefusal].ID = "another"
		},
	} {
		got := rulesBroken(func(r *run) { r.tell(); spoil(r); r.deliver() })
		assert.Equal(t, []judge.Rule{judge.FeedIsExact, judge.WebhookIsExact}, got, name)
	}

	for name, spoil := range map[string]func(*history.Told){
		"unsigned":                     func(t *history.Told) { t.Deliveries[0].Signed = false },
		"it went on after a failure":   func(t *history.Told) { t.Deliveries[1].Taken = false },
		"it never finished":            func(t *history.Told) { t.Deliveries = t.Deliveries[:2] },
		"pages out of order":           func(t *history.Told) { slices.Reverse(t.Deliveries) },
		"an event changed on a repeat": func(t *history.Told) { t.Deliveries[3].Events[0].Order.PriceCents++ },
	} {
		assert.Equal(t, []judge.Rule{judge.WebhookIsExact}, rulesBroken(func(r *run) { r.tell(); spoil(r.Told) }), name)
	}

	assert.Equal(t, []judge.Rule{judge.FeedIsExact}, rulesBroken(func(r *run) { r.tell(); r.Told.Refusals = []string{"410"} }))
	assert.Contains(t, rulesBroken(func(r *run) { r.tell(); r.Told.Feed[cancellation].ID = "event-0" }), judge.FeedIsExact)
}
