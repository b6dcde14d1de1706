package repo

import (
	"context"
	"fmt"
	"time"

	"gorm.io/gorm"

	"github.com/seckill/seckill/internal/sale"
)

// Rows names what a [sale.Ledger] is to hold. They are locked in a fixed order,
// so writes cannot deadlock: vouchers and then orders, each by ID.
type Rows struct {
	Vouchers   []int64
	VoucherRef *string // in place of Vouchers: the one with this external reference
	Orders     []string
	Buyers     []sale.Buyer // whose orders to look up

	// IfHeld says what to do about a row that another transaction holds. Beside a
	// voucher a held order is always skipped: the whole sale would wait with it.
	IfHeld IfHeld
}

// Read fills a ledger outside any transaction, so each lock ends with its
// statement. Unlike a plain read, it cannot miss a COMMIT that is under way.
func (s *Store) Read(ctx context.Context, rows Rows) (ledger *sale.Ledger, err error) {
	err = s.salePool.run(ctx, "read", func(db *gorm.DB) (err error) {
		ledger, err = s.lock(db, rows)
		return err
	})
	return ledger, err
}

func (s *Store) lock(db *gorm.DB, rows Rows) (*sale.Ledger, error) {
	vouchers, err := s.lockVouchers(db, rows)
	if err != nil {
		return nil, fmt.Errorf("lock vouchers: %w", rows.IfHeld.explain(err))
	}
	orders, err := s.lockOrders(db, rows)
	if err != nil {
		return nil, fmt.Errorf("lock orders: %w", rows.IfHeld.explain(err))
	}
	// While the voucher's row is ours nobody else can be placing an order, so this
	// check is exact even if a buyer's lock has failed.
	owned, err := ordersOf(db, rows.Buyers)
	if err != nil {
		return nil, fmt.Errorf("look up the buyers' orders: %w", err)
	}

	ledger := &sale.Ledger{Vouchers: map[int64]*sale.Voucher{}, Orders: map[string]sale.Order{}, Owned: owned}
	if ledger.Now, err = s.timeOfLastLock(db, vouchers, orders); err != nil {
		return nil, fmt.Errorf("read the clock: %w", err)
	}
	for _, voucher := range vouchers {
		voucher.AsOf = ledger.Now
		ledger.Vouchers[voucher.ID] = &voucher
	}
	for _, row := range orders {
		ledger.Orders[row.ID] = row.Order
	}
	return ledger, nil
}

func (s *Store) lockVouchers(db *gorm.DB, rows Rows) ([]sale.Voucher, error) {
	switch {
	case rows.VoucherRef != nil:
		db = db.Table("voucher").Where("external_ref = ?", *rows.VoucherRef)
	case len(rows.Vouchers) > 0:
		db = db.Table(vouchersByID).Where("id IN ?", rows.Vouchers).Order("id")
	default:
		return nil, nil
	}
	return findVouchers(s.forUpdate(db, rows.IfHeld))
}

// findVouchers runs a query that selects [Store.rowAndClock].
func findVouchers(query *gorm.DB) ([]sale.Voucher, error) {
	var rows []struct {
		sale.Voucher
		Clock int64
	}
	err := query.Find(&rows).Error
	vouchers := make([]sale.Voucher, len(rows))
	for i, row := range rows {
		row.AsOf = fromClock(row.Clock)
		vouchers[i] = row.Voucher
	}
	return vouchers, err
}

// An orderRow is an order with the clock as the same statement read it.
type orderRow struct {
	sale.Order
	Clock int64
}

func (s *Store) lockOrders(db *gorm.DB, rows Rows) (orders []orderRow, err error) {
	if len(rows.Orders) == 0 {
		return nil, nil
	}
	if len(rows.Vouchers) > 0 {
		rows.IfHeld = Skip
	}
	err = s.forUpdate(db.Table(ordersByID).Where("id IN ?", rows.Orders).Order("id"), rows.IfHeld).Find(&orders).Error
	return orders, err
}

func ordersOf(db *gorm.DB, buyers []sale.Buyer) (map[sale.Buyer]sale.Order, error) {
	owned := make(map[sale.Buyer]sale.Order, len(buyers))
	if len(buyers) == 0 {
		return owned, nil
	}
	users := map[int64][]string{}
	for _, buyer := range buyers {
		users[buyer.VoucherID] = append(users[buyer.VoucherID], buyer.UserID)
	}
	var args []any
	for voucherID, userIDs := range users {
		args = append(args, voucherID, userIDs)
	}
	var orders []sale.Order
	err := db.Raw("SELECT "+byUser+"* FROM "+ordersNotByVoucher+" WHERE "+
		repeat("voucher_id = ? AND user_id IN ?", " OR ", len(users)), args...).Find(&orders).Error
	for _, order := range orders {
		owned[order.Buyer()] = order
	}
	return owned, err
}

func (s *Store) timeOfLastLock(db *gorm.DB, vouchers []sale.Voucher, orders []orderRow) (time.Time, error) {
	switch {
	case len(orders) > 0:
		return fromClock(orders[len(orders)-1].Clock), nil
	case len(vouchers) > 0:
		return vouchers[len(vouchers)-1].AsOf, nil
	default:
		return s.now(db)
	}
}
