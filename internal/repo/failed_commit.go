package repo

import (
	"context"
	"errors"
	"fmt"

	"github.com/seckill/seckill/internal/sale"
)

var errNoTrace = errors.New("the rows cannot tell whether it committed")

// resolveFailedCommit finds out whether a COMMIT took effect although its reply was
// an error. It returns nil if it did, and commitErr if it did not and never will.
func (s *Store) resolveFailedCommit(ctx context.Context, rows Rows, changes sale.Changes, commitErr error) error {
	var committed bool
	look := func() (err error) {
		committed, err = s.isCommitted(ctx, rows, changes)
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

// isCommitted looks for one of a transaction's changes, which stands for them all.
// It reads with a lock on rows that the transaction held, and so waits for its end.
func (s *Store) isCommitted(ctx context.Context, rows Rows, changes sale.Changes) (bool, error) {
	switch {
	case len(changes.Placed) > 0:
		return s.hasOrders(ctx, changes.Placed)
	case len(changes.Moved) > 0:
		return s.hasMoves(ctx, changes.Moved)
	case len(changes.Edited) > 0:
		return s.hasRevision(ctx, changes.Edited[len(changes.Edited)-1].After)
	case changes.Created != nil:
		return s.hasVoucher(ctx, rows, *changes.Created)
	default:
		return false, nil
	}
}

func (s *Store) hasOrders(ctx context.Context, placed []sale.Order) (bool, error) {
	rows := Rows{Buyers: []sale.Buyer{placed[0].Buyer()}}
	for _, order := range placed {
		rows.Vouchers = append(rows.Vouchers, order.VoucherID)
	}
	stored, err := s.Read(ctx, rows)
	return err == nil && stored.Owned[placed[0].Buyer()].ID == placed[0].ID, err
}

// hasMoves goes by versions, since a status that looks unchanged may have gone
// and come back. Only an order that has gone no further than the move can tell.
func (s *Store) hasMoves(ctx context.Context, moves []sale.Move) (bool, error) {
	for _, move := range moves {
		made := move.After
		stored, err := s.Read(ctx, Rows{Orders: []OrderKey{{ID: made.ID}}})
		if err != nil {
			return false, err
		}
		// The first release raises no version, and a refund is all that it can add to ours.
		order := stored.Orders[made.ID]
		if order.Version > made.Version || made.Status == sale.Paid && order.Status == sale.Refunded {
			continue
		}
		return order.Version == made.Version && order.Status == made.Status && order.UpdatedAt.Equal(made.UpdatedAt), nil
	}
	return false, errNoTrace
}

// hasRevision cannot tell once a later edit has been made.
func (s *Store) hasRevision(ctx context.Context, edited sale.Voucher) (bool, error) {
	stored, err := s.Read(ctx, Rows{Vouchers: []int64{edited.ID}})
	if err != nil {
		return false, err
	}
	voucher := stored.Vouchers[edited.ID]
	if voucher == nil || voucher.UpdatedAt.After(edited.UpdatedAt) {
		return false, errNoTrace
	}
	return voucher.UpdatedAt.Equal(edited.UpdatedAt), nil
}

// hasVoucher needs the caller to have named the voucher. An ID that the database
// chose may be given to another after a crash.
func (s *Store) hasVoucher(ctx context.Context, named Rows, created sale.Voucher) (bool, error) {
	if named.VoucherRef == nil && len(named.Vouchers) == 0 {
		return false, errNoTrace
	}
	named.IfHeld = Wait
	stored, err := s.Read(ctx, named)
	if err != nil {
		return false, err
	}
	voucher := stored.Vouchers[created.ID]
	return voucher != nil && voucher.CreatedAt.Equal(created.CreatedAt), nil
}
