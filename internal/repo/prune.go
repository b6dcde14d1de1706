package repo

import (
	"context"
	"errors"
	"time"

	"gorm.io/gorm"
)

// Prune deletes some of the oldest events that were published before a time, and
// none after a position. It reports whether it deleted any.
func (s *Store) Prune(ctx context.Context, before time.Time, through int64) (pruned bool, err error) {
	err = s.feedPool.run(ctx, s.layout.Global(), "prune events", func(db *gorm.DB) error {
		var oldest []feedRow
		err := db.Raw("SELECT position, batch_id, published_at, size FROM seckill_feed ORDER BY position LIMIT ?", stepRows).Scan(&oldest).Error
		due := 0
		for _, row := range oldest {
			if !row.PublishedAt.Before(before) || row.last().Position > through || row.Position-oldest[0].Position >= stepEvents {
				break
			}
			due++
		}
		if pruned = due > 0; !pruned {
			return err
		}
		return db.Transaction(func(tx *gorm.DB) error { return s.deleteFromFeed(tx, oldest[:due]) })
	})
	if errors.Is(err, ErrHeld) {
		return false, nil // another instance is at it
	}
	return pruned, err
}

func (s *Store) deleteFromFeed(tx *gorm.DB, rows []feedRow) error {
	pruned, err := s.lockMark(tx, prunedMark)
	if err != nil {
		return err
	}
	if pruned.Position >= rows[0].Position {
		return ErrHeld // another instance came first
	}
	if err := s.layout.checkPrunable(tx, rows); err != nil {
		return err
	}
	last := rows[len(rows)-1]
	if err := tx.Exec("DELETE FROM seckill_feed WHERE position BETWEEN ? AND ?", rows[0].Position, last.Position).Error; err != nil {
		return err
	}
	for _, row := range rows {
		if row.PublishedAt.After(pruned.UntilTime) {
			pruned.UntilTime = row.PublishedAt
		}
	}
	columns := cursorColumns(last.last())
	columns["until_time"] = pruned.UntilTime
	return matched(1, markRow(tx, prunedMark).Updates(columns))
}
