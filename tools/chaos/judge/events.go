package judge

import (
	"slices"

	"github.com/seckill/seckill/tools/chaos/history"
)

// The rules in this file set what the shop was told beside what was stored.

// steps has, for each type of event, the statuses that it may go from and to.
var steps = map[string][][2]string{
	"order.placed":     {{"", unpaid}},
	"order.paid":       {{unpaid, paid}, {expired, paid}},
	"order.cancelled":  {{unpaid, cancelled}},
	"order.expired":    {{unpaid, expired}},
	"order.reinstated": {{cancelled, unpaid}, {expired, unpaid}},
	"order.redeemed":   {{paid, paid}},
	"order.refunded":   {{paid, refunded}},
}

func (t *trial) feedIsExact(complain complaint) {
	if t.Told == nil {
		return
	}
	for _, refusal := range t.Told.Refusals {
		complain("the feed answered %s", refusal)
	}
	t.rebuild(t.Told.Feed, complain)
}

// webhookIsExact reads as a receiver should: only what it took, and each ID once.
func (t *trial) webhookIsExact(complain complaint) {
	if t.Told == nil {
		return
	}
	var taken []history.Event
	first := map[string]history.Event{}
	for n, delivery := range t.Told.Deliveries {
		if !delivery.Signed {
			complain("delivery %d is not a signed page of events", n+1)
		}
		for _, event := range delivery.Events {
			switch earlier, repeated := first[event.ID]; {
			case repeated && earlier != event:
				complain("event %s came as %+v and then as %+v", event.ID, earlier, event)
			case !repeated && delivery.Taken:
				first[event.ID], taken = event, append(taken, event)
			}
		}
	}
	t.rebuild(taken, complain)
	if !slices.Equal(taken, t.Told.Feed) {
		complain("the receiver's %d events are not the feed's %d, in its order", len(taken), len(t.Told.Feed))
	}
}

type payment struct{ orderID, ref string }

// rebuild plays events from nothing, and must arrive at the tables.
func (t *trial) rebuild(events []history.Event, complain complaint) {
	seen, orders, totals, refused := map[string]bool{}, map[string]history.OrderState{}, map[int64]int64{}, map[payment]bool{}
	for _, e := range events {
		if seen[e.ID] {
			complain("event %s came twice", e.ID)
		}
		seen[e.ID] = true

		switch before := orders[e.Order.ID]; e.Type {
		case "voucher.created", "voucher.edited", "voucher.drawn":
			if _, known := totals[e.Voucher.ID]; known == (e.Type == "voucher.created") {
				complain("event %s, %s, is out of turn for voucher %d", e.ID, e.Type, e.Voucher.ID)
			}
			totals[e.Voucher.ID] = e.Voucher.Total
		case "payment.refused":
			p := payment{e.Order.ID, e.PaymentRef}
			if refused[p] || e.Order != before || e.PaymentRef == before.PaymentRef {
				complain("event %s refuses payment %q again, or wrongly, of %+v", e.ID, e.PaymentRef, before)
			}
			refused[p] = true
		default:
			if e.Order.Version != before.Version+1 || !slices.Contains(steps[e.Type], [2]string{before.Status, e.Order.Status}) {
				complain("event %s, %s, takes order %s from version %d (%s) to %d (%s)",
					e.ID, e.Type, e.Order.ID, before.Version, before.Status, e.Order.Version, e.Order.Status)
			}
			if e.Type == "order.paid" && refused[payment{e.Order.ID, e.Order.PaymentRef}] {
				complain("event %s accepts payment %q, whose money was to be returned", e.ID, e.Order.PaymentRef)
			}
			orders[e.Order.ID] = e.Order
		}
	}

	t.compareRows(orders, totals, complain)
	for _, call := range t.Calls {
		if call.Op == history.Pay && call.Reply.Code == "order_closed" && !refused[payment{call.OrderID, call.PaymentRef}] {
			complain("%s: no event says to return the money", describe(call))
		}
	}
}

func (t *trial) compareRows(orders map[string]history.OrderState, totals map[int64]int64, complain complaint) {
	for _, row := range t.tables.States {
		if orders[row.ID] != row {
			complain("the table has %+v, and its events give %+v", row, orders[row.ID])
		}
		delete(orders, row.ID)
	}
	for id := range orders {
		complain("order %s has events and no row", id)
	}
	for _, v := range t.tables.Vouchers {
		if total, known := totals[v.ID]; !known || total != v.Total {
			complain("voucher %d has a total of %d, and its events give %d", v.ID, v.Total, total)
		}
	}
}
