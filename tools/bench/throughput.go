package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/seckill/seckill/loadtest/auditor"
	"github.com/seckill/seckill/loadtest/driver"
	"github.com/seckill/seckill/loadtest/wrk"
	"github.com/seckill/seckill/tools/harness"
)

// buy sends new users at full load, to each of so many vouchers in turn.
func buy(vouchers int) load {
	return func(ctx context.Context, d *deployment) (result figures, err error) {
		ids, err := d.openVouchers(ctx, vouchers, driver.Terms{Stock: plenty})
		if err != nil {
			return nil, err
		}
		options := []string{voucherRange(ids)}
		if d.jwt {
			var path string
			if path, err = d.writeTokens(d.client.Join(ids[0])); err != nil {
				return nil, err
			}
			defer func() { err = errors.Join(err, os.Remove(path)) }()
			options = append(options, "tokens="+path)
		}

		r, err := d.runWrk(ctx, d.Duration, options...)
		if err != nil {
			return nil, err
		}
		counts := d.countsOf(r)
		if d.reference == "" {
			err = d.auditCounts(ctx, counts, ids...)
		}
		result, unmeasured := wrkFigures(r, counts.Created)
		return result, errors.Join(err, unmeasured)
	}
}

func voucherRange(ids []int64) string { return fmt.Sprintf("voucher=%d-%d", ids[0], ids[len(ids)-1]) }

// countsOf allows for the requests in flight that wrk drops when it stops.
func (d *deployment) countsOf(r wrk.Result) auditor.Counts {
	return auditor.Counts{Created: r.Replies - r.Refused, InDoubt: int64(d.Connections)}
}

// probe is the ceiling: the same server and generator, with no work to do.
func probe(ctx context.Context, d *deployment) (figures, error) {
	r, err := d.runWrk(ctx, d.Duration, "get=/livez")
	if err != nil {
		return nil, err
	}
	return wrkFigures(r, r.Replies-r.Refused)
}

// refuse sends a crowd that can only be turned away, with outcome.
func refuse(outcome driver.Outcome) load {
	return func(ctx context.Context, d *deployment) (figures, error) {
		terms := driver.Terms{Stock: 1000}
		if outcome == driver.NotStarted {
			terms.BeginTime = time.Now().AddDate(0, 0, 1)
		}
		sale, err := d.client.Open(ctx, terms)
		if err != nil {
			return nil, err
		}
		// Enough buyers to take all that can be taken.
		if _, err := sale.Run(ctx, driver.Plan{Users: 2 * terms.Stock, Connections: 64}); err != nil {
			return nil, err
		}

		var r wrk.Result
		done, err := d.workDuring(ctx, func() (err error) {
			r, err = d.runWrk(ctx, d.Duration, fmt.Sprint("voucher=", sale.VoucherID))
			return err
		})
		if err != nil {
			return nil, err
		}
		// wrk cannot tell one refusal from another, and a cheaper kind must not count.
		counted, err := d.countOutcome(ctx, outcome)
		if err != nil {
			return nil, err
		}
		result, err := wrkFigures(r, min(r.Refused, counted-sale.Replies(outcome)))
		if err != nil {
			return nil, err
		}
		result[redisCommands] = float64(done.redisCommands)
		result[statements] = 1000 * float64(done.statements) / float64(r.Replies)
		return result, d.auditCounts(ctx, auditor.Counts{Created: sale.Replies(driver.Created)}, sale.VoucherID)
	}
}

// runWrk gives each instance a one-thread wrk and its share of the connections.
func (d *deployment) runWrk(ctx context.Context, length time.Duration, options ...string) (sum wrk.Result, err error) {
	results := make([]wrk.Result, len(d.services))
	err = d.profiled(ctx, func() error {
		var generators errgroup.Group
		for i, service := range d.services {
			job := wrk.Job{
				Binary: d.wrk, URL: service.URL, Connections: d.Connections / len(d.services), Duration: length,
				Options: append([]string{"statuses=off"}, options...),
			}
			generators.Go(func() (err error) {
				results[i], err = job.Run(ctx)
				return err
			})
		}
		return generators.Wait()
	})
	for _, r := range results {
		sum.Replies, sum.Refused, sum.SocketErrors = sum.Replies+r.Replies, sum.Refused+r.Refused, sum.SocketErrors+r.SocketErrors
		sum.Seconds, sum.P50, sum.P99 = max(sum.Seconds, r.Seconds), max(sum.P50, r.P50), max(sum.P99, r.P99)
	}
	return sum, err
}

// wrkFigures rates only the replies that the trial is about.
func wrkFigures(r wrk.Result, wanted int64) (figures, error) {
	if wanted <= 0 {
		return nil, fmt.Errorf("none of %d replies was of the kind to be measured", r.Replies)
	}
	result := figures{rate: float64(wanted) / r.Seconds, p50: r.P50, p99: r.P99}
	result.addIfAny(others, r.Replies-wanted)
	result.addIfAny(socketErrors, r.SocketErrors)
	return result, nil
}

func (d *deployment) auditCounts(ctx context.Context, counts auditor.Counts, voucherIDs ...int64) error {
	if err := d.drain(); err != nil {
		return err
	}
	verdict, err := auditor.AuditCounts(ctx, counts, d.store, voucherIDs...)
	return errors.Join(err, verdict.Err())
}

// countOutcome reads from the service's metrics how many requests ended in outcome.
func (d *deployment) countOutcome(ctx context.Context, outcome driver.Outcome) (int64, error) {
	metrics, err := harness.Scrape(ctx, d.services[0].PrivateURL)
	if err != nil {
		return 0, err
	}
	count, err := metrics.Sum("seckill_requests_total", fmt.Sprintf("outcome=%q", outcome), `route="POST /voucher-order"`)
	return int64(count), err
}

// writeTokens signs beforehand, as an identity provider would have, for three
// times as many buyers as header auth has served in a run.
func (d *deployment) writeTokens(sale *driver.Sale) (path string, err error) {
	signer := d.signing.NewSigner()
	return writeLines(int(3*max(d.peakOf("orders"), 20_000)*d.Duration.Seconds()), func(out io.Writer, _ int) {
		fmt.Fprintf(out, "%s\n", signer.Append(nil, sale.AppendUser(nil)))
	})
}

// writeLines makes a file for wrk to read, which the caller removes.
func writeLines(lines int, write func(out io.Writer, n int)) (path string, err error) {
	file, err := os.CreateTemp("", "seckill-bench-")
	if err != nil {
		return "", err
	}
	out := bufio.NewWriter(file) // keeps its first error for Flush
	for n := range lines {
		write(out, n)
	}
	// Sync, or the write would compete with MySQL's during the run.
	if err := errors.Join(out.Flush(), file.Sync(), file.Close()); err != nil {
		return "", errors.Join(err, os.Remove(file.Name()))
	}
	return file.Name(), nil
}
