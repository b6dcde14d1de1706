// Package line is the background job that runs draws, and gives free units to those who wait.
package line

import (
	"cmp"
	"context"
	"log/slog"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/seckill/seckill/internal/job"
)

const (
	interval = 500 * time.Millisecond
	// turnLength is how long a turn keeps to the lines that it found, before it looks for others.
	turnLength = 500 * time.Millisecond

	maxLinesPerTurn        = 5000
	maxLinesPerTransaction = 200
)

// Store finds the vouchers whose line has work to do.
type Store interface {
	DueDraws(ctx context.Context, limit int) ([]int64, error)
	DueLines(ctx context.Context, limit int) ([]int64, error)
}

// Orders is the part of the order service that does it.
type Orders interface {
	AdvanceLines(ctx context.Context, voucherIDs []int64) (unfinished []int64, err error)
}

// A Job runs in every instance, and needs no lock: each step holds the voucher's row,
// and begins where that row says. So instances that race only share the work.
type Job struct {
	Store     Store
	Orders    Orders
	OnFailure func() // called for each turn that leaves some work undone
	Logger    *slog.Logger
}

// Run works until ctx ends. Draws take turns apart, so that a large one keeps no waitlist waiting.
func (j Job) Run(ctx context.Context) {
	var running sync.WaitGroup
	running.Go(func() { job.Repeat(ctx, "a draw", interval, j.Logger, j.turnOf(j.Store.DueDraws)) })
	running.Go(func() { job.Repeat(ctx, "serving a line", interval, j.Logger, j.turnOf(j.Store.DueLines)) })
	running.Wait()
}

func (j Job) turnOf(find func(context.Context, int) ([]int64, error)) job.Turn {
	return func(ctx context.Context) (bool, error) {
		due, err := find(ctx, maxLinesPerTurn)
		rand.Shuffle(len(due), func(i, k int) { due[i], due[k] = due[k], due[i] }) // so that the same stuck lines do not take every wait
		// A line that fails is left out for the rest of the turn, or it would cost as much again at each step.
		for began := time.Now(); len(due) > 0 && time.Since(began) < turnLength; {
			var stepErr error
			due, stepErr = j.advance(ctx, due)
			if stepErr != nil && err == nil {
				err, began = stepErr, time.Now() // the wait for a held row must not use up the others' time
			}
		}
		if err != nil && ctx.Err() == nil {
			j.OnFailure()
		}
		return len(due) > 0, err
	}
}

// advance takes each line one step on. Stopping ends it between transactions, never within one.
func (j Job) advance(stop context.Context, voucherIDs []int64) (unfinished []int64, err error) {
	for some := range slices.Chunk(voucherIDs, maxLinesPerTransaction) {
		if stop.Err() != nil {
			return nil, err
		}
		left, stepErr := j.Orders.AdvanceLines(context.WithoutCancel(stop), some)
		unfinished, err = append(unfinished, left...), cmp.Or(err, stepErr)
	}
	return unfinished, err
}
