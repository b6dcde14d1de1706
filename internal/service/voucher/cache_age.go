package voucher

import (
	"sync/atomic"
	"time"

	"github.com/seckill/seckill/internal/sale"
)

// maxAge counts from when a read began, however long it then took.
const maxAge = 500 * time.Millisecond

// An entry is a voucher as one read found it. Callers share it, so it never changes.
type entry struct {
	voucher sale.Voucher
	began   time.Time // it shows every commit before this
	arrived time.Time
}

// now moves the database's clock on, so that a cached sale opens on time however
// this machine's clock is set. Counting from the arrival, it never runs ahead.
func (e *entry) now() sale.Voucher {
	voucher := e.voucher
	voucher.AsOf = voucher.AsOf.Add(time.Since(e.arrived).Truncate(time.Microsecond))
	return voucher
}

// newerThan goes by the last order first: a read that began while a commit was
// under way is the later one, and yet may not show that commit.
func (e *entry) newerThan(other *entry) bool {
	if order := e.voucher.LastOrderTime().Compare(other.voucher.LastOrderTime()); order != 0 {
		return order > 0
	}
	return !e.began.Before(other.began)
}

// A cutoff remembers when something was last forgotten. Deleting an entry would
// not do, because a read that is under way would put it back.
type cutoff struct{ at atomic.Pointer[time.Time] }

func (c *cutoff) advance() {
	for {
		// The clock is read second, so that racing callers cannot move it back.
		last := c.at.Load()
		if c.at.CompareAndSwap(last, new(time.Now())) {
			return
		}
	}
}

// admits reports whether a read that began then may still be used.
func (c *cutoff) admits(began time.Time) bool {
	at := c.at.Load()
	return (at == nil || began.After(*at)) && time.Since(began) < maxAge
}
