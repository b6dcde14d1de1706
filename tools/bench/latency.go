package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"strconv"

	"github.com/seckill/seckill/loadtest/driver"
)

// These loads need a schedule or a latency per outcome, which wrk cannot give.

const overloadFactor = 4

// lone sends one buyer at a time.
func lone(ctx context.Context, d *deployment) (figures, error) {
	result, _, err := d.drive(ctx, plenty, driver.Plan{Connections: 1, Duration: d.Duration})
	return result, err
}

// halfLoad sends buyers on a schedule, at half the rate that another trial reached.
func halfLoad(peakTrial string) load {
	return func(ctx context.Context, d *deployment) (figures, error) {
		result, _, err := d.drive(ctx, plenty, driver.Plan{Connections: d.Connections, Duration: d.Duration, Rate: d.peakOf(peakTrial) / 2})
		return result, err
	}
}

// overload opens several times as many connections as the service will work for.
// Their requests are due at timesPeak the peak rate; at zero, each connection
// sends again the moment that it is answered. Nobody heeds Retry-After.
func overload(timesPeak float64) load {
	return func(ctx context.Context, d *deployment) (figures, error) {
		limit, err := d.maxInFlight(ctx)
		if err != nil {
			return nil, fmt.Errorf("SECKILL_MAX_IN_FLIGHT: %w", err)
		}
		result, stats, err := d.drive(ctx, plenty, driver.Plan{Connections: overloadFactor * limit, Duration: d.Duration, Rate: timesPeak * d.peakOf("orders")})
		if err != nil {
			return nil, err
		}
		result[connections], result[offered] = float64(stats.Connections), stats.All.PerSecond
		if shed := stats.Of(driver.Overloaded); shed.Count > 0 {
			result[shedRate], result[shedP50], result[shedP99] = shed.PerSecond, shed.RoundTrip.P50, shed.RoundTrip.P99
		}
		return result, nil
	}
}

// maxInFlight takes the default from the binary's help, so that it cannot go stale here.
func (b *bench) maxInFlight(ctx context.Context) (int, error) {
	if value, isSet := b.Set["SECKILL_MAX_IN_FLIGHT"]; isSet {
		return strconv.Atoi(value)
	}
	help, err := exec.CommandContext(ctx, b.Binary, "serve", "--help").Output()
	if err != nil {
		return 0, err
	}
	match := regexp.MustCompile(`--max-in-flight=(\d+)`).FindSubmatch(help)
	if match == nil {
		return 0, errors.New("the service's help gives no default")
	}
	return strconv.Atoi(string(match[1]))
}

// peakOf is a trial's median rate over the rounds so far.
func (b *bench) peakOf(trial string) float64 {
	return *cmp.Or(b.runs.median(source{trial, rate}), new(0.0))
}

// drive plays plan on a new voucher, and audits every reply.
func (d *deployment) drive(ctx context.Context, stock int64, plan driver.Plan) (figures, driver.Stats, error) {
	var stats driver.Stats
	sale, err := d.openSale(ctx, driver.Terms{Stock: stock})
	if err != nil {
		return nil, stats, err
	}
	err = d.profiled(ctx, func() (err error) {
		stats, err = sale.Run(ctx, plan)
		return err
	})
	if err != nil {
		return nil, stats, err
	}
	created := stats.Of(driver.Created)
	if created.Count == 0 {
		return nil, stats, fmt.Errorf("no order was placed: %v", stats.Outcomes)
	}

	result := figures{rate: created.PerSecond, p50: created.Latency.P50, p99: created.Latency.P99}
	result.addIfAny(scheduled, int64(plan.Rate))
	result.addIfAny(unsent, stats.Unsent)
	result.addIfAny(others, stats.All.Count-created.Count)
	result.addIfAny(socketErrors, stats.Of(driver.NoReply).Count+stats.Of(driver.Unreachable).Count)
	if d.reference != "" {
		return result, stats, nil
	}
	return result, stats, d.audit(ctx, sale)
}
