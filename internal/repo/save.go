package repo

import (
	"fmt"
	"slices"
	"strings"

	"gorm.io/gorm"

	"github.com/seckill/seckill/internal/sale"
)

// save writes all that a transaction changed, in a few statements however many
// rows there are. Units come back before others are taken, as they may be the same.
func (s *Store) save(tx *gorm.DB, changes sale.Changes, rows Rows) error {
	if err := s.saveVouchers(tx, changes, rows.reservedID); err != nil {
		return err
	}
	if len(changes.Moved) > 0 {
		if err := s.saveMoves(tx, changes.Moved, rows.IfHeld); err != nil {
			return err
		}
	}
	if err := saveRefused(tx, changes.Refused); err != nil {
		return err
	}
	if err := s.saveSeats(tx, changes.Vacated, changes.Seated); err != nil {
		return err
	}
	if len(changes.Lines) == 0 {
		return saveNewOrders(tx, changes.Placed)
	}
	// One line that is blocked would otherwise stop all that share its transaction, at every turn.
	return s.limitingGapWaits(tx, rows.IfHeld, func() error {
		if err := saveLines(tx, changes); err != nil {
			return err
		}
		return saveNewOrders(tx, changes.Placed)
	})
}

// saveNewOrders takes the units and inserts their orders. The rules have already
// checked all this under the voucher's row; here the database checks it again.
func saveNewOrders(tx *gorm.DB, orders []sale.Order) error {
	if len(orders) == 0 {
		return nil
	}
	now, sold := orders[0].CreatedAt, map[int64]int{}
	for _, order := range orders {
		sold[order.VoucherID]++
	}
	for units, voucherIDs := range keysByValue(sold) { // one turn, unless the batch spans vouchers
		decrement := tx.Exec(`
			UPDATE `+vouchersByID+` SET stock = stock - ?, last_order_at = ?
			WHERE id IN ? AND stock >= ?
			  AND NOT paused AND begin_time <= ? AND (end_time IS NULL OR end_time > ?)`,
			units, now, voucherIDs, units, now, now)
		if err := matched(len(voucherIDs), decrement); err != nil {
			return fmt.Errorf("take stock: %w", err)
		}
	}

	// The index uk_user_voucher fails this if any of the users already has an order.
	columns, values, args := orderValues(orders)
	if err := tx.Exec("INSERT INTO voucher_order ("+columns+") VALUES "+values, args...).Error; err != nil {
		return fmt.Errorf("insert orders: %w", err)
	}
	return nil
}

// orderValues leaves to their defaults the columns that none of the orders uses.
func orderValues(orders []sale.Order) (columns, values string, args []any) {
	columns, row := "id, user_id, voucher_id, price_cents, expires_at, created_at, updated_at", "(?,?,?,?,?,?,?)"
	needsMore := slices.ContainsFunc(orders, func(o sale.Order) bool { return o.Currency != "" || o.Person != "" || o.PaidAt != nil })
	if needsMore {
		columns, row = columns+", currency, person, status, paid_at", "(?,?,?,?,?,?,?,?,?,?,?)"
	}
	args = make([]any, 0, strings.Count(row, "?")*len(orders))
	for _, o := range orders {
		args = append(args, o.ID, o.UserID, o.VoucherID, o.PriceCents, o.ExpiresAt, o.CreatedAt, o.UpdatedAt)
		if needsMore {
			args = append(args, o.Currency, o.Person, string(o.Status), o.PaidAt)
		}
	}
	return columns, repeat(row, ",", len(orders)), args
}

// matched checks that a conditional write found all of its rows.
func matched(rows int, result *gorm.DB) error {
	if result.Error == nil && result.RowsAffected != int64(rows) {
		return errOvertaken
	}
	return result.Error
}

// keysByValue groups the rows that change alike, so that they share a statement.
func keysByValue[K, V comparable](changes map[K]V) map[V][]K {
	groups := map[V][]K{}
	for key, value := range changes {
		groups[value] = append(groups[value], key)
	}
	return groups
}

// caseOf takes a key and a value for each of n rows, so that they can share an UPDATE.
func caseOf(key string, n int) string {
	return "CASE " + key + " " + repeat("WHEN ? THEN ?", " ", n) + " END"
}

func repeat(sql, separator string, n int) string {
	return strings.TrimSuffix(strings.Repeat(sql+separator, n), separator)
}
