// Command benchlocks compares the lock back ends on real servers, which it
// starts itself, and prints a Markdown table.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/alecthomas/kong"

	"github.com/seckill/seckill/internal/lock/backend"
	"github.com/seckill/seckill/loadtest/driver"
)

type flags struct {
	Backends []string `arg:"" optional:"" enum:"${backends}" help:"Any of ${enum}. The default is all."`

	Duration    time.Duration `default:"2s" help:"Length of each measure of a lock alone."`
	Sale        time.Duration `default:"4s" help:"Length of the sale through the service."`
	Connections int           `default:"256" help:"Connections of the sale."`
	Clicks      int           `default:"1" help:"Requests that each buyer sends at once."`
}

func (f flags) plan() driver.Plan {
	return driver.Plan{Duration: f.Sale, Connections: f.Connections, Clicks: f.Clicks}
}

// Validate is called by kong.
func (f flags) Validate() error {
	if f.Duration <= 0 || f.Sale <= 0 || f.Clicks < 1 {
		return errors.New("--duration, --sale and --clicks must be above zero")
	}
	return f.plan().Check()
}

func main() {
	var f flags
	command := kong.Parse(&f, kong.Name("benchlocks"), kong.Vars{"backends": strings.Join(backend.Names, ", ")},
		kong.Description("Compares the lock back ends on real servers. Progress goes to stderr and the table to stdout."))
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, f, os.Stdout)
	stop()
	command.FatalIfErrorf(err)
}

// run prints the rows that it has, even if some back end failed.
func run(ctx context.Context, f flags, out io.Writer) (err error) {
	if len(f.Backends) == 0 {
		f.Backends = backend.Names
	}
	fmt.Fprintln(os.Stderr, "Building the service and starting MySQL.")
	b := &bench{flags: f}
	defer func() { err = errors.Join(err, b.cleanups.run()) }()
	if err := b.start(ctx); err != nil {
		return err
	}

	var rows []row
	var failures error
	for _, name := range f.Backends {
		r, err := b.measure(ctx, name)
		switch {
		case ctx.Err() != nil:
			return errors.New("interrupted")
		case err != nil:
			failures = errors.Join(failures, fmt.Errorf("%s: %w", name, err))
			fmt.Fprintf(os.Stderr, "%s failed\n", name)
		default:
			rows = append(rows, r)
			fmt.Fprintf(os.Stderr, "%s: %.0f orders/s\n", name, r.sale.Of(driver.Created).PerSecond)
		}
	}
	_, err = io.WriteString(out, table(rows)+"\n"+b.method(ctx))
	return errors.Join(failures, err)
}

// measure runs only this back end's servers, so that no other's slow it down.
func (b *bench) measure(ctx context.Context, name string) (r row, err error) {
	s := &site{}
	defer func() { err = errors.Join(err, s.cleanups.run()) }()
	if err := s.start(ctx, name, b.mysql); err != nil {
		return r, err
	}
	r.name = name
	if name != "none" {
		if r.lock, err = s.measureLock(ctx, b.Duration); err != nil {
			return r, err
		}
	}
	r.sale, err = s.measureSale(ctx, b.plan())
	return r, err
}
