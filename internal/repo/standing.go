package repo

import (
	"context"

	"gorm.io/gorm"

	"github.com/seckill/seckill/internal/sale"
)

// Standing reads a voucher, and then the given users' orders for it, by user.
//
// It waits for any transaction that has the voucher's row. One whose COMMIT is
// stalled cannot be seen yet, and could prove a refusal wrong.
func (s *Store) Standing(ctx context.Context, voucherID int64, userIDs []string) (sale.Voucher, map[string]sale.Order, error) {
	return s.standing(ctx, Rows{IDs: []int64{voucherID}}, userIDs)
}

// StandingUnlessBusy is [Store.Standing] without the wait. A voucher whose row is
// held is not found.
func (s *Store) StandingUnlessBusy(ctx context.Context, voucherID int64, userIDs []string) (sale.Voucher, map[string]sale.Order, error) {
	return s.standing(ctx, Rows{IDs: []int64{voucherID}, SkipBusy: true}, userIDs)
}

func (s *Store) standing(ctx context.Context, row Rows, userIDs []string) (voucher sale.Voucher, byUser map[string]sale.Order, err error) {
	err = s.orders.run(ctx, func(db *gorm.DB) error {
		// Each statement is its own transaction, so the lock ends with the read.
		alone := Tx{db: db, clock: s.clock}
		vouchers, err := alone.LockVouchers(row)
		if err != nil {
			return err
		}
		if len(vouchers) == 0 {
			return sale.ErrVoucherNotFound
		}
		if voucher = *vouchers[row.IDs[0]]; len(userIDs) == 0 {
			return nil
		}

		buyers := make([]sale.Buyer, len(userIDs))
		for i, userID := range userIDs {
			buyers[i] = sale.Buyer{UserID: userID, VoucherID: voucher.ID}
		}
		orders, err := alone.OrdersOf(buyers)
		byUser = make(map[string]sale.Order, len(orders))
		for buyer, order := range orders {
			byUser[buyer.UserID] = order
		}
		return err
	})
	return voucher, byUser, err
}

// Owners returns up to limit of the users who have an order for a voucher.
func (s *Store) Owners(ctx context.Context, voucherID int64, limit int) (userIDs []string, err error) {
	err = s.orders.run(ctx, func(db *gorm.DB) error {
		return db.Raw("SELECT user_id FROM "+ordersByVoucher+" WHERE voucher_id = ? LIMIT ?", voucherID, limit).Scan(&userIDs).Error
	})
	return userIDs, err
}
