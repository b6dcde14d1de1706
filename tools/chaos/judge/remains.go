package judge

import (
	"fmt"

	"github.com/seckill/seckill/tools/chaos/history"
)

// An idle instance is never quite still: a probe or the expiry job may be
// running, and the lock client's pool may have grown. A leak grows with the
// hundreds of requests that each fault disturbs.
const (
	spareGoroutines  = 5
	spareDescriptors = 25
	// An idle lock in MySQL still pings, sweeps, and is taken by the expiry job.
	idleLockSessions = 3
)

func (t *trial) nothingLeftOver(complain complaint) {
	if len(t.Remains.Instances) != len(t.Instances) {
		complain("%d of %d instances were inspected", len(t.Remains.Instances), len(t.Instances))
	}
	for _, leftover := range Leftovers(t.Remains) {
		complain("%s", leftover)
	}
}

// Leftovers names whatever in r should have been given back.
func Leftovers(r history.Remains) []string {
	var found []string
	limit := func(count, allowed int, what string) {
		if count > allowed {
			found = append(found, fmt.Sprintf("%s: %d, where %d are allowed", what, count, allowed))
		}
	}
	pooled := 0
	for _, instance := range r.Instances {
		before, after := instance.Before, instance.After
		pooled += after.Connections
		if r.LockInMySQL {
			pooled += idleLockSessions
		}
		// Each pooled MySQL connection has a descriptor and a goroutine of the driver's.
		growth := after.Connections - before.Connections
		limit(after.LocksHeld, 0, "locks held by "+instance.Name)
		limit(after.ConnectionsInUse, 0, "MySQL connections in use by "+instance.Name)
		limit(after.Goroutines, before.Goroutines+growth+spareGoroutines, "goroutines of "+instance.Name)
		limit(after.Descriptors, max(0, before.Descriptors+growth+spareDescriptors), "descriptors of "+instance.Name)
	}
	limit(r.Sessions, pooled, "sessions in MySQL")
	limit(r.Transactions, 0, "open transactions")
	for _, name := range r.Locks {
		found = append(found, "a lock server still holds "+name)
	}
	return found
}
