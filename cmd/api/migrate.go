package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/seckill/seckill/internal/mysqlpool"
	"github.com/seckill/seckill/internal/repo"
	"github.com/seckill/seckill/migrations"
)

type migrateCommand struct {
	Database databaseSettings `embed:""`

	Up     migrateUp     `cmd:"" default:"1" help:"Apply pending migrations, and repeat one that was interrupted."`
	Status migrateStatus `cmd:"" help:"Print the schema's version."`
	Force  migrateForce  `cmd:"" help:"Record a version as complete, after a repair by hand."`
}

// change waits for MySQL, runs step, and prints the version that it leaves.
func (c *migrateCommand) change(ctx context.Context, step func(context.Context) error) error {
	if err := c.Database.check(); err != nil {
		return err
	}
	store, err := c.Database.open(ctx, pingTimeout, slog.Default(), func(store *repo.Store, ctx context.Context) error {
		if err := store.Ping(ctx); !errors.Is(err, mysqlpool.ErrNotPrimary) {
			return err
		}
		return nil // a replica can say its version too
	})
	if err != nil {
		return err
	}
	defer closeLogged(slog.Default(), "database", store)

	if err := step(ctx); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, c.Database.StartupTimeout)
	defer cancel()
	status, err := migrations.Read(ctx, c.Database.MySQLDSN)
	if err != nil {
		return err
	}
	fmt.Printf("schema version %d; this build's is %d\n", status.Version, status.Latest)
	if status.Dirty {
		fmt.Printf("version %d was not finished; run `seckill migrate up`\n", status.Version)
	}
	return nil
}

type migrateUp struct{}

func (migrateUp) Run(ctx context.Context, parent *migrateCommand) error {
	return parent.change(ctx, parent.Database.migrate)
}

type migrateStatus struct{}

func (migrateStatus) Run(ctx context.Context, parent *migrateCommand) error {
	return parent.change(ctx, func(context.Context) error { return nil })
}

type migrateForce struct {
	Version uint16 `arg:"" help:"The last migration that is fully applied."`
}

func (c migrateForce) Run(ctx context.Context, parent *migrateCommand) error {
	return parent.change(ctx, func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, parent.Database.StartupTimeout)
		defer cancel()
		return migrations.Force(ctx, parent.Database.MySQLDSN, int(c.Version))
	})
}
