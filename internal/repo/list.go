package repo

import (
	"context"
	"strings"

	"gorm.io/gorm"

	"github.com/seckill/seckill/internal/sale"
)

// orderColumns stands for *, since vtgate must know a row's columns to merge the pages of several shards.
const orderColumns = "id, user_id, voucher_id, status, price_cents, payment_ref, expires_at, paid_at, created_at, updated_at, " +
	"version, currency, person, attempts, last_change, redeemed_at, redemption_ref"

// ListOrders returns one page of orders. Its cost follows the size of the page, but
// no index serves the times, or a status with no voucher: it reads what they leave out.
func (s *Store) ListOrders(ctx context.Context, q sale.OrderQuery) (page sale.Page[sale.Order], err error) {
	from := s.reportPool
	if q.UserID != "" {
		from = s.salePool // a buyer should not queue behind an audit
	}
	to := s.layout.Merged()
	if q.VoucherID != 0 {
		to = s.toVoucher(q.VoucherID)
	}
	err = from.run(ctx, to, "list orders", func(db *gorm.DB) error {
		var orders []sale.Order
		err := listQuery(db, q).Scan(&orders).Error
		page = pageOf(orders, q.Limit)
		return err
	})
	return page, err
}

func listQuery(db *gorm.DB, q sale.OrderQuery) *gorm.DB {
	switch {
	case q.UserID != "":
		return filtered(db, byUser, q)
	case q.PaymentRef != "":
		return filtered(db, byPayment, q)
	case q.VoucherID == 0:
		return filtered(db, "", q)
	case q.Status != "":
		return filtered(db, byVoucher, q)
	}
	// The voucher's index is in order within each status, so merge a page of each.
	var parts []string
	var args []any
	for _, q.Status = range sale.Statuses() {
		parts = append(parts, "SELECT * FROM (?) AS "+string(q.Status))
		args = append(args, filtered(db, byVoucher, q))
	}
	return db.Raw(strings.Join(parts, " UNION ALL ")+" ORDER BY id DESC LIMIT ?", append(args, q.Limit+1)...)
}

func filtered(db *gorm.DB, index string, q sale.OrderQuery) *gorm.DB {
	db = db.Table("voucher_order").Select(index + orderColumns)
	if q.VoucherID != 0 {
		db = db.Where("voucher_id = ?", q.VoucherID)
	}
	if q.UserID != "" {
		db = db.Where("user_id = ?", q.UserID)
	}
	if q.Status != "" {
		db = db.Where("status = ?", q.Status)
	}
	if q.PaymentRef != "" {
		db = db.Where("payment_ref = ?", q.PaymentRef)
	}
	if !q.CreatedFrom.IsZero() {
		db = db.Where("created_at >= ?", q.CreatedFrom)
	}
	if !q.CreatedTo.IsZero() {
		db = db.Where("created_at < ?", q.CreatedTo)
	}
	if q.BeforeID != "" {
		db = db.Where("id < ?", q.BeforeID)
	}
	return db.Order("id DESC").Limit(q.Limit + 1)
}

// pageOf takes up to limit+1 items; the extra one shows that there are more.
func pageOf[T any](items []T, limit int) sale.Page[T] {
	return sale.Page[T]{Items: items[:min(len(items), limit)], More: len(items) > limit}
}
