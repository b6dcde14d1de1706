package repo

import (
	"cmp"
	"context"

	"gorm.io/gorm"

	"github.com/seckill/seckill/internal/sale"
)

// largeSale is the number of orders past which reading all of an index,
// already grouped by user or by payment, beats fetching a voucher's rows and grouping them.
const largeSale = 50_000

// Audit counts a voucher's orders in one snapshot, without blocking its sale.
func (s *Store) Audit(ctx context.Context, voucherID int64) (audit sale.Audit, err error) {
	err = s.reportPool.run(ctx, s.toVoucher(voucherID), "audit", func(db *gorm.DB) error {
		return db.Transaction(func(snapshot *gorm.DB) error {
			vouchers, err := findVouchers(s.vouchers(snapshot).Where("id = ?", voucherID))
			if err != nil || len(vouchers) == 0 {
				return cmp.Or(err, sale.ErrVoucherNotFound)
			}
			audit.Voucher = vouchers[0]
			if err := countStatuses(snapshot, &audit); err != nil {
				return err
			}
			if err := countDuplicates(snapshot, &audit); err != nil {
				return err
			}
			if err := countEntries(snapshot, &audit); err != nil {
				return err
			}
			return countSharedPayments(snapshot, &audit)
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

func countEntries(db *gorm.DB, audit *sale.Audit) error {
	if audit.Voucher.Line.Stage == "" {
		return nil
	}
	type group struct {
		Status                   sale.EntryStatus
		Entries, Lowest, Highest int64
	}
	var groups []group
	err := db.Raw(`
		SELECT status, COUNT(*) AS entries, MIN(place) AS lowest, MAX(place) AS highest
		FROM `+entriesByPlace+` WHERE voucher_id = ? GROUP BY status`, audit.Voucher.ID).Scan(&groups).Error

	audit.EntriesByStatus = map[sale.EntryStatus]int64{sale.Waiting: 0, sale.Won: 0, sale.PassedOver: 0, sale.Withdrawn: 0}
	byStatus := map[sale.EntryStatus]group{}
	for _, g := range groups {
		audit.EntriesByStatus[g.Status], byStatus[g.Status] = g.Entries, g
	}
	waiting, won := byStatus[sale.Waiting], byStatus[sale.Won]
	audit.WonOutOfTurn = waiting.Entries > 0 && waiting.Lowest < won.Highest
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

// countSharedPayments has subqueries that the server must run for each row. With
// EXISTS, it might choose to read every sale's orders instead.
func countSharedPayments(db *gorm.DB, audit *sale.Audit) error {
	const other = "voucher_order AS other /*! FORCE INDEX (idx_payment_expiry) */"
	query := `
		SELECT COUNT(DISTINCT payment_ref) FROM ` + ordersByVoucher + `
		WHERE voucher_id = ? AND status IN ('paid', 'refunded') AND (
			SELECT 1 FROM ` + other + ` WHERE other.payment_ref = voucher_order.payment_ref AND other.id <> voucher_order.id LIMIT 1
		) IS NOT NULL`
	if audit.Orders() > largeSale {
		query = `
			SELECT COUNT(*) FROM (
				SELECT payment_ref FROM ` + other + ` WHERE payment_ref IS NOT NULL GROUP BY payment_ref HAVING COUNT(*) > 1
			) AS shared
			WHERE (SELECT 1 FROM ` + other + ` WHERE other.payment_ref = shared.payment_ref AND other.voucher_id = ? LIMIT 1) IS NOT NULL`
	}
	return db.Raw(query, audit.Voucher.ID).Scan(&audit.SharedPaymentRefs).Error
}
