package repo

import (
	"cmp"
	"context"
	"database/sql"
	"slices"

	"gorm.io/gorm"

	"github.com/seckill/seckill/internal/sale"
)

// One transaction ranks or serves this many entries, over all of its lines. They
// bound its memory, and how long it keeps the vouchers' rows from others.
const (
	rankStep  = 5000
	serveStep = 500
)

// DueDraws returns up to limit of the vouchers whose draw is to be closed or ranked.
func (s *Store) DueDraws(ctx context.Context, limit int) ([]int64, error) {
	return s.dueVouchers(ctx, limit, "line_stage = 'ranking' OR line_stage = 'entering' AND draw_time <= @now")
}

// DueLines returns up to limit of the vouchers whose line is to be served, as
// [sale.Voucher.CanServeLine] has it, or whose draw is to be finished.
func (s *Store) DueLines(ctx context.Context, limit int) ([]int64, error) {
	return s.dueVouchers(ctx, limit, `
		line_stage = 'awarding' AND (end_time <= @now OR NOT paused AND begin_time <= @now) OR
		line_stage = 'queueing' AND (end_time IS NULL OR end_time > @now)
			AND line_waiting > 0 AND stock > 0 AND NOT paused AND begin_time <= @now`)
}

func (s *Store) dueVouchers(ctx context.Context, limit int, condition string) ([]int64, error) {
	shards := s.layout.Live()
	return askEach(ctx, s.salePool, shards, "find due lines", func(db *gorm.DB) (ids []int64, err error) {
		now, err := readClock(db, s.engine.clock)
		if err != nil {
			return nil, err
		}
		err = db.Table(vouchersByLine).Where(condition, sql.Named("now", now)).Limit(max(limit/len(shards), 1)).Pluck("id", &ids).Error
		return ids, err
	})
}

// findLineWork adds what each line's next step needs to a ledger that has its vouchers.
func findLineWork(db *gorm.DB, voucherIDs []int64, ledger *sale.Ledger) error {
	var toRank, toServe []*sale.Voucher
	for _, id := range voucherIDs {
		switch voucher := ledger.Vouchers[id]; {
		case voucher == nil:
		case voucher.Line.Stage == sale.Ranking:
			toRank = append(toRank, voucher)
		case voucher.CanServeLine():
			toServe = append(toServe, voucher)
		}
	}
	if err := findUnranked(db, toRank, ledger); err != nil {
		return err
	}
	return findHeads(db, toServe, ledger)
}

func findUnranked(db *gorm.DB, vouchers []*sale.Voucher, ledger *sale.Ledger) error {
	ledger.Unranked = map[int64][]int64{}
	for _, voucher := range vouchers {
		var places []int64
		err := inDraw(db.Table(entriesByPlace), voucher.ID, voucher.Line.Next).
			Limit(max(rankStep/len(vouchers), 1)).Pluck("place", &places).Error
		if err != nil {
			return err
		}
		ledger.Unranked[voucher.ID] = places
	}
	return nil
}

// findHeads reads more entries than there are units, since some may be passed over.
func findHeads(db *gorm.DB, vouchers []*sale.Voucher, ledger *sale.Ledger) error {
	if len(vouchers) == 0 {
		return nil
	}
	const head = `SELECT * FROM (
		SELECT * FROM ` + entriesByPlace + ` WHERE voucher_id = ? AND place >= ? AND status = 'waiting' ORDER BY place LIMIT ?
	) AS head`
	var args []any
	for _, voucher := range vouchers {
		args = append(args, voucher.ID, voucher.Line.Next, min(int64(max(serveStep/len(vouchers), 1)), voucher.Line.Waiting))
	}
	var entries []sale.Entry
	err := db.Raw(repeat(head, " UNION ALL ", len(vouchers)), args...).Find(&entries).Error

	slices.SortFunc(entries, func(a, b sale.Entry) int { return cmp.Compare(a.Place, b.Place) }) // a UNION keeps no order
	ledger.Heads = map[int64][]sale.Entry{}
	for _, entry := range entries {
		ledger.Heads[entry.VoucherID] = append(ledger.Heads[entry.VoucherID], entry)
	}
	return err
}

// withHeads returns the buyers, and those who are about to be offered a unit.
func withHeads(buyers []sale.Buyer, ledger *sale.Ledger) []sale.Buyer {
	buyers = slices.Clip(buyers)
	for _, heads := range ledger.Heads {
		for _, entry := range heads {
			buyers = append(buyers, sale.Buyer{UserID: entry.UserID, VoucherID: entry.VoucherID})
		}
	}
	return buyers
}
