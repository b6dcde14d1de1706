package main

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/seckill/seckill/tools/harness"
)

const (
	// patience bounds one trial, and so every barrier and wait in it.
	patience = time.Minute
	// longLease is for a lock whose expiry is no part of the story.
	longLease = 10 * patience

	pollPause = 5 * time.Millisecond
)

// A scene is one attempt at a trial. As with testing.T, a step that goes wrong
// ends it on the spot, which keeps error handling out of the lessons.
type scene struct {
	*servers
	ctx        context.Context
	cancel     context.CancelFunc
	shortLease time.Duration // for a lock that the story needs to run out
	own        harness.Rig   // what ends with the scene
	running    sync.WaitGroup
	echo       func(who, what string) // set in an instance, whose timeline is the lab's

	mu       sync.Mutex
	err      error
	began    time.Time
	timeline []event
}

// An event is one line of a timeline.
type event struct {
	at        time.Duration
	who, what string
}

func newScene(ctx context.Context, servers *servers, shortLease time.Duration) *scene {
	ctx, cancel := context.WithTimeout(ctx, patience)
	return &scene{servers: servers, ctx: ctx, cancel: cancel, shortLease: shortLease}
}

// perform runs story, ends whatever it started, and returns what went wrong.
func (s *scene) perform(story func()) error {
	<-s.spawn(story)
	s.cancel()
	s.running.Wait()
	s.mu.Lock()
	err := s.err
	s.mu.Unlock()
	return errors.Join(err, s.own.Stop())
}

// spawn runs f beside the story. The channel closes when f has ended.
func (s *scene) spawn(f func()) <-chan struct{} {
	done := make(chan struct{})
	s.running.Go(func() {
		defer close(done)
		f()
	})
	return done
}

// atEnd has cleanup called once every goroutine of the scene has ended.
func (s *scene) atEnd(cleanup func() error) { s.own.OnStop(cleanup) }

// must ends the scene, and the calling goroutine, unless err is nil.
func (s *scene) must(err error) {
	if err != nil {
		s.fail(err)
		runtime.Goexit()
	}
}

// fail is must for a goroutine that belongs to the product, and has to go on.
func (s *scene) fail(err error) {
	if err == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err == nil { // later errors follow from the first
		s.err = err
	}
	s.cancel()
}

// await waits for a signal, or for its channel to close.
func (s *scene) await(what string, signal <-chan struct{}) {
	select {
	case <-signal:
	case <-s.ctx.Done():
	}
	if err := s.ctx.Err(); err != nil {
		s.must(fmt.Errorf("waiting for %s: %w", what, err))
	}
}

// until waits for something that only asking can reveal.
func (s *scene) until(what string, happened func() bool) {
	for !happened() {
		s.sleep(what, pollPause)
	}
}

// sleep lets at least d pass. It is for stories about time, never for ordering.
func (s *scene) sleep(what string, d time.Duration) {
	over := make(chan struct{})
	defer time.AfterFunc(d, func() { close(over) }).Stop()
	s.await(what, over)
}

// note adds to the timeline, which starts with its first event.
func (s *scene) note(who, format string, args ...any) {
	what := fmt.Sprintf(format, args...)
	if s.echo != nil {
		s.echo(who, what)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.began.IsZero() {
		s.began = time.Now()
	}
	s.timeline = append(s.timeline, event{time.Since(s.began), who, what})
}

func (s *scene) events() []event {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.timeline)
}
