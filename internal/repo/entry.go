package repo

import (
	"context"

	"gorm.io/gorm"

	"github.com/seckill/seckill/internal/sale"
)

// withRanks follows the table of entries in a query that needs their ranks.
const withRanks = " LEFT JOIN " + ranksByPlace + " USING (voucher_id, place)"

// Entries returns the entries of those of the given owners who have one.
func (s *Store) Entries(ctx context.Context, owners []sale.Owner) (entries map[sale.Owner]sale.Entry, err error) {
	users := map[int64][]string{}
	for _, owner := range owners {
		users[owner.VoucherID] = append(users[owner.VoucherID], owner.UserID)
	}
	err = s.salePool.run(ctx, "read entries", func(db *gorm.DB) (err error) {
		entries, err = entriesOf(db, users)
		return err
	})
	return entries, err
}

// ListDraw returns one page of the entries that were in a draw.
func (s *Store) ListDraw(ctx context.Context, q sale.DrawQuery) (page sale.Page[sale.Entry], err error) {
	err = s.reportPool.run(ctx, "list a draw", func(db *gorm.DB) error {
		var entries []sale.Entry
		err := inDraw(db.Table(entriesByPlace+withRanks), q.VoucherID, q.FromPlace).
			Select("id, status, place, line_rank").Limit(q.Limit + 1).Find(&entries).Error
		page = pageOf(entries, q.Limit)
		return err
	})
	return page, err
}

func inDraw(db *gorm.DB, voucherID, fromPlace int64) *gorm.DB {
	return db.Where("voucher_id = ? AND place >= ? AND place < ?", voucherID, fromPlace, int64(sale.EndOfDraw)).Order("place")
}

// findEntries adds to a ledger that has its vouchers. Their locks make it exact.
func findEntries(db *gorm.DB, buyers []sale.Buyer, ledger *sale.Ledger) (err error) {
	users := map[int64][]string{}
	for _, buyer := range buyers {
		if voucher := ledger.Vouchers[buyer.VoucherID]; voucher != nil && voucher.Line.Entries > 0 {
			users[buyer.VoucherID] = append(users[buyer.VoucherID], buyer.UserID)
		}
	}
	ledger.Entries, err = entriesOf(db, users)
	return err
}

func entriesOf(db *gorm.DB, usersByVoucher map[int64][]string) (map[sale.Owner]sale.Entry, error) {
	byOwner := map[sale.Owner]sale.Entry{}
	if len(usersByVoucher) == 0 {
		return byOwner, nil
	}
	var entries []sale.Entry
	where, args := matchUsers(usersByVoucher)
	err := db.Raw("SELECT * FROM "+entriesByUser+withRanks+" WHERE "+where, args...).Find(&entries).Error
	for _, entry := range entries {
		byOwner[entry.Owner()] = entry
	}
	return byOwner, err
}
