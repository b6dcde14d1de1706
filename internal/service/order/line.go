package order

import (
	"context"

	"github.com/seckill/seckill/internal/sale"
)

// Enter puts a buyer in a voucher's line and returns once the entry has committed.
// It shares the buyers' queue and their transaction, and fails as [Service.Place] does.
func (s *Service) Enter(ctx context.Context, buyer sale.Buyer) (sale.Entry, bool, error) {
	var entry sale.Entry
	var isNew bool
	err := s.enqueueFor(ctx, buyer, func(ledger *sale.Ledger) (err error) {
		entry, isNew, err = ledger.Enter(buyer)
		return err
	})
	if err != nil {
		return sale.Entry{}, false, err
	}
	return entry, isNew, nil
}

// Withdraw takes a buyer out of a voucher's line, for good.
func (s *Service) Withdraw(ctx context.Context, buyer sale.Buyer) (sale.Entry, error) {
	var entry sale.Entry
	err := s.enqueueFor(ctx, buyer, func(ledger *sale.Ledger) (err error) {
		entry, err = ledger.Withdraw(buyer)
		return err
	})
	if err != nil {
		return sale.Entry{}, err
	}
	return entry, nil
}

// enqueueFor queues a rule that gives no order. After an error, the rule may still be running.
func (s *Service) enqueueFor(ctx context.Context, buyer sale.Buyer, rule func(*sale.Ledger) error) error {
	_, err := s.enqueue(ctx, step{
		voucherID: buyer.VoucherID, buyer: buyer, actor: sale.AsBuyer(buyer.UserID),
		apply: func(ledger *sale.Ledger) (sale.Order, error) { return sale.Order{}, rule(ledger) },
	})
	return err
}

// AdvanceLines takes each voucher's line one step on, and returns those that have more
// to do. That holds even with an error. It is safe beside any other call, itself included.
func (s *Service) AdvanceLines(ctx context.Context, voucherIDs []int64) (unfinished []int64, err error) {
	chores, more := make([]*chore, len(voucherIDs)), make([]bool, len(voucherIDs))
	for i, id := range voucherIDs {
		advance := func(ledger *sale.Ledger) (sale.Order, error) {
			more[i] = ledger.Advance(id)
			return sale.Order{}, nil
		}
		chores[i] = &chore{step: step{voucherID: id, movesLine: true, actor: sale.System, apply: advance}}
	}
	_, err = s.commitChores(ctx, chores)
	for i, c := range chores {
		if c.err == nil && more[i] {
			unfinished = append(unfinished, c.voucherID)
		}
	}
	return unfinished, err
}
