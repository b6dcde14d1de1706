package repo

import (
	"context"
	"errors"
	"fmt"
	"time"

	"gorm.io/gorm"

	"github.com/seckill/seckill/internal/mysqlpool"
	"github.com/seckill/seckill/internal/sale"
)

// Rows names what a [sale.Ledger] is to hold. They are locked in a fixed order,
// so writes cannot deadlock: vouchers, their campaigns and then orders, each by its key.
//
// They must have one [Shard]. With [Skip], any that no longer do look held.
type Rows struct {
	Vouchers   []int64
	VoucherRef *string // in place of Vouchers: the one with this external reference
	Campaign   string  // besides the vouchers' own: the one that a new voucher joins
	Orders     []OrderKey
	Buyers     []sale.Buyer   // whose orders and entries to look up
	Lines      []int64        // of the vouchers, those whose line is to take a step
	Payments   []sale.Payment // of those orders, which may have been refused before

	// IfHeld says what to do about a row that another transaction holds. Beside a
	// voucher a held order is always skipped: the whole sale would wait with it.
	IfHeld IfHeld

	// Within is a campaign to wait for before all else. IfHeld must then be [Skip], to keep the order of waits.
	Within       string
	IfWithinHeld IfHeld

	toWrite    bool
	reservedID int64 // for a new voucher, where it must be known before the transaction
}

// An OrderKey names an order. With a voucher's ID, it is locked only if that voucher is.
type OrderKey struct {
	ID        string
	VoucherID int64
}

// Read fills a ledger outside any transaction, so each lock ends with its
// statement. Unlike a plain read, it cannot miss a COMMIT that is under way.
// It leaves out campaigns and seats. With [Skip], a missing row proves nothing, not even that the primary was asked.
func (s *Store) Read(ctx context.Context, rows Rows) (*sale.Ledger, error) {
	shard, err := s.layout.locate(ctx, &rows)
	if err != nil {
		return nil, err
	}
	read := func(ctx context.Context) (*sale.Ledger, error) {
		return ask(ctx, s.salePool, shard, "read", func(db *gorm.DB) (*sale.Ledger, error) { return s.lock(db, rows) })
	}
	// A refused crowd waits for this read. As in Write, only a second attempt lets the pool ask for the primary.
	if rows.isOneQuickStatement() {
		quick, cancel := mysqlpool.InPlaceOfCheck(ctx)
		defer cancel()
		if ledger, err := read(quick); !errors.Is(err, sale.ErrUnavailable) {
			return ledger, err
		}
	}
	return read(ctx)
}

func (r Rows) isOneQuickStatement() bool {
	return r.IfHeld == Skip && r.Within == "" && len(r.Orders)+len(r.Buyers)+len(r.Lines) == 0
}

func (s *Store) lock(db *gorm.DB, rows Rows) (*sale.Ledger, error) {
	ledger := &sale.Ledger{Vouchers: map[int64]*sale.Voucher{}, Orders: map[string]sale.Order{}}
	if rows.Within != "" {
		if err := s.lockCampaignRows(db, []string{rows.Within}, rows.IfWithinHeld, ledger); err != nil {
			return nil, fmt.Errorf("lock the campaign: %w", rows.IfWithinHeld.explain(err))
		}
	}
	if err := s.lockVouchers(db, rows, ledger); err != nil {
		return nil, fmt.Errorf("lock vouchers: %w", rows.IfHeld.explain(err))
	}
	if rows.toWrite {
		if err := s.lockCampaigns(db, rows, ledger); err != nil {
			return nil, fmt.Errorf("lock campaigns: %w", rows.IfHeld.explain(err))
		}
	}
	if len(rows.Orders) > 0 {
		if err := s.lockOrders(db, rows, ledger); err != nil {
			return nil, fmt.Errorf("lock orders: %w", rows.IfHeld.explain(err))
		}
		if err := findRefused(db, rows.Payments, ledger); err != nil {
			return nil, fmt.Errorf("look up refused payments: %w", err)
		}
	}
	if len(rows.Lines) > 0 {
		if err := findLineWork(db, rows.Lines, ledger); err != nil {
			return nil, fmt.Errorf("read the lines: %w", err)
		}
	}
	// While the voucher's row is ours nobody else can be placing an order, so this
	// check is exact even if a buyer's lock has failed.
	if err := findOwned(db, withHeads(rows.Buyers, ledger), ledger); err != nil {
		return nil, fmt.Errorf("look up the buyers' orders: %w", err)
	}
	if err := findEntries(db, rows.Buyers, ledger); err != nil {
		return nil, fmt.Errorf("look up the buyers' entries: %w", err)
	}

	if rows.toWrite {
		if err := findSeats(db, rows.Buyers, ledger); err != nil {
			return nil, fmt.Errorf("look up seats: %w", err)
		}
	}
	if ledger.Now.IsZero() && rows.IfHeld != Skip { // no row told the time, and a new one will need it
		var err error
		if ledger.Now, err = readClock(db, s.engine.primaryClock); err != nil {
			return nil, fmt.Errorf("read the clock: %w", err)
		}
	}
	if ledger.Now.Equal(fromClock(0)) {
		return nil, errDemoted
	}
	for _, voucher := range ledger.Vouchers {
		voucher.AsOf = ledger.Now
	}
	return ledger, nil
}

func (s *Store) lockVouchers(db *gorm.DB, rows Rows, ledger *sale.Ledger) error {
	switch {
	case rows.VoucherRef != nil:
		db = db.Table("voucher").Where("external_ref = ?", *rows.VoucherRef)
	case len(rows.Vouchers) > 0:
		db = db.Table(vouchersByID).Where("id IN ?", rows.Vouchers).Order("id")
	default:
		return nil
	}
	vouchers, err := findVouchers(s.forUpdate(db, rows.IfHeld))
	for _, voucher := range vouchers {
		ledger.Vouchers[voucher.ID], ledger.Now = &voucher, voucher.AsOf
	}
	return err
}

// findVouchers runs a query that selects the clock with each row.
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

func findOwned(db *gorm.DB, buyers []sale.Buyer, ledger *sale.Ledger) error {
	ledger.Owned = make(map[sale.Owner]sale.Order, len(buyers))
	users := map[int64][]string{}
	for _, buyer := range buyers {
		if ledger.Vouchers[buyer.VoucherID] != nil {
			users[buyer.VoucherID] = append(users[buyer.VoucherID], buyer.UserID)
		}
	}
	if len(users) == 0 {
		return nil
	}
	var orders []sale.Order
	where, args := matchUsers(users)
	err := db.Raw("SELECT "+byUser+"* FROM "+ordersNotByVoucher+" WHERE "+where, args...).Find(&orders).Error
	for _, order := range orders {
		ledger.Owned[order.Owner()] = order
	}
	return err
}

func matchUsers(users map[int64][]string) (where string, args []any) {
	for voucherID, userIDs := range users {
		args = append(args, voucherID, userIDs)
	}
	return repeat("voucher_id = ? AND user_id IN ?", " OR ", len(users)), args
}

func fromClock(micros int64) time.Time { return time.UnixMicro(micros).UTC() }
