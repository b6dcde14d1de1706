package repo

import (
	"context"
	"errors"
	"fmt"
	"time"

	"gorm.io/gorm"

	"github.com/seckill/seckill/internal/sale"
)

// One step of publishing or pruning takes this many rows, and stops at the row that
// brings it to this many events.
const (
	stepRows   = 500
	stepEvents = 5000
)

// Publish moves the oldest committed rows of the outbox to the end of the feed, and
// reports whether it may have left some.
//
// This is what makes the feed exact. A row gets its position only once it can be
// seen, so a commit that is slow comes later in the feed, and holds nothing back.
// Publishers take turns at one mark, so positions become visible in their order.
func (s *Store) Publish(ctx context.Context) (more bool, err error) {
	err = s.salePool.run(ctx, "publish events", func(db *gorm.DB) error {
		return db.Transaction(func(tx *gorm.DB) error {
			last, err := s.lockMark(tx, publishedMark)
			if err != nil {
				return err
			}
			var rows []outboxRow
			err = tx.Raw("SELECT id, batch_id, size FROM seckill_outbox ORDER BY id LIMIT ?", stepRows).Scan(&rows).Error
			if err != nil || len(rows) == 0 {
				return err
			}
			moved, err := moveToFeed(tx, rows, last.Position, fromClock(last.Clock))
			more = moved < len(rows) || moved == stepRows
			return err
		})
	})
	if errors.Is(err, ErrHeld) {
		return false, nil // another instance is at it
	}
	return more, err
}

func moveToFeed(tx *gorm.DB, rows []outboxRow, after int64, now time.Time) (moved int, err error) {
	var ids []int64
	var positions []any
	last := sale.Cursor{Position: after}
	for _, row := range rows {
		ids, positions = append(ids, row.ID), append(positions, row.ID, last.Position+1)
		last = sale.Cursor{Position: last.Position + row.Size, BatchID: row.BatchID}
		if last.Position-after >= stepEvents {
			break
		}
	}
	insert := tx.Exec(`
		INSERT INTO seckill_feed (position, batch_id, happened_at, published_at, size, events)
		SELECT `+caseOf("id", len(ids))+`, batch_id, happened_at, ?, size, events
		FROM `+outboxByID+` WHERE id IN ?`, append(positions, now, ids)...)
	if err := matched(len(ids), insert); err != nil {
		return 0, fmt.Errorf("copy to the feed: %w", err)
	}
	if err := matched(len(ids), tx.Exec("DELETE /*! seckill_outbox */ FROM "+outboxByID+" WHERE id IN ?", ids)); err != nil {
		return 0, fmt.Errorf("empty the outbox: %w", err)
	}
	return len(ids), matched(1, markRow(tx, publishedMark).Updates(cursorColumns(last)))
}
