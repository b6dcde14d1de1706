// Command chaos is the fault suite. It holds sales on real servers and three
// instances of the service, breaks things while buyers shop, and has package
// judge check what the buyers were told against what was stored.
//
// With no arguments it injects each fault once, and proves with sabotaged
// runs that the judge can fail. See docs/fault-suite.md.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"time"

	"github.com/alecthomas/kong"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/tools/harness"
)

var errInterrupted = errors.New("interrupted")

type options struct {
	Seed     uint64   `default:"1" help:"Decides the order of the faults, their victims and the buyers' habits."`
	Faults   int      `placeholder:"N" help:"Inject this many faults, drawn by the seed, instead of each one once."`
	Scenario []string `placeholder:"NAME" help:"Run only these scenarios."`
	Fault    []string `placeholder:"NAME" help:"Inject only these faults."`
	List     bool     `help:"Print the schedule and run nothing."`
	Buyers   int      `default:"30" help:"New buyers a second in each scenario, or half as many with a lock in MySQL and a third on Vitess. Each makes two or three requests."`
	Parallel int      `default:"${parallel}" help:"Scenarios that run at once: one for each core, up to 3. One with a replicated MySQL counts as two."`
	Binary   string   `type:"existingfile" placeholder:"PATH" help:"Run this build of the service, such as an earlier release, instead of the working tree's."`
	Out      string   `default:"out/chaos" help:"Where a failed scenario leaves its history and logs."`
	Keep     bool     `help:"Keep those of passed scenarios too."`
}

func (o options) Validate() error {
	switch {
	case o.Faults < 0 || o.Faults > 10_000:
		return errors.New("--faults must be from 1 to 10000")
	case o.Buyers < 1 || o.Buyers > 1000:
		return errors.New("--buyers must be from 1 to 1000")
	case o.Parallel < 1:
		return errors.New("--parallel must be at least 1")
	}
	return nil
}

// machineDefaults gives each scenario a core: one that is starved misses the bounds on time.
func machineDefaults() kong.Vars {
	return kong.Vars{"parallel": strconv.Itoa(min(3, runtime.GOMAXPROCS(0)))}
}

func main() {
	var o options
	cli := kong.Parse(&o, kong.Name("chaos"), machineDefaults(),
		kong.Description("Break things during a sale, and check that every promise held."))
	cli.FatalIfErrorf(harness.Run(o.run))
}

func (o options) run(ctx context.Context) error {
	plans, err := schedule(o)
	if err != nil {
		return err
	}
	if o.List {
		for _, p := range plans {
			fmt.Printf("%-22s %s\n", p.name, p.faultNames())
		}
		return nil
	}

	began := time.Now()
	// Building now keeps the compiler from competing with the first faults.
	if o.Binary == "" {
		if _, err := testenv.ServiceBinary(); err != nil {
			return err
		}
	}

	outcomes := make([]outcome, len(plans))
	var running errgroup.Group
	places := semaphore.NewWeighted(int64(o.Parallel))
	for _, l := range lanes(plans, o.Parallel) {
		if err := places.Acquire(ctx, l.places); err != nil {
			return errors.Join(errInterrupted, running.Wait())
		}
		running.Go(func() (err error) {
			defer places.Release(l.places)
			for _, i := range l.plans {
				if ctx.Err() != nil {
					return errInterrupted
				}
				outcomes[i] = play(ctx, plans[i], o)
				err = errors.Join(err, outcomes[i].report(os.Stdout, o))
			}
			return err
		})
	}
	if err := running.Wait(); err != nil {
		return err
	}
	return summarise(os.Stdout, outcomes, o.Seed, time.Since(began))
}
