package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/seckill/seckill/loadtest/driver"
)

// A feedReader is one reader, which decodes each page as a shop's would.
type feedReader struct {
	client *driver.Client
	cursor string
}

type feedEvent struct {
	Type string
	At   time.Time
}

func (d *deployment) readFromNow(ctx context.Context) (*feedReader, error) {
	r := &feedReader{client: d.client, cursor: "now"}
	_, err := r.next(ctx, 0)
	return r, err
}

// next returns the times of the orders on the next page.
func (r *feedReader) next(ctx context.Context, waitSeconds int) (placed []time.Time, err error) {
	var page struct {
		Items      []feedEvent
		NextCursor string `json:"next_cursor"`
	}
	err = r.client.Admin(ctx, http.MethodGet, fmt.Sprintf("/events?limit=1000&wait=%d&after=%s", waitSeconds, r.cursor), nil, &page)
	r.cursor = page.NextCursor
	for _, event := range page.Items {
		if event.Type == "order.placed" {
			placed = append(placed, event.At)
		}
	}
	return placed, err
}

// catchUp sells at full load with nobody reading, and then times one reader through all of it.
func catchUp(ctx context.Context, d *deployment) (figures, error) {
	reader, err := d.readFromNow(ctx)
	if err != nil {
		return nil, err
	}
	sale, err := d.openSale(ctx, driver.Terms{Stock: plenty})
	if err != nil {
		return nil, err
	}
	placed, err := d.runWrk(ctx, d.Duration, fmt.Sprint("voucher=", sale.VoucherID))
	if err != nil {
		return nil, err
	}
	// A new process has nothing of the feed in its memory.
	if err := errors.Join(d.drain(), d.services[0].Restart(ctx)); err != nil {
		return nil, err
	}
	stored, err := d.store.Read(ctx, sale.VoucherID)
	if err != nil {
		return nil, err
	}

	read, began := 0, time.Now()
	for read < len(stored.Orders) {
		page, err := reader.next(ctx, 1)
		if read += len(page); err != nil || len(page) == 0 {
			return nil, errors.Join(err, fmt.Errorf("the feed has %d of %d orders", read, len(stored.Orders)))
		}
	}
	result := figures{rate: float64(read) / time.Since(began).Seconds()}
	return result, d.auditCounts(ctx, d.countsOf(placed), sale.VoucherID)
}

// feedDelay has a reader wait for each event while orders come at half the peak. It
// counts from the event's own time, which is a little before its commit.
func feedDelay(ctx context.Context, d *deployment) (figures, error) {
	reader, err := d.readFromNow(ctx)
	if err != nil {
		return nil, err
	}
	var stats driver.Stats
	var selling errgroup.Group
	sold := make(chan struct{})
	selling.Go(func() (err error) {
		defer close(sold)
		_, stats, err = d.drive(ctx, plenty, driver.Plan{Connections: d.Connections, Duration: d.Duration, Rate: d.peakOf("orders") / 2})
		return err
	})

	var delays []float64
	for done := false; !done && err == nil; {
		select {
		case <-sold:
			done = true
		default:
		}
		var page []time.Time
		page, err = reader.next(ctx, 1)
		for _, at := range page {
			delays, done = append(delays, time.Since(at).Seconds()*1000), false
		}
	}
	if err := errors.Join(err, selling.Wait()); err != nil {
		return nil, err
	}
	if created := stats.Of(driver.Created).Count; int64(len(delays)) != created {
		return nil, fmt.Errorf("%d orders made %d events", created, len(delays))
	}
	slices.Sort(delays)
	return figures{rate: stats.Of(driver.Created).PerSecond, p50: delays[len(delays)/2], p99: delays[len(delays)*99/100]}, nil
}
