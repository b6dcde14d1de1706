package order

import (
	"context"
	"fmt"
	"time"

	"github.com/seckill/seckill/internal/batch"
	"github.com/seckill/seckill/internal/sale"
)

// A whole line asks for its result at the same moment. These rates keep it to a small
// part of the machine, so that neither the draw nor another sale waits for it.
const (
	entryReadsPerCore  = 2000 // in a second
	drawPagesPerSecond = 50
)

// drawPause slows that crowd further while the draw is at work, when the answer is about to change anyway.
const drawPause = 500 * time.Millisecond

// EntryOrRefusal is [Service.Refusal] for someone who wants to enter.
func (s *Service) EntryOrRefusal(ctx context.Context, buyer sale.Buyer) (entry sale.Entry, hasEntered bool, err error) {
	ledger, err := s.readWhenFree(ctx, buyer)
	if err != nil {
		return sale.Entry{}, false, err
	}
	return ledger.EntryOrRefusal(buyer)
}

// Entry reads a buyer's entry, given a recent view of its voucher. Waiting callers
// share a read that begins after they arrived.
func (s *Service) Entry(ctx context.Context, voucher sale.Voucher, buyer sale.Buyer) (sale.Entry, error) {
	if voucher.State() == sale.Drawing && voucher.Line.Stage != sale.Entering {
		time.Sleep(min(drawPause, s.config.Timeout/2))
	}
	entry, err := s.entryReads.Do(ctx, oneQueue{}, buyer.Owner())
	switch {
	case err != nil:
		return sale.Entry{}, fromQueue(err, sale.ErrUnavailable)
	case entry.ID == "":
		return sale.Entry{}, voucher.NoEntry(buyer)
	case voucher.Show(entry).Status == sale.Lost:
		// Only the voucher's row can say so: a unit that was given just before the end may still be committing.
		entry, _, err = s.EntryOrRefusal(ctx, buyer)
	}
	return entry, err
}

// entryBatch gives a zero entry to those who have none.
func (s *Service) entryBatch(ctx context.Context, _ oneQueue, owners []sale.Owner) []batch.Result[sale.Entry] {
	if err := s.entryPace.WaitN(ctx, len(owners)); err != nil {
		return batch.Fail[sale.Entry](len(owners), fmt.Errorf("%w: %w", sale.ErrOverloaded, err))
	}
	entries, err := s.store.Entries(ctx, owners)
	results := batch.Fail[sale.Entry](len(owners), err)
	for i, owner := range owners {
		if entry, found := entries[owner]; found {
			results[i] = batch.Result[sale.Entry]{Value: entry}
		}
	}
	return results
}

// ListDraw reads one page of a finished draw, given a recent view of its voucher.
func (s *Service) ListDraw(ctx context.Context, voucher sale.Voucher, q sale.DrawQuery) (sale.Page[sale.Entry], error) {
	switch {
	case voucher.DrawTime == nil:
		return sale.Page[sale.Entry]{}, sale.ErrNoDraw
	case voucher.Line.IsDrawing():
		return sale.Page[sale.Entry]{}, sale.ErrDrawPending
	}
	if err := s.drawPace.Wait(ctx); err != nil {
		return sale.Page[sale.Entry]{}, fmt.Errorf("%w: %w", sale.ErrOverloaded, err)
	}
	page, err := s.store.ListDraw(ctx, q)
	for i, entry := range page.Items {
		page.Items[i] = voucher.Show(entry)
	}
	return page, err
}
