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
	more, err = s.layout.publish(ctx)
	if errors.Is(err, ErrHeld) {
		return false, nil // another instance is at it
	}
	return more, err
}

// atPublishedMark runs step in a transaction that holds the feed's end.
func (s *Store) atPublishedMark(ctx context.Context, step func(tx *gorm.DB, end mark) error) error {
	return s.feedPool.run(ctx, s.layout.Global(), "publish events", func(db *gorm.DB) error {
		return db.Transaction(func(tx *gorm.DB) error {
			end, err := s.lockMark(tx, publishedMark)
			if err != nil {
				return err
			}
			return step(tx, end)
		})
	})
}

// nextStep returns the oldest rows of an outbox without their events, and whether it may have more.
func nextStep(db *gorm.DB) (rows []outboxRow, more bool, err error) {
	err = db.Raw("SELECT id, batch_id, size FROM seckill_outbox ORDER BY id LIMIT ?", stepRows).Scan(&rows).Error
	var events int64
	for i, row := range rows {
		if events >= stepEvents {
			return rows[:i], true, err
		}
		events += row.Size
	}
	return rows, len(rows) >= stepRows, err
}

// publish is one transaction, since one server has both tables.
func (o oneServer) publish(ctx context.Context) (more bool, err error) {
	err = o.store.atPublishedMark(ctx, func(tx *gorm.DB, end mark) (err error) {
		var rows []outboxRow
		if rows, more, err = nextStep(tx); err != nil || len(rows) == 0 {
			return err
		}
		return o.store.moveToFeed(tx, rows, end.Cursor, fromClock(end.Clock))
	})
	return more && err == nil, err
}

func (s *Store) moveToFeed(tx *gorm.DB, rows []outboxRow, last sale.Cursor, now time.Time) error {
	var ids []int64
	var positions []any
	for _, row := range rows {
		ids, positions = append(ids, row.ID), append(positions, row.ID, last.Position+1)
		last = sale.Cursor{Position: last.Position + row.Size, BatchID: row.BatchID}
	}
	insert := tx.Exec(`
		INSERT INTO seckill_feed (position, batch_id, happened_at, published_at, size, events)
		SELECT `+caseOf("id", len(ids))+`, batch_id, happened_at, ?, size, events
		FROM `+outboxByID+` WHERE id IN ?`, append(positions, now, ids)...)
	if err := matched(len(ids), insert); err != nil {
		return fmt.Errorf("copy to the feed: %w", err)
	}
	if err := matched(len(ids), tx.Exec(s.engine.deleteFrom("seckill_outbox")+" WHERE id IN ?", ids)); err != nil {
		return fmt.Errorf("empty the outbox: %w", err)
	}
	return matched(1, markRow(tx, publishedMark).Updates(cursorColumns(last)))
}
