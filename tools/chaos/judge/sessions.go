package judge

import (
	"slices"
	"time"

	"github.com/seckill/seckill/tools/chaos/history"
)

// The rules in this file rest on MySQL's own lists of its sessions.

// LeaveWithin is how soon after a switchover every session must have left the old primary.
const LeaveWithin = 2 * time.Second

func (t *trial) sessionsBounded(complain complaint) {
	for _, fault := range t.parts {
		for _, instance := range t.Instances {
			if most, at := MostSessions(fault.Sessions, instance); most > t.MaxSessions {
				complain("%s had %d sessions at %.3f s, where %d are allowed, in %s",
					instance, most, at.Seconds(), t.MaxSessions, describeFault(fault))
			}
		}
	}
}

func (t *trial) oldPrimaryLeft(complain complaint) {
	for _, fault := range t.parts {
		if fault.Switch == nil {
			continue
		}
		late := slices.DeleteFunc(slices.Clone(fault.Switch.Sessions), func(c history.Census) bool {
			return c.At < fault.Switch.At+LeaveWithin
		})
		if len(late) == 0 {
			complain("%s: nobody looked at the old primary after %v", describeFault(fault), LeaveWithin)
		}
		for _, instance := range t.Instances {
			if most, at := MostSessions(late, instance); most > 0 {
				complain("%s had %d sessions on the old primary %.3f s after the switch, in %s",
					instance, most, (at - fault.Switch.At).Seconds(), describeFault(fault))
			}
		}
	}
}

// MostSessions returns an instance's highest count, and when it last had that many.
func MostSessions(counts []history.Census, instance string) (most int, at time.Duration) {
	for _, census := range counts {
		if n := census.ByInstance[instance]; n >= most {
			most, at = n, census.At
		}
	}
	return most, at
}
