// Package webhook is the background job that posts the feed to the shop's receiver.
package webhook

import (
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"time"

	"github.com/seckill/seckill/internal/job"
	"github.com/seckill/seckill/internal/sale"
)

const (
	interval = 100 * time.Millisecond

	// An attempt is given up before its claim ends, so that two cannot overlap.
	attemptTimeout = 10 * time.Second
	claimLength    = attemptTimeout + time.Second

	firstPause = 500 * time.Millisecond
	maxPause   = 30 * time.Second

	// A page stays under 100 KB, which is all that some web frameworks take by default.
	maxPageEvents = 300
	maxPageBytes  = 90_000
)

// Store holds the feed, and the webhook's place in it.
type Store interface {
	FeedMarks(ctx context.Context) (sale.FeedState, error)
	PublishedAfter(ctx context.Context, position int64) (time.Time, error)
	ReadFeedForJob(ctx context.Context, after sale.Cursor, limit int) (sale.FeedPage, error)
	SaveWebhook(ctx context.Context, before, after sale.WebhookState) (saved bool, err error)
}

// An Observer is told how late delivery runs, and how each attempt ends.
type Observer interface {
	WebhookLagged(lag time.Duration)
	WebhookAttempted(delivered bool)
}

// A Job runs in every instance. Each attempt is first claimed in the database, so
// one instance delivers at a time, whatever becomes of the lock server.
type Job struct {
	Store    Store
	Receiver *Receiver
	Observer Observer
	Logger   *slog.Logger
}

// Run works until ctx ends.
func (j Job) Run(ctx context.Context) {
	job.Repeat(ctx, "the webhook", interval, j.Logger, j.takeTurn)
}

// takeTurn delivers one page, if there is one and no attempt or pause is under way.
func (j Job) takeTurn(ctx context.Context) (more bool, err error) {
	asked := time.Now()
	state, err := j.Store.FeedMarks(ctx)
	if err != nil {
		return false, err
	}
	if waiting, err := j.measureLag(ctx, state); !waiting || state.Now.Before(state.Webhook.NotBefore) {
		return false, err
	}
	page, err := j.nextPage(ctx, state)
	if err != nil || len(page.Entries) == 0 {
		return false, err
	}

	// An attempt that was claimed must be ended, even as the instance stops.
	saving := context.WithoutCancel(ctx)
	claim, began := state.Webhook, time.Now()
	clock := func() time.Time { return state.Now.Add(time.Since(asked)) } // the database's
	claim.Attempts, claim.PageSize, claim.NotBefore = claim.Attempts+1, len(page.Entries), clock().Add(claimLength)
	if claimed, err := j.Store.SaveWebhook(saving, state.Webhook, claim); !claimed {
		return false, err
	}
	attempt, cancel := context.WithDeadline(ctx, began.Add(attemptTimeout))
	defer cancel()
	refusal := j.Receiver.Post(attempt, page)
	j.Observer.WebhookAttempted(refusal == nil)

	outcome := sale.WebhookState{Attempts: claim.Attempts, Delivered: page.Next(), NotBefore: state.Now}
	if refusal != nil {
		outcome = claim
		outcome.Failures, outcome.NotBefore = claim.Failures+1, clock().Add(pauseAfter(claim.Failures))
	}
	_, err = j.Store.SaveWebhook(saving, claim, outcome)
	return page.Next().Position < state.Published.Position, errors.Join(refusal, err)
}

func (j Job) measureLag(ctx context.Context, state sale.FeedState) (waiting bool, err error) {
	if max(state.Webhook.Delivered.Position, state.Pruned.Position) >= state.Published.Position {
		j.Observer.WebhookLagged(0)
		return false, nil
	}
	since, err := j.Store.PublishedAfter(ctx, state.Webhook.Delivered.Position)
	if err != nil || since.IsZero() {
		return false, err
	}
	j.Observer.WebhookLagged(state.Now.Sub(since))
	return true, nil
}

// nextPage is the same page until it has been taken, so that its ID is too.
func (j Job) nextPage(ctx context.Context, state sale.FeedState) (sale.FeedPage, error) {
	after, limit := state.Webhook.Delivered, state.Webhook.PageSize
	if after.Position < state.Pruned.Position {
		j.Logger.Warn("the webhook begins with the oldest event that is kept", "deleted", state.Pruned.Position-after.Position)
		after = state.Pruned
	}
	if limit == 0 {
		limit = maxPageEvents
	}
	page, err := j.Store.ReadFeedForJob(ctx, after, limit)
	size := 0
	for i, entry := range page.Entries {
		if size += len(entry.JSON); size > maxPageBytes && i > 0 {
			return page.First(i), nil
		}
	}
	return page, err
}

// pauseAfter doubles with each earlier failure, less up to a quarter by chance.
func pauseAfter(earlierFailures int) time.Duration {
	pause := min(firstPause<<min(earlierFailures, 16), maxPause)
	return pause - rand.N(pause/4)
}
