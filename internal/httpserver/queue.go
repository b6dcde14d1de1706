package httpserver

import (
	"container/heap"
	"time"
)

// A queue is a heap of connections, with the earliest time first.
//
// Requests do not move a connection in it, so an entry's time may be earlier than
// the start of the connection's present wait. [table.evict] corrects it.
type queue []*entry

type entry struct {
	conn  *conn
	since time.Time
	index int
}

func (q *queue) add(c *conn) *entry {
	e := &entry{conn: c, since: time.Now()}
	heap.Push(q, e)
	return e
}

func (q *queue) remove(e *entry) { heap.Remove(q, e.index) }

func (q *queue) move(e *entry, since time.Time) {
	e.since = since
	heap.Fix(q, e.index)
}

// The rest is for container/heap.

func (q queue) Len() int           { return len(q) }
func (q queue) Less(i, j int) bool { return q[i].since.Before(q[j].since) }

func (q queue) Swap(i, j int) {
	q[i], q[j] = q[j], q[i]
	q[i].index, q[j].index = i, j
}

func (q *queue) Push(x any) {
	e := x.(*entry)
	e.index = len(*q)
	*q = append(*q, e)
}

func (q *queue) Pop() any {
	last := len(*q) - 1
	e := (*q)[last]
	(*q)[last], *q = nil, (*q)[:last]
	return e
}
