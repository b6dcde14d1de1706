package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/seckill/seckill/tools/chaos/crowd"
	"github.com/seckill/seckill/tools/chaos/history"
	"github.com/seckill/seckill/tools/chaos/judge"
)

// play runs one scenario from empty servers to the verdict.
func play(ctx context.Context, p plan, o options) outcome {
	s := newStage(p, o)
	stopWatch := s.watchForStalls(ctx)
	tables, err := s.holdSale(ctx, p.strikes, o.Buyers)
	s.history.Stalls, s.history.Calls = stopWatch(), s.recorder.Since(0)

	result := outcome{plan: p, history: s.history, tables: tables, took: s.recorder.Now()}
	if err == nil {
		result.violations = judge.Check(s.history, tables)
	}
	result.err = errors.Join(err, s.Stop())
	result.logs = s.logs()
	return result
}

func (s *stage) holdSale(ctx context.Context, strikes []fault, buyersPerSecond int) (judge.Tables, error) {
	if err := s.open(ctx); err != nil {
		return judge.Tables{}, fmt.Errorf("set up: %w", err)
	}
	before, err := s.baseline(ctx)
	if err != nil {
		return judge.Tables{}, fmt.Errorf("take the baseline: %w", err)
	}
	stopReading := s.followEvents(ctx)
	defer stopReading()
	if err := s.sellUnderFaults(ctx, strikes, buyersPerSecond); err != nil {
		return judge.Tables{}, err
	}
	if err := s.emptyLines(ctx); err != nil {
		return judge.Tables{}, fmt.Errorf("empty the lines: %w", err)
	}
	if err := s.sellOut(ctx); err != nil {
		return judge.Tables{}, fmt.Errorf("sell out: %w", err)
	}
	if err := s.awaitEvents(ctx); err != nil {
		return judge.Tables{}, err
	}
	stopReading()
	if s.history.Remains, err = s.settledRemains(ctx, before); err != nil {
		return judge.Tables{}, fmt.Errorf("look for leftovers: %w", err)
	}
	return s.readTables(ctx)
}

func (s *stage) sellUnderFaults(ctx context.Context, strikes []fault, buyersPerSecond int) error {
	// With the whole crowd, the time to resume would measure how fast this machine clears the backlog.
	latecomers := 0
	switch {
	case s.lockInMySQL: // each order is three commits, on two servers
		buyersPerSecond = (buyersPerSecond + 1) / 2
	case s.vitess != nil: // each statement passes through three of a dozen servers
		latecomers = buyersPerSecond * 2 / 3
		buyersPerSecond -= latecomers
	}
	stop := s.crowd.Start(ctx, buyersPerSecond)
	defer stop()
	if err := s.awaitOrders(ctx); err != nil {
		return err
	}
	for _, f := range strikes {
		if err := s.openDraws(); err != nil {
			return err
		}
		record, err := s.strike(ctx, f)
		s.history.Faults = append(s.history.Faults, record)
		if err != nil {
			return fmt.Errorf("inject %s: %w", f.name, err)
		}
		if err := s.settle(ctx, record); err != nil {
			return fmt.Errorf("after %s: %w", f.name, err)
		}
		// An uneven pause moves each fault against the service's own timers.
		crowd.Sleep(ctx, time.Duration(s.dice.IntN(500))*time.Millisecond)
	}
	if latecomers > 0 { // the waitlist needs them, to have anyone waiting
		defer s.crowd.Start(ctx, latecomers)()
	}
	// A short scenario may not yet have seen an order meet each of its fates.
	return await(ctx, waitLimit, func() (bool, error) {
		fates, err := s.count(ctx, "SELECT COUNT(DISTINCT status) FROM voucher_order WHERE status IN ('cancelled', 'expired', 'refunded')")
		fansAreDone := !s.isCurrent || s.mischief.LoseSeats || len(judge.UnseenByFans(s.recorder.Since(0))) == 0
		if err != nil || fates < 3 || !fansAreDone {
			return false, err
		}
		return s.linesAreSeen(ctx)
	})
}

// settle waits for as long as the judge allows every instance to sell again. Only
// then come the repairs, which would otherwise compete with the service's recovery.
func (s *stage) settle(ctx context.Context, fault history.Fault) error {
	deadline := judge.ResumeFrom(fault) + judge.ResumeWithin
	notResumed := func() []string {
		return judge.NotResumed(s.recorder.Since(fault.Start), s.history.Instances, fault, judge.ResumeWithin)
	}
	// The crowd picks instances at random, and a thin one may send an instance nobody to sell to.
	sendBuyers := func(int) {
		if deadline-s.recorder.Now() > judge.ResumeWithin/2 {
			return
		}
		for _, instance := range notResumed() {
			s.crowd.Send(history.Request{Op: history.Order, Instance: instance, User: s.newUser("prompt"), Voucher: s.crowd.Plenty})
		}
	}
	err := alongside(ctx, judge.ResumeWithin/8, sendBuyers, func() error {
		return await(ctx, deadline-s.recorder.Now(), func() (bool, error) { return len(notResumed()) == 0, nil })
	})
	for _, repair := range s.repairs {
		err = errors.Join(err, repair())
	}
	s.repairs = nil
	return errors.Join(err, s.awaitOrders(ctx))
}

// awaitOrders waits until every instance sells, so that a fault begins on a sound sale.
func (s *stage) awaitOrders(ctx context.Context) error {
	span := history.Span{Start: s.recorder.Now(), End: s.recorder.Now() + evidenceLimit}
	return await(ctx, span.Length(), func() (bool, error) {
		return len(judge.NotSelling(s.recorder.Since(span.Start), s.history.Instances, span)) == 0, nil
	})
}

const countUnpaid = "SELECT COUNT(*) FROM voucher_order WHERE status = 'unpaid' AND expires_at IS NOT NULL"

// sellOut sends paying buyers until no unit is left or can come back. Then
// earlier buyers ask again, when the easy answer would be sold_out.
func (s *stage) sellOut(ctx context.Context) error {
	lastOnes := slices.Concat(s.crowd.Series, s.crowd.Sizes)
	lastUnits := map[int64]int{s.crowd.Plenty: 30}
	for _, voucher := range lastOnes {
		lastUnits[voucher] = 1
	}
	for voucher, units := range lastUnits {
		if err := s.leaveUnits(ctx, voucher, units); err != nil {
			return err
		}
	}
	s.history.Totals = s.crowd.Totals

	round := func() {
		for range 3 {
			s.crowd.BuyForGood(ctx, s.crowd.Plenty)
		}
		s.crowd.BuyForGood(ctx, s.crowd.Scarce)
		for _, voucher := range lastOnes {
			s.crowd.BuyForGood(ctx, voucher)
		}
	}
	err := await(ctx, 2*waitLimit, func() (bool, error) {
		round()
		// In this order, a unit that expires in between is not missed.
		unpaid, err := s.count(ctx, countUnpaid)
		if err != nil || unpaid > 0 {
			return false, err
		}
		unsold, err := s.count(ctx, "SELECT SUM(stock) FROM voucher WHERE title <> 'Line'")
		return unsold == 0, err
	})
	round()
	s.crowd.AskAgain()
	// Those who asked again may have bought a unit that a line had left over.
	return errors.Join(err, await(ctx, waitLimit, func() (bool, error) {
		unpaid, err := s.count(ctx, countUnpaid)
		return unpaid == 0 || !s.hasLines(), err
	}))
}

// leaveUnits cuts a voucher's total, so that this many units are left to sell.
func (s *stage) leaveUnits(ctx context.Context, voucher int64, units int) error {
	sold, err := s.count(ctx, "SELECT total - stock FROM voucher WHERE id = ?", voucher)
	if err != nil {
		return err
	}
	return s.crowd.SetTotal(voucher, int64(sold+units))
}

// watchForStalls notes when a short sleep takes long, until stop is called.
func (s *stage) watchForStalls(ctx context.Context) (stop func() []history.Span) {
	const nap, stall = 10 * time.Millisecond, 60 * time.Millisecond
	ctx, cancel := context.WithCancel(ctx)
	var stalls []history.Span
	var watching sync.WaitGroup
	watching.Go(func() {
		for last := s.recorder.Now(); crowd.Sleep(ctx, nap); {
			slept := history.Span{Start: last, End: s.recorder.Now()}
			if last = slept.End; slept.Length() > stall {
				stalls = append(stalls, slept)
			}
		}
	})
	return func() []history.Span {
		cancel()
		watching.Wait()
		return stalls
	}
}
