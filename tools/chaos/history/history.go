// Package history describes what happened in one scenario of the fault suite:
// every request with its reply, every fault, and what was left at the end.
// It holds observations only. Package judge decides what they mean.
package history

import "time"

// A History is the record of one scenario. Its times are offsets from Began on
// one monotonic clock, and are nanoseconds in JSON.
type History struct {
	Scenario  string
	Seed      uint64
	Began     time.Time
	Instances []string
	// Deadline is how long the service was told that a request may take.
	Deadline time.Duration
	// LockTimeout is how long one attempt waits for a silent lock server.
	LockTimeout time.Duration
	// MaxSessions is the stated bound on one instance's sessions in MySQL.
	MaxSessions int
	// Totals has the number of units that each voucher was given.
	Totals map[int64]int64
	// Sizes are the vouchers of one campaign, with a limit for each person. The first release has none.
	Sizes []int64
	// Lines are the vouchers with a waitlist or a draw, if the scenario has any.
	Lines   []int64
	Faults  []Fault
	Remains Remains
	// Stalls are the times when the suite's own process did not get to run.
	// They help to explain a late reply, and never excuse one.
	Stalls []Span
	Calls  []Call `json:",omitempty"`
	// Told is nil for a build that has no feed.
	Told *Told `json:",omitempty"`
}

// A Span is a stretch of time.
type Span struct{ Start, End time.Duration }

// Length returns how long s lasted.
func (s Span) Length() time.Duration { return s.End - s.Start }

// Overlaps reports whether s and other share an instant.
func (s Span) Overlaps(other Span) bool { return s.Start <= other.End && other.Start <= s.End }

// Contains reports whether the instant t lies in s.
func (s Span) Contains(t time.Duration) bool { return s.Start <= t && t <= s.End }

// An Op is what a client asked for.
type Op string

// The requests that clients make. A refund always restocks, and is never forced.
const (
	Order     Op = "order"
	Cancel    Op = "cancel"
	Pay       Op = "pay"
	Refund    Op = "refund"
	Reinstate Op = "reinstate"
	Redeem    Op = "redeem"
	Read      Op = "read" // one order, by its owner
	List      Op = "list" // the user's own orders

	Enter    Op = "enter"
	Ask      Op = "ask" // for one's entry
	Withdraw Op = "withdraw"
)

// IsOfEntry reports whether op is answered with an entry.
func (op Op) IsOfEntry() bool { return op == Enter || op == Ask || op == Withdraw }

// A Request is what a client sent.
type Request struct {
	Op         Op
	Instance   string
	User       string
	Voucher    int64
	OrderID    string `json:",omitempty"`
	PaymentRef string `json:",omitempty"`

	Person        string `json:",omitempty"` // behind the user; empty for one who has a single account
	Version       int64  `json:",omitempty"` // that a cancellation or a reinstatement saw
	Revive        bool   `json:",omitempty"`
	RedeemCode    string `json:",omitempty"`
	RedemptionRef string `json:",omitempty"`
}

// A Reply is what came back.
type Reply struct {
	Status      int    // 0 if no whole reply arrived
	Code        string `json:",omitempty"` // of a problem
	OrderID     string `json:",omitempty"`
	OrderStatus string `json:",omitempty"`
	Version     int64  `json:",omitempty"` // of an order that was given whole
	Attempts    int64  `json:",omitempty"`
	RedeemCode  string `json:",omitempty"`
	EntryID     string `json:",omitempty"`
	EntryStatus string `json:",omitempty"`
	Rank        int64  `json:",omitempty"`
	RequestID   string `json:",omitempty"` // finds the request in the instance's log
	Error       string `json:",omitempty"` // why no reply arrived
	NotSent     bool   `json:",omitempty"` // no connection could be made
}

// A Call is a request and its reply.
type Call struct {
	Span
	Request
	Reply Reply
}

// A Fault is one injected failure. Its Span ends when it has been healed.
type Fault struct {
	Span
	Name string
	// Silenced is the instance that was killed or paused, if any.
	Silenced string `json:",omitempty"`
	// Bypass is when the lock server was away and the service was set to proceed.
	Bypass *Span   `json:",omitempty"`
	Floor  *Floor  `json:",omitempty"`
	Switch *Switch `json:",omitempty"`
	Hold   *Hold   `json:",omitempty"`
	// Sessions were counted on the primary, all through a fault that stalls it.
	Sessions []Census `json:",omitempty"`
	Evidence []Evidence
	// Second is a fault that struck and was healed while this one lasted.
	Second *Fault `json:",omitempty"`
}

// Parts returns the fault, and its second if it has one.
func (f Fault) Parts() []Fault {
	if f.Second == nil {
		return []Fault{f}
	}
	return []Fault{f, *f.Second}
}

// A Floor is a wait that outlasts the healing, and that no service could shorten.
type Floor struct {
	Until  time.Duration
	Reason string
}

// A Switch is a change of primary that leaves the old one running.
type Switch struct {
	At       time.Duration // when the name began to lead to the new primary
	Sessions []Census      // on the old one, from then on
}

// A Hold is a time when the suite had locked rows of these vouchers or of their orders, or had killed their shard.
type Hold struct {
	Span
	Vouchers []int64
}

// A Census is one MySQL server's count of each instance's sessions.
type Census struct {
	At         time.Duration // just before it was asked
	ByInstance map[string]int
}

// Evidence counts an effect that a fault must have had if it really struck.
type Evidence struct {
	What  string
	Count int
}

// Remains is what was still in use once the traffic had stopped.
type Remains struct {
	Instances []InstanceRemains
	// Locks are the order locks that the lock servers still hold.
	Locks []string
	// MySQL's own count of the service's sessions and open transactions.
	Sessions, Transactions int
	// LockInMySQL is whether each instance has a pool for its lock, of which it reports nothing.
	LockInMySQL bool
}

// InstanceRemains sets an instance at the end beside itself before the first fault.
type InstanceRemains struct {
	Name          string
	Before, After Usage
}

// Usage is what an idle instance reports of itself.
type Usage struct {
	Goroutines       int
	LocksHeld        int
	Connections      int // to MySQL
	ConnectionsInUse int
	Descriptors      int // 0 where the platform does not tell
}
