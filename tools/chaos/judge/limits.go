package judge

import (
	"cmp"
	"slices"

	"github.com/seckill/seckill/tools/chaos/history"
)

// onePerPerson knows who is behind each account from the requests, not from the service.
func (t *trial) onePerPerson(complain complaint) {
	personOf := map[string]string{}
	for _, call := range t.Calls {
		personOf[call.User] = cmp.Or(call.Person, call.User)
	}
	ordersOf := map[string][]Order{}
	for _, order := range t.tables.Orders {
		if !slices.Contains(t.Sizes, order.Voucher) {
			continue
		}
		person := personOf[order.User]
		for _, other := range ordersOf[person] {
			if other.Voucher == order.Voucher || isLive(other.Status) && isLive(order.Status) {
				complain("%q has orders %s (%s) and %s (%s)", person, other.ID, other.Status, order.ID, order.Status)
			}
		}
		ordersOf[person] = append(ordersOf[person], order)
	}
	for _, call := range t.Calls {
		isAnother := func(o Order) bool { return o.User != call.User || o.Voucher != call.Voucher }
		if call.Reply.Code == "limit_reached" && !slices.Contains(t.Lines, call.Voucher) && !slices.ContainsFunc(ordersOf[personOf[call.User]], isAnother) {
			complain("%s: this person has no other order", describe(call))
		}
	}
	if t.Told == nil {
		return
	}
	// The rows do not show two that were live together for a while.
	liveOf := map[string]string{}
	for _, e := range t.Told.Feed {
		switch person := personOf[e.Order.User]; {
		case !slices.Contains(t.Sizes, e.Order.Voucher):
		case isLive(e.Order.Status) && liveOf[person] != "" && liveOf[person] != e.Order.ID:
			complain("event %s makes order %s of %q live beside %s", e.ID, e.Order.ID, person, liveOf[person])
		case isLive(e.Order.Status):
			liveOf[person] = e.Order.ID
		case liveOf[person] == e.Order.ID:
			delete(liveOf, person)
		}
	}
}

// usedOnce is promise 10. No refund is forced, so a redeemed order must stay paid.
func (t *trial) usedOnce(complain complaint) {
	for _, call := range t.Calls {
		switch stored := t.states[call.OrderID]; {
		case call.Op == history.Redeem && accepted(call) && stored.RedemptionRef != call.RedemptionRef:
			complain("%s: order %s was redeemed as %q, not %q", describe(call), call.OrderID, stored.RedemptionRef, call.RedemptionRef)
		case call.Reply.Code == "already_redeemed" && (stored.RedemptionRef == "" || stored.RedemptionRef == call.RedemptionRef):
			complain("%s: nobody else had redeemed order %s", describe(call), call.OrderID)
		}
	}
	for _, state := range t.tables.States {
		switch {
		case state.RedemptionRef == "":
		case state.Status != paid:
			complain("order %s was redeemed and is %s, so its unit went back on sale", state.ID, state.Status)
		case !t.wasAsked(state.User, state.Voucher, func(c history.Call) bool { return c.RedemptionRef == state.RedemptionRef }):
			complain("order %s was redeemed as %q, which was refused or never sent", state.ID, state.RedemptionRef)
		}
	}
}

func isLive(status string) bool { return status == unpaid || status == paid }
