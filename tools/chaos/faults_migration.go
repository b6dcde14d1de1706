package main

import (
	"context"
	"fmt"
	"maps"

	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/internal/testenv/faultnet"
	"github.com/seckill/seckill/tools/harness"
)

// killMigration starts a fourth instance on an empty database, and kills it
// inside one migration after another. The start after those must serve, with
// the same tables as the sale's own database.
func (k *strike) killMigration(ctx context.Context) error {
	fresh := fmt.Sprintf("%s_%d", database, len(k.history.Faults))
	if err := k.primary().Exec(ctx, "CREATE DATABASE "+fresh); err != nil {
		return err
	}
	settings := maps.Clone(k.victim.settings)
	settings["SECKILL_MYSQL_DSN"] = k.victim.dsn(k.mysqlWire.Addr, fresh)

	var newcomer *harness.Instance
	for _, table := range []string{"voucher", "voucher_order"} {
		// The table is made, and the instance dies before it can record that.
		fired := k.mysqlWire.Arm("CREATE TABLE IF NOT EXISTS "+table+" ", faultnet.HangReply)
		var err error
		if newcomer == nil {
			newcomer, err = k.StartInstance(ctx, testenv.ServiceOptions{Env: settings, Binary: k.binary, NoWait: true})
		} else {
			err = newcomer.Restart(ctx)
		}
		if err != nil {
			return err
		}
		k.processes["instance-on-"+fresh] = newcomer.Process
		sprang := sprung(ctx, k.mysqlWire, fired)
		if err := newcomer.Kill(); err != nil {
			return err
		}
		dirty, err := k.count(ctx, "SELECT COUNT(*) FROM "+fresh+".seckill_migrations WHERE dirty AND ?", sprang)
		if err != nil {
			return err
		}
		k.saw("unfinished migration of "+table, dirty)
	}

	err := k.outage(nothing, k.lasting(ctx, 0), func() error { return newcomer.Restart(ctx) })
	if err != nil {
		return err
	}
	if err := newcomer.WaitReady(ctx); err != nil {
		return fmt.Errorf("the next start did not recover: %w", err)
	}
	if err := k.compareSchemas(ctx, fresh); err != nil {
		return err
	}
	return newcomer.Stop()
}

func (k *strike) compareSchemas(ctx context.Context, fresh string) error {
	for _, query := range []string{
		"SELECT COUNT(*) FROM information_schema.columns WHERE table_schema = '%s'",
		"SELECT COUNT(*) FROM information_schema.statistics WHERE table_schema = '%s'",
		"SELECT COALESCE(MAX(version), 0) FROM %s.seckill_migrations WHERE NOT dirty",
	} {
		want, err := k.count(ctx, fmt.Sprintf(query, database))
		if err != nil {
			return err
		}
		got, err := k.count(ctx, fmt.Sprintf(query, fresh))
		if err != nil {
			return err
		}
		if got != want {
			return fmt.Errorf("the recovered schema gives %d, not %d, for: %s", got, want, fmt.Sprintf(query, fresh))
		}
	}
	return nil
}
