package handler

import (
	"container/heap"
	"container/list"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

const (
	// A share may take a place while it holds fewer than this many for each that
	// is free. Alone it gets 3/4 of the gate, and k stuck shares settle at leaving
	// 1/(3k+1) of it.
	heldPerFreePlace = 3

	// A refusal costs about a third of an order, so a crowd that is refused at
	// once and comes straight back could leave no time for selling. Past this
	// rate, a request spends its Retry-After here, waiting for a place.
	instantRefusalsPerSecond = 1000
	maxGateWait              = time.Second
)

// MaxShare is the most places that one voucher can hold in a gate of maxInFlight.
func MaxShare(maxInFlight int) int { return maxInFlight - maxInFlight/(heldPerFreePlace+1) }

// A shareID names requests that can get stuck together: those that wait for one
// voucher's row, or else those of one route.
type shareID int64

func voucherShare(voucherID int64) shareID { return shareID(voucherID) }
func routeShare(number int) shareID        { return shareID(-number) } // vouchers begin at 1

// A gate caps the requests that are being worked on, and each share's part of them.
type gate struct {
	refusals *rate.Limiter

	mu      sync.Mutex
	free    int
	shares  map[shareID]*share // those that hold a place or wait for one
	waiting shareHeap
}

type share struct {
	id      shareID
	held    int
	waiters list.List // of chan struct{}, each closed when it is handed a place
	index   int       // in gate.waiting, while it has waiters
}

func newGate(size int) *gate {
	return &gate{
		refusals: rate.NewLimiter(instantRefusalsPerSecond, instantRefusalsPerSecond),
		free:     size,
		shares:   map[shareID]*share{},
	}
}

// enter reports whether the caller got a place, which it must then leave.
func (g *gate) enter(id shareID) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	s := g.shares[id]
	if s == nil {
		s = &share{id: id}
		g.shares[id] = s
	}
	if g.hasRoomFor(s) {
		g.take(s, 1)
		return true
	}
	defer g.forgetIfUnused(s)
	return !g.refusals.Allow() && g.wait(s)
}

// leave hands the place on. If the waiting share that holds least may not have
// it, then none may.
func (g *gate) leave(id shareID) {
	g.mu.Lock()
	defer g.mu.Unlock()
	s := g.shares[id]
	g.take(s, -1)
	g.forgetIfUnused(s)
	for len(g.waiting) > 0 && g.hasRoomFor(g.waiting[0]) {
		next := g.waiting[0]
		close(g.dequeue(next, next.waiters.Front()))
		g.take(next, 1)
	}
}

// wait gives up g.mu until the caller is handed a place or its time is over.
func (g *gate) wait(s *share) bool {
	admitted := make(chan struct{})
	waiter := s.waiters.PushBack(admitted)
	if s.waiters.Len() == 1 {
		heap.Push(&g.waiting, s)
	}

	g.mu.Unlock()
	select {
	case <-admitted:
	case <-time.After(maxGateWait):
	}
	g.mu.Lock()

	select {
	case <-admitted: // perhaps just after its time
		return true
	default:
		g.dequeue(s, waiter)
		return false
	}
}

func (g *gate) hasRoomFor(s *share) bool { return s.held/heldPerFreePlace < g.free }

func (g *gate) take(s *share, places int) {
	g.free -= places
	s.held += places
	if s.waiters.Len() > 0 {
		heap.Fix(&g.waiting, s.index)
	}
}

func (g *gate) dequeue(s *share, waiter *list.Element) chan struct{} {
	if s.waiters.Len() == 1 {
		heap.Remove(&g.waiting, s.index)
	}
	return s.waiters.Remove(waiter).(chan struct{})
}

func (g *gate) forgetIfUnused(s *share) {
	if s.held == 0 && s.waiters.Len() == 0 {
		delete(g.shares, s.id)
	}
}

// A shareHeap has the share that holds the fewest places first.
type shareHeap []*share

func (h shareHeap) Len() int           { return len(h) }
func (h shareHeap) Less(i, j int) bool { return h[i].held < h[j].held }

func (h shareHeap) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].index, h[j].index = i, j
}

func (h *shareHeap) Push(x any) {
	s := x.(*share)
	s.index, *h = len(*h), append(*h, s)
}

func (h *shareHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
