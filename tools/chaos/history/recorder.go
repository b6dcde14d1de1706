package history

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// A Recorder collects calls from many goroutines and keeps the history's clock.
type Recorder struct {
	began time.Time
	begun atomic.Int64

	mu    sync.Mutex
	calls []Call
}

// NewRecorder returns a recorder whose clock reads zero at began.
func NewRecorder(began time.Time) *Recorder { return &Recorder{began: began} }

// Now reads the clock.
func (r *Recorder) Now() time.Duration { return time.Since(r.began) }

// Begun counts the calls that have been started, whether or not they have ended.
func (r *Recorder) Begun() int { return int(r.begun.Load()) }

// Record times send and adds the call.
func (r *Recorder) Record(request Request, send func() Reply) Reply {
	call := Call{Span: Span{Start: r.Now()}, Request: request}
	r.begun.Add(1)
	call.Reply = send()

	r.mu.Lock()
	defer r.mu.Unlock()
	call.End = r.Now() // under the lock, so that calls stay sorted by it
	r.calls = append(r.calls, call)
	return call.Reply
}

// Since returns the calls that ended at t or later, in that order.
func (r *Recorder) Since(t time.Duration) []Call {
	r.mu.Lock()
	defer r.mu.Unlock()
	first := len(r.calls)
	for first > 0 && r.calls[first-1].End >= t {
		first--
	}
	return slices.Clone(r.calls[first:])
}
