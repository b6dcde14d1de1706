// Package judge checks a recorded history against the tables that it left.
//
// It knows the service only by its public promises: it imports none of the
// service's code and reads the tables with its own SQL.
package judge

import (
	"fmt"

	"github.com/seckill/seckill/tools/chaos/history"
)

// A Rule is one thing that the judge requires.
type Rule string

// The rules. docs/fault-suite.md explains each.
const (
	UniqueIndex       Rule = "unique-index"
	NoOversell        Rule = "no-oversell"
	NoDuplicate       Rule = "no-duplicate"
	StockAgrees       Rule = "stock-agrees"
	AcceptedExists    Rule = "accepted-exists"
	RefusedIsAbsent   Rule = "refused-is-absent"
	OwnerToldTruth    Rule = "owner-told-truth"
	OnePerPerson      Rule = "one-per-person"
	EntriesAreKept    Rule = "entries-are-kept"
	DrawIsFair        Rule = "draw-is-fair"
	NobodyJumps       Rule = "nobody-jumps"
	UsedOnce          Rule = "used-once"
	FeedIsExact       Rule = "feed-is-exact"
	WebhookIsExact    Rule = "webhook-is-exact"
	AnsweredInTime    Rule = "answered-in-time"
	NoInternalError   Rule = "no-internal-error"
	OrdersResume      Rule = "orders-resume"
	BypassIsQuick     Rule = "bypass-is-quick"
	OthersKeepSelling Rule = "others-keep-selling"
	SessionsBounded   Rule = "sessions-bounded"
	OldPrimaryLeft    Rule = "old-primary-left"
	EveryUnitSells    Rule = "every-unit-sells"
	NothingLeftOver   Rule = "nothing-left-over"
	FaultFired        Rule = "fault-fired"
	EnoughTraffic     Rule = "enough-traffic"
)

// A Violation is one breach of a rule.
type Violation struct {
	Rule   Rule
	Detail string
}

// A complaint reports a breach of the rule being checked.
type complaint func(format string, args ...any)

var checks = []struct {
	rule  Rule
	check func(*trial, complaint)
}{
	{UniqueIndex, (*trial).uniqueIndex},
	{NoOversell, (*trial).noOversell},
	{NoDuplicate, (*trial).noDuplicate},
	{StockAgrees, (*trial).stockAgrees},
	{AcceptedExists, (*trial).acceptedExists},
	{RefusedIsAbsent, (*trial).refusedIsAbsent},
	{OwnerToldTruth, (*trial).ownerToldTruth},
	{OnePerPerson, (*trial).onePerPerson},
	{EntriesAreKept, (*trial).entriesAreKept},
	{DrawIsFair, (*trial).drawIsFair},
	{NobodyJumps, (*trial).nobodyJumps},
	{UsedOnce, (*trial).usedOnce},
	{FeedIsExact, (*trial).feedIsExact},
	{WebhookIsExact, (*trial).webhookIsExact},
	{AnsweredInTime, (*trial).answeredInTime},
	{NoInternalError, (*trial).noInternalError},
	{OrdersResume, (*trial).ordersResume},
	{BypassIsQuick, (*trial).bypassIsQuick},
	{OthersKeepSelling, (*trial).othersKeepSelling},
	{SessionsBounded, (*trial).sessionsBounded},
	{OldPrimaryLeft, (*trial).oldPrimaryLeft},
	{EveryUnitSells, (*trial).everyUnitSells},
	{NothingLeftOver, (*trial).nothingLeftOver},
	{FaultFired, (*trial).faultFired},
	{EnoughTraffic, (*trial).enoughTraffic},
}

// Check returns every violation, grouped by rule.
func Check(h history.History, tables Tables) []Violation {
	t := newTrial(h, tables)
	var violations []Violation
	for _, c := range checks {
		c.check(t, func(format string, args ...any) {
			violations = append(violations, Violation{c.rule, fmt.Sprintf(format, args...)})
		})
	}
	return violations
}

// A buyer is the idempotency key of an order.
type buyer struct {
	user    string
	voucher int64
}

// A trial is a history and its tables, indexed for the rules.
type trial struct {
	history.History
	tables  Tables
	parts   []history.Fault // each fault, and each second one
	orders  map[string]Order
	states  map[string]history.OrderState
	live    map[int64]int64 // unpaid and paid orders, by voucher
	callsOf map[buyer][]history.Call
	entryOf map[buyer]Entry
}

func newTrial(h history.History, tables Tables) *trial {
	t := &trial{
		History: h,
		tables:  tables,
		orders:  map[string]Order{},
		states:  map[string]history.OrderState{},
		live:    map[int64]int64{},
		callsOf: map[buyer][]history.Call{},
		entryOf: map[buyer]Entry{},
	}
	for _, fault := range h.Faults {
		t.parts = append(t.parts, fault.Parts()...)
	}
	for _, order := range tables.Orders {
		t.orders[order.ID] = order
		if isLive(order.Status) {
			t.live[order.Voucher]++
		}
	}
	for _, state := range tables.States {
		t.states[state.ID] = state
	}
	for _, entry := range tables.Entries {
		t.entryOf[buyer{entry.User, entry.Voucher}] = entry
	}
	for _, call := range h.Calls {
		key := buyer{call.User, call.Voucher}
		t.callsOf[key] = append(t.callsOf[key], call)
	}
	return t
}

// describe says enough of a call to find it in the history and the logs.
func describe(c history.Call) string {
	outcome := fmt.Sprintf("%d %s, request %s", c.Reply.Status, c.Reply.Code, c.Reply.RequestID)
	if c.Reply.Status == 0 {
		outcome = c.Reply.Error
	}
	return fmt.Sprintf("%s by %q for voucher %d on %s at %.3f–%.3f s (%s)",
		c.Op, c.User, c.Voucher, c.Instance, c.Start.Seconds(), c.End.Seconds(), outcome)
}

func describeFault(f history.Fault) string {
	return fmt.Sprintf("%s at %.3f–%.3f s", f.Name, f.Start.Seconds(), f.End.Seconds())
}
