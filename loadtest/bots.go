package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/seckill/seckill/loadtest/bots"
	"github.com/seckill/seckill/loadtest/driver"
)

func playBots(ctx context.Context, f flags, stderr io.Writer) (result bots.Result, err error) {
	crowd, crowdErr := f.crowd()
	target, err := f.target()
	if err := errors.Join(crowdErr, err); err != nil {
		return result, err
	}
	client, err := driver.NewClient(target)
	if err != nil {
		return result, err
	}
	store, closeStore, err := f.store(client)
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, closeStore()) }()
	if err := client.Check(ctx); err != nil {
		return result, err
	}
	return crowd.Run(ctx, client, store, func(title string) {
		if !f.Quiet {
			fmt.Fprintf(stderr, "Playing: %s.\n", title)
		}
	})
}

func (f flags) crowd() (c bots.Crowd, err error) {
	if f.Clicks != nil || f.Rate != nil || f.JMeter || f.Tokens != "" {
		return c, errors.New("bots makes up its own users and their pace, so it takes no --clicks, --rate, --jmeter or --tokens")
	}
	if err := errors.Join(
		setPositive(&c.Users, f.Users, "--users"),
		setPositive(&c.Bots, f.Bots, "--bots"),
		setPositive(&c.Accounts, f.Accounts, "--accounts"),
		setPositive(&c.Stock, f.Stock, "--stock"),
		setPositive(&c.Window, f.Duration, "--duration"),
		setPositive(&c.Connections, f.Connections, "--connections"),
	); err != nil {
		return c, err
	}
	return c.Complete()
}
