package feed

import (
	"context"
	"errors"

	"github.com/seckill/seckill/internal/sale"
)

// These bound the newest events that an instance keeps for its readers.
const (
	maxTailEvents = 10_000
	maxTailBytes  = 8 << 20
)

// extendTail brings tail to the feed's end. It begins again there if that is far, or
// if nobody is reading: a reader who is before the tail asks the database.
func (f *Feed) extendTail(ctx context.Context, tail sale.FeedPage, state sale.FeedState) (sale.FeedPage, error) {
	empty := sale.FeedPage{After: state.Published}
	missing := state.Published.Position - tail.Next().Position
	switch {
	case !f.hasReaders():
		return empty, nil
	case tail.Next() == state.Published:
		return tail, nil
	case missing <= 0 || missing > maxTailEvents:
		return empty, nil
	}
	added, err := f.store.ReadFeedForJob(ctx, tail.Next(), int(missing))
	if errors.Is(err, sale.ErrCursorExpired) {
		return empty, nil
	}
	// Readers hold only the entries that were already there, which this leaves alone.
	tail.Entries = append(tail.Entries, added.Entries...)
	return trim(tail), err
}

func trim(tail sale.FeedPage) sale.FeedPage {
	size := 0
	for i := len(tail.Entries) - 1; i >= 0; i-- {
		if size += len(tail.Entries[i].JSON); size > maxTailBytes || len(tail.Entries)-i > maxTailEvents {
			return sale.FeedPage{After: tail.Entries[i].Cursor, Entries: tail.Entries[i+1:]}
		}
	}
	return tail
}

// fromTail answers from memory, if the query begins there and is not pruned.
func (r *round) fromTail(q sale.FeedQuery) (sale.FeedPage, bool) {
	after := r.state.Pruned
	if q.After != nil {
		after = *q.After
	}
	page, found := r.tail.From(after)
	return page.First(q.Limit), found && after.Position >= r.state.Pruned.Position
}
