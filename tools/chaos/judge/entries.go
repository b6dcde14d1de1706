package judge

import (
	"context"
	"database/sql"
	"net/http"
	"time"

	"github.com/seckill/seckill/tools/chaos/history"
)

// An Entry is a row of seckill_entry, with its rank and without its place.
type Entry struct {
	ID, User  string
	Voucher   int64
	Status    string
	Rank      int64
	OrderID   string
	CreatedAt history.Micros
}

const (
	waiting    = "waiting"
	won        = "won"
	passedOver = "passed_over"
	withdrawn  = "withdrawn"

	// clockSlack covers the drift between the history's monotonic clock and MySQL's, on one machine.
	clockSlack = 20 * time.Millisecond
)

// ReadEntries reads every entry.
func ReadEntries(ctx context.Context, db *sql.DB) ([]Entry, error) {
	const query = `
		SELECT id, user_id, voucher_id, status, COALESCE(line_rank, 0), order_id, TIMESTAMPDIFF(MICROSECOND, '1970-01-01', created_at)
		FROM seckill_entry LEFT JOIN seckill_rank USING (voucher_id, place) ORDER BY id`
	return readAll(ctx, db, query, func(e *Entry) []any {
		return []any{&e.ID, &e.User, &e.Voucher, &e.Status, &e.Rank, &e.OrderID, &e.CreatedAt}
	})
}

// entriesAreKept sets what entrants were told beside what was stored, from both sides.
func (t *trial) entriesAreKept(complain complaint) {
	created := map[string]int{}
	for _, call := range t.Calls {
		if !call.Op.IsOfEntry() || !accepted(call) {
			continue
		}
		told, entry := call.Reply, t.entryOf[buyer{call.User, call.Voucher}]
		if told.Status == http.StatusCreated {
			created[entry.ID]++
		}
		switch {
		case entry.ID != told.EntryID:
			complain("%s: this buyer has no entry %q", describe(call), told.EntryID)
		case told.Rank != 0 && told.Rank != entry.Rank:
			complain("%s: entry %s was told rank %d and has %d", describe(call), entry.ID, told.Rank, entry.Rank)
		case told.EntryStatus != waiting && (told.EntryStatus != entry.Status || told.OrderID != entry.OrderID):
			complain("%s: entry %s was said to be %s and is %s", describe(call), entry.ID, told.EntryStatus, entry.Status)
		case created[entry.ID] > 1:
			complain("%s: another request was told that it had created entry %s", describe(call), entry.ID)
		}
	}
	for _, entry := range t.tables.Entries {
		// The time decides who is in a draw, so it must lie within the request.
		at := time.UnixMicro(int64(entry.CreatedAt)).Sub(t.Began)
		isCause := func(c history.Call) bool {
			return c.Op == history.Enter && c.Start <= at+clockSlack && (inDoubt(c) || c.Reply.Status == http.StatusCreated && at <= c.End+clockSlack)
		}
		if !t.wasAsked(entry.User, entry.Voucher, isCause) {
			complain("entry %s of %q exists, and no request can have made it at %.3f s", entry.ID, entry.User, at.Seconds())
		}
		if entry.Status == withdrawn && !t.wasAsked(entry.User, entry.Voucher, func(c history.Call) bool { return c.Op == history.Withdraw }) {
			complain("entry %s is withdrawn, and no request can have done that", entry.ID)
		}
		if order := t.orders[entry.OrderID]; (entry.Status == won) != (order.User == entry.User && order.Voucher == entry.Voucher) {
			complain("entry %s is %s, with order %q", entry.ID, entry.Status, entry.OrderID)
		}
	}
}
