package judge

import (
	"net/http"
	"slices"
	"time"

	"github.com/seckill/seckill/tools/chaos/history"
)

const (
	// Margin is how long after its deadline a reply may arrive. It covers
	// releasing the lock and a busy machine.
	Margin = 2 * time.Second
	// ResumeWithin is how soon after healing every instance must sell again.
	ResumeWithin = 2 * time.Second
)

// answeredInTime also holds a graceful stop to its word: such an instance is
// not silenced, so it must answer every request that was sent to it.
func (t *trial) answeredInTime(complain complaint) {
	for _, call := range t.Calls {
		inTime := call.Reply.Status != 0 && call.Length() <= t.Deadline+Margin
		if !inTime && !t.silenced(call) {
			complain("%s: no reply within %v plus %v", describe(call), t.Deadline, Margin)
		}
	}
}

func (t *trial) silenced(call history.Call) bool {
	return slices.ContainsFunc(t.Faults, func(f history.Fault) bool {
		return f.Silenced == call.Instance && f.Overlaps(call.Span)
	})
}

func (t *trial) noInternalError(complain complaint) {
	for _, call := range t.Calls {
		if call.Reply.Status >= http.StatusInternalServerError && call.Reply.Status != http.StatusServiceUnavailable {
			complain("%s", describe(call))
		}
	}
}

func (t *trial) ordersResume(complain complaint) {
	for _, fault := range t.Faults {
		for _, instance := range NotResumed(t.Calls, t.Instances, fault, ResumeWithin) {
			complain("%s placed no order in the %v from %.3f s, after %s",
				instance, ResumeWithin, ResumeFrom(fault).Seconds(), describeFault(fault))
		}
	}
}

// ResumeFrom returns the instant from which only the service can delay the sale.
func ResumeFrom(fault history.Fault) time.Duration {
	if fault.Floor != nil {
		return max(fault.Floor.Until, healed(fault))
	}
	return healed(fault)
}

// healed is a fault's end, but for a switchover: that goes on while the old
// primary is watched, and the sale has a working primary all that time.
func healed(fault history.Fault) time.Duration {
	if fault.Switch != nil {
		return fault.Switch.At
	}
	return fault.End
}

// NotResumed returns the instances that did not both receive and place an
// order after a fault was healed, and within limit of ResumeFrom.
func NotResumed(calls []history.Call, instances []string, fault history.Fault, limit time.Duration) []string {
	return NotSelling(calls, instances, history.Span{Start: healed(fault), End: ResumeFrom(fault) + limit})
}

// NotSelling returns the instances that did not both receive and place an order in span.
func NotSelling(calls []history.Call, instances []string, span history.Span) []string {
	waiting := slices.Clone(instances)
	for _, call := range calls {
		if call.Op == history.Order && call.Reply.Status == http.StatusCreated && call.Start >= span.Start && call.End <= span.End {
			waiting = slices.DeleteFunc(waiting, func(name string) bool { return name == call.Instance })
		}
	}
	return waiting
}

func (t *trial) othersKeepSelling(complain complaint) {
	for _, fault := range t.parts {
		if fault.Hold == nil {
			continue
		}
		others := slices.DeleteFunc(slices.Clone(t.Calls), func(c history.Call) bool {
			return !fault.Hold.Contains(c.Start) || slices.Contains(fault.Hold.Vouchers, c.Voucher)
		})
		for _, call := range others {
			if call.Reply.Status == http.StatusServiceUnavailable || call.Reply.Status == http.StatusTooManyRequests {
				complain("%s: the rows that were held were of vouchers %v", describe(call), fault.Hold.Vouchers)
			}
		}
		for _, instance := range NotSelling(others, t.Instances, fault.Hold.Span) {
			complain("%s sold no other voucher during %s", instance, describeFault(fault))
		}
	}
}

// bypassIsQuick allows some requests to wait, since that is how an instance
// learns that the lock server is back. It leaves out both ends of the outage:
// at first nobody can know of it, and at last healing cuts every wait short.
func (t *trial) bypassIsQuick(complain complaint) {
	for _, fault := range t.Faults {
		if fault.Bypass == nil {
			continue
		}
		middle := history.Span{Start: fault.Bypass.Start + t.LockTimeout, End: fault.Bypass.End - t.LockTimeout}
		sent, quick := 0, 0
		for _, call := range t.Calls {
			if call.Op != history.Order || !middle.Contains(call.Start) {
				continue
			}
			sent++
			if !meansTryAgain(call.Reply) && call.Length() < t.LockTimeout {
				quick++
			}
		}
		if quick*2 <= sent {
			complain("%s: only %d of %d orders were decided in less than the lock's timeout of %v",
				describeFault(fault), quick, sent, t.LockTimeout)
		}
	}
}
