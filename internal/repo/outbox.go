package repo

import (
	"fmt"
	"sync"
	"time"

	"gorm.io/gorm"

	"github.com/seckill/seckill/internal/apijson"
	"github.com/seckill/seckill/internal/sale"
)

// An outboxRow holds one transaction's events, or on Vitess those of one slot. It has no place
// in the feed yet: [Store.Publish] gives it one after it has committed.
type outboxRow struct {
	ID         int64
	VoucherID  int64
	BatchID    string
	HappenedAt time.Time
	Size       int64
	Events     []byte
}

// startEncoding makes the rows while MySQL saves the changes, as every buyer in the queue
// waits for both. The caller must call the function that it returns.
func (s *Store) startEncoding(ledger *sale.Ledger) (await func() ([]outboxRow, error)) {
	await = sync.OnceValues(func() ([]outboxRow, error) { return s.encodeEvents(ledger.Changes.Events, ledger.Now) })
	if ledger.Changes.Created == nil { // a new voucher has no ID until it is saved
		go await() //nolint:errcheck // the caller gets the same result
	}
	return await
}

func (s *Store) encodeEvents(all []sale.Event, now time.Time) (rows []outboxRow, err error) {
	if len(all) == 0 {
		return nil, nil
	}
	for _, events := range s.layout.groupEvents(all) {
		row := outboxRow{VoucherID: events[0].VoucherID(), BatchID: sale.NewBatchID(), HappenedAt: now, Size: int64(len(events))}
		lines, err := apijson.EventLines(row.BatchID, now, events)
		if err != nil {
			return nil, err
		}
		if row.Events, err = compress(lines); err != nil {
			return nil, err
		}
		rows = append(rows, row)
	}
	return rows, nil
}

// saveEvents fills in the first row's ID.
func saveEvents(tx *gorm.DB, rows []outboxRow) error {
	if len(rows) == 0 {
		return nil
	}
	args := make([]any, 0, 5*len(rows))
	for _, row := range rows {
		args = append(args, row.VoucherID, row.BatchID, row.HappenedAt, row.Size, row.Events)
	}
	result := gorm.WithResult()
	err := tx.Clauses(result).Exec("INSERT INTO seckill_outbox (voucher_id, batch_id, happened_at, size, events) VALUES "+
		repeat("(?, ?, ?, ?, ?)", ", ", len(rows)), args...).Error
	if err != nil {
		return fmt.Errorf("insert events: %w", err)
	}
	rows[0].ID, err = result.Result.LastInsertId()
	return err
}
