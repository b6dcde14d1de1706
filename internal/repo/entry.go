package repo

import (
	"context"

	"gorm.io/gorm"

	"github.com/seckill/seckill/internal/sale"
	"github.com/seckill/seckill/internal/vitess"
)

// withRanks follows the table of entries in a query that needs their ranks.
const withRanks = " LEFT JOIN " + ranksByPlace + " USING (voucher_id, place)"

// Entries returns the entries of those of the given owners who have one. With an error, it may have some.
func (s *Store) Entries(ctx context.Context, owners []sale.Owner) (map[sale.Owner]sale.Entry, error) {
	shardsOf := func(owner sale.Owner) []vitess.Route { return s.aroundVoucher(owner.VoucherID) }
	entries, err := askOwners(ctx, s.salePool, owners, shardsOf, "read entries", func(db *gorm.DB, owners []sale.Owner) ([]sale.Entry, error) {
		users := map[int64][]string{}
		for _, owner := range owners {
			users[owner.VoucherID] = append(users[owner.VoucherID], owner.UserID)
		}
		return entriesOf(db, users)
	})
	return byOwner(entries), err
}

// ListDraw returns one page of the entries that were in a draw.
func (s *Store) ListDraw(ctx context.Context, q sale.DrawQuery) (page sale.Page[sale.Entry], err error) {
	err = s.reportPool.run(ctx, s.toVoucher(q.VoucherID), "list a draw", func(db *gorm.DB) error {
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
func findEntries(db *gorm.DB, buyers []sale.Buyer, ledger *sale.Ledger) error {
	users := map[int64][]string{}
	for _, buyer := range buyers {
		if voucher := ledger.Vouchers[buyer.VoucherID]; voucher != nil && voucher.Line.Entries > 0 {
			users[buyer.VoucherID] = append(users[buyer.VoucherID], buyer.UserID)
		}
	}
	entries, err := entriesOf(db, users)
	ledger.Entries = byOwner(entries)
	return err
}

func entriesOf(db *gorm.DB, usersByVoucher map[int64][]string) (entries []sale.Entry, err error) {
	if len(usersByVoucher) == 0 {
		return nil, nil
	}
	where, args := matchUsers(usersByVoucher)
	err = db.Raw("SELECT * FROM "+entriesByUser+withRanks+" WHERE "+where, args...).Find(&entries).Error
	return entries, err
}

func byOwner(entries []sale.Entry) map[sale.Owner]sale.Entry {
	owned := make(map[sale.Owner]sale.Entry, len(entries))
	for _, entry := range entries {
		owned[entry.Owner()] = entry
	}
	return owned
}
