package judge_test

import (
	"time"

	"github.com/seckill/seckill/tools/chaos/history"
	"github.com/seckill/seckill/tools/chaos/judge"
)

// A run is what the judge is given. Each test spoils a sound one in one way.
type run struct {
	history.History
	judge.Tables
}

// The sound run's users, named for what becomes of their orders.
const (
	holder    = "holder"
	payer     = "payer"
	canceller = "canceller"
	idler     = "idler"
	returner  = "returner"
	latecomer = "latecomer"
)

// soundRun sells two units on instances a and b, with a fault from 10 s to 12 s.
func soundRun() *run {
	idle := history.Usage{Goroutines: 20, Connections: 2, Descriptors: 12}
	r := &run{
		History: history.History{
			Instances:   []string{"a", "b"},
			Deadline:    2 * time.Second,
			LockTimeout: 250 * time.Millisecond,
			MaxSessions: 44,
			Totals:      map[int64]int64{1: 2},
			Faults: []history.Fault{{
				Name:     "redis-kill",
				Span:     history.Span{Start: 10 * time.Second, End: 12 * time.Second},
				Evidence: []history.Evidence{{What: "refusals", Count: 3}},
			}},
			Remains: history.Remains{
				Instances: []history.InstanceRemains{
					{Name: "a", Before: idle, After: idle},
					{Name: "b", Before: idle, After: idle},
				},
				Sessions: 4,
			},
		},
		Tables: judge.Tables{
			UniqueKeys: []string{"id", "user_id,voucher_id"},
			Vouchers:   []judge.Voucher{{ID: 1, Stock: 0, Total: 2}},
		},
	}
	r.place(1, canceller, "cancelled")
	r.change(2, history.Cancel, canceller, ok(canceller))
	r.place(3, idler, "expired")
	r.row(idler).ChangedWhenDue = true
	r.place(4, returner, "refunded")
	r.row(returner).PaymentRef = paymentOf(returner)
	r.change(5, history.Pay, returner, ok(returner))
	r.change(6, history.Refund, returner, ok(returner))
	for range judge.MinCallsPerFault {
		r.ask(11, latecomer, refusal(503, "unavailable"))
	}
	r.place(13, holder, "unpaid")
	r.place(13, payer, "paid").Instance = "b"
	r.row(payer).PaymentRef = paymentOf(payer)
	r.change(15, history.Pay, payer, ok(payer))
	r.ask(20, holder, alreadyOrdered(orderOf(holder), "unpaid"))
	r.ask(20, latecomer, refusal(409, "sold_out"))
	return r
}

func orderOf(user string) string   { return "order-of-" + user }
func paymentOf(user string) string { return "payment-of-" + user }

func ok(user string) history.Reply      { return history.Reply{Status: 200, OrderID: orderOf(user)} }
func created(user string) history.Reply { return history.Reply{Status: 201, OrderID: orderOf(user)} }

func refusal(status int, code string) history.Reply {
	return history.Reply{Status: status, Code: code}
}

func alreadyOrdered(id, status string) history.Reply {
	return history.Reply{Status: 409, Code: "already_ordered", OrderID: id, OrderStatus: status}
}

func closed(status string) history.Reply {
	return history.Reply{Status: 409, Code: "order_closed", OrderStatus: status}
}

// ask adds an order request to instance a that takes 10 ms.
func (r *run) ask(second int, user string, reply history.Reply) *history.Call {
	start := time.Duration(second) * time.Second
	r.Calls = append(r.Calls, history.Call{
		Span:    history.Span{Start: start, End: start + 10*time.Millisecond},
		Request: history.Request{Op: history.Order, Instance: "a", User: user, Voucher: 1},
		Reply:   reply,
	})
	return &r.Calls[len(r.Calls)-1]
}

func (r *run) change(second int, op history.Op, user string, reply history.Reply) *history.Call {
	call := r.ask(second, user, reply)
	call.Op, call.OrderID, call.PaymentRef = op, orderOf(user), paymentOf(user)
	return call
}

// place adds a 201 and the row that goes with it.
func (r *run) place(second int, user, finalStatus string) *history.Call {
	r.Orders = append(r.Orders, judge.Order{ID: orderOf(user), User: user, Voucher: 1, Status: finalStatus})
	return r.ask(second, user, created(user))
}

func (r *run) row(user string) *judge.Order {
	for i := range r.Orders {
		if r.Orders[i].User == user {
			return &r.Orders[i]
		}
	}
	panic("no order of " + user)
}

func (r *run) call(op history.Op, user string) *history.Call {
	for i := range r.Calls {
		if r.Calls[i].Op == op && r.Calls[i].User == user {
			return &r.Calls[i]
		}
	}
	panic("no such call by " + user)
}

// bypass adds orders during the fault, which the service was set to sell through.
func (r *run) bypass(reply history.Reply, took ...time.Duration) {
	r.Faults[0].Bypass = &history.Span{Start: 9500 * time.Millisecond, End: 10500 * time.Millisecond}
	for _, length := range took {
		call := r.ask(10, latecomer, reply)
		call.End = call.Start + length
	}
}

// switchOver makes the fault a switchover at its end, and counts b's sessions on
// the old primary some time later.
func (r *run) switchOver(later time.Duration, sessions int) {
	at := r.Faults[0].End
	r.Faults[0].Switch = &history.Switch{At: at, Sessions: []history.Census{
		{At: at, ByInstance: map[string]int{"a": 5, "b": 5}},
		{At: at + later, ByInstance: map[string]int{"b": sessions}},
	}}
}

// stall has b's sessions counted during the fault.
func (r *run) stall(counts ...int) {
	for _, n := range counts {
		r.Faults[0].Sessions = append(r.Faults[0].Sessions, history.Census{ByInstance: map[string]int{"b": n}})
	}
}

// hold keeps the rows of voucher 2 while both instances sell voucher 1.
func (r *run) hold() {
	r.Faults[0].Hold = &history.Hold{Span: history.Span{Start: 13 * time.Second, End: 17 * time.Second}, Vouchers: []int64{2}}
}

// addSecond puts a sound second fault inside the first, and returns it.
func (r *run) addSecond() *history.Fault {
	second := r.Faults[0]
	r.Faults[0].Second = &second
	return &second
}
