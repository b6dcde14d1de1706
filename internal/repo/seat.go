package repo

import (
	"fmt"

	"gorm.io/gorm"

	"github.com/seckill/seckill/internal/sale"
)

// findSeats adds to a ledger that has its vouchers, campaigns and orders. Their locks make it exact.
func findSeats(db *gorm.DB, buyers []sale.Buyer, ledger *sale.Ledger) error {
	seats := ledger.SeatsAtStake(buyers)
	if len(seats) == 0 {
		return nil
	}
	var taken []struct {
		sale.Seat
		OrderID string
	}
	where, args := matchSeats(seats)
	err := db.Raw("SELECT * FROM "+seatsByKey+" WHERE "+where, args...).Find(&taken).Error
	ledger.Seats = make(map[sale.Seat]string, len(seats))
	for _, row := range taken {
		ledger.Seats[row.Seat] = row.OrderID
	}
	return err
}

// saveSeats frees seats before it fills any, as they may be the same. The primary key
// fails the insert if another order has one, which the rules have already checked.
func (s *Store) saveSeats(tx *gorm.DB, vacated []sale.Seat, seated map[sale.Seat]string) error {
	if len(vacated) > 0 {
		where, args := matchSeats(vacated)
		if err := matched(len(vacated), tx.Exec(s.engine.deleteFrom("seckill_seat")+" WHERE "+where, args...)); err != nil {
			return fmt.Errorf("free seats: %w", err)
		}
	}
	if len(seated) == 0 {
		return nil
	}
	args := make([]any, 0, 4*len(seated))
	for seat, orderID := range seated {
		args = append(args, seat.Slot, seat.Scope, seat.Person, orderID)
	}
	err := tx.Exec("INSERT INTO seckill_seat (slot, scope, person, order_id) VALUES "+repeat("(?,?,?,?)", ",", len(seated)), args...).Error
	if err != nil {
		return fmt.Errorf("take seats: %w", err)
	}
	return nil
}

func matchSeats(seats []sale.Seat) (where string, args []any) {
	people := map[sale.Seat][]string{}
	for _, seat := range seats {
		scope := sale.Seat{Slot: seat.Slot, Scope: seat.Scope}
		people[scope] = append(people[scope], seat.Person)
	}
	for scope, persons := range people {
		args = append(args, scope.Slot, scope.Scope, persons)
	}
	return repeat("slot = ? AND scope = ? AND person IN ?", " OR ", len(people)), args
}
