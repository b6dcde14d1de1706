// Package voucher creates, edits, deletes and audits sales, and caches them for reading.
package voucher

import (
	"cmp"
	"context"
	"errors"

	"github.com/seckill/seckill/internal/repo"
	"github.com/seckill/seckill/internal/sale"
)

// A Service manages vouchers. Its reads are those of its [Cache].
type Service struct {
	*Cache
	store *repo.Store
}

// New returns a service that keeps cache in step with its own writes.
func New(store *repo.Store, cache *Cache) *Service {
	return &Service{Cache: cache, store: store}
}

// Create opens a sale. If the draft's ID or external reference has been used, it
// returns that voucher instead, so a retry cannot open a second sale.
func (s *Service) Create(ctx context.Context, by sale.Actor, draft sale.Draft) (sale.Voucher, error) {
	voucher, err := s.create(ctx, by, draft, repo.ReadPast)
	if _, invalid := errors.AsType[*sale.InvalidError](err); invalid && draft.ExternalRef != nil {
		// By the time of a retry the draft's end may have passed, while the first
		// attempt is still committing.
		return s.create(ctx, by, draft, repo.Wait)
	}
	return voucher, err
}

// create leaves a race to the unique index: the loser starts again, and finds the winner.
func (s *Service) create(ctx context.Context, by sale.Actor, draft sale.Draft, ifHeld repo.IfHeld) (sale.Voucher, error) {
	rows := repo.Rows{VoucherRef: draft.ExternalRef, Campaign: draft.Terms.Campaign.Value, IfHeld: ifHeld}
	if draft.ID != 0 {
		rows.Vouchers = []int64{draft.ID}
	}
	var voucher *sale.Voucher
	var refusal error
	err := s.store.Write(ctx, rows, func(ledger *sale.Ledger) {
		ledger.Actor = by
		voucher, refusal = ledger.Create(draft)
	})
	if voucher != nil {
		s.Forget(voucher.ID)
	}
	if err := cmp.Or(err, refusal); err != nil {
		return sale.Voucher{}, err
	}
	return *voucher, nil
}

// Edit changes a sale, even while it runs.
func (s *Service) Edit(ctx context.Context, by sale.Actor, id int64, edit sale.Edit) (voucher sale.Voucher, refusal error) {
	defer s.Forget(id)
	err := s.store.Write(ctx, repo.Rows{Vouchers: []int64{id}}, func(ledger *sale.Ledger) {
		ledger.Actor = by
		voucher, refusal = ledger.Edit(id, edit)
	})
	return voucher, cmp.Or(err, refusal)
}

// Delete removes a sale that has had no order.
func (s *Service) Delete(ctx context.Context, by sale.Actor, id int64) (refusal error) {
	defer s.Forget(id)
	err := s.store.Write(ctx, repo.Rows{Vouchers: []int64{id}}, func(ledger *sale.Ledger) {
		ledger.Actor = by
		refusal = ledger.Delete(id)
	})
	return cmp.Or(err, refusal)
}

// Audit checks a voucher's stock against its orders.
func (s *Service) Audit(ctx context.Context, id int64) (sale.Audit, error) {
	return s.store.Audit(ctx, id)
}
