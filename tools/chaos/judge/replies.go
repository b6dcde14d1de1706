package judge

import (
	"cmp"
	"math"
	"net/http"
	"slices"
	"time"

	"github.com/seckill/seckill/tools/chaos/history"
)

// The rules in this file set what clients were told beside what was stored.

func accepted(c history.Call) bool {
	return c.Reply.Status == http.StatusOK || c.Reply.Status == http.StatusCreated
}

// inDoubt reports whether a call may have taken effect without saying so.
func inDoubt(c history.Call) bool {
	unanswered := c.Reply.Status == 0 && !c.Reply.NotSent
	return unanswered || c.Reply.Code == "outcome_unknown" || c.Reply.Code == "internal"
}

// laterStatuses has, for each status, those that the order can end in without a second chance.
var laterStatuses = map[string][]string{
	unpaid:    {unpaid, paid, cancelled, expired, refunded},
	paid:      {paid, refunded},
	cancelled: {cancelled},
	expired:   {expired},
	refunded:  {refunded},
}

// canFollow reports whether an order that once had a status can have ended as it did.
func (t *trial) canFollow(status string, order Order) bool {
	switch {
	case (status == cancelled || status == expired) && t.mayHaveChanged(order, history.Reinstate):
		return true
	case status == expired && slices.Contains(laterStatuses[paid], order.Status):
		return t.wasAsked(order.User, order.Voucher, func(c history.Call) bool { return c.Revive && c.PaymentRef == order.PaymentRef })
	default:
		return slices.Contains(laterStatuses[status], order.Status)
	}
}

// wasAsked reports whether a buyer had such a request that was accepted or left in doubt.
func (t *trial) wasAsked(user string, voucher int64, matches func(history.Call) bool) bool {
	return slices.ContainsFunc(t.callsOf[buyer{user, voucher}], func(c history.Call) bool { return matches(c) && (accepted(c) || inDoubt(c)) })
}

// statusAfter has the status that each request gives an order.
var statusAfter = map[history.Op]string{
	history.Order:     unpaid,
	history.Pay:       paid,
	history.Cancel:    cancelled,
	history.Refund:    refunded,
	history.Reinstate: unpaid,
	history.Redeem:    paid,
}

func (t *trial) acceptedExists(complain complaint) {
	for _, call := range t.Calls {
		if !accepted(call) || call.Op == history.List || call.Op.IsOfEntry() {
			continue
		}
		order, stored := t.orders[call.Reply.OrderID]
		switch {
		case !stored || order.User != call.User || order.Voucher != call.Voucher:
			complain("%s: this buyer has no order %q", describe(call), call.Reply.OrderID)
		case !t.canFollow(cmp.Or(statusAfter[call.Op], call.Reply.OrderStatus), order):
			complain("%s: order %s is %s", describe(call), order.ID, order.Status)
		case t.Told != nil && t.states[order.ID].Version < call.Reply.Version:
			complain("%s: order %s went back from version %d", describe(call), order.ID, call.Reply.Version)
		case call.Op == history.Pay && order.PaymentRef != call.PaymentRef:
			complain("%s: order %s has payment %q, not %q", describe(call), order.ID, order.PaymentRef, call.PaymentRef)
		}
	}
}

// refusedIsAbsent works from the other side: whatever is stored must be the
// work of a request that was accepted or left in doubt.
func (t *trial) refusedIsAbsent(complain complaint) {
	for _, order := range t.tables.Orders {
		if !t.mayHavePlaced(order) && t.entryOf[buyer{order.User, order.Voucher}].OrderID != order.ID {
			complain("order %s of %q exists, and no request can have placed it", order.ID, order.User)
		}
		if (order.Status == paid || order.Status == refunded) && !t.mayHaveChanged(order, history.Pay) {
			complain("order %s has payment %q, which was refused or never sent", order.ID, order.PaymentRef)
		}
		if order.Status == cancelled && !t.mayHaveChanged(order, history.Cancel) ||
			order.Status == refunded && !t.mayHaveChanged(order, history.Refund) {
			complain("order %s is %s, and no request can have done that", order.ID, order.Status)
		}
		if order.Status == expired && !order.ChangedWhenDue {
			complain("order %s expired before its time", order.ID)
		}
	}
	if t.Told == nil {
		return
	}
	// The rows do not show a step that a later one undid. A delayed request has an old version.
	for _, e := range t.Told.Feed {
		op := map[string]history.Op{"order.cancelled": history.Cancel, "order.reinstated": history.Reinstate}[e.Type]
		isCause := func(c history.Call) bool { return c.Op == op && (c.Version == 0 || c.Version == e.Order.Version-1) }
		if op != "" && !t.wasAsked(e.Order.User, e.Order.Voucher, isCause) {
			complain("event %s, %s, made version %d of order %s, and no request can have done that", e.ID, e.Type, e.Order.Version, e.Order.ID)
		}
	}
}

func (t *trial) mayHavePlaced(order Order) bool {
	known := t.knownAt(order)
	return slices.ContainsFunc(t.callsOf[buyer{order.User, order.Voucher}], func(c history.Call) bool {
		// A request sent after the order was first seen cannot be its cause.
		return c.Op == history.Order && c.Start <= known &&
			(inDoubt(c) || accepted(c) && c.Reply.OrderID == order.ID)
	})
}

func (t *trial) mayHaveChanged(order Order, op history.Op) bool {
	return t.wasAsked(order.User, order.Voucher, func(c history.Call) bool {
		return c.Op == op && c.OrderID == order.ID && (op != history.Pay || c.PaymentRef == order.PaymentRef)
	})
}

// knownAt returns when a reply first named the order, by which time it had
// committed. If none did, it returns the end of time.
func (t *trial) knownAt(order Order) time.Duration {
	known := time.Duration(math.MaxInt64)
	for _, call := range t.callsOf[buyer{order.User, order.Voucher}] {
		if call.Reply.OrderID == order.ID {
			known = min(known, call.End)
		}
	}
	return known
}

func (t *trial) ownerToldTruth(complain complaint) {
	for _, order := range t.tables.Orders {
		known, created := t.knownAt(order), 0
		for _, call := range t.callsOf[buyer{order.User, order.Voucher}] {
			if call.Op != history.Order {
				continue
			}
			if call.Start > known && call.Reply.Code != "already_ordered" && !meansTryAgain(call.Reply) {
				complain("%s: the buyer already had order %s", describe(call), order.ID)
			} else if call.Reply.Code == "ended" { // the suite never reopens a sale
				complain("%s: the buyer then had order %s", describe(call), order.ID)
			}
			if accepted(call) && call.Reply.OrderID == order.ID {
				created++
			}
		}
		if created > 1 {
			complain("%d requests were told that they had created order %s", created, order.ID)
		}
	}
	for _, call := range t.Calls {
		t.checkConflict(call, complain)
	}
}

func meansTryAgain(r history.Reply) bool {
	return r.Status == 0 || r.Status == http.StatusTooManyRequests ||
		r.Status >= http.StatusInternalServerError || r.Code == "order_in_progress"
}

// checkConflict checks what a refusal said about an order.
func (t *trial) checkConflict(call history.Call, complain complaint) {
	id := call.OrderID
	switch call.Reply.Code {
	case "already_ordered":
		id = call.Reply.OrderID
	case "order_closed", "order_not_paid", "order_changed", "no_attempts_left", "already_redeemed":
	case "order_not_found", "code_not_found":
		complain("%s: an earlier reply had named order %s", describe(call), id)
		return
	default:
		return
	}
	order, stored := t.orders[id]
	switch {
	case !stored || order.User != call.User || order.Voucher != call.Voucher:
		complain("%s: this buyer has no order %q", describe(call), id)
	case !t.canFollow(call.Reply.OrderStatus, order):
		complain("%s: order %s was said to be %q and is %s", describe(call), id, call.Reply.OrderStatus, order.Status)
	case call.Op == history.Pay && order.PaymentRef == call.PaymentRef:
		complain("%s: the payer was told to return payment %q, which order %s holds", describe(call), call.PaymentRef, id)
	}
}
