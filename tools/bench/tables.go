package main

import (
	"context"
	"database/sql"
	"fmt"
	"os/exec"
	"time"

	"github.com/seckill/seckill/loadtest/report"
)

// A table is the state of the orders table when a run begins. Each has a database.
type table int

const (
	noOrders table = iota
	fewOrders
	manyOrders
	baselineTables  // as noOrders, with the schema of the --baseline build
	previousTables  // the same for --previous
	lockTables      // as the migrations leave them
	referenceTables // the outside program makes its own
)

type database struct {
	dsn string
	db  *sql.DB
}

// binaryFor is the program that makes t's schema and runs on it.
func (b *bench) binaryFor(t table) string {
	switch t {
	case baselineTables:
		return b.Baseline
	case previousTables:
		return b.Previous
	case referenceTables:
		return b.Reference
	default:
		return b.Binary
	}
}

// prepare returns t's database, ready for a run. It undoes earlier runs, except in
// the large table: that is slow to refill, and its growth only counts against us.
func (b *bench) prepare(ctx context.Context, t table) (*database, error) {
	d, used := b.databases[t]
	if !used {
		d = new(database)
		var err error
		if d.dsn, err = b.mysql.CreateDatabase(ctx); err != nil {
			return nil, err
		}
		if d.db, err = b.open(d.dsn); err != nil {
			return nil, err
		}
		if t != referenceTables {
			migrate := exec.CommandContext(ctx, b.binaryFor(t), "migrate", "up")
			migrate.Env = []string{"SECKILL_MYSQL_DSN=" + d.dsn}
			if output, err := migrate.CombinedOutput(); err != nil {
				return nil, fmt.Errorf("%s: %w: %s", migrate, err, output)
			}
		}
		b.databases[t] = d
	}
	switch {
	case t == noOrders || t == baselineTables || t == previousTables:
		return d, d.fill(ctx, 0)
	case t == fewOrders:
		return d, d.fill(ctx, b.StoredFew)
	case t == manyOrders && !used:
		began := time.Now()
		fmt.Printf("Storing %s orders. ", report.Number(b.StoredMany))
		defer func() { fmt.Printf("That took %s.\n", time.Since(began).Round(time.Second)) }()
		return d, d.fill(ctx, b.StoredMany)
	}
	return d, nil
}

// seedOrders inserts the orders numbered from one argument up to another. Their IDs
// sort before any new one. Their users are scattered just as a run's are, and
// arrive in no order, so the unique index is as loosely packed as a real one.
const seedOrders = `
INSERT INTO voucher_order (id, user_id, voucher_id)
WITH RECURSIVE numbers (n) AS (SELECT %d UNION ALL SELECT n + 1 FROM numbers WHERE n < %d)
SELECT CONCAT('0r000000', LOWER(LPAD(HEX(n), 12, '0'))),
       CONCAT(LOWER(LPAD(HEX(n * 2654435761 %% 4294967296), 8, '0')), '-earlier1'), 1
FROM numbers`

const seedChunk = 50_000

// fill leaves the database with one sold-out voucher of n units, and its n orders.
func (d *database) fill(ctx context.Context, n int64) error {
	steps := []string{
		"SET SESSION sql_log_bin = 0, cte_max_recursion_depth = " + fmt.Sprint(seedChunk),
		"TRUNCATE voucher_order",
		"TRUNCATE voucher",
		fmt.Sprintf("INSERT INTO voucher (id, title, stock, total) VALUES (1, 'An earlier sale', 0, %d)", n),
	}
	// A build that is measured beside ours may be from before any of these tables.
	for table, emptying := range map[string][]string{
		"seckill_feed":  {"TRUNCATE seckill_outbox", "TRUNCATE seckill_feed", "UPDATE seckill_feed_mark SET position = 0, batch_id = ''"},
		"seckill_entry": {"TRUNCATE seckill_entry", "TRUNCATE seckill_rank"},
		"seckill_seat":  {"TRUNCATE seckill_seat", "TRUNCATE seckill_campaign"},
	} {
		var exists bool
		err := d.db.QueryRowContext(ctx,
			"SELECT COUNT(*) FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name = ?", table).Scan(&exists)
		if err != nil {
			return err
		}
		if exists {
			steps = append(steps, emptying...)
		}
	}
	for first := int64(1); first <= n; first += seedChunk {
		steps = append(steps, fmt.Sprintf(seedOrders, first, min(first+seedChunk-1, n)))
	}
	// Write the pages out now, or that work would fall into the run.
	steps = append(steps, "FLUSH TABLES voucher_order FOR EXPORT", "UNLOCK TABLES")
	for _, step := range steps {
		if _, err := d.db.ExecContext(ctx, step); err != nil {
			return fmt.Errorf("store %d orders: %w", n, err)
		}
	}
	return nil
}
