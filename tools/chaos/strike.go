package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/seckill/seckill/tools/chaos/crowd"
	"github.com/seckill/seckill/tools/chaos/history"
	"github.com/seckill/seckill/tools/chaos/judge"
)

const (
	// waitLimit bounds the wait for anything that ought to happen.
	waitLimit = 15 * time.Second
	// evidenceLimit bounds the wait for an effect that is already on its way.
	evidenceLimit = 5 * time.Second
	pollInterval  = 50 * time.Millisecond

	// An outage that refuses at once need not last. One that makes requests wait
	// must outlast their deadline and their lease.
	briefly      = 1500 * time.Millisecond
	pastDeadline = max(orderTimeout, lockTTL) + time.Second
)

// A strike is one fault under way.
type strike struct {
	*stage
	record history.Fault
	victim *instance // for faults that need one
	second action    // strikes once this fault's damage is done; nil if there is none
}

func (s *stage) strike(ctx context.Context, f fault) (history.Fault, error) {
	k := &strike{stage: s, victim: s.instances[s.dice.IntN(len(s.instances))]}
	k.record.Name, k.record.Start = f.name, s.recorder.Now()
	err := f.inject(k, ctx)
	return k.record, errors.Join(err, ctx.Err())
}

// together is two faults at once: second comes and goes while first's damage lasts.
func together(first, second fault) fault {
	return fault{first.name + "+" + second.name, func(k *strike, ctx context.Context) error {
		k.second = func() error {
			record, err := k.strike(ctx, second)
			k.record.Second = &record
			return err
		}
		return first.inject(k, ctx)
	}}
}

// An action does or undoes damage.
type action func() error

// outage does damage, waits while it lasts, and heals it. The time that the
// service has to recover runs from there.
func (k *strike) outage(damage, meanwhile, heal action) error {
	err := damage()
	if err == nil && k.second != nil {
		err = k.second()
	}
	if err == nil {
		err = meanwhile()
	}
	err = errors.Join(err, heal())
	k.record.End = k.recorder.Now()
	return err
}

func nothing() error { return nil }

// lasting waits for d, and longer if too few requests have come to prove anything.
func (k *strike) lasting(ctx context.Context, d time.Duration) action {
	return k.repeating(ctx, d, nothing)
}

// repeating is lasting for damage that is over in an instant: it keeps doing it.
func (k *strike) repeating(ctx context.Context, d time.Duration, damage action) action {
	return func() error {
		end, enough := k.recorder.Now()+d, k.recorder.Begun()+2*judge.MinCallsPerFault
		return await(ctx, d+waitLimit, func() (bool, error) {
			err := damage()
			return k.recorder.Now() >= end && k.recorder.Begun() >= enough, err
		})
	}
}

// alongside calls do at intervals, each time on a goroutine of its own, while main
// runs. It returns once all have.
func alongside(ctx context.Context, interval time.Duration, do func(n int), main action) error {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	defer running.Wait()
	defer cancel()
	running.Go(func() {
		for n := 0; ctx.Err() == nil; n++ {
			running.Go(func() { do(n) })
			crowd.Sleep(ctx, interval)
		}
	})
	return main()
}

// newUser returns a name that no other buyer has.
func (s *stage) newUser(role string) string { return fmt.Sprint(role, "-", s.users.Add(1)) }

// saw notes evidence. The judge fails the run if the count is zero.
func (k *strike) saw(what string, count int) {
	k.record.Evidence = append(k.record.Evidence, history.Evidence{What: what, Count: count})
}

// calls counts the matching calls that have ended since the fault began.
func (k *strike) calls(match func(history.Call) bool) int {
	count := 0
	for _, call := range k.recorder.Since(k.record.Start) {
		if match(call) {
			count++
		}
	}
	return count
}

// sawCalls notes matching calls as evidence. The first may still be on its way.
func (k *strike) sawCalls(ctx context.Context, what string, match func(history.Call) bool) error {
	return k.sawRise(ctx, what, 0, func(context.Context) (int, error) { return k.calls(match), nil })
}

// A counter reads a number that only rises.
type counter func(context.Context) (int, error)

// counting notes as evidence how far a counter rose because of do.
func (k *strike) counting(ctx context.Context, what string, read counter, do action) error {
	before, err := read(ctx)
	if err != nil {
		return err
	}
	if err := do(); err != nil {
		return err
	}
	return k.sawRise(ctx, what, before, read)
}

func (k *strike) sawRise(ctx context.Context, what string, before int, read counter) error {
	after := before
	err := await(ctx, evidenceLimit, func() (risen bool, err error) {
		after, err = read(ctx)
		return after > before, err
	})
	k.saw(what, after-before)
	return err
}

func unavailable(c history.Call) bool { return c.Reply.Status == http.StatusServiceUnavailable }

// await polls until done, or for limit. Running out of time is no error here:
// whatever failed to happen is missing from the history, and the judge says so.
func await(ctx context.Context, limit time.Duration, done func() (bool, error)) error {
	for deadline := time.Now().Add(limit); ; {
		last := time.Now().After(deadline)
		if ok, err := done(); ok || last || err != nil {
			return err
		}
		if !crowd.Sleep(ctx, pollInterval) {
			return ctx.Err()
		}
	}
}
