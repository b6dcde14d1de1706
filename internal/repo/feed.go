package repo

import (
	"bytes"
	"context"
	"fmt"
	"time"

	"gorm.io/gorm"

	"github.com/seckill/seckill/internal/sale"
)

// fromRowHolding selects the row that has the event at a position, and all later ones.
const fromRowHolding = "position >= COALESCE((SELECT MAX(position) FROM seckill_feed WHERE position <= ?), 0)"

type feedRow struct {
	Position    int64
	BatchID     string
	PublishedAt time.Time
	Size        int64
	Events      []byte
}

func (r feedRow) last() sale.Cursor {
	return sale.Cursor{Position: r.Position + r.Size - 1, BatchID: r.BatchID}
}

// ReadFeed returns the events that follow a cursor, or the oldest if after is nil.
// It fails with [sale.ErrCursorExpired] rather than skip any.
func (s *Store) ReadFeed(ctx context.Context, after *sale.Cursor, limit int) (page sale.FeedPage, err error) {
	err = s.reportPool.run(ctx, s.layout.Global(), "read the feed", func(db *gorm.DB) error {
		// In one snapshot, pruning cannot come between the mark and the rows.
		return db.Transaction(func(snapshot *gorm.DB) (err error) {
			page, err = readFeed(snapshot, after, limit)
			return err
		})
	})
	return page, err
}

// ReadFeedForJob is [Store.ReadFeed] for an instance's own jobs. It does not queue behind
// audits and lists, and a race with pruning can make it fail.
func (s *Store) ReadFeedForJob(ctx context.Context, after sale.Cursor, limit int) (page sale.FeedPage, err error) {
	err = s.feedPool.run(ctx, s.layout.Global(), "read the feed for a job", func(db *gorm.DB) (err error) {
		page, err = readFeed(db, &after, limit)
		return err
	})
	return page, err
}

func readFeed(db *gorm.DB, after *sale.Cursor, limit int) (sale.FeedPage, error) {
	pruned, err := readMark(db, prunedMark)
	if err != nil {
		return sale.FeedPage{}, err
	}
	if after == nil {
		after = &pruned.Cursor
	}
	// The rows begin with the one that holds the cursor's own event, so that it can be checked.
	var rows []feedRow
	err = db.Raw(`
		SELECT position, batch_id, events FROM seckill_feed
		WHERE `+fromRowHolding+` AND position <= ?
		ORDER BY position`, after.Position, after.Position+int64(limit)).Scan(&rows).Error
	if err != nil {
		return sale.FeedPage{}, err
	}

	stored := sale.FeedPage{After: pruned.Cursor}
	if len(rows) > 0 && rows[0].Position != pruned.Position+1 {
		stored.After = sale.Cursor{Position: rows[0].Position - 1} // which no cursor equals
	}
	for _, row := range rows {
		lines, err := uncompress(row.Events)
		if err != nil {
			return sale.FeedPage{}, fmt.Errorf("the events at position %d: %w", row.Position, err)
		}
		cursor := sale.Cursor{Position: row.Position, BatchID: row.BatchID}
		for line := range bytes.Lines(lines) {
			stored.Entries = append(stored.Entries, sale.FeedEntry{Cursor: cursor, JSON: bytes.TrimSpace(line)})
			cursor.Position++
		}
	}
	page, found := stored.From(*after)
	if !found {
		return sale.FeedPage{}, sale.ErrCursorExpired
	}
	return page.First(limit), nil
}

// PublishedAfter returns when the first kept event after a position was published,
// or the zero time if there is none.
func (s *Store) PublishedAfter(ctx context.Context, position int64) (time.Time, error) {
	var row feedRow
	err := s.feedPool.run(ctx, s.layout.Global(), "date a place in the feed", func(db *gorm.DB) error {
		return db.Raw(`
			SELECT published_at FROM seckill_feed
			WHERE `+fromRowHolding+` AND position + size - 1 > ?
			ORDER BY position LIMIT 1`, position, position).Scan(&row).Error
	})
	return row.PublishedAt, err
}
