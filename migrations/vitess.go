package migrations

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/golang-migrate/migrate/v4/database"

	"github.com/seckill/seckill/internal/vitess"
)

// onEachShard is golang-migrate's driver for Vitess. The version is kept in the unsharded keyspace, and
// a statement goes to the keyspace whose VSchema lists its table. It runs there shard by
// shard, so that an interrupted migration can go on with those that it had not reached.
type onEachShard struct {
	database.Driver
	run func(statement string) error
}

func (d onEachShard) Run(migration io.Reader) error {
	statement, err := io.ReadAll(migration)
	if err != nil {
		return err
	}
	return d.run(comment.ReplaceAllString(string(statement), ""))
}

func (s session) applyOnVitess(ctx context.Context) error {
	before, err := statusOf(ctx, s.conn, forMySQL)
	if err != nil {
		return err
	}
	for _, of := range []series{forMySQL, forVitess} {
		if err := s.applyPending(ctx, of); err != nil {
			return err
		}
	}
	if before.Version >= before.Latest && !before.Dirty {
		return nil // so an instance can start while a shard is down
	}
	return s.awaitVtgate(ctx)
}

// awaitVtgate waits until it has heard of the new columns. Until then it refuses a list that names one.
func (s session) awaitVtgate(ctx context.Context) (err error) {
	conn, err := s.pool.Conn(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, conn.Close()) }()
	for _, table := range []string{"voucher", "voucher_order"} {
		var columns string
		err := cmp.Or(vitess.Use(ctx, conn, s.keyspace.At(0)), conn.QueryRowContext(ctx,
			"SELECT GROUP_CONCAT(column_name) FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = '"+table+"'",
		).Scan(&columns), vitess.Use(ctx, conn, string(s.keyspace)))
		for err == nil {
			if _, err = conn.ExecContext(ctx, "SELECT "+columns+" FROM "+table+" LIMIT 1"); !is(err, unknownColumn) {
				break
			}
			time.Sleep(lockPause)
			err = ctx.Err()
		}
		if err != nil {
			return fmt.Errorf("wait until vtgate knows the columns of `%s`: %w", table, err)
		}
	}
	return nil
}

func (s session) runOnEachShard(ctx context.Context, statement string) (err error) {
	conn, err := s.pool.Conn(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, conn.Close()) }()
	targets, err := targetsOf(ctx, conn, s.keyspace, statement)
	if err != nil {
		return err
	}
	for _, target := range targets {
		if err := runOn(ctx, conn, target, statement); err != nil {
			return fmt.Errorf("on %s: %w", target, err)
		}
	}
	return nil
}

func runOn(ctx context.Context, conn *sql.Conn, target, statement string) error {
	if err := vitess.Use(ctx, conn, target); err != nil {
		return err
	}
	if done, err := applied(ctx, conn, statement); done || err != nil {
		return err
	}
	_, err := conn.ExecContext(ctx, statement)
	return err
}

func targetsOf(ctx context.Context, conn *sql.Conn, sharded vitess.Keyspace, statement string) (targets []string, err error) {
	table := changedTable.FindStringSubmatch(statement)
	if table == nil {
		return nil, errors.New("the migration names no table")
	}
	for _, keyspace := range []vitess.Keyspace{sharded, sharded.Global()} {
		tables, err := keyspace.Tables(ctx, conn)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(tables, table[1]) {
			continue
		}
		ranges, err := keyspace.Ranges(ctx, conn)
		for _, r := range ranges {
			targets = append(targets, keyspace.Shard(r))
		}
		return targets, err
	}
	return nil, fmt.Errorf("the table `%s` is in the VSchema of neither %s nor %s; apply those in this release's deploy/vitess",
		table[1], sharded, sharded.Global())
}
