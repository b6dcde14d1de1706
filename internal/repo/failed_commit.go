package repo

import (
	"context"
	"errors"
	"fmt"

	"gorm.io/gorm"

	"github.com/seckill/seckill/internal/sale"
)

var errNoTrace = errors.New("events of its age are already deleted")

// A trace is what a transaction leaves behind if it commits.
type trace struct {
	events  []outboxRow
	changes *sale.Changes
}

// resolveFailedCommit finds out whether a COMMIT took effect although its reply was
// an error. It returns nil if it did, and commitErr if it did not and never will.
func (s *Store) resolveFailedCommit(ctx context.Context, left trace, commitErr error) error {
	var isThere func(db *gorm.DB) (bool, error)
	var voucherID int64
	switch {
	case len(left.events) > 0:
		voucherID = left.events[0].VoucherID
		isThere = func(db *gorm.DB) (bool, error) { return s.isStored(db, left.events[0]) }
	case len(left.changes.Entered) > 0:
		voucherID = left.changes.Entered[0].VoucherID
		isThere = func(db *gorm.DB) (bool, error) { return s.isEntered(db, left.changes.Entered[0]) }
	case len(left.changes.Lines) > 0:
		return fmt.Errorf("%w: %w", sale.ErrOutcomeUnknown, commitErr) // no row tells this transaction from a repeat
	default:
		return commitErr // it changed nothing
	}
	var committed bool
	look := func() (err error) {
		committed, err = ask(ctx, s.salePool, s.toVoucher(voucherID), "look for a commit's rows", isThere)
		return err
	}
	err := retry(ctx, look(), look)
	switch {
	case err != nil:
		return fmt.Errorf("%w: %w; and then: %w", sale.ErrOutcomeUnknown, commitErr, err)
	case committed:
		return nil
	default:
		return commitErr
	}
}

// isStored follows a row's own way: the outbox, the feed, and deletion. Its first
// read locks the row that the transaction inserted, and so waits for its end.
func (s *Store) isStored(db *gorm.DB, events outboxRow) (bool, error) {
	var waiting outboxRow
	err := s.forUpdate(db.Table(outboxByID).Where("id = ? AND voucher_id = ?", events.ID, events.VoucherID), Wait).Scan(&waiting).Error
	if err != nil || waiting.BatchID == events.BatchID {
		return err == nil, err
	}
	db = diverted(db, s.layout.Global())
	var published int64
	err = db.Table("seckill_feed").Where("happened_at = ? AND batch_id = ?", events.HappenedAt, events.BatchID).Count(&published).Error
	if err != nil || published > 0 {
		return err == nil, err
	}
	pruned, err := readMark(db, prunedMark)
	if err == nil && !pruned.UntilTime.Before(events.HappenedAt) {
		return false, errNoTrace
	}
	return false, err
}

// isEntered locks the row that the transaction inserted, and so waits for its end.
func (s *Store) isEntered(db *gorm.DB, entry sale.Entry) (bool, error) {
	var stored sale.Entry
	err := s.forUpdate(db.Table(entriesByPlace).Where("voucher_id = ? AND place = ?", entry.VoucherID, entry.Place), Wait).Scan(&stored).Error
	return stored.ID == entry.ID, err
}
