package repo

import (
	"context"
	"time"

	"gorm.io/gorm"

	"github.com/seckill/seckill/internal/sale"
)

// ListVouchers returns one page of vouchers. The database leaves out those that are not
// public, so that neither a page's length nor its cursor tells of one.
func (s *Store) ListVouchers(ctx context.Context, q sale.VoucherQuery) (page sale.Page[sale.Voucher], err error) {
	from := s.salePool
	if q.ForStaff {
		from = s.reportPool // no cache paces these
	}
	err = from.run(ctx, "list vouchers", func(db *gorm.DB) error {
		now, err := readClock(db, s.clock)
		if err != nil {
			return err
		}
		var vouchers []sale.Voucher
		err = filterVouchers(db.Table("voucher").Select("*"), q, now).Order("id DESC").Limit(q.Limit + 1).Find(&vouchers).Error
		for i := range vouchers {
			vouchers[i].AsOf = now
		}
		page = pageOf(vouchers, q.Limit)
		return err
	})
	return page, err
}

func filterVouchers(db *gorm.DB, q sale.VoucherQuery, now time.Time) *gorm.DB {
	if !q.ForStaff {
		db = db.Where("NOT hidden AND (publish_at IS NULL OR publish_at <= ?)", now)
	}
	if q.State != "" { // as [sale.Voucher.State] has it
		db = db.Where(`CASE
			WHEN end_time <= ? THEN 'ended' WHEN paused THEN 'paused' WHEN begin_time > ? THEN 'not_started'
			WHEN line_stage IN ('entering', 'ranking', 'awarding') THEN 'drawing'
			WHEN stock <= 0 OR line_waiting > 0 THEN 'sold_out' ELSE 'open' END = ?`, now, now, q.State)
	}
	if q.Campaign != "" {
		db = db.Where("campaign = ?", q.Campaign)
	}
	if q.ExternalRef != "" {
		db = db.Where("external_ref = ?", q.ExternalRef)
	}
	if q.BeforeID != 0 {
		db = db.Where("id < ?", q.BeforeID)
	}
	return db
}
