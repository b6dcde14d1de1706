package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/loadtest/driver"
)

// lockFlags are the command that compares the lock back ends.
type lockFlags struct {
	Backends []string `arg:"" optional:"" enum:"${backends}" help:"Any of ${enum}. The default is all."`

	Duration    time.Duration `default:"2s" help:"Length of each measure of a lock alone."`
	Sale        time.Duration `default:"4s" help:"Length of the sale through the service."`
	Connections int           `default:"256" help:"Connections of the sale."`
	Clicks      int           `default:"1" help:"Requests that each buyer sends at once."`
}

func (f lockFlags) plan() driver.Plan {
	return driver.Plan{Duration: f.Sale, Connections: f.Connections, Clicks: f.Clicks}
}

// Validate is called by kong.
func (f lockFlags) Validate() error {
	if f.Duration <= 0 || f.Sale <= 0 || f.Clicks < 1 {
		return errors.New("--duration, --sale and --clicks must be above zero")
	}
	return f.plan().Check()
}

// run prints the rows that it has, even if some back end failed.
func (f lockFlags) run(ctx context.Context, out io.Writer) error {
	if len(f.Backends) == 0 {
		f.Backends = lockNames
	}
	fmt.Fprintln(os.Stderr, "Building the service and starting MySQL.")
	var (
		rows     []lockRow
		used     setup
		failures error
	)
	for _, name := range f.Backends {
		r, s, err := f.measure(ctx, name)
		switch {
		case ctx.Err() != nil:
			return errInterrupted
		case err != nil:
			failures = errors.Join(failures, fmt.Errorf("%s: %w", name, err))
			fmt.Fprintf(os.Stderr, "%s failed\n", name)
		default:
			rows, used = append(rows, r), s
			fmt.Fprintf(os.Stderr, "%s: %.0f orders/s\n", name, r.sale.Of(driver.Created).PerSecond)
		}
	}
	if len(rows) == 0 {
		return failures
	}
	_, err := fmt.Fprintf(out, "%s\nMeasured on %s with %s; %s. One run: %v for each lock measure, and a sale of %v over %d connections with --clicks=%d.\n",
		lockTable(rows), used.Date, used.Hardware, used.Software, f.Duration, f.Sale, f.Connections, f.Clicks)
	return errors.Join(failures, err)
}

// measure runs only this back end's servers, so that no other's slow it down.
func (f lockFlags) measure(ctx context.Context, name string) (r lockRow, s setup, err error) {
	b := &bench{flags: flags{Duration: f.Sale}}
	defer func() { err = errors.Join(err, b.Stop()) }()
	if err := b.startServers(ctx, testenv.StartDatabaseServer, name); err != nil {
		return r, s, err
	}
	r.name = name
	if name != "none" {
		if r.lock, err = b.measureLock(ctx, f.Duration); err != nil {
			return r, s, err
		}
	}
	// The voucher cannot run out, so every buyer takes a lock.
	sell := on(subject{instances: 2, table: lockTables}, func(ctx context.Context, d *deployment) (result figures, err error) {
		result, r.sale, err = d.drive(ctx, plenty, f.plan())
		return result, err
	})
	if _, err := sell(ctx, b); err != nil {
		return r, s, err
	}
	s, err = b.describe(ctx)
	return r, s, err
}
