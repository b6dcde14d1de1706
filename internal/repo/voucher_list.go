package repo

import (
	"context"
	"time"

	"gorm.io/gorm"

	"github.com/seckill/seckill/internal/sale"
)

// voucherColumns stands for *, as [orderColumns] does.
const voucherColumns = "id, title, stock, total, price_cents, external_ref, paused, begin_time, end_time, pay_within_seconds, " +
	"last_order_at, created_at, updated_at, hidden, publish_at, currency, metadata, requires, auto_confirm, limit_by, campaign, " +
	"max_attempts, redeem_until, waitlist, draw_time, draw_seed, line_stage, line_entries, line_waiting, line_ranked, line_next"

// ListVouchers returns one page of vouchers. The database leaves out those that are not
// public, so that neither a page's length nor its cursor tells of one.
func (s *Store) ListVouchers(ctx context.Context, q sale.VoucherQuery) (page sale.Page[sale.Voucher], err error) {
	from := s.salePool
	if q.ForStaff {
		from = s.reportPool // no cache paces these
	}
	to := s.layout.Merged()
	switch {
	case q.Campaign != "":
		to = s.layout.Slot(sale.CampaignSlot(q.Campaign))
	case q.ExternalRef != "":
		to = s.layout.ByKey()
	}
	err = from.run(ctx, to, "list vouchers", func(db *gorm.DB) error {
		now, err := readClock(diverted(db, s.layout.Live()[0]), s.engine.clock)
		if err != nil {
			return err
		}
		var vouchers []sale.Voucher
		err = filterVouchers(db.Table("voucher").Select(voucherColumns), q, now).Order("id DESC").Limit(q.Limit + 1).Find(&vouchers).Error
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
