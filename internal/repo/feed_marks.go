package repo

import (
	"context"
	"errors"
	"fmt"
	"time"

	"gorm.io/gorm"

	"github.com/seckill/seckill/internal/sale"
)

// The rows of seckill_feed_mark.
const (
	publishedMark = "published"
	prunedMark    = "pruned"
	webhookMark   = "webhook"
)

var errNoMark = errors.New("a row of seckill_feed_mark is missing")

type mark struct {
	Name string
	sale.Cursor
	UntilTime          time.Time
	Attempts           int64
	Failures, PageSize int

	Clock       int64
	Unpublished *time.Time
}

// FeedState says how far the feed and its jobs have come.
func (s *Store) FeedState(ctx context.Context) (sale.FeedState, error) {
	return s.layout.feedState(ctx)
}

// FeedMarks is [Store.FeedState] less Unpublished, for which every shard must be asked.
func (s *Store) FeedMarks(ctx context.Context) (sale.FeedState, error) {
	return s.readMarks(ctx, "SELECT *, "+s.engine.clock+" AS clock FROM seckill_feed_mark")
}

// feedState is one statement, which is all that an idle feed costs.
func (o oneServer) feedState(ctx context.Context) (sale.FeedState, error) {
	return o.store.readMarks(ctx, `
		SELECT m.*, `+o.store.engine.clock+` AS clock, o.happened_at AS unpublished FROM seckill_feed_mark AS m
		LEFT JOIN seckill_outbox AS o ON o.id = (SELECT MIN(id) FROM seckill_outbox)`)
}

func (s *Store) readMarks(ctx context.Context, query string) (state sale.FeedState, err error) {
	var marks []mark
	err = s.feedPool.run(ctx, s.layout.Global(), "read the feed's state", func(db *gorm.DB) error {
		err := db.Raw(query).Scan(&marks).Error
		if err == nil && len(marks) < 3 {
			return errNoMark
		}
		return err
	})
	for _, m := range marks {
		state.Now = fromClock(m.Clock)
		if m.Unpublished != nil {
			state.Unpublished = *m.Unpublished
		}
		switch m.Name {
		case publishedMark:
			state.Published = m.Cursor
		case prunedMark:
			state.Pruned = m.Cursor
		case webhookMark:
			state.Webhook = sale.WebhookState{
				Delivered: m.Cursor, NotBefore: m.UntilTime, Attempts: m.Attempts, Failures: m.Failures, PageSize: m.PageSize,
			}
		}
	}
	return state, err
}

// SaveWebhook replaces the webhook's state, and reports whether it was still as before.
func (s *Store) SaveWebhook(ctx context.Context, before, after sale.WebhookState) (saved bool, err error) {
	err = s.feedPool.run(ctx, s.layout.Global(), "save the webhook's position", func(db *gorm.DB) error {
		columns := cursorColumns(after.Delivered)
		columns["until_time"], columns["attempts"] = after.NotBefore, after.Attempts
		columns["failures"], columns["page_size"] = after.Failures, after.PageSize
		update := markRow(db, webhookMark).
			Where("attempts = ? AND position = ? AND failures = ?", before.Attempts, before.Delivered.Position, before.Failures).
			Updates(columns)
		saved = update.RowsAffected == 1
		return update.Error
	})
	return saved, err
}

// lockMark fails with [ErrHeld] if another job keeps the mark for long.
func (s *Store) lockMark(tx *gorm.DB, name string) (mark, error) {
	m, err := readMark(s.forUpdate(tx, WaitBriefly), name)
	if err == nil && m.Clock == 0 {
		return mark{}, errDemoted
	}
	return m, WaitBriefly.explain(err)
}

func readMark(db *gorm.DB, name string) (m mark, err error) {
	if err := markRow(db, name).Scan(&m).Error; err != nil {
		return mark{}, fmt.Errorf("read the mark %q: %w", name, err)
	}
	if m.Name == "" {
		return mark{}, errNoMark
	}
	return m, nil
}

func markRow(db *gorm.DB, name string) *gorm.DB {
	return db.Table("seckill_feed_mark").Where("name = ?", name)
}

func cursorColumns(c sale.Cursor) map[string]any {
	return map[string]any{"position": c.Position, "batch_id": c.BatchID}
}
