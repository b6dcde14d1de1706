package repo

import (
	"context"
	"time"

	"gorm.io/gorm"

	"github.com/seckill/seckill/internal/sale"
)

// An orderRow is an order with the clock as the same statement read it.
type orderRow struct {
	sale.Order
	Clock int64
}

// Order reads one order.
func (s *Store) Order(ctx context.Context, id string) (order sale.Order, err error) {
	err = s.orders.run(ctx, func(db *gorm.DB) (err error) {
		order, _, err = findOrder(db, id, s.clock)
		return err
	})
	return order, err
}

// LockOrder reads an order, and the time, and holds its row until the
// transaction ends.
func (tx Tx) LockOrder(id string) (sale.Order, time.Time, error) {
	return findOrder(tx.db.Clauses(forUpdate), id, tx.clock)
}

func findOrder(db *gorm.DB, id, clock string) (sale.Order, time.Time, error) {
	var row orderRow
	result := db.Table("voucher_order").Select(untilDeadline(db)+"*, "+clock+" AS clock").Where("id = ?", id).Find(&row)
	if result.Error == nil && result.RowsAffected == 0 {
		return sale.Order{}, time.Time{}, sale.ErrOrderNotFound
	}
	return row.Order, fromClock(row.Clock), result.Error
}

// MoveOrder writes an order's new status, provided that it is still in the old.
func (tx Tx) MoveOrder(from sale.Status, to sale.Order) error {
	return matched(1, tx.db.Exec(`
		UPDATE voucher_order SET status = ?, payment_ref = ?, paid_at = ?, updated_at = ?
		WHERE id = ? AND status = ?`,
		to.Status, to.PaymentRef, to.PaidAt, to.UpdatedAt, to.ID, from))
}

// A DueOrder is an unpaid order whose deadline has passed.
type DueOrder struct {
	ID        string
	VoucherID int64
	ExpiresAt time.Time
}

// DueOrders returns up to limit orders that are due at now, the oldest first.
func (s *Store) DueOrders(ctx context.Context, now time.Time, limit int, exceptVouchers ...int64) (due []DueOrder, err error) {
	except := append([]int64{0}, exceptVouchers...) // SQL has no empty list, and no voucher is 0
	err = s.orders.run(ctx, func(db *gorm.DB) error {
		return db.Raw(`
			SELECT `+byPayment+`id, voucher_id, expires_at FROM `+ordersNotByVoucher+`
			WHERE payment_ref IS NULL AND status = ? AND expires_at <= ? AND voucher_id NOT IN ?
			ORDER BY expires_at LIMIT ?`, sale.Unpaid, now, except, limit).Find(&due).Error
	})
	return due, err
}

// ExpireOrders expires those of the given orders that are still unpaid, and
// counts them.
func (tx Tx) ExpireOrders(ids []string, now time.Time) (int64, error) {
	result := tx.db.Exec("UPDATE voucher_order SET status = ?, updated_at = ? WHERE id IN ? AND status = ?",
		sale.Expired, now, ids, sale.Unpaid)
	return result.RowsAffected, result.Error
}
