package main

import (
	"context"
	"fmt"

	"github.com/seckill/seckill/tools/chaos/judge"
)

func (s *stage) hasLines() bool { return s.lines && s.isCurrent }

func (s *stage) openDraws() error {
	if !s.hasLines() {
		return nil
	}
	if err := s.crowd.AddDraws(); err != nil {
		return fmt.Errorf("open the draws: %w", err)
	}
	s.history.Lines = s.crowd.Lines
	return nil
}

// linesAreSeen reports whether the lines have shown all that the judge wants of them.
func (s *stage) linesAreSeen(ctx context.Context) (bool, error) {
	if !s.hasLines() || s.mischief.LoseWaiters {
		return true, nil
	}
	entries, err := judge.ReadEntries(ctx, s.db)
	return len(judge.UnseenInLines(s.recorder.Since(0), entries)) == 0, err
}

// emptyLines raises each total to have a unit for all who wait, and lets them be served.
func (s *stage) emptyLines(ctx context.Context) error {
	for _, voucher := range s.crowd.Lines {
		waiting, err := s.count(ctx, "SELECT COUNT(*) FROM seckill_entry WHERE voucher_id = ? AND status = 'waiting'", voucher)
		if err != nil {
			return err
		}
		if err := s.crowd.SetTotal(voucher, s.crowd.Totals[voucher]+int64(waiting)); err != nil {
			return err
		}
	}
	return await(ctx, waitLimit, func() (bool, error) {
		if !s.hasLines() {
			return true, nil
		}
		busy, err := s.count(ctx, "SELECT COUNT(*) FROM voucher WHERE line_waiting > 0 OR line_stage NOT IN ('', 'queueing')")
		return busy == 0, err
	})
}
