package judge

import (
	"net/http"
	"slices"

	"github.com/seckill/seckill/tools/chaos/history"
)

// The rules in this file judge the run, not the service: a quiet run, or one
// whose faults missed, would pass every other rule and prove nothing.

// MinCallsPerFault is how many requests must meet each fault.
const MinCallsPerFault = 30

func (t *trial) faultFired(complain complaint) {
	if len(t.Faults) == 0 {
		complain("no fault was injected")
	}
	for _, fault := range t.parts {
		if len(fault.Evidence) == 0 {
			complain("%s has no evidence", describeFault(fault))
		}
		for _, evidence := range fault.Evidence {
			if evidence.Count <= 0 {
				complain("%s: no %s", describeFault(fault), evidence.What)
			}
		}
	}
}

func (t *trial) enoughTraffic(complain complaint) {
	for _, fault := range t.parts {
		if met := CallsDuring(t.Calls, fault.Span); met < MinCallsPerFault {
			complain("%s met %d requests, fewer than %d", describeFault(fault), met, MinCallsPerFault)
		}
	}

	seen := map[string]bool{}
	for _, call := range t.Calls {
		if call.Reply.Status == http.StatusConflict {
			seen[call.Reply.Code] = true
		}
	}
	for _, order := range t.tables.Orders {
		seen[order.Status] = true
	}
	for _, outcome := range []string{paid, cancelled, expired, refunded, "already_ordered", "sold_out"} {
		if !seen[outcome] {
			complain("the run never saw the outcome %s", outcome)
		}
	}
	if unseen := UnseenByFans(t.Calls); len(t.Sizes) > 0 && len(unseen) > 0 {
		complain("the run never saw the outcomes %v", unseen)
	}
	if unseen := UnseenInLines(t.Calls, t.tables.Entries); len(t.Lines) > 0 && len(unseen) > 0 {
		complain("the lines never saw the outcomes %v", unseen)
	}
}

// UnseenByFans lists what the limits, the second chances and the till have yet to show.
func UnseenByFans(calls []history.Call) []string {
	seen := map[string]bool{}
	for _, call := range calls {
		switch {
		case !accepted(call):
			seen[call.Reply.Code] = true
		case call.Revive && call.Reply.Attempts > 1 && call.Reply.Version == 3: // placed, expired, paid
			seen["revive"] = true
		default:
			seen[string(call.Op)] = true
		}
	}
	all := []string{"limit_reached", "reinstate", "revive", "redeem"}
	return slices.DeleteFunc(all, func(outcome string) bool { return seen[outcome] })
}

// UnseenInLines lists what the draws and the waitlist have yet to show.
func UnseenInLines(calls []history.Call, entries []Entry) []string {
	seen, inLine := map[string]bool{}, map[int64]bool{}
	for _, entry := range entries {
		seen[entry.Status], inLine[entry.Voucher] = true, true
	}
	for _, call := range calls {
		if inLine[call.Voucher] {
			seen[string(call.Op)+" "+call.Reply.Code] = true
		}
	}
	all := []string{won, withdrawn, passedOver, "order draw_pending", "order sold_out", "reinstate sold_out"}
	return slices.DeleteFunc(all, func(outcome string) bool { return seen[outcome] })
}

// CallsDuring counts the calls that were under way at some time in span.
func CallsDuring(calls []history.Call, span history.Span) int {
	count := 0
	for _, call := range calls {
		if !call.Reply.NotSent && call.Overlaps(span) {
			count++
		}
	}
	return count
}
