package feed

import (
	"context"
	"log/slog"
	"time"

	"github.com/seckill/seckill/internal/job"
	"github.com/seckill/seckill/internal/sale"
)

const (
	pruneInterval = time.Second
	// prunePause lets the sale have the database between two steps.
	prunePause = 20 * time.Millisecond
)

// A Pruner deletes old events.
type Pruner interface {
	FeedMarks(ctx context.Context) (sale.FeedState, error)
	Prune(ctx context.Context, before time.Time, through int64) (pruned bool, err error)
}

// Retention is the job that deletes events once they are old, and the webhook has them.
type Retention struct {
	Store      Pruner
	KeepFor    time.Duration
	HasWebhook bool
	Logger     *slog.Logger
}

// Run works until ctx ends.
func (r Retention) Run(ctx context.Context) {
	job.Repeat(ctx, "event retention", pruneInterval, r.Logger, r.takeTurn)
}

func (r Retention) takeTurn(ctx context.Context) (more bool, err error) {
	state, err := r.Store.FeedMarks(ctx)
	if err != nil {
		return false, err
	}
	through := state.Published
	if r.HasWebhook || state.Webhook.Attempts > 0 { // another instance may have the setting
		through = state.Webhook.Delivered
	}
	if more, err = r.Store.Prune(ctx, state.Now.Add(-r.KeepFor), through.Position); more {
		time.Sleep(prunePause)
	}
	return more, err
}
