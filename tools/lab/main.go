// Command lab runs mistakes of locking and concurrency on real servers, measures the harm
// that each does, and runs it again with the fix.
//
// Each numbered file is one lesson. To read one you need only race.go, which
// forces the order of events, and shop.go, the textbook order transaction. The
// broken code is all in this package, which nothing can import.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/alecthomas/kong"

	"github.com/seckill/seckill/tools/harness"
)

type command struct {
	Names  []string `arg:"" optional:"" help:"Experiments to run, by name or number. The default is all."`
	List   bool     `help:"List the experiments and run nothing."`
	Repeat int      `default:"1" help:"Passes to make on the same servers. After the first, only failures show their timelines."`
}

func main() {
	if os.Getenv(roleVariable) != "" {
		os.Exit(runInstance())
	}
	var c command
	parser := kong.Parse(&c, kong.Name("lab"), kong.Description(
		"Show each locking mistake doing harm, and then its fix. Fails if a mistake does no harm or a fix does not cure it."))
	parser.FatalIfErrorf(harness.Run(func(ctx context.Context) error { return c.run(ctx, catalogue(), os.Stdout) }))
}

func (c command) run(ctx context.Context, all []experiment, out io.Writer) (err error) {
	chosen, err := choose(all, c.Names)
	if err != nil {
		return err
	}
	if c.Repeat < 1 {
		return fmt.Errorf("--repeat is %d and must be at least 1", c.Repeat)
	}
	report := report{out}
	if c.List {
		report.list(chosen)
		return nil
	}

	fmt.Fprintln(out, "Starting servers on free loopback ports...")
	servers := &servers{}
	defer func() { err = errors.Join(err, servers.rig.Stop()) }()
	if err := servers.start(ctx, chosen); err != nil {
		return err
	}
	return runPasses(ctx, servers, chosen, c.Repeat, report)
}
