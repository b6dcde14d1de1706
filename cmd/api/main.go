// Command api is the seckill service, and the commands that go with it. It reads
// the settings and wires the packages together by hand.
package main

import (
	"context"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/seckill/seckill/internal/environ"
)

type commands struct {
	Serve       serveCommand       `cmd:"" default:"withargs" help:"Apply pending migrations, then serve. This is the default."`
	Demo        demoCommand        `cmd:"" help:"Serve on embedded stores, with a voucher on sale and admin token \"demo\"."`
	Migrate     migrateCommand     `cmd:"" help:"Control the schema."`
	Import      importCommand      `cmd:"" help:"Create and edit vouchers from a spreadsheet."`
	VerifyDraw  verifyDrawCommand  `cmd:"" help:"Check a draw from its public routes, as any buyer can."`
	Healthcheck healthcheckCommand `cmd:"" help:"Exit with 0 if the service on this machine is ready."`
	Token       tokenCommand       `cmd:"" help:"Print a signed JWT for testing."`
	Version     versionCommand     `cmd:"" help:"Print the version."`
}

func main() {
	signalled, stopListening := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	ctx, beginShutdown := context.WithCancel(context.Background())
	context.AfterFunc(signalled, func() {
		stopListening() // so that a second signal ends the process at once
		beginShutdown()
	})

	parser := newParser(ctx, &commands{})
	parser.FatalIfErrorf(environ.Tidy(parser.Model))
	environ.WarnOfUnknown(parser.Model, slog.New(slog.NewJSONHandler(os.Stderr, nil)))
	command, err := parser.Parse(os.Args[1:])
	parser.FatalIfErrorf(err)
	parser.FatalIfErrorf(command.Run())
}

func newParser(ctx context.Context, into *commands) *kong.Kong {
	return kong.Must(into, kong.Name("seckill"), kong.Description("A flash-sale order service."),
		kong.BindTo(ctx, (*context.Context)(nil)), environ.SecretFiles())
}
