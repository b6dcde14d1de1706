package repo

import (
	"context"
	"fmt"

	"gorm.io/gorm"

	"github.com/seckill/seckill/internal/sale"
)

// Vouchers returns those of the given vouchers that exist.
func (s *Store) Vouchers(ctx context.Context, ids []int64) (vouchers []sale.Voucher, err error) {
	err = s.salePool.run(ctx, "read vouchers", func(db *gorm.DB) (err error) {
		vouchers, err = findVouchers(s.vouchers(db).Where("id IN ?", ids))
		return err
	})
	return vouchers, err
}

// vouchers begins a query for [findVouchers] that takes no lock.
func (s *Store) vouchers(db *gorm.DB) *gorm.DB {
	return db.Table("voucher").Select("*, " + s.clock + " AS clock")
}

func saveVouchers(tx *gorm.DB, created *sale.Voucher, edited []sale.Revision) error {
	if created != nil {
		if err := tx.Table("voucher").Omit("AsOf").Create(created).Error; err != nil {
			return fmt.Errorf("insert voucher: %w", err)
		}
	}
	for _, revision := range edited {
		v, added := revision.After, revision.After.Total-revision.Before.Total
		update := tx.Table("voucher").Where("id = ?", v.ID).Updates(map[string]any{
			"title":              v.Title,
			"stock":              gorm.Expr("stock + ?", added),
			"total":              gorm.Expr("total + ?", added),
			"price_cents":        v.PriceCents,
			"paused":             v.Paused,
			"begin_time":         v.BeginTime,
			"end_time":           v.EndTime,
			"pay_within_seconds": v.PayWithinSeconds,
			"updated_at":         v.UpdatedAt,
		})
		if err := matched(1, update); err != nil {
			return fmt.Errorf("update voucher: %w", err)
		}
	}
	return nil
}
