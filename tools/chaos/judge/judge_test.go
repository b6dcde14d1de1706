package judge_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/seckill/seckill/tools/chaos/history"
	"github.com/seckill/seckill/tools/chaos/judge"
)

var (
	reset   = history.Reply{Error: "connection reset"}
	unsent  = history.Reply{Error: "connection refused", NotSent: true}
	unknown = refusal(503, "outcome_unknown")
	soldOut = refusal(409, "sold_out")
)

// silence makes instance a the victim of the fault, from the start of the run.
func silence(r *run) {
	r.Faults[0].Silenced, r.Faults[0].Start = "a", 0
}

// spoilt lists, for each rule, runs that break that rule and no other.
var spoilt = map[judge.Rule]map[string]func(*run){
	judge.UniqueIndex: {
		"dropped": func(r *run) { r.UniqueKeys = []string{"id"} },
		"widened": func(r *run) { r.UniqueKeys = []string{"id", "status,user_id,voucher_id"} },
	},
	judge.NoDuplicate: {
		"a second order beside a closed one": func(r *run) {
			r.Orders = append(r.Orders, judge.Order{ID: "twin", User: idler, Voucher: 1, Status: "expired", ChangedWhenDue: true})
			r.ask(3, idler, history.Reply{Status: 201, OrderID: "twin"})
		},
	},
	judge.StockAgrees: {
		"a unit vanished":    func(r *run) { r.Totals[1], r.Vouchers[0].Total = 3, 3 },
		"the total moved":    func(r *run) { r.Totals[1] = 3 },
		"a voucher vanished": func(r *run) { r.Totals[2] = 1 },
	},
	judge.AcceptedExists: {
		"a 201 with no row":        func(r *run) { r.ask(7, "ghost", created("ghost")) },
		"a 201 with another's row": func(r *run) { r.ask(16, "ghost", created(holder)) },
		"a lost payment":           func(r *run) { r.change(16, history.Pay, holder, ok(holder)) },
		"two payments accepted":    func(r *run) { r.change(16, history.Pay, payer, ok(payer)).PaymentRef = "second" },
		"a lost cancellation":      func(r *run) { r.change(16, history.Cancel, holder, ok(holder)) },
		"a lost refund":            func(r *run) { r.change(16, history.Refund, payer, ok(payer)) },
	},
	judge.RefusedIsAbsent: {
		"an order after unavailable": func(r *run) { r.call(history.Order, idler).Reply = refusal(503, "unavailable") },
		"an order after sold_out":    func(r *run) { r.call(history.Order, idler).Reply = soldOut },
		"an order never sent":        func(r *run) { silence(r); r.call(history.Order, idler).Reply = unsent },
		"an order seen before the request in doubt": func(r *run) {
			r.call(history.Order, idler).Reply = refusal(503, "unavailable")
			r.ask(7, idler, alreadyOrdered(orderOf(idler), "expired"))
			r.ask(8, idler, unknown)
		},
		"a refused payment":      func(r *run) { r.call(history.Pay, payer).Reply = refusal(503, "unavailable") },
		"a refused cancellation": func(r *run) { r.call(history.Cancel, canceller).Reply = refusal(503, "overloaded") },
		"a refused refund":       func(r *run) { r.call(history.Refund, returner).Reply = refusal(503, "unavailable") },
		"an early expiry":        func(r *run) { r.row(idler).ChangedWhenDue = false },
	},
	judge.OwnerToldTruth: {
		"sold_out to an owner":         func(r *run) { r.ask(21, payer, soldOut) },
		"sold_out to a former owner":   func(r *run) { r.ask(21, canceller, soldOut) },
		"ended to an owner":            func(r *run) { r.ask(21, payer, refusal(409, "ended")) },
		"ended, and then an order":     func(r *run) { r.call(history.Order, idler).Reply = unknown; r.ask(7, idler, refusal(409, "ended")) },
		"another's order":              func(r *run) { r.ask(21, payer, alreadyOrdered(orderOf(holder), "unpaid")) },
		"an order that is not there":   func(r *run) { r.ask(21, latecomer, alreadyOrdered("none", "unpaid")) },
		"a status that was taken back": func(r *run) { r.ask(21, holder, alreadyOrdered(orderOf(holder), "paid")) },
		"one order created twice":      func(r *run) { r.ask(13, holder, created(holder)) },
		"an open order called closed":  func(r *run) { r.change(21, history.Pay, holder, closed("expired")) },
		"a kept payment called closed": func(r *run) { r.change(21, history.Pay, payer, closed("paid")) },
		"a known order not found":      func(r *run) { r.change(21, history.Cancel, holder, refusal(404, "order_not_found")) },
	},
	judge.AnsweredInTime: {
		"a late reply":         func(r *run) { r.ask(0, latecomer, soldOut).End = r.Deadline + judge.Margin + 1 },
		"no reply":             func(r *run) { r.ask(11, latecomer, reset) },
		"no listener":          func(r *run) { r.ask(11, latecomer, unsent) },
		"another was silenced": func(r *run) { silence(r); r.ask(11, latecomer, reset).Instance = "b" },
		"silent after healing": func(r *run) { silence(r); r.ask(13, latecomer, reset) },
	},
	judge.NoInternalError: {
		"a 500": func(r *run) { r.ask(11, latecomer, refusal(500, "internal")) },
	},
	judge.OrdersResume: {
		"one instance never does": func(r *run) { r.call(history.Order, payer).Instance = "a" },
		"too late":                func(r *run) { r.call(history.Order, payer).End = 12*time.Second + judge.ResumeWithin + 1 },
		"too late for its floor": func(r *run) {
			r.Faults[0].Floor = &history.Floor{Until: time.Minute}
			r.call(history.Order, payer).End = time.Minute + judge.ResumeWithin + 1
			r.Deadline = time.Hour
		},
		"late after a switch, though the fault went on": func(r *run) {
			r.Faults[0].Switch = &history.Switch{At: 10 * time.Second, Sessions: []history.Census{{At: 12 * time.Second}}}
		},
		"sent before healing": func(r *run) { r.call(history.Order, payer).Start = 11 * time.Second },
	},
	judge.BypassIsQuick: {
		"most wait out the timeout": func(r *run) { r.bypass(soldOut, time.Millisecond, r.LockTimeout, r.LockTimeout) },
		"quick, but refused":        func(r *run) { r.bypass(refusal(503, "unavailable"), time.Millisecond) },
		"nobody asked":              func(r *run) { r.bypass(soldOut) },
	},
	judge.OthersKeepSelling: {
		"a neighbour is refused":  func(r *run) { r.hold(); r.ask(16, latecomer, refusal(503, "overloaded")) },
		"one instance sells none": func(r *run) { r.hold(); r.call(history.Order, payer).Start -= time.Second },
	},
	judge.SessionsBounded: {
		"one too many, for a moment": func(r *run) { r.stall(3, r.MaxSessions+1, 3) },
	},
	judge.OldPrimaryLeft: {
		"a session stays":   func(r *run) { r.switchOver(judge.LeaveWithin, 1) },
		"nobody looked":     func(r *run) { r.switchOver(judge.LeaveWithin-1, 0) },
		"in a second fault": func(r *run) { r.switchOver(judge.LeaveWithin, 1); r.addSecond(); r.Faults[0].Switch = nil },
	},
	judge.EveryUnitSells: {
		"stock remains":    func(r *run) { r.Totals[1], r.Vouchers[0] = 3, judge.Voucher{ID: 1, Stock: 1, Total: 3} },
		"an overdue order": func(r *run) { r.row(holder).Due = true },
	},
	judge.NothingLeftOver: {
		"a lock in an instance":         func(r *run) { r.Remains.Instances[1].After.LocksHeld = 1 },
		"a lock on a server":            func(r *run) { r.Remains.Locks = []string{"order:1:x"} },
		"a connection in use":           func(r *run) { r.Remains.Instances[1].After.ConnectionsInUse = 1 },
		"a session of no pool":          func(r *run) { r.Remains.Sessions++ },
		"a lock's pool that stays full": func(r *run) { r.Remains.LockInMySQL = true; r.Remains.Sessions += 7 },
		"a transaction":                 func(r *run) { r.Remains.Transactions = 1 },
		"goroutines":                    func(r *run) { r.Remains.Instances[0].After.Goroutines += 6 },
		"descriptors":                   func(r *run) { r.Remains.Instances[0].After.Descriptors += 26 },
		"nobody looked":                 func(r *run) { r.Remains = history.Remains{} },
	},
	judge.FaultFired: {
		"no fault":                func(r *run) { r.Faults = nil },
		"no evidence":             func(r *run) { r.Faults[0].Evidence = nil },
		"none for a second fault": func(r *run) { r.addSecond().Evidence = nil },
		"an effect missing": func(r *run) {
			r.Faults[0].Evidence = append(r.Faults[0].Evidence, history.Evidence{What: "deadlocks"})
		},
	},
	judge.EnoughTraffic: {
		"one request too few":     func(r *run) { r.call(history.Order, latecomer).Span = history.Span{} },
		"none for a second fault": func(r *run) { r.addSecond().Span = history.Span{} },
		"never sold out":          func(r *run) { r.Calls = r.Calls[:len(r.Calls)-1] },
		"nothing expired": func(r *run) {
			r.row(idler).Status = "cancelled"
			r.change(7, history.Cancel, idler, ok(idler))
		},
	},
}

// rulesBroken spoils a sound run and returns the rules that then fail.
func rulesBroken(spoil func(*run)) []judge.Rule {
	r := soundRun()
	spoil(r)
	var rules []judge.Rule
	for _, violation := range judge.Check(r.History, r.Tables) {
		rules = append(rules, violation.Rule)
	}
	return slices.Compact(rules)
}

func TestEachRuleFailsAlone(t *testing.T) {
	for rule, runs := range spoilt {
		for name, spoil := range runs {
			t.Run(string(rule)+"/"+name, func(t *testing.T) {
				assert.Equal(t, []judge.Rule{rule}, rulesBroken(spoil))
			})
		}
	}
}

func TestOversell(t *testing.T) {
	thirdOrder := func(r *run) { r.place(16, "third", "unpaid") }
	assert.Equal(t, []judge.Rule{judge.NoOversell, judge.StockAgrees}, rulesBroken(thirdOrder))
	assert.Equal(t, []judge.Rule{judge.NoOversell}, rulesBroken(func(r *run) {
		thirdOrder(r)
		r.Vouchers[0].Stock = -1
	}))
}

func TestWhatThePromisesAllowPasses(t *testing.T) {
	for name, vary := range map[string]func(*run){
		"the sound run":                              func(*run) {},
		"outcome_unknown with an order":              func(r *run) { r.call(history.Order, idler).Reply = unknown },
		"outcome_unknown without one":                func(r *run) { r.ask(11, latecomer, unknown) },
		"a payment in doubt":                         func(r *run) { r.call(history.Pay, payer).Reply = unknown },
		"an order from a killed instance":            func(r *run) { silence(r); r.call(history.Order, idler).Reply = reset },
		"a late reply from a paused one":             func(r *run) { silence(r); r.ask(1, latecomer, soldOut).End = time.Minute },
		"a reply at the end of the margin":           func(r *run) { r.ask(0, latecomer, soldOut).End = r.Deadline + judge.Margin },
		"sold_out beside the first order":            func(r *run) { r.ask(13, holder, soldOut) },
		"try again to an owner":                      func(r *run) { r.ask(21, payer, refusal(409, "order_in_progress")) },
		"a payment after expiry, refused":            func(r *run) { r.change(21, history.Pay, idler, closed("expired")) },
		"a second payment, refused":                  func(r *run) { r.change(21, history.Pay, payer, closed("paid")).PaymentRef = "second" },
		"a few wait to notice an outage":             func(r *run) { r.bypass(soldOut, r.LockTimeout, time.Millisecond, time.Millisecond) },
		"ended to a buyer in doubt who has no order": func(r *run) { r.ask(7, latecomer, unknown); r.ask(8, latecomer, refusal(409, "ended")) },
		"a list":                       func(r *run) { r.ask(7, latecomer, history.Reply{Status: 200}).Op = history.List },
		"sessions at the bound":        func(r *run) { r.stall(r.MaxSessions) },
		"an old primary that was left": func(r *run) { r.switchOver(judge.LeaveWithin, 0) },
		"a held voucher is refused":    func(r *run) { r.hold(); r.ask(16, latecomer, refusal(503, "unavailable")).Voucher = 2 },
		"two faults at once":           func(r *run) { r.addSecond() },
		"a wait for a floor": func(r *run) {
			r.Faults[0].Floor = &history.Floor{Until: 14 * time.Second}
			r.call(history.Order, payer).End = 14*time.Second + judge.ResumeWithin
		},
		"a pool that grew": func(r *run) {
			r.Remains.Instances[0].After = history.Usage{Goroutines: 50, Connections: 32, Descriptors: 42}
			r.Remains.Sessions += 30
		},
	} {
		t.Run(name, func(t *testing.T) { assert.Empty(t, rulesBroken(vary)) })
	}
}
