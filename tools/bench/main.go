// Command bench measures the service on real MySQL and Redis, which it starts itself.
//
// A trial is one kind of load on freshly started instances, and is audited. A
// measure sets one trial's figure over another's. Trials take turns, round after
// round, so that a machine's moods fall on both sides of each ratio. Some measures
// have a bar, and the command fails if one is missed.
//
// "bench locks" compares the lock back ends instead.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/seckill/seckill/loadtest/driver"
	"github.com/seckill/seckill/tools/harness"
)

var errInterrupted = errors.New("interrupted")

// flags are the command that measures the service.
type flags struct {
	Measures []string `arg:"" optional:"" enum:"${measures}" help:"Any of ${enum}. The default is all."`

	Rounds      int           `default:"3" help:"Runs of each trial; the median counts."`
	Duration    time.Duration `default:"3s" help:"Length of one run, in whole seconds."`
	Connections int           `default:"256" help:"Connections of a run at full load."`

	StoredFew         int64 `default:"100000" help:"Orders in the smaller table of the stored measure."`
	StoredMany        int64 `default:"1000000" help:"Orders in the larger one."`
	DrawEntries       int64 `default:"1000000" help:"Entries of the draw measure; a hundredth of them win."`
	MemoryUsers       int64 `default:"1000000" help:"Distinct users of the memory measure; a tenth of them get an order."`
	MemoryConnections int   `default:"5000" help:"Connections of the memory measure."`

	Set       map[string]string `mapsep:"none" placeholder:"NAME=VALUE" help:"An environment variable for the service. May be repeated."`
	MySQLArg  []string          `name:"mysql-arg" sep:"none" placeholder:"OPTION" help:"An option for mysqld, as --mysql-arg=--name=value. May be repeated."`
	Binary    string            `type:"existingfile" placeholder:"FILE" help:"Measure this build of the service, and not the source tree."`
	Baseline  string            `type:"existingfile" placeholder:"FILE" help:"Also measure this other build, such as the last release, on a database of its own."`
	Previous  string            `type:"existingfile" placeholder:"FILE" help:"Also measure the build from before a new feature, which a plain voucher must not pay for."`
	Reference string            `type:"existingfile" placeholder:"BINARY" help:"Also measure an outside program. It is run as 'BINARY ceiling' and 'BINARY textbook' with SECKILL_ADDR, SECKILL_MYSQL_DSN and SECKILL_REDIS_URL, answers /readyz and sells voucher 1."`
	Profile   bool              `help:"Save a CPU profile of the service for each trial's last round. That slows it a little."`
	Out       string            `default:"out/bench" type:"path" placeholder:"DIR" help:"Where the results go (out/bench)."`
}

// Validate is called by kong.
func (f flags) Validate() error {
	switch {
	case f.Rounds < 1:
		return errors.New("--rounds must be at least 1")
	case f.Duration < time.Second || f.Duration%time.Second != 0:
		return errors.New("--duration must be whole seconds, as wrk takes no less")
	case f.Connections < 4 || f.Connections > driver.MaxConnections || f.MemoryConnections < 1 || f.MemoryConnections > driver.MaxConnections:
		return fmt.Errorf("--connections must be from 4, and --memory-connections from 1, to %d", driver.MaxConnections)
	case f.StoredFew < 1 || f.StoredMany < f.StoredFew:
		return errors.New("--stored-few must be at least 1, and --stored-many at least as many")
	case f.DrawEntries < 1000:
		return errors.New("--draw-entries must be at least 1000")
	case f.MemoryUsers < 10:
		return errors.New("--memory-users must be at least 10")
	case f.Baseline == "" && slices.Contains(f.Measures, "baseline"):
		return errors.New("the baseline measure needs --baseline")
	case f.Previous == "" && slices.Contains(f.Measures, "previous"):
		return errors.New("the previous measure needs --previous")
	}
	return nil
}

func main() {
	var cli struct {
		Service flags     `cmd:"" default:"withargs" help:"Measure the service on real MySQL and Redis, and audit every run."`
		Locks   lockFlags `cmd:"" help:"Compare the lock back ends on real servers. Progress goes to stderr and the table to stdout."`
	}
	command := kong.Parse(&cli, kong.Name("bench"),
		kong.Vars{"measures": strings.Join(measureNames(), ", "), "backends": strings.Join(lockNames, ", ")})
	command.FatalIfErrorf(harness.Run(func(ctx context.Context) error {
		if command.Selected().Name == "locks" {
			return cli.Locks.run(ctx, os.Stdout)
		}
		return cli.Service.run(ctx)
	}))
}

func (f flags) run(ctx context.Context) (err error) {
	began := time.Now()
	if err := os.MkdirAll(f.Out, 0o750); err != nil {
		return err
	}
	fmt.Println("Building the service and starting MySQL and Redis.")
	b := &bench{flags: f, runs: runs{}}
	defer func() { err = errors.Join(err, b.Stop()) }()
	if err := b.start(ctx); err != nil {
		return err
	}
	setup, err := b.describe(ctx)
	if err != nil {
		return err
	}

	measures := chooseMeasures(f)
	if err := b.play(ctx, trialsFor(measures, f.Reference != "")); err != nil {
		return err
	}
	s := summarise(setup, measures, b.runs)
	fmt.Printf("\n%s\n", s.markdown())
	if err := s.save(f.Out); err != nil {
		return err
	}
	fmt.Printf("Finished in %s. The results are in %s.\n", time.Since(began).Round(time.Second), f.Out)
	return s.missedBars()
}

// play runs each stage's trials in turn, and prints every result as it comes.
func (b *bench) play(ctx context.Context, chosen []trial) error {
	for _, stage := range []stage{emptyTable, fullTable, once} {
		turn := slices.DeleteFunc(slices.Clone(chosen), func(t trial) bool { return t.stage != stage })
		rounds := b.Rounds
		if stage == once {
			rounds = 1
		}
		for round := 1; round <= rounds; round++ {
			for _, t := range turn {
				b.profileName = ""
				if b.Profile && round == rounds {
					b.profileName = t.name
				}
				result, err := t.run(ctx, b)
				if ctx.Err() != nil {
					return errInterrupted
				}
				if err != nil {
					return fmt.Errorf("%s, round %d: %w", t.name, round, err)
				}
				b.runs[t.name] = append(b.runs[t.name], result)
				fmt.Printf("%d/%d  %-26s %s\n", round, rounds, t.name, result)
			}
		}
	}
	return nil
}
