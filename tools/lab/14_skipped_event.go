package main

import (
	"fmt"
	"slices"
	"time"

	"github.com/seckill/seckill/internal/sale"
)

var skippedEvent = experiment{
	name:  "skipped-event",
	title: "A feed that reads id > last skips an event",
	lesson: `An auto-increment ID is given at the INSERT, and can be seen only after the COMMIT.
		So a slow transaction's ID appears behind a reader who has already passed it. Holding
		back the newest rows only moves the limit of how slow it may be. The service numbers
		an event after it has committed, one publisher at a time, and so needs no limit.`,
	needs: needsMySQL,
	mistakes: []trial{
		{"read WHERE id > last", func(s *scene) finding { return overtake(s, readByID(s, 0)) }},
		{"the same, but wait 200 ms and hope", func(s *scene) finding { return overtake(s, readByID(s, 200*time.Millisecond)) }},
	},
	fixes: []trial{
		{"give positions after the commit", func(s *scene) finding { return overtake(s, readByPosition(s)) }},
	},
}

// A feedReader returns the events that are new since its last call.
type feedReader func() []string

// overtake has ann's transaction insert first and commit last.
func overtake(s *scene, read feedReader) finding {
	var seen []string
	look := func() {
		for _, event := range read() {
			s.note("reader", "gets %s's event", event)
			seen = append(seen, event)
		}
	}
	write := func(user string) transaction {
		tx := shop{}.begin(s.actor(user, nil))
		inserted, err := tx.sql.ExecContext(s.ctx,
			"INSERT INTO seckill_outbox (voucher_id, batch_id, happened_at, size, events) VALUES (0, ?, UTC_TIMESTAMP(6), 1, COMPRESS(?))", sale.NewBatchID(), user)
		s.must(err)
		id, err := inserted.LastInsertId()
		s.must(err)
		s.note(user, "inserts an event, which gets ID %d", id)
		return tx
	}

	slow := write("ann")
	write("bob").commit()
	s.until("the reader to get bob's event", func() bool { look(); return len(seen) > 0 })
	slow.commit()
	write("cai").commit()
	s.until("the reader to get cai's event", func() bool { look(); return slices.Contains(seen, "cai") })
	return finding{harm: !slices.Equal(seen, []string{"bob", "ann", "cai"}), text: fmt.Sprintf("3 events committed, %d read", len(seen))}
}

func readByID(s *scene, holdBack time.Duration) feedReader {
	var last int64
	s.must(s.db.QueryRowContext(s.ctx, "SELECT COALESCE(MAX(id), 0) FROM seckill_outbox").Scan(&last))
	return func() (events []string) {
		rows, err := s.db.QueryContext(s.ctx, `
			SELECT id, UNCOMPRESS(events) FROM seckill_outbox
			WHERE id > ? AND happened_at <= UTC_TIMESTAMP(6) - INTERVAL ? MICROSECOND
			ORDER BY id`, last, holdBack.Microseconds()) // the mistake
		s.must(err)
		for rows.Next() {
			var event string
			s.must(rows.Scan(&last, &event))
			events = append(events, event)
		}
		s.must(rows.Err())
		return events
	}
}

func readByPosition(s *scene) feedReader {
	publish := func() {
		for more := true; more; {
			var err error
			more, err = s.store.Publish(s.ctx)
			s.must(err)
		}
	}
	publish()
	state, err := s.store.FeedState(s.ctx)
	s.must(err)
	cursor := state.Published
	return func() (events []string) {
		publish()
		page, err := s.store.ReadFeed(s.ctx, &cursor, 10)
		s.must(err)
		for _, entry := range page.Entries {
			events = append(events, string(entry.JSON))
		}
		cursor = page.Next()
		return events
	}
}
