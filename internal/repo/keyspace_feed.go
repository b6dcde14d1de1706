package repo

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"gorm.io/gorm"

	"github.com/seckill/seckill/internal/sale"
	"github.com/seckill/seckill/internal/vitess"
)

// On Vitess each shard has an outbox, and the feed is in the unsharded keyspace. No transaction
// has both, so a row is first copied and then deleted. If its publisher dies in between,
// the next finds the row in the feed, and only deletes it.

// groupEvents makes a row for each slot. One for several would follow only its first voucher
// through a split, and another's next event could then be published before it.
func (keyspace) groupEvents(events []sale.Event) (groups [][]sale.Event) {
	groupOf := map[int64]int{}
	for _, event := range events {
		slot := sale.SlotOf(event.VoucherID())
		if _, found := groupOf[slot]; !found {
			groupOf[slot], groups = len(groups), append(groups, nil)
		}
		groups[groupOf[slot]] = append(groups[groupOf[slot]], event)
	}
	return groups
}

// feedState reads the outboxes first, so that the marks count whatever has left them.
func (k keyspace) feedState(ctx context.Context) (sale.FeedState, error) {
	oldest, outboxErr := askEach(ctx, k.store.salePool, k.Live(), "read the outbox", func(db *gorm.DB) (at []time.Time, err error) {
		err = db.Raw("SELECT happened_at FROM seckill_outbox ORDER BY id LIMIT 1").Scan(&at).Error
		return at, err
	})
	state, err := k.store.FeedMarks(ctx)
	if outboxErr != nil { // it may have rows, and publishing will report why it cannot be read
		oldest = append(oldest, state.Now)
	}
	if len(oldest) > 0 {
		state.Unpublished = slices.MinFunc(oldest, time.Time.Compare)
	}
	return state, err
}

// A shardStep is the oldest rows of one shard's outbox.
type shardStep struct {
	shard    vitess.Route
	rows     []outboxRow
	ids      []int64
	batchIDs []string
	more     bool
}

// publish goes on with the shards that can be read, and then reports the others.
func (k keyspace) publish(ctx context.Context) (more bool, err error) {
	var steps []shardStep
	var readErr error
	err = k.store.atPublishedMark(ctx, func(tx *gorm.DB, end mark) (err error) {
		steps, readErr = gather(k.Live(), func(shard vitess.Route) ([]shardStep, error) { return k.readStep(ctx, shard) })
		last := end.Cursor
		for _, step := range steps {
			if last, err = copyToFeed(tx, step.rows, last, fromClock(end.Clock)); err != nil {
				return fmt.Errorf("copy to the feed: %w", err)
			}
		}
		return matched(1, markRow(tx, publishedMark).Updates(cursorColumns(last)))
	})
	if err != nil {
		return false, err
	}
	unfinished, err := gather(steps, func(step shardStep) ([]shardStep, error) {
		if err := k.deleteStep(ctx, step); err != nil || !step.more {
			return nil, err
		}
		return []shardStep{step}, nil
	})
	return len(unfinished) > 0, cmp.Or(readErr, err)
}

// readStep returns none for an empty outbox. Shards that have been merged can have the same ID twice.
func (k keyspace) readStep(ctx context.Context, shard vitess.Route) ([]shardStep, error) {
	return ask(ctx, k.store.salePool, shard, "read the outbox", func(db *gorm.DB) ([]shardStep, error) {
		oldest, more, err := nextStep(db)
		if err != nil || len(oldest) == 0 {
			return nil, err
		}
		step := shardStep{shard: shard, more: more}
		for _, row := range oldest {
			step.ids, step.batchIDs = append(step.ids, row.ID), append(step.batchIDs, row.BatchID)
		}
		err = db.Raw("SELECT * FROM "+outboxByID+" WHERE id IN ? AND batch_id IN ? ORDER BY id", step.ids, step.batchIDs).Scan(&step.rows).Error
		if err != nil {
			return nil, err // what was not read must not be deleted
		}
		return []shardStep{step}, nil
	})
}

// copyToFeed appends those of the rows that are not there yet, and returns the feed's new end.
func copyToFeed(tx *gorm.DB, rows []outboxRow, last sale.Cursor, now time.Time) (sale.Cursor, error) {
	times := make([]time.Time, len(rows))
	for i, row := range rows {
		times[i] = row.HappenedAt
	}
	var copied []string
	if err := tx.Raw("SELECT batch_id FROM seckill_feed WHERE happened_at IN ?", slices.Compact(times)).Scan(&copied).Error; err != nil {
		return last, err
	}
	const columns = 6
	var args []any
	for _, row := range rows {
		if slices.Contains(copied, row.BatchID) {
			continue
		}
		// A shard's clock may be ahead, and [Store.isStored] needs the two times in their order.
		publishedAt := slices.MaxFunc([]time.Time{now, row.HappenedAt}, time.Time.Compare)
		args = append(args, last.Position+1, row.BatchID, row.HappenedAt, publishedAt, row.Size, row.Events)
		last = sale.Cursor{Position: last.Position + row.Size, BatchID: row.BatchID}
	}
	if len(args) == 0 {
		return last, nil
	}
	return last, tx.Exec("INSERT INTO seckill_feed (position, batch_id, happened_at, published_at, size, events) VALUES "+
		repeat("(?,?,?,?,?,?)", ",", len(args)/columns), args...).Error
}

// deleteStep is refused for a moment after a split, when its route leads to both halves.
func (k keyspace) deleteStep(ctx context.Context, step shardStep) error {
	return k.store.salePool.run(ctx, step.shard, "empty the outbox", func(db *gorm.DB) error {
		return db.Exec(k.store.engine.deleteFrom("seckill_outbox")+" WHERE id IN ? AND batch_id IN ?", step.ids, step.batchIDs).Error
	})
}

// checkPrunable keeps a row in the feed while an outbox still has it, or it would be copied again.
// It holds the publishers' mark, since one of them may have read the row already.
func (k keyspace) checkPrunable(tx *gorm.DB, rows []feedRow) error {
	if _, err := k.store.lockMark(tx, publishedMark); err != nil {
		return err
	}
	batchIDs := make([]string, len(rows))
	for i, row := range rows {
		batchIDs[i] = row.BatchID
	}
	left, err := askEach(tx.Statement.Context, k.store.salePool, k.Each(), "read the outbox", func(db *gorm.DB) (ids []int64, err error) {
		err = db.Raw("SELECT id FROM seckill_outbox WHERE batch_id IN ? LIMIT 1", batchIDs).Scan(&ids).Error
		return ids, err
	})
	if len(left) > 0 {
		return ErrHeld
	}
	return err
}
