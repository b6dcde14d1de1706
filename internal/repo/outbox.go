package repo

import (
	"fmt"
	"sync"
	"time"

	"gorm.io/gorm"

	"github.com/seckill/seckill/internal/apijson"
	"github.com/seckill/seckill/internal/sale"
)

// An outboxRow holds one transaction's events, however many there are. It has no place
// in the feed yet: [Store.Publish] gives it one after it has committed.
type outboxRow struct {
	ID         int64
	VoucherID  int64
	BatchID    string
	HappenedAt time.Time
	Size       int64
	Events     []byte
}

// startEncoding makes the row while MySQL saves the changes, as every buyer in the queue
// waits for both. The caller must call the function that it returns.
func startEncoding(ledger *sale.Ledger) (await func() (outboxRow, error)) {
	await = sync.OnceValues(func() (outboxRow, error) { return encodeEvents(ledger.Changes.Events, ledger.Now) })
	if ledger.Changes.Created == nil { // a new voucher has no ID until it is saved
		go await() //nolint:errcheck // the caller gets the same result
	}
	return await
}

func encodeEvents(events []sale.Event, now time.Time) (outboxRow, error) {
	if len(events) == 0 {
		return outboxRow{}, nil
	}
	row := outboxRow{VoucherID: events[0].VoucherID(), BatchID: sale.NewBatchID(), HappenedAt: now, Size: int64(len(events))}
	lines, err := apijson.EventLines(row.BatchID, now, events)
	if err == nil {
		row.Events, err = compress(lines)
	}
	return row, err
}

func saveEvents(tx *gorm.DB, row *outboxRow) error {
	if row.Size == 0 {
		return nil
	}
	result := gorm.WithResult()
	err := tx.Clauses(result).Exec("INSERT INTO seckill_outbox (voucher_id, batch_id, happened_at, size, events) VALUES (?, ?, ?, ?, ?)",
		row.VoucherID, row.BatchID, row.HappenedAt, row.Size, row.Events).Error
	if err != nil {
		return fmt.Errorf("insert events: %w", err)
	}
	row.ID, err = result.Result.LastInsertId()
	return err
}
