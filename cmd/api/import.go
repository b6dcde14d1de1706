package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/seckill/seckill/internal/importer"
)

type importCommand struct {
	File      *os.File `arg:"" help:"A CSV file with a row for each voucher, or - for standard input."`
	URL       string   `required:"" help:"The service, such as http://127.0.0.1:8080."`
	TZ        string   `name:"tz" placeholder:"ZONE" help:"The zone of times that name none, such as Europe/Berlin."`
	Encoding  string   `default:"utf-8" placeholder:"NAME" help:"Such as windows-1252, gbk or shift_jis. A byte-order mark overrules it."`
	Decimal   string   `enum:",point,comma" default:"" placeholder:"point|comma" help:"The decimal mark, if the file's numbers do not show it."`
	DryRun    bool     `help:"Check the file and show each request, but send none."`
	Overwrite bool     `help:"Also change the total and paused of existing vouchers."`

	AdminToken []string `env:"SECKILL_ADMIN_TOKEN" secret:"" help:"An admin's token. Of a list, the first is used."`
}

func (c importCommand) Run(ctx context.Context) (err error) {
	defer func() { err = errors.Join(err, c.File.Close()) }()
	tokens := tidyList(c.AdminToken)
	if len(tokens) == 0 {
		return errors.New("SECKILL_ADMIN_TOKEN is required")
	}
	shop, err := importer.NewClient(c.URL, tokens[0])
	if err != nil {
		return err
	}
	options := importer.Options{
		Encoding: c.Encoding, DecimalMark: map[string]string{"point": ".", "comma": ","}[c.Decimal],
		Overwrite: c.Overwrite, DryRun: c.DryRun, Report: os.Stdout, Progress: os.Stderr,
	}
	if c.TZ != "" {
		if options.Zone, err = importer.ParseZone(c.TZ); err != nil {
			return fmt.Errorf("--tz: %w", err)
		}
	}
	return importer.Run(ctx, c.File, shop, options)
}
