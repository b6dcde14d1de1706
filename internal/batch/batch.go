// Package batch lets concurrent callers share one expensive operation while
// each gets its own result.
//
// One batch runs at a time for each key, and the next is whoever arrived in the
// meantime. There is no timer, so a lone caller never waits for company.
package batch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// After the first three errors the item has not run and never will.
var (
	// ErrFull means that too many items already wait for the key, or too many keys are active.
	ErrFull = errors.New("batch: queue is full")
	// ErrClosed means that the group takes no more items.
	ErrClosed = errors.New("batch: closed")
	// ErrWithdrawn means that the context ended before a batch claimed the item.
	ErrWithdrawn = errors.New("batch: withdrawn before it ran")
	// ErrAbandoned means that the context ended after a batch claimed the item,
	// which may therefore still take effect.
	ErrAbandoned = errors.New("batch: abandoned while it ran")
)

// Limits bound a [Group].
type Limits struct {
	MaxSize    int           // items in one batch
	MaxWaiting int           // items waiting for one key
	MaxKeys    int           // keys with items waiting or running; 0 is any number
	MaxRunning int           // batches at once, over all keys; 0 is one for each key
	Timeout    time.Duration // running time of one batch
}

// A Result is the outcome of one item.
type Result[Out any] struct {
	Value Out
	Err   error
}

// A Func runs one batch. It is given the items in arrival order and returns one
// result for each, in the same order. No caller can cancel its context.
type Func[K comparable, In, Out any] func(ctx context.Context, key K, items []In) []Result[Out]

// Fail gives each of n items the same error.
func Fail[Out any](n int, err error) []Result[Out] {
	return slices.Repeat([]Result[Out]{{Err: err}}, n)
}

// A Group queues items by key and runs them in batches.
type Group[K comparable, In, Out any] struct {
	limits        Limits
	run           Func[K, In, Out]
	workers       sync.WaitGroup
	turns         chan struct{} // holds a value for each running batch
	lastWasShared atomic.Bool   // the last batch, of any key, had more than one item

	mu     sync.Mutex
	queues map[K][]*call[In, Out] // a key is present exactly while it has a worker
	closed bool
}

type call[In, Out any] struct {
	item   In
	result Result[Out]
	done   chan struct{}
}

// New returns a group that hands its batches to run.
func New[K comparable, In, Out any](limits Limits, run Func[K, In, Out]) *Group[K, In, Out] {
	return &Group[K, In, Out]{
		limits: limits, run: run,
		turns:  make(chan struct{}, cmp.Or(limits.MaxRunning, math.MaxInt32)),
		queues: map[K][]*call[In, Out]{},
	}
}

// Do queues item and waits for its result. The batch that runs it begins after
// Do was called.
func (g *Group[K, In, Out]) Do(ctx context.Context, key K, item In) (Out, error) {
	var none Out
	if err := ctx.Err(); err != nil {
		return none, fmt.Errorf("%w: %w", ErrWithdrawn, err)
	}
	c := &call[In, Out]{item: item, done: make(chan struct{})}
	if err := g.enqueue(key, c); err != nil {
		return none, err
	}

	select {
	case <-c.done:
		return c.result.Value, c.result.Err
	case <-ctx.Done():
	}
	if g.withdraw(key, c) {
		return none, fmt.Errorf("%w: %w", ErrWithdrawn, ctx.Err())
	}
	select {
	case <-c.done:
		return c.result.Value, c.result.Err
	default:
		return none, fmt.Errorf("%w: %w", ErrAbandoned, ctx.Err())
	}
}

// Waiting counts the items that wait for key, and reports whether it is active:
// it has those, or a batch that is running.
func (g *Group[K, In, Out]) Waiting(key K) (items int, active bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	queue, active := g.queues[key]
	return len(queue), active
}

// Keys counts the active keys.
func (g *Group[K, In, Out]) Keys() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return len(g.queues)
}

// Close refuses new items and waits for the queued ones to finish.
func (g *Group[K, In, Out]) Close() {
	g.mu.Lock()
	g.closed = true
	g.mu.Unlock()
	g.workers.Wait()
}

func (g *Group[K, In, Out]) enqueue(key K, c *call[In, Out]) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	queue, hasWorker := g.queues[key]
	switch {
	case g.closed:
		return ErrClosed
	case len(queue) >= g.limits.MaxWaiting, !hasWorker && len(g.queues) >= cmp.Or(g.limits.MaxKeys, math.MaxInt):
		return ErrFull
	}
	g.queues[key] = append(queue, c)
	if !hasWorker {
		g.workers.Go(func() { g.work(key) })
	}
	return nil
}

// withdraw takes c out of the queue, unless a batch has claimed it.
func (g *Group[K, In, Out]) withdraw(key K, c *call[In, Out]) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	i := slices.Index(g.queues[key], c)
	if i >= 0 {
		g.queues[key] = slices.Delete(g.queues[key], i, i+1)
	}
	return i >= 0
}

// claim takes the next batch, or retires the key's worker if nobody waits.
func (g *Group[K, In, Out]) claim(key K) []*call[In, Out] {
	g.mu.Lock()
	defer g.mu.Unlock()
	queue := g.queues[key]
	if len(queue) == 0 {
		delete(g.queues, key)
		return nil
	}
	n := min(len(queue), g.limits.MaxSize)
	g.queues[key] = queue[n:]
	return queue[:n]
}

// work waits for its turn before it claims, so that the wait fills the batch.
func (g *Group[K, In, Out]) work(key K) {
	for more := true; more; {
		g.turns <- struct{}{}
		if g.lastWasShared.Load() {
			runtime.Gosched() // callers that are ready to run are often about to join
		}
		more = g.runNext(key)
		<-g.turns
	}
}

func (g *Group[K, In, Out]) runNext(key K) (ran bool) {
	calls := g.claim(key)
	if calls == nil {
		return false
	}
	g.lastWasShared.Store(len(calls) > 1)
	items := make([]In, len(calls))
	for i, c := range calls {
		items[i] = c.item
	}
	for i, result := range g.runBatch(key, items) {
		calls[i].result = result
		close(calls[i].done)
	}
	return true
}

// runBatch turns a panic into an error for its callers: on this goroutine it
// would otherwise end the process.
func (g *Group[K, In, Out]) runBatch(key K, items []In) (results []Result[Out]) {
	defer func() {
		if p := recover(); p != nil {
			results = Fail[Out](len(items), fmt.Errorf("batch: panic: %v\n%s", p, debug.Stack()))
		}
	}()
	ctx, cancel := context.WithTimeout(context.Background(), g.limits.Timeout)
	defer cancel()
	results = g.run(ctx, key, items)
	if len(results) != len(items) {
		return Fail[Out](len(items), fmt.Errorf("batch: %d results for %d items", len(results), len(items)))
	}
	return results
}
