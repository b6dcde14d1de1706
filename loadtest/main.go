// Command seckill-load sends a crowd of buyers to a running service, reports how
// fast they were answered, and audits the replies against the stored orders.
//
// It exits with 0 if the audit passes, 1 if it fails and 2 if the test could not run.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/seckill/seckill/internal/environ"
	"github.com/seckill/seckill/loadtest/driver"
	"github.com/seckill/seckill/loadtest/report"
	"github.com/seckill/seckill/loadtest/scenario"
)

// version is set by the linker.
var version = "dev"

const (
	exitPassed = iota
	exitFailed
	exitCouldNotRun
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal ends the load and leads to the audit; a second one kills.
	context.AfterFunc(ctx, stop)
	os.Exit(run(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	var f flags
	parser := kong.Must(&f, kong.Name("seckill-load"), kong.Description(description), kong.Writers(stdout, stderr),
		kong.Vars{"version": version}, environ.SecretFiles())
	err := environ.Tidy(parser.Model)
	if err == nil {
		_, err = parser.Parse(args)
	}
	passed := false
	if err == nil {
		passed, err = playAndPublish(ctx, f, stdout, stderr)
	}
	switch {
	case err != nil:
		parser.Errorf("%v", err)
		return exitCouldNotRun
	case !passed:
		return exitFailed
	default:
		return exitPassed
	}
}

func playAndPublish(ctx context.Context, f flags, stdout, stderr io.Writer) (passed bool, err error) {
	if f.Scenario == "bots" {
		result, err := playBots(ctx, f, stderr)
		if err != nil {
			return false, err
		}
		return result.OK, publish(f, result, report.BotsText, report.BotsHTML, stdout, stderr)
	}
	result, err := play(ctx, f, stderr)
	if err != nil {
		return false, err
	}
	return result.OK, publish(f, result, report.Text, report.HTML, stdout, stderr)
}

func play(ctx context.Context, f flags, stderr io.Writer) (result scenario.Result, err error) {
	target, err := f.target()
	if err != nil {
		return result, err
	}
	s, err := f.scenario(target)
	if err != nil {
		return result, err
	}
	client, err := driver.NewClient(target)
	if err != nil {
		return result, err
	}
	if f.JMeter {
		generator, err := f.jmeter(s, target, client.URLs())
		if err != nil {
			return result, err
		}
		s.Send = generator.Run
	}
	store, closeStore, err := f.store(client)
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, closeStore()) }()
	if err := client.Check(ctx); err != nil {
		return result, err
	}
	if !f.Quiet {
		p := newProgress(stderr)
		defer p.clear()
		p.say(fmt.Sprintf("Playing %s against %s, then auditing it.\n", s.Name, strings.Join(client.URLs(), ", ")))
		s.Plan.Progress = p.show
	}
	return s.Run(ctx, client, store)
}

// publish prints the text first, so that a file that cannot be written does not cost the run.
func publish[Result any](f flags, result Result, text, html func(io.Writer, Result) error, stdout, stderr io.Writer) error {
	textOut := stdout
	if f.JSON == "-" || f.HTML == "-" {
		textOut = stderr
	}
	return errors.Join(
		text(textOut, result),
		save(f.JSON, stdout, report.JSON, result),
		save(f.HTML, stdout, html, result),
	)
}

func save[Result any](path string, stdout io.Writer, format func(io.Writer, Result) error, result Result) error {
	switch path {
	case "":
		return nil
	case "-":
		return format(stdout, result)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(format(file, result), file.Close())
}
