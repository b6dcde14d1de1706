package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/seckill/seckill/loadtest/driver"
	"github.com/seckill/seckill/loadtest/wrk"
)

// enter is [buy] for the entries of a draw.
func enter(ctx context.Context, d *deployment) (figures, error) {
	draw, err := d.openSale(ctx, driver.Terms{Stock: 1, DrawTime: time.Now().AddDate(0, 0, 1)})
	if err != nil {
		return nil, err
	}
	r, err := d.runWrk(ctx, d.Duration, fmt.Sprint("voucher=", draw.VoucherID), "entry=POST")
	if err := errors.Join(err, d.drain()); err != nil {
		return nil, err
	}
	counts := d.countsOf(r)
	var stored int64
	if err := d.db.QueryRowContext(ctx, "SELECT COUNT(*) FROM seckill_entry WHERE voucher_id = ?", draw.VoucherID).Scan(&stored); err != nil {
		return nil, err
	}
	if stored < counts.Created || stored > counts.Created+counts.InDoubt {
		return nil, fmt.Errorf("%d entries were accepted, and %d are stored", counts.Created, stored)
	}
	return wrkFigures(r, counts.Created)
}

// returnUnits cancels the one order of so many vouchers at once, each with someone
// waiting, while a crowd rushes another sale.
func returnUnits(vouchers int) load {
	return func(ctx context.Context, d *deployment) (figures, error) {
		ids, err := d.openVouchers(ctx, vouchers, driver.Terms{Stock: 1, Waitlist: true})
		if err != nil {
			return nil, err
		}
		const atOnce = 64
		browser := d.client.NewBrowser(atOnce)
		as := func(role string, i int) driver.Account { return driver.Account{UserID: fmt.Sprint(role, "-", i)} }
		defer browser.Close()
		placed := make([]struct{ ID string }, len(ids))
		forEach := func(do func(i int) error) error {
			var calls errgroup.Group
			calls.SetLimit(atOnce)
			for i := range ids {
				calls.Go(func() error { return do(i) })
			}
			return calls.Wait()
		}
		err = forEach(func(i int) error {
			return errors.Join(
				browser.Call(ctx, i, as("owner", i), http.MethodPost, "/voucher-order", map[string]int64{"voucher_id": ids[i]}, &placed[i]),
				browser.Call(ctx, i, as("next", i), http.MethodPost, fmt.Sprintf("/voucher/%d/entry", ids[i]), nil, nil))
		})
		if err != nil {
			return nil, err
		}

		_, err = d.besideARush(ctx, func() error {
			err := forEach(func(i int) error {
				return browser.Call(ctx, i, as("owner", i), http.MethodPost, "/voucher-order/"+placed[i].ID+"/cancel", nil, nil)
			})
			return errors.Join(err, d.await(ctx, expiryPatience, "SELECT COUNT(*) = ? FROM voucher_order WHERE user_id LIKE 'next-%'", len(ids)))
		})
		if err != nil {
			return nil, err
		}
		var worst float64
		err = d.db.QueryRowContext(ctx, `
			SELECT MAX(TIMESTAMPDIFF(MICROSECOND, cancelled.updated_at, won.created_at)) / 1e6
			FROM voucher_order AS cancelled JOIN voucher_order AS won USING (voucher_id)
			WHERE cancelled.user_id LIKE 'owner-%' AND won.user_id LIKE 'next-%'`).Scan(&worst)
		return figures{lateness: worst}, err
	}
}

// besideARush calls do once a plain sale is at full load, and returns that sale's orders a second meanwhile.
func (d *deployment) besideARush(ctx context.Context, do func() error) (perSecond float64, err error) {
	sale, err := d.openSale(ctx, driver.Terms{Stock: plenty})
	if err != nil {
		return 0, err
	}
	var began, ended time.Time
	err = d.besideWrk(ctx, []string{fmt.Sprint("voucher=", sale.VoucherID)}, func() error {
		began = time.Now()
		defer func() { ended = time.Now() }()
		return do()
	})
	if err != nil {
		return 0, err
	}
	var sold float64
	err = d.db.QueryRowContext(ctx, "SELECT COUNT(*) FROM voucher_order WHERE voucher_id = ? AND created_at BETWEEN ? AND ?",
		sale.VoucherID, began.UTC(), ended.UTC()).Scan(&sold)
	return sold / ended.Sub(began).Seconds(), err
}

// besideWrk keeps wrk running from a moment before do until its end.
func (d *deployment) besideWrk(ctx context.Context, options []string, do func() error) error {
	const headStart = 500 * time.Millisecond
	loading, stop := context.WithCancel(ctx)
	ended := make(chan error, 1)
	go func() {
		job := wrk.Job{Binary: d.wrk, URL: d.services[0].URL, Connections: d.Connections, Duration: 2 * drawPatience, Options: append(options, "statuses=off")}
		_, err := job.Run(loading)
		if loading.Err() != nil {
			err = nil // it was stopped
		}
		ended <- err
	}()
	time.Sleep(headStart)
	err := do()
	stop()
	return errors.Join(err, <-ended)
}

// await returns once a query gives true.
func (d *deployment) await(ctx context.Context, patience time.Duration, query string, args ...any) error {
	for giveUp := time.Now().Add(patience); time.Now().Before(giveUp); time.Sleep(expiryPoll) {
		var holds bool
		if err := d.db.QueryRowContext(ctx, query, args...).Scan(&holds); err != nil || holds {
			return err
		}
	}
	return fmt.Errorf("after %s, this is still false: %s", patience, query)
}
