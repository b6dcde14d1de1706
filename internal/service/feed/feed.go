// Package feed publishes events, gives them to readers, and deletes the old ones.
//
// Each instance works in rounds: it publishes what has committed, and reads what is
// new. Its waiting readers all share that, so their number costs the database nothing.
package feed

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/seckill/seckill/internal/job"
	"github.com/seckill/seckill/internal/sale"
)

const (
	// interval is the time between rounds, and so about how late a waiting reader hears.
	interval = 100 * time.Millisecond
	// idleInterval takes its place while nobody listens, since each round takes CPU from the sale.
	idleInterval = time.Second
	// maxStepsPerRound lets one round publish all that an idle interval of a rush has left.
	maxStepsPerRound = 5
	// readersGoneAfter is how long after the last read that is.
	readersGoneAfter = 10 * time.Second
)

var errStopping = fmt.Errorf("%w: the instance is stopping", sale.ErrUnavailable)

// Store holds the feed.
type Store interface {
	FeedState(ctx context.Context) (sale.FeedState, error)
	FeedMarks(ctx context.Context) (sale.FeedState, error)
	Publish(ctx context.Context) (more bool, err error)
	ReadFeed(ctx context.Context, after *sale.Cursor, limit int) (sale.FeedPage, error)
	ReadFeedForJob(ctx context.Context, after sale.Cursor, limit int) (sale.FeedPage, error)
}

// An Observer is told how long the oldest unpublished change has waited.
type Observer interface {
	FeedLagged(lag time.Duration)
}

// A Feed is one instance's view of the feed. It needs [Feed.Run].
type Feed struct {
	store      Store
	observer   Observer
	logger     *slog.Logger
	hasWebhook bool

	next, last atomic.Pointer[round] // one that has yet to begin, and the last that succeeded
	wantedAt   atomic.Pointer[time.Time]
	stopped    chan struct{}
}

// A round's fields are fixed once done is closed.
type round struct {
	done  chan struct{}
	state sale.FeedState
	tail  sale.FeedPage // the newest events, to the feed's end
	err   error
}

// New returns a feed.
func New(store Store, observer Observer, logger *slog.Logger, hasWebhook bool) *Feed {
	f := &Feed{store: store, observer: observer, logger: logger, hasWebhook: hasWebhook, stopped: make(chan struct{})}
	f.next.Store(&round{done: make(chan struct{})})
	f.last.Store(&round{})
	f.wantedAt.Store(&time.Time{})
	return f
}

// Run takes rounds until ctx ends.
func (f *Feed) Run(ctx context.Context) {
	defer close(f.stopped)
	var caughtUpAt time.Time
	job.Repeat(ctx, "the feed", interval, f.logger, func(ctx context.Context) (more bool, err error) {
		if !f.hasWebhook && !f.hasReaders() && time.Since(caughtUpAt) < idleInterval {
			return false, nil
		}
		if more, err = f.takeRound(context.WithoutCancel(ctx)); !more {
			caughtUpAt = time.Now()
		}
		return more, err
	})
}

func (f *Feed) hasReaders() bool { return time.Since(*f.wantedAt.Load()) <= readersGoneAfter }

// takeRound lets readers have what is published even if no more can be.
func (f *Feed) takeRound(ctx context.Context) (more bool, err error) {
	r := f.next.Swap(&round{done: make(chan struct{})})
	defer close(r.done)

	if r.state, r.err = f.store.FeedState(ctx); r.err != nil {
		return false, r.err
	}
	if r.state.Unpublished.IsZero() {
		f.observer.FeedLagged(0)
	} else {
		f.observer.FeedLagged(r.state.Now.Sub(r.state.Unpublished))
		for range maxStepsPerRound {
			if more, err = f.store.Publish(ctx); !more || err != nil {
				break
			}
		}
		r.state, r.err = f.store.FeedMarks(ctx)
	}
	if r.err == nil {
		r.tail, r.err = f.extendTail(ctx, f.last.Load().tail, r.state)
	}
	if r.err == nil {
		f.last.Store(r)
	}
	return more, errors.Join(err, r.err)
}

// awaitRound returns a round that began after the call.
func (f *Feed) awaitRound(ctx context.Context) (*round, error) {
	f.wantedAt.Store(new(time.Now()))
	r := f.next.Load()
	select {
	case <-r.done:
		return r, r.err
	case <-f.stopped:
		return nil, errStopping
	case <-ctx.Done():
		return nil, fmt.Errorf("%w: %w", sale.ErrUnavailable, ctx.Err())
	}
}
