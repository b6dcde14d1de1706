package repo

import (
	"cmp"
	"context"
	"slices"

	"gorm.io/gorm"

	"github.com/seckill/seckill/internal/sale"
	"github.com/seckill/seckill/internal/vitess"
)

// Orders returns those of the given orders that exist. With an error, it may have some.
func (s *Store) Orders(ctx context.Context, ids []string) ([]sale.Order, error) {
	routesOf := func(id string) []vitess.Route {
		if slot, found := sale.SlotOfOrder(id); found {
			return s.layout.Around(slot)
		}
		return s.layout.Each()
	}
	return askOwners(ctx, s.salePool, ids, routesOf, "read orders", func(db *gorm.DB, ids []string) (orders []sale.Order, err error) {
		err = db.Table(ordersByID).Select("*").Where("id IN ?", ids).Find(&orders).Error
		return orders, err
	})
}

// Owners returns up to limit of the users who have an order for a voucher.
func (s *Store) Owners(ctx context.Context, voucherID int64, limit int) (userIDs []string, err error) {
	err = s.salePool.run(ctx, s.toVoucher(voucherID), "read owners", func(db *gorm.DB) error {
		return db.Raw("SELECT user_id FROM "+ordersByVoucher+" WHERE voucher_id = ? LIMIT ?", voucherID, limit).Scan(&userIDs).Error
	})
	return userIDs, err
}

// DueOrders returns one page of the unpaid orders whose deadline has passed, from the shards that are up.
func (s *Store) DueOrders(ctx context.Context, q sale.DueQuery) ([]sale.DueOrder, error) {
	due, err := askEach(ctx, s.salePool, s.layout.Live(), "find due orders", func(db *gorm.DB) (due []sale.DueOrder, err error) {
		db = db.Table(ordersNotByVoucher).Select(byPayment+"id, voucher_id, expires_at").
			Where("payment_ref IS NULL AND status = ? AND expires_at <= ?", sale.Unpaid, q.By)
		if q.After.ID != "" {
			db = db.Where("expires_at > ? OR expires_at = ? AND id > ?", q.After.ExpiresAt, q.After.ExpiresAt, q.After.ID)
		}
		if len(q.ExceptVouchers) > 0 {
			db = db.Where("voucher_id NOT IN ?", q.ExceptVouchers)
		}
		err = db.Order("expires_at, id").Limit(q.Limit).Find(&due).Error
		return due, err
	})
	slices.SortFunc(due, func(a, b sale.DueOrder) int { return cmp.Or(a.ExpiresAt.Compare(b.ExpiresAt), cmp.Compare(a.ID, b.ID)) })
	return due[:min(len(due), q.Limit)], err
}

// lockOrders adds to a ledger that has its vouchers.
func (s *Store) lockOrders(db *gorm.DB, rows Rows, ledger *sale.Ledger) error {
	var ids []string
	for _, key := range rows.Orders {
		// Otherwise two writes could each hold half of what the other needs.
		if key.VoucherID == 0 || ledger.Vouchers[key.VoucherID] != nil {
			ids = append(ids, key.ID)
		}
	}
	if len(ids) == 0 {
		return nil
	}
	if len(ledger.Vouchers) > 0 {
		rows.IfHeld = Skip
	}
	var locked []struct {
		sale.Order
		Clock int64
	}
	err := s.forUpdate(db.Table(ordersByID).Where("id IN ?", ids).Order("id"), rows.IfHeld).Find(&locked).Error
	for _, row := range locked {
		ledger.Orders[row.ID], ledger.Now = row.Order, fromClock(row.Clock)
	}
	return err
}
