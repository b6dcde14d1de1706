package repo

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"gorm.io/gorm"

	"github.com/seckill/seckill/internal/sale"
)

// A transition is what the orders of one UPDATE have in common.
type transition struct {
	event    sale.EventType
	from, to sale.Status
	version  int64 // the one that was read
	attempts int64
}

// saveMoves writes each order's next version, and moves the units that they gave up or took.
func (s *Store) saveMoves(tx *gorm.DB, moves []sale.Move, ifHeld IfHeld) error {
	if err := s.limitingGapWaits(tx, ifHeld, func() error { return updateOrders(tx, moves) }); err != nil {
		return err
	}
	return moveUnits(tx, moves)
}

// limitingGapWaits fails update with [ErrHeld] after the shortest wait that MySQL
// offers, unless the write was asked to wait. An order's new status goes into two
// indexes, whose gaps another session can lock, and SKIP LOCKED does not cover those.
func (s *Store) limitingGapWaits(tx *gorm.DB, ifHeld IfHeld, update func() error) error {
	if ifHeld == Wait || !s.engine.hasRowLocks {
		return update()
	}
	const setWait = "SET innodb_lock_wait_timeout = ?"
	if err := tx.Exec(setWait, 1).Error; err != nil {
		return fmt.Errorf("shorten the lock wait: %w", err)
	}
	err := update()
	if hasNumber(err, timeouts) {
		err = fmt.Errorf("save: %w", ErrHeld)
	}
	return errors.Join(err, tx.Exec(setWait, lockWaitSeconds(s.salePool.timeout)).Error)
}

func updateOrders(tx *gorm.DB, moves []sale.Move) error {
	groups := map[transition][]sale.Order{}
	for _, move := range moves {
		t := transition{
			event: move.After.LastChange, from: move.Before.Status, to: move.After.Status,
			version: move.Before.Version, attempts: move.After.Attempts,
		}
		groups[t] = append(groups[t], move.After)
	}
	// One order may have moved twice.
	byVersion := func(a, b transition) int { return cmp.Compare(a.version, b.version) }
	for _, t := range slices.SortedFunc(maps.Keys(groups), byVersion) {
		if err := updateGroup(tx, t, groups[t]); err != nil {
			return fmt.Errorf("save %s: %w", t.event, err)
		}
	}
	return nil
}

func updateGroup(tx *gorm.DB, t transition, orders []sale.Order) error {
	set := "status = ?, version = version + 1, last_change = ?, attempts = ?, updated_at = ?"
	args := []any{t.to, t.event, t.attempts, orders[0].UpdatedAt}
	setEach := func(column string, value func(sale.Order) any) {
		set += ", " + column + " = " + caseOf("id", len(orders))
		for _, order := range orders {
			args = append(args, order.ID, value(order))
		}
	}
	switch t.event {
	case sale.OrderPaid:
		set, args = set+", paid_at = ?", append(args, orders[0].PaidAt)
		setEach("payment_ref", func(o sale.Order) any { return o.PaymentRef })
	case sale.OrderRedeemed:
		set, args = set+", redeemed_at = ?", append(args, orders[0].RedeemedAt)
		setEach("redemption_ref", func(o sale.Order) any { return o.RedemptionRef })
	case sale.OrderReinstated, sale.OrderExtended:
		setEach("expires_at", func(o sale.Order) any { return o.ExpiresAt })
	}
	ids := make([]string, len(orders))
	for i, order := range orders {
		ids[i] = order.ID
	}
	return matched(len(ids), tx.Exec(
		"UPDATE "+ordersByID+" SET "+set+" WHERE id IN ? AND status = ? AND version = ?", append(args, ids, t.from, t.version)...))
}

func moveUnits(tx *gorm.DB, moves []sale.Move) error {
	type units struct{ restocked, writtenOff int }
	returned := map[int64]units{}
	for _, move := range moves {
		sum := returned[move.After.VoucherID]
		switch move.Unit {
		case sale.Kept:
			continue
		case sale.Restocked:
			sum.restocked++
		case sale.WrittenOff:
			sum.writtenOff++
		case sale.Retaken:
			sum.restocked--
		}
		returned[move.After.VoucherID] = sum
	}
	for sum, voucherIDs := range keysByValue(returned) {
		update := tx.Exec("UPDATE "+vouchersByID+" SET stock = stock + ?, total = total - ? WHERE id IN ? AND stock >= ?",
			sum.restocked, sum.writtenOff, voucherIDs, -sum.restocked)
		if err := matched(len(voucherIDs), update); err != nil {
			return fmt.Errorf("move stock: %w", err)
		}
	}
	return nil
}
