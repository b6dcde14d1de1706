package repo

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"gorm.io/gorm"

	"github.com/seckill/seckill/internal/apijson"
	"github.com/seckill/seckill/internal/sale"
)

// History returns the kept events of one order, oldest first.
//
// An index of events by order would cost every order an entry. So they are found by
// their times: the order's row has some, and each change names that of the one before.
func (s *Store) History(ctx context.Context, order sale.Order) (events []apijson.Event, err error) {
	err = s.reportPool.run(ctx, s.toVoucher(order.VoucherID), "read an order's history", func(db *gorm.DB) error {
		return s.layout.Global().Run(db.Statement.Context, func(toFeed context.Context) (err error) {
			events, err = readHistory(db, db.WithContext(toFeed), order)
			return err
		})
	})
	// A refused payment comes after the change that made its version.
	slices.SortStableFunc(events, func(a, b apijson.Event) int {
		return cmp.Or(cmp.Compare(a.Order.Version, b.Order.Version), a.At.Compare(b.At), cmp.Compare(a.Code, b.Code))
	})
	return events, err
}

func readHistory(db, feed *gorm.DB, order sale.Order) (history []apijson.Event, err error) {
	var times []time.Time
	err = db.Table("seckill_refused_payment").Where("order_id = ? AND voucher_id = ?", order.ID, order.VoucherID).Pluck("refused_at", &times).Error
	if err != nil {
		return nil, err
	}
	times = append(times, order.CreatedAt, order.UpdatedAt)
	if order.PaidAt != nil {
		times = append(times, *order.PaidAt) // a refund by the first release has no event to name it
	}

	searched := map[int64]bool{}
	for i := 0; i < len(times); i++ {
		if searched[times[i].UnixMicro()] {
			continue
		}
		searched[times[i].UnixMicro()] = true
		events, err := eventsAt(db, feed, times[i], order.ID)
		if err != nil {
			return nil, err
		}
		for _, event := range events {
			if event.Previous != nil {
				var previous apijson.PreviousOrder
				if err := json.Unmarshal(event.Previous, &previous); err != nil {
					return nil, fmt.Errorf("event %s: %w", event.ID, err)
				}
				times = append(times, previous.UpdatedAt)
			}
		}
		history = append(history, events...)
	}
	return history, nil
}

// eventsAt looks in the outbox too, so a change is in its order's history once it has committed.
// It reads the tables in the order in which a row passes through them, and so may see one twice.
func eventsAt(db, feed *gorm.DB, at time.Time, orderID string) (events []apijson.Event, err error) {
	var waiting, published []feedRow
	if err := db.Raw("SELECT batch_id, events FROM seckill_outbox WHERE happened_at = ?", at).Scan(&waiting).Error; err != nil {
		return nil, err
	}
	err = feed.Raw("SELECT batch_id, events FROM seckill_feed WHERE happened_at = ?", at).Scan(&published).Error
	seen := map[string]bool{}
	for _, row := range append(published, waiting...) {
		if seen[row.BatchID] {
			continue
		}
		seen[row.BatchID] = true
		lines, err := uncompress(row.Events)
		if err != nil {
			return nil, fmt.Errorf("the events of %s: %w", at, err)
		}
		for line := range bytes.Lines(lines) {
			if !bytes.Contains(line, []byte(orderID)) {
				continue
			}
			var event apijson.Event
			if err := json.Unmarshal(line, &event); err != nil {
				return nil, fmt.Errorf("an event of %s: %w", at, err)
			}
			if event.Order != nil && event.Order.ID == orderID {
				events = append(events, event)
			}
		}
	}
	return events, err
}
