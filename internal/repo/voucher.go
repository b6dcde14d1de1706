package repo

import (
	"context"
	"fmt"

	"gorm.io/gorm"

	"github.com/seckill/seckill/internal/sale"
)

// Vouchers returns those of the given vouchers that exist. With an error, it may have some.
func (s *Store) Vouchers(ctx context.Context, ids []int64) ([]sale.Voucher, error) {
	return askOwners(ctx, s.salePool, ids, s.aroundVoucher, "read vouchers", func(db *gorm.DB, ids []int64) ([]sale.Voucher, error) {
		return findVouchers(s.vouchers(db).Where("id IN ?", ids))
	})
}

// vouchers begins a query for [findVouchers] that takes no lock.
func (s *Store) vouchers(db *gorm.DB) *gorm.DB {
	return db.Table("voucher").Select("*, " + s.engine.clock + " AS clock")
}

func (s *Store) saveVouchers(tx *gorm.DB, changes sale.Changes, reservedID int64) error {
	if changes.Founded != nil {
		if err := insertCampaign(tx, changes.Founded); err != nil {
			return err
		}
	}
	if changes.Created != nil {
		if err := s.layout.insertVoucher(tx, changes.Created, reservedID); err != nil {
			return fmt.Errorf("insert voucher: %w", err)
		}
	}
	for _, revision := range changes.Edited {
		if err := updateVoucher(tx, revision); err != nil {
			return fmt.Errorf("update voucher: %w", err)
		}
	}
	if changes.Deleted != nil {
		return s.deleteVoucher(tx, *changes.Deleted)
	}
	return nil
}

// insertVoucher gives a campaign's voucher the next ID in the campaign's slot. It
// first lets the database choose one, since only that knows which were ever used.
func (oneServer) insertVoucher(tx *gorm.DB, v *sale.Voucher, _ int64) error {
	insert := func() error { return tx.Table("voucher").Omit("AsOf").Create(v).Error }
	if err := insert(); err != nil || v.Campaign == "" {
		return err
	}
	if err := tx.Exec("DELETE FROM voucher WHERE id = ?", v.ID).Error; err != nil {
		return err
	}
	v.ID = sale.NextIDInCampaign(v.ID, v.Campaign)
	return insert()
}

func updateVoucher(tx *gorm.DB, revision sale.Revision) error {
	return matched(1, tx.Table("voucher").
		Where("id = ? AND stock = ? AND total = ?", revision.Before.ID, revision.Before.Stock, revision.Before.Total).
		Select("title", "stock", "total", "price_cents", "paused", "begin_time", "end_time", "pay_within_seconds",
			"metadata", "max_attempts", "redeem_until", "hidden", "publish_at", "requires", "waitlist", "draw_time", "updated_at").
		UpdateColumns(&revision.After))
}

func (s *Store) deleteVoucher(tx *gorm.DB, v sale.Voucher) error {
	byKey := diverted(tx, s.layout.ByKey()) // so that Vitess frees its external reference
	if err := matched(1, byKey.Exec("DELETE FROM voucher WHERE id = ? AND last_order_at IS NULL AND line_entries = 0", v.ID)); err != nil {
		return fmt.Errorf("delete voucher: %w", err)
	}
	if v.Campaign == "" {
		return nil
	}
	return deleteCampaignIfEmpty(tx, v.Campaign)
}
