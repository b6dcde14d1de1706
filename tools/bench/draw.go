package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/seckill/seckill/loadtest/driver"
	"github.com/seckill/seckill/loadtest/report"
	"github.com/seckill/seckill/tools/harness"
)

const (
	entriesPerUnit = 100
	drawPatience   = 5 * time.Minute
)

// runDraw fills a draw through the API, with --draw-entries over a divisor, and draws
// it beside a rush on another sale. With askers, its entrants keep asking for the result.
func runDraw(divisor int64, askers bool) load {
	return func(ctx context.Context, d *deployment) (figures, error) {
		size := d.DrawEntries / divisor
		draw, err := d.openSale(ctx, driver.Terms{Stock: size / entriesPerUnit, DrawTime: time.Now().AddDate(0, 0, 1)})
		if err != nil {
			return nil, err
		}
		result := figures{}
		if err := d.fillDraw(ctx, draw.VoucherID, size, result); err != nil {
			return nil, err
		}
		// A new process has only the draw and the rush to account for its memory.
		if err := errors.Join(d.drain(), d.services[0].Restart(ctx), d.warmUp(ctx)); err != nil {
			return nil, err
		}
		result[rateBefore], err = d.besideARush(ctx, func() error { time.Sleep(d.Duration); return nil })
		if err != nil {
			return nil, err
		}
		timed := func() (err error) {
			result[rate], err = d.besideARush(ctx, func() error { return d.timeDraw(ctx, draw.VoucherID, result) })
			return err
		}
		if askers {
			err = d.besideAskers(ctx, draw.VoucherID, result, timed)
		} else {
			err = timed()
		}
		if err != nil {
			return nil, err
		}
		return result, d.auditDraw(ctx, draw.VoucherID, size/entriesPerUnit)
	}
}

// besideAskers has the first run's entrants ask for their entries, each once. Any who come after them have none.
func (d *deployment) besideAskers(ctx context.Context, voucherID int64, result figures, do func() error) error {
	began := time.Now()
	if err := d.besideWrk(ctx, []string{fmt.Sprint("voucher=", voucherID), "entry=GET", "run=fill0"}, do); err != nil {
		return err
	}
	metrics, err := harness.Scrape(ctx, d.services[0].PrivateURL)
	if err != nil {
		return err
	}
	answered, err := metrics.Sum("seckill_requests_total", `outcome="ok"`, `route="GET /voucher/:id/entry"`)
	if err == nil && answered == 0 {
		return errors.New("no entrant was told of their entry")
	}
	result[askRate] = float64(answered) / time.Since(began).Seconds()
	return err
}

// fillDraw sends new entrants until there are at least so many.
func (d *deployment) fillDraw(ctx context.Context, voucherID, size int64, result figures) error {
	fmt.Printf("Entering a draw %s times.\n", report.Number(size))
	var entered, seconds float64
	for run, length := 0, d.Duration; entered < float64(size); run++ {
		r, err := d.runWrk(ctx, length, fmt.Sprint("voucher=", voucherID), "entry=POST", fmt.Sprint("run=fill", run))
		if err == nil && r.Replies == r.Refused {
			err = errors.New("no entry was accepted")
		}
		if err != nil {
			return err
		}
		entered, seconds = entered+float64(r.Replies-r.Refused), seconds+r.Seconds
		left := (float64(size) - entered) / (entered / seconds)
		length = time.Duration(max(1, min(left, 10))) * time.Second
	}
	result[entries], result[entryRate] = entered, entered/seconds
	return nil
}

// timeDraw brings the draw's time forward, as the API would not, and watches until its last winner has an order.
func (d *deployment) timeDraw(ctx context.Context, voucherID int64, result figures) error {
	began := time.Now()
	if _, err := d.db.ExecContext(ctx, "UPDATE voucher SET draw_time = UTC_TIMESTAMP(6) WHERE id = ?", voucherID); err != nil {
		return err
	}
	for drawn := false; !drawn; time.Sleep(expiryPoll) {
		mib, err := residentMiB(ctx, d.services[0].PID())
		err = errors.Join(err, d.db.QueryRowContext(ctx, "SELECT line_stage = 'queueing' FROM voucher WHERE id = ?", voucherID).Scan(&drawn))
		if err != nil {
			return err
		}
		if time.Since(began) > drawPatience {
			return fmt.Errorf("the draw has not finished after %s", drawPatience)
		}
		result[peakMemory], result[drawSeconds] = max(result[peakMemory], mib), time.Since(began).Seconds()
	}
	return nil
}

// auditDraw has MySQL hash and sort the entries afresh.
func (d *deployment) auditDraw(ctx context.Context, voucherID, units int64) error {
	var wrong, winners int64
	err := d.db.QueryRowContext(ctx, `
		SELECT SUM(NOT (line_rank <=> turn) OR (status = 'won') <> (turn <= ?)), (SELECT COUNT(*) FROM voucher_order WHERE voucher_id = ?)
		FROM (
			SELECT line_rank, status, ROW_NUMBER() OVER (ORDER BY UNHEX(SHA2(CONCAT(draw_seed, ':', entry.id), 256))) AS turn
			FROM seckill_entry AS entry LEFT JOIN seckill_rank USING (voucher_id, place) JOIN voucher ON voucher.id = voucher_id
			WHERE voucher_id = ?
		) AS drawn`, units, voucherID, voucherID).Scan(&wrong, &winners)
	if err == nil && (wrong > 0 || winners != units) {
		return fmt.Errorf("%d entries have the wrong rank or status, and %d units made %d orders", wrong, units, winners)
	}
	return err
}
