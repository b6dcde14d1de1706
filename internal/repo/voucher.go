package repo

import (
	"context"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/seckill/seckill/internal/sale"
)

var forUpdate = clause.Locking{Strength: clause.LockingStrengthUpdate}

// A voucherRow is a voucher with the clock as the same statement read it.
type voucherRow struct {
	sale.Voucher
	Clock int64
}

func (r voucherRow) voucher() sale.Voucher {
	r.AsOf = fromClock(r.Clock)
	return r.Voucher
}

func findVouchers(query *gorm.DB, clock string) ([]sale.Voucher, error) {
	var rows []voucherRow
	err := query.Select(untilDeadline(query) + "*, " + clock + " AS clock").Find(&rows).Error
	vouchers := make([]sale.Voucher, len(rows))
	for i, row := range rows {
		vouchers[i] = row.voucher()
	}
	return vouchers, err
}

func findVoucher(query *gorm.DB, clock string) (sale.Voucher, error) {
	vouchers, err := findVouchers(query.Table("voucher"), clock)
	if err != nil {
		return sale.Voucher{}, err
	}
	if len(vouchers) == 0 {
		return sale.Voucher{}, sale.ErrVoucherNotFound
	}
	return vouchers[0], nil
}

// Vouchers returns those of the given vouchers that exist.
func (s *Store) Vouchers(ctx context.Context, ids []int64) (vouchers []sale.Voucher, err error) {
	err = s.orders.run(ctx, func(db *gorm.DB) (err error) {
		vouchers, err = findVouchers(db.Table("voucher").Where("id IN ?", ids), s.clock)
		return err
	})
	return vouchers, err
}

// VoucherByRef finds a voucher by its external reference. It waits for one whose
// creation is still committing.
func (s *Store) VoucherByRef(ctx context.Context, ref string) (voucher sale.Voucher, err error) {
	err = s.orders.run(ctx, func(db *gorm.DB) (err error) {
		voucher, err = findVoucher(db.Clauses(forUpdate).Where("external_ref = ?", ref), s.clock)
		return err
	})
	return voucher, err
}

// CreateVoucher stores v and returns it with its ID. If its external reference
// is taken, it returns the voucher that has it. If v brings an ID that is
// taken, it stores nothing.
func (s *Store) CreateVoucher(ctx context.Context, v sale.Voucher) (created sale.Voucher, err error) {
	pauses := retryPauses
	if v.ID == 0 && v.ExternalRef == nil {
		pauses = nil // a second attempt could not recognise the first
	}
	err = s.transact(ctx, pauses, func(tx Tx) (err error) {
		created = v
		err = tx.db.Table("voucher").Omit("AsOf").Clauses(clause.OnConflict{DoNothing: true}).Create(&created).Error
		if err == nil && v.ExternalRef != nil {
			created, err = findVoucher(tx.db.Where("external_ref = ?", *v.ExternalRef), s.clock)
		}
		return err
	})
	return created, err
}

// LockVoucher reads a voucher and holds its row until the transaction ends.
func (tx Tx) LockVoucher(id int64) (sale.Voucher, error) {
	return findVoucher(tx.db.Clauses(forUpdate).Where("id = ?", id), tx.clock)
}

// ReturnStock puts n units back on sale.
func (tx Tx) ReturnStock(voucherID, n int64) error {
	return matched(1, tx.db.Exec("UPDATE voucher SET stock = stock + ? WHERE id = ?", n, voucherID))
}

// WriteOffUnit takes a sold unit out of the sale for good.
func (tx Tx) WriteOffUnit(voucherID int64) error {
	return matched(1, tx.db.Exec("UPDATE voucher SET total = total - 1 WHERE id = ?", voucherID))
}

// SaveVoucher writes the terms and counts of a voucher that tx has locked.
func (tx Tx) SaveVoucher(v sale.Voucher) error {
	return matched(1, tx.db.Table("voucher").Where("id = ?", v.ID).Updates(map[string]any{
		"title":              v.Title,
		"stock":              v.Stock,
		"total":              v.Total,
		"price_cents":        v.PriceCents,
		"paused":             v.Paused,
		"begin_time":         v.BeginTime,
		"end_time":           v.EndTime,
		"pay_within_seconds": v.PayWithinSeconds,
		"updated_at":         v.UpdatedAt,
	}))
}
