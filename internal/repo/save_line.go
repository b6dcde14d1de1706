package repo

import (
	"fmt"
	"maps"
	"slices"

	"gorm.io/gorm"

	"github.com/seckill/seckill/internal/sale"
)

// saveLines writes what happened in the lines. Entries come before the ends of their waits, as they may be the same.
func saveLines(tx *gorm.DB, changes sale.Changes) error {
	if err := updateLines(tx, changes.Lines); err != nil {
		return fmt.Errorf("update lines: %w", err)
	}
	if err := insertEntries(tx, changes.Entered); err != nil {
		return fmt.Errorf("insert entries: %w", err)
	}
	if err := endWaits(tx, changes.Left); err != nil {
		return fmt.Errorf("update entries: %w", err)
	}
	if err := insertRanks(tx, changes.Ranked); err != nil {
		return fmt.Errorf("insert ranks: %w", err)
	}
	return nil
}

// updateLines fails unless each line is at the stage that was read, so nobody enters a draw that has closed.
func updateLines(tx *gorm.DB, lines map[int64]sale.LineChange) error {
	ids := slices.Collect(maps.Keys(lines))
	var args []any
	each := func(value func(sale.LineChange) any) string {
		for _, id := range ids {
			args = append(args, id, value(lines[id]))
		}
		return caseOf("id", len(ids))
	}
	update := "UPDATE " + vouchersByID +
		" SET line_stage = " + each(func(c sale.LineChange) any { return string(c.After.Stage) }) +
		", line_entries = " + each(func(c sale.LineChange) any { return c.After.Entries }) +
		", line_waiting = " + each(func(c sale.LineChange) any { return c.After.Waiting }) +
		", line_ranked = " + each(func(c sale.LineChange) any { return c.After.Ranked }) +
		", line_next = " + each(func(c sale.LineChange) any { return c.After.Next }) +
		" WHERE line_stage = " + each(func(c sale.LineChange) any { return string(c.Before.Stage) }) + " AND id IN ?"
	return matched(len(ids), tx.Exec(update, append(args, ids)...))
}

// insertEntries is failed by uk_voucher_user if any of the users has entered, and by the primary
// key if two IDs hash to one place. The next attempt then makes other IDs.
func insertEntries(tx *gorm.DB, entries []sale.Entry) error {
	if len(entries) == 0 {
		return nil
	}
	args := make([]any, 0, 6*len(entries))
	for _, e := range entries {
		args = append(args, e.VoucherID, e.Place, e.ID, e.UserID, e.Person, e.CreatedAt)
	}
	return tx.Exec("INSERT INTO seckill_entry (voucher_id, place, id, user_id, person, created_at) VALUES "+
		repeat("(?,?,?,?,?,?)", ",", len(entries)), args...).Error
}

func endWaits(tx *gorm.DB, entries []sale.Entry) error {
	byStatus := map[sale.EntryStatus][]sale.Entry{}
	for _, entry := range entries {
		byStatus[entry.Status] = append(byStatus[entry.Status], entry)
	}
	for status, group := range byStatus {
		args, places := []any{string(status)}, map[int64][]int64{}
		for _, entry := range group {
			args = append(args, entry.ID, entry.OrderID)
			places[entry.VoucherID] = append(places[entry.VoucherID], entry.Place)
		}
		for voucherID, own := range places {
			args = append(args, voucherID, own)
		}
		update := tx.Exec("UPDATE "+entriesByPlace+" SET status = ?, order_id = "+caseOf("id", len(group))+
			" WHERE status = 'waiting' AND ("+repeat("voucher_id = ? AND place IN ?", " OR ", len(places))+")", args...)
		if err := matched(len(group), update); err != nil {
			return err
		}
	}
	return nil
}

func insertRanks(tx *gorm.DB, ranks []sale.Ranked) error {
	if len(ranks) == 0 {
		return nil
	}
	args := make([]any, 0, 3*len(ranks))
	for _, r := range ranks {
		args = append(args, r.VoucherID, r.Place, r.Rank)
	}
	return tx.Exec("INSERT INTO seckill_rank (voucher_id, place, line_rank) VALUES "+repeat("(?,?,?)", ",", len(ranks)), args...).Error
}
