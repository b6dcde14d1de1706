package feed

import (
	"context"
	"time"

	"github.com/seckill/seckill/internal/sale"
)

// Read returns the next events. Unless a full page is known to be there, it first
// lets a round publish what was confirmed before the call.
func (f *Feed) Read(ctx context.Context, q sale.FeedQuery) (sale.FeedPage, error) {
	began := time.Now()
	f.wantedAt.Store(&began)
	if r := f.last.Load(); r.hasFullPage(q) {
		return f.read(ctx, r, q)
	}

	for {
		page, err := f.readNextRound(ctx, q)
		if err != nil || len(page.Entries) > 0 || time.Since(began) >= q.Wait {
			return page, err
		}
		select {
		case <-q.StopWaiting:
			return page, nil
		default:
		}
	}
}

// End returns the place after every event that is published.
func (f *Feed) End(ctx context.Context) (sale.Cursor, error) {
	r, err := f.awaitRound(ctx)
	if err != nil {
		return sale.Cursor{}, err
	}
	return r.state.Published, nil
}

func (f *Feed) readNextRound(ctx context.Context, q sale.FeedQuery) (sale.FeedPage, error) {
	r, err := f.awaitRound(ctx)
	if err != nil {
		return sale.FeedPage{}, err
	}
	return f.read(ctx, r, q)
}

func (f *Feed) read(ctx context.Context, r *round, q sale.FeedQuery) (sale.FeedPage, error) {
	if page, found := r.fromTail(q); found {
		return page, nil
	}
	return f.store.ReadFeed(ctx, q.After, q.Limit)
}

func (r *round) hasFullPage(q sale.FeedQuery) bool {
	after := r.state.Pruned.Position
	if q.After != nil {
		after = q.After.Position
	}
	return r.state.Published.Position-after >= int64(q.Limit)
}
