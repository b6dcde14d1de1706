package repo

import (
	"cmp"
	"context"

	"gorm.io/gorm"

	"github.com/seckill/seckill/internal/sale"
)

// largeSale is the number of orders past which reading all of uk_user_voucher,
// already grouped by user, beats fetching a voucher's rows and grouping them.
const largeSale = 50_000

// Audit counts a voucher's orders in one snapshot, without blocking its sale.
func (s *Store) Audit(ctx context.Context, voucherID int64) (audit sale.Audit, err error) {
	err = s.reportPool.run(ctx, "audit", func(db *gorm.DB) error {
		return db.Transaction(func(snapshot *gorm.DB) error {
			vouchers, err := findVouchers(s.vouchers(snapshot).Where("id = ?", voucherID))
			if err != nil || len(vouchers) == 0 {
				return cmp.Or(err, sale.ErrVoucherNotFound)
			}
			audit.Voucher = vouchers[0]
			if err := countStatuses(snapshot, &audit); err != nil {
				return err
			}
			return countDuplicates(snapshot, &audit)
		})
	})
	return audit, err
}

func countStatuses(db *gorm.DB, audit *sale.Audit) error {
	var groups []struct {
		Status        sale.Status
		Orders, Cents int64
	}
	err := db.Raw(`
		SELECT `+byVoucher+`status, COUNT(*) AS orders, SUM(price_cents) AS cents
		FROM voucher_order WHERE voucher_id = ? GROUP BY status`, audit.Voucher.ID).Scan(&groups).Error

	audit.OrdersByStatus = map[sale.Status]int64{}
	for _, status := range sale.Statuses() {
		audit.OrdersByStatus[status] = 0
	}
	for _, group := range groups {
		audit.OrdersByStatus[group.Status] = group.Orders
		if group.Status == sale.Paid {
			audit.PaidCents = group.Cents
		}
	}
	return err
}

func countDuplicates(db *gorm.DB, audit *sale.Audit) error {
	// Grouping by an expression keeps MariaDB, which takes no hint, off the wrong index.
	index, user := byVoucher, "HEX(user_id)"
	if audit.Orders() > largeSale {
		index, user = byUser, "user_id"
	}
	return db.Raw(`
		SELECT COUNT(*) FROM (
			SELECT `+index+`1 FROM voucher_order
			WHERE voucher_id = ? GROUP BY `+user+` HAVING COUNT(*) > 1
		) AS repeated`, audit.Voucher.ID).Scan(&audit.DuplicateUsers).Error
}
