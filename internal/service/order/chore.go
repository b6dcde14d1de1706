package order

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/seckill/seckill/internal/repo"
	"github.com/seckill/seckill/internal/sale"
)

// maxWaitForTurn is how long held vouchers may line up for their brief waits. Those
// that get no turn are left, so that no number of them delays a job for long.
const maxWaitForTurn = 400 * time.Millisecond

// A chore is a background job's step on one voucher, and how it ended.
type chore struct {
	step
	err error
}

// commitChores gives all vouchers whose rows are free one transaction on each shard. It
// returns the vouchers that failed, and the error of the first.
func (s *Service) commitChores(ctx context.Context, chores []*chore) (failed []int64, err error) {
	byShard := map[repo.Shard][]*chore{}
	for _, c := range chores {
		shard := s.store.ShardOf(c.voucherID)
		byShard[shard] = append(byShard[shard], c)
	}
	var shards errgroup.Group
	shards.SetLimit(maxRunningShards)
	for _, together := range byShard {
		shards.Go(func() error {
			s.commitTogether(ctx, together, repo.Rows{IfHeld: repo.Skip})
			return nil
		})
	}
	_ = shards.Wait() // each chore keeps its own error

	// A voucher in a rush is nearly always held, so it must be waited for. In expiry, one
	// that is stuck has the oldest orders, and so comes last.
	var waits errgroup.Group
	waits.SetLimit(maxRunningWaits)
	began := time.Now()
	for _, group := range slices.Backward(s.skippedByRow(chores)) {
		waits.Go(func() error {
			if time.Since(began) < maxWaitForTurn {
				s.commitTogether(ctx, group.chores, group.locking)
			}
			return nil
		})
	}
	_ = waits.Wait() // likewise

	for _, c := range chores {
		if c.err != nil {
			failed, err = append(failed, c.voucherID), cmp.Or(err, c.err)
		}
	}
	if err != nil {
		return failed, fmt.Errorf("vouchers %v: %w", failed, err)
	}
	return nil, nil
}

func (s *Service) commitTogether(ctx context.Context, chores []*chore, locking repo.Rows) {
	steps := make([]step, len(chores))
	for i, c := range chores {
		steps[i] = c.step
	}
	for i, result := range s.commit(ctx, steps, locking) {
		chores[i].err = result.Err
		if locking.IfHeld == repo.Skip && errors.Is(result.Err, sale.ErrVoucherNotFound) {
			chores[i].err = repo.ErrHeld
		}
	}
}

// A choreGroup is the chores that need one wait: one voucher's, or those of a campaign.
type choreGroup struct {
	chores  []*chore
	locking repo.Rows
}

func (s *Service) skippedByRow(chores []*chore) (groups []*choreGroup) {
	byCampaign := map[string]*choreGroup{}
	for _, c := range chores {
		if !errors.Is(c.err, repo.ErrHeld) {
			continue
		}
		campaign := s.cache.CampaignOf(c.voucherID)
		if c.movesLine {
			campaign = "" // its step may be long and need no campaign, so it waits for its voucher first
		}
		group, found := byCampaign[campaign]
		if !found {
			group = &choreGroup{locking: repo.Rows{IfHeld: repo.WaitBriefly}}
			groups = append(groups, group)
		}
		if campaign != "" {
			byCampaign[campaign], group.locking = group, repo.Rows{IfHeld: repo.Skip, Within: campaign, IfWithinHeld: repo.WaitBriefly}
		}
		group.chores = append(group.chores, c)
	}
	return groups
}
