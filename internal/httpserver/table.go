package httpserver

import (
	"slices"
	"sync"
	"time"
)

const (
	// Each connection may hold allowanceBytes of requests and replies. Whatever
	// they hold beyond that comes out of one budget.
	allowanceBytes = 4 << 10
	budgetBytes    = 64 << 20

	// minWait is how long a connection may wait for its client before a newcomer
	// can take its place. Without it, newcomers would only close each other.
	minWait = 250 * time.Millisecond
)

// A table bounds the open connections and the memory that they hold. It makes
// room by closing whichever has waited longest for its client. Making newcomers
// wait instead would put buyers in line behind the slow.
//
// A connection whose request is being worked on waits for us, and is never closed.
// A request within the allowance does not touch the table.
type table struct {
	maxOpen int

	mu      sync.Mutex // take it before a conn's
	open    queue
	large   queue // those that have a charge and wait for their client
	charged int   // against budgetBytes
}

// add reports whether there was room for c.
func (t *table) add(c *conn) bool {
	t.mu.Lock()
	var evicted []*conn
	if len(t.open) >= t.maxOpen {
		if oldest := t.evict(&t.open, minWait); oldest != nil {
			evicted = append(evicted, oldest)
		}
	}
	hasRoom := len(t.open) < t.maxOpen
	if hasRoom {
		c.inOpen = t.open.add(c)
	}
	t.mu.Unlock()
	hangUp(evicted)
	return hasRoom
}

// charge counts what c holds, and then keeps the budget. It reports whether c is
// still open.
func (t *table) charge(c *conn) bool {
	t.mu.Lock()
	c.mu.Lock()
	t.record(c)
	c.mu.Unlock()

	var evicted []*conn
	for t.charged > budgetBytes {
		oldest := t.evict(&t.large, 0)
		if oldest == nil {
			break
		}
		evicted = append(evicted, oldest)
	}
	isOpen := c.inOpen != nil
	t.mu.Unlock()
	hangUp(evicted)
	return isOpen
}

// remove gives up c's place and its charge.
func (t *table) remove(c *conn) {
	t.mu.Lock()
	defer t.mu.Unlock()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.phase = closed
	t.record(c)
}

// closeIdle closes the connections that have been idle for grace, and returns how
// many are left open.
func (t *table) closeIdle(grace time.Duration) int {
	t.mu.Lock()
	var evicted []*conn
	for _, e := range slices.Clone(t.open) {
		c := e.conn
		c.mu.Lock()
		if c.phase == idle && time.Since(c.since) >= grace {
			c.phase = closed
			t.record(c)
			evicted = append(evicted, c)
		}
		c.mu.Unlock()
	}
	open := len(t.open)
	t.mu.Unlock()
	hangUp(evicted)
	return open
}

// evict removes the connection in q that has waited longest for its client, or
// returns nil if none has waited for atLeast. It needs the table's lock.
func (t *table) evict(q *queue, atLeast time.Duration) (evicted *conn) {
	cutoff := time.Now().Add(-atLeast)
	for evicted == nil && len(*q) > 0 && !(*q)[0].since.After(cutoff) {
		first := (*q)[0]
		c := first.conn
		c.mu.Lock()
		switch {
		case !c.waitsForClient():
			q.move(first, time.Now()) // its next wait can begin no earlier
		case c.since.After(first.since):
			q.move(first, c.since)
		default:
			c.phase = closed
			t.record(c)
			evicted = c
		}
		c.mu.Unlock()
	}
	return evicted
}

// record brings the table up to date with c. It needs the locks of both.
func (t *table) record(c *conn) {
	charge := c.bytesOverAllowance()
	t.charged += charge - c.charge
	c.charge = charge

	switch isLarge := charge > 0 && c.waitsForClient(); {
	case isLarge && c.inLarge == nil:
		c.inLarge = t.large.add(c)
	case !isLarge && c.inLarge != nil:
		t.large.remove(c.inLarge)
		c.inLarge = nil
	}
	if c.phase == closed && c.inOpen != nil {
		t.open.remove(c.inOpen)
		c.inOpen = nil
	}
}

// hangUp is called without the lock, since closing waits for a read under way.
func hangUp(conns []*conn) {
	for _, c := range conns {
		_ = c.socket.Close() // fails only if net/http has just closed it too
	}
}
