package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/seckill/seckill/internal/lock"
)

// A verdict says whether a trial went as its lesson claims.
type verdict string

const (
	harmed   verdict = "HARM"
	cured    verdict = "CURED"
	harmless verdict = "FAILED, the mistake did no harm"
	notCured verdict = "FAILED, the fix did not cure it"
	broken   verdict = "FAILED to run"
)

// A role is what a trial is there to show.
type role string

const (
	mistake role = "Mistake"
	fix     role = "Fix"
)

// An outcome is a trial that has been run.
type outcome struct {
	role     role
	what     string
	setbacks []error // why earlier attempts were abandoned
	timeline []event
	finding  finding
	err      error
}

func (o outcome) verdict() verdict {
	switch {
	case o.err != nil:
		return broken
	case o.role == mistake && o.finding.harm:
		return harmed
	case o.role == mistake:
		return harmless
	case o.finding.harm:
		return notCured
	default:
		return cured
	}
}

func (o outcome) failed() bool { return o.verdict() != harmed && o.verdict() != cured }

// errStalled means that real time ran out where the story needs it not to.
var errStalled = errors.New("timed out, as on a stalled machine")

// Barriers fix the order of events, but leases and socket timeouts run on real
// time. A trial that one of them cut short is told again with the next lease.
// A trial that reached its finding is never repeated.
var shortLeases = []time.Duration{400 * time.Millisecond, 1500 * time.Millisecond, 6 * time.Second}

func cutShort(err error) bool {
	return errors.Is(err, errStalled) || errors.Is(err, lock.ErrLost) || errors.Is(err, lock.ErrUnavailable)
}

func runTrial(ctx context.Context, servers *servers, role role, t trial) outcome {
	o := outcome{role: role, what: t.what}
	for _, lease := range shortLeases {
		if o.err != nil {
			o.setbacks = append(o.setbacks, o.err)
		}
		s := newScene(ctx, servers, lease)
		measured := false
		o.err = s.perform(func() { o.finding, measured = t.run(s), true })
		o.timeline = s.events()
		if measured || !cutShort(o.err) {
			break
		}
	}
	return o
}

// A result is one experiment's outcomes, the mistakes first.
type result struct {
	experiment experiment
	outcomes   []outcome
}

func (r result) failed() bool { return slices.ContainsFunc(r.outcomes, outcome.failed) }

func runExperiment(ctx context.Context, servers *servers, e experiment) result {
	r := result{experiment: e}
	for _, t := range e.mistakes {
		r.outcomes = append(r.outcomes, runTrial(ctx, servers, mistake, t))
	}
	for _, t := range e.fixes {
		r.outcomes = append(r.outcomes, runTrial(ctx, servers, fix, t))
	}
	return r
}

// runPasses runs everything that it can, and then names whatever failed.
func runPasses(ctx context.Context, servers *servers, chosen []experiment, passes int, report report) error {
	var failed []string
	for pass := 1; pass <= passes; pass++ {
		began := time.Now()
		var results []result
		for _, e := range chosen {
			r := runExperiment(ctx, servers, e)
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			if pass == 1 || r.failed() {
				report.lesson(r)
			}
			if r.failed() && !slices.Contains(failed, e.name) {
				failed = append(failed, e.name)
			}
			results = append(results, r)
		}
		if pass == 1 && len(results) > 1 {
			report.summary(results)
		}
		report.tally(pass, passes, results, time.Since(began))
	}
	if len(failed) > 0 {
		return fmt.Errorf("failed: %s", strings.Join(failed, ", "))
	}
	return nil
}
