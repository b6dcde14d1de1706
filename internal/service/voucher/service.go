// Package voucher creates, edits and audits sales, and caches them for reading.
package voucher

import (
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

// Create opens a sale. If the draft's external reference has been used, it
// returns that voucher instead, so a retry cannot open a second sale.
func (s *Service) Create(ctx context.Context, draft sale.Draft) (sale.Voucher, error) {
	voucher, err := s.create(ctx, 0, draft)
	// By the time of a retry, the draft's end may have passed.
	if _, invalid := errors.AsType[*sale.InvalidError](err); invalid && draft.ExternalRef != nil {
		if existing, err := s.store.VoucherByRef(ctx, *draft.ExternalRef); !errors.Is(err, sale.ErrVoucherNotFound) {
			return existing, err
		}
	}
	return voucher, err
}

// Seed creates the voucher with the given ID unless it exists.
func (s *Service) Seed(ctx context.Context, id int64, draft sale.Draft) error {
	_, err := s.create(ctx, id, draft)
	return err
}

func (s *Service) create(ctx context.Context, id int64, draft sale.Draft) (sale.Voucher, error) {
	now, err := s.store.Now(ctx)
	if err != nil {
		return sale.Voucher{}, err
	}
	voucher, err := draft.Voucher(now)
	if err != nil {
		return sale.Voucher{}, err
	}
	voucher.ID = id
	voucher, err = s.store.CreateVoucher(ctx, voucher)
	s.Forget(voucher.ID)
	return voucher, err
}

// Edit changes a sale, even while it runs.
func (s *Service) Edit(ctx context.Context, id int64, edit sale.Edit) (voucher sale.Voucher, err error) {
	defer s.Forget(id)
	err = s.store.Transact(ctx, func(tx repo.Tx) error {
		current, err := tx.LockVoucher(id)
		if err != nil {
			return err
		}
		if voucher, err = edit.Apply(current); err != nil {
			return err
		}
		return tx.SaveVoucher(voucher)
	})
	return voucher, err
}

// Audit checks a voucher's stock against its orders.
func (s *Service) Audit(ctx context.Context, id int64) (sale.Audit, error) {
	return s.store.Audit(ctx, id)
}
