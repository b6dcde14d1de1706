package main

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func tell(ctx context.Context, story func(*scene)) (timeline []string, err error) {
	s := newScene(ctx, &servers{}, time.Second)
	err = s.perform(func() { story(s) })
	for _, e := range s.events() {
		timeline = append(timeline, e.who+" "+e.what)
	}
	return timeline, err
}

func checkThenAct(a *actor) {
	a.say("checks")
	a.barrier()
	a.say("acts")
}

func TestEveryActorReachesItsBarrierBeforeAnyPassesIt(t *testing.T) {
	timeline, err := tell(t.Context(), func(s *scene) {
		s.race(s.actor("A", checkThenAct), s.actor("fault", func(a *actor) { a.say("strikes") }), s.actor("B", checkThenAct))
	})
	require.NoError(t, err)
	assert.Equal(t, []string{"A checks", "fault strikes", "B checks", "A acts", "B acts"}, timeline)
}

func TestAnActorThatALockStopsLetsTheOthersGoOn(t *testing.T) {
	var mu sync.Mutex
	underLock := func(a *actor) {
		if !mu.TryLock() {
			a.say("waits")
			a.blocked()
			mu.Lock()
		}
		defer mu.Unlock()
		checkThenAct(a)
	}
	timeline, err := tell(t.Context(), func(s *scene) { s.race(s.actor("A", underLock), s.actor("B", underLock)) })
	require.NoError(t, err)
	assert.Equal(t, []string{"A checks", "B waits", "A acts", "B checks", "B acts"}, timeline)
}

func TestAFailureEndsTheActorsAtTheirBarriersAndCleansUp(t *testing.T) {
	failure, cleaned := errors.New("no such table"), false
	timeline, err := tell(t.Context(), func(s *scene) {
		s.atEnd(func() error { cleaned = true; return nil })
		s.race(s.actor("A", checkThenAct), s.actor("B", func(b *actor) { b.must(failure) }), s.actor("C", checkThenAct))
	})
	require.ErrorIs(t, err, failure)
	assert.Equal(t, []string{"A checks"}, timeline)
	assert.True(t, cleaned)
}

func TestNoBarrierOutlastsItsScene(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	timeline, err := tell(ctx, func(s *scene) {
		s.race(s.actor("A", checkThenAct), s.actor("B", func(b *actor) { b.await("nothing", nil) }))
	})
	require.ErrorIs(t, err, context.DeadlineExceeded)
	assert.NotContains(t, timeline, "A acts")
}
