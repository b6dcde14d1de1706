package httpserver

import (
	"container/list"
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

var epoch = time.Now()

// clock costs half of time.Now, which reads the wall clock too.
func clock() time.Duration { return time.Since(epoch) }

// A table bounds the open connections and the memory that they hold. It makes
// room by closing whichever has waited longest for its client. Making newcomers
// wait instead would put buyers in line behind the slow.
//
// A connection whose request is being worked on waits for us, and is never closed.
type table struct {
	maxOpen int

	mu      sync.Mutex
	open    int
	charged int       // against budgetBytes
	waiting list.List // of *conn, longest wait first
	large   list.List // those of them that have a charge
}

// add reports whether there was room for c.
func (t *table) add(c *conn) bool {
	t.mu.Lock()
	var evicted []*conn
	if t.open >= t.maxOpen && t.waiting.Len() > 0 && clock()-first(&t.waiting).since >= minWait {
		evicted = append(evicted, t.remove(first(&t.waiting)))
	}
	hasRoom := t.open < t.maxOpen
	if hasRoom {
		t.open++
		t.setPhase(c, readingHead)
	}
	t.mu.Unlock()
	hangUp(evicted)
	return hasRoom
}

// update runs change on c's state, and then keeps the budget. It reports whether
// c is still open.
func (t *table) update(c *conn, change func()) bool {
	t.mu.Lock()
	var evicted []*conn
	if c.phase != closed {
		change()
		t.setCharge(c, max(0, c.heldBytes()-allowanceBytes))
	}
	for t.charged > budgetBytes && t.large.Len() > 0 {
		evicted = append(evicted, t.remove(first(&t.large)))
	}
	isOpen := c.phase != closed
	t.mu.Unlock()
	hangUp(evicted)
	return isOpen
}

// closeIdle closes the connections that have been idle for grace, and returns how
// many are left open.
func (t *table) closeIdle(grace time.Duration) int {
	t.mu.Lock()
	var evicted []*conn
	for at := t.waiting.Front(); at != nil; {
		c := at.Value.(*conn)
		if at = at.Next(); c.phase == idle && clock()-c.since >= grace {
			evicted = append(evicted, t.remove(c))
		}
	}
	open := t.open
	t.mu.Unlock()
	hangUp(evicted)
	return open
}

// setPhase sends c to the back of the line, or takes it out.
func (t *table) setPhase(c *conn, p phase) {
	c.phase = p
	if c.waitsForClient() {
		c.since = clock()
	}
	c.inWaiting = toBack(&t.waiting, c.inWaiting, c, c.waitsForClient())
	c.inLarge = toBack(&t.large, c.inLarge, c, c.waitsForClient() && c.charge > 0)
}

func (t *table) setCharge(c *conn, charge int) {
	if (charge > 0) != (c.charge > 0) {
		c.inLarge = toBack(&t.large, c.inLarge, c, c.waitsForClient() && charge > 0)
	}
	t.charged += charge - c.charge
	c.charge = charge
}

func (t *table) remove(c *conn) *conn {
	if c.phase != closed {
		t.open--
		t.setPhase(c, closed)
		t.setCharge(c, 0)
	}
	return c
}

// hangUp is called without the lock, since closing waits for a read under way.
func hangUp(conns []*conn) {
	for _, c := range conns {
		_ = c.socket.Close() // fails only if net/http has just closed it too
	}
}

func first(l *list.List) *conn { return l.Front().Value.(*conn) }

// toBack makes c the last of l if it belongs there, and otherwise takes it out.
// at is c's element before, and the result is its element after; nil is none.
func toBack(l *list.List, at *list.Element, c *conn, belongs bool) *list.Element {
	switch {
	case belongs && at == nil:
		return l.PushBack(c)
	case belongs:
		l.MoveToBack(at)
		return at
	case at != nil:
		l.Remove(at)
	}
	return nil
}
