package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/loadtest/auditor"
	"github.com/seckill/seckill/loadtest/driver"
	"github.com/seckill/seckill/loadtest/wrk"
	"github.com/seckill/seckill/tools/harness"
)

// settleTime outlasts the feed's slowest round, so that a load's events are counted with it.
const settleTime = 1500 * time.Millisecond

// startVitess gives a run a cluster of its own, since an idle one would take CPU from the other trials.
func (d *deployment) startVitess(ctx context.Context) (_ *database, err error) {
	if d.vitess, err = harness.Start(ctx, &d.own, testenv.StartVitess, testenv.VitessOptions{Shards: d.shards, MySQLArgs: d.MySQLArg}); err != nil {
		return nil, err
	}
	dsn := d.vitess.DSN(testenv.Keyspace)
	db, err := d.own.OpenDB(dsn + "?workload=%27olap%27") // an audit reads more rows than a tablet returns at once
	return &database{dsn: dsn, db: db}, err
}

// shardWork is what one shard has done, by its MySQL's own count and the kernel's.
type shardWork struct {
	statements, rowsWritten float64
	mysqlCPU, tabletCPU     time.Duration
}

// A clusterWork is what every part has done in some time.
type clusterWork struct {
	byShard map[string]shardWork
	gateCPU time.Duration
	took    time.Duration
}

func (w clusterWork) statements() (sum float64) {
	for _, shard := range w.byShard {
		sum += shard.statements
	}
	return sum
}

func (d *deployment) clusterWorkDuring(ctx context.Context, load func() error) (clusterWork, error) {
	began := time.Now()
	before, err := d.clusterWorkSoFar(ctx)
	if err != nil {
		return clusterWork{}, err
	}
	if err := load(); err != nil {
		return clusterWork{}, err
	}
	took := time.Since(began)
	work, err := d.clusterWorkSoFar(ctx)
	for name, after := range work.byShard {
		b := before.byShard[name]
		work.byShard[name] = shardWork{
			after.statements - b.statements, after.rowsWritten - b.rowsWritten, after.mysqlCPU - b.mysqlCPU, after.tabletCPU - b.tabletCPU,
		}
	}
	work.gateCPU, work.took = work.gateCPU-before.gateCPU, took
	return work, err
}

func (d *deployment) clusterWorkSoFar(ctx context.Context) (work clusterWork, err error) {
	number := func(server *testenv.MySQL, query string) float64 {
		text, queryErr := server.Value(ctx, query)
		value, parseErr := strconv.ParseFloat(text, 64)
		err = errors.Join(err, queryErr, parseErr)
		return value
	}
	cpu := func(process *testenv.Process) time.Duration {
		used, readErr := cpuTime(process.PID())
		err = errors.Join(err, readErr)
		return used
	}
	work = clusterWork{byShard: map[string]shardWork{}, gateCPU: cpu(d.vitess.Gate)}
	for _, shard := range d.vitess.Shards() {
		work.byShard[shard.Name] = shardWork{
			statements: number(shard.MySQL, "SELECT variable_value FROM performance_schema.global_status WHERE variable_name = 'Questions'"),
			rowsWritten: number(shard.MySQL, "SELECT COALESCE(SUM(count_write), 0) FROM performance_schema.table_io_waits_summary_by_table "+
				"WHERE object_schema LIKE '"+testenv.Keyspace+"%'"),
			mysqlCPU: cpu(shard.MySQL.Process), tabletCPU: cpu(shard.Tablet),
		}
	}
	return work, err
}

// cpuTime is zero where there is no /proc.
func cpuTime(pid int) (time.Duration, error) {
	const tick = 10 * time.Millisecond
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if errors.Is(err, os.ErrNotExist) {
		return 0, nil
	}
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	if len(fields) < 13 {
		return 0, fmt.Errorf("read the CPU time of process %d: %w", pid, err)
	}
	user, userErr := strconv.Atoi(fields[11])
	system, systemErr := strconv.Atoi(fields[12])
	return time.Duration(user+system) * tick, errors.Join(userErr, systemErr)
}

// resting measures what the instance's background jobs and Vitess's own checks cost, once earlier work has ended.
func (d *deployment) resting(ctx context.Context) (clusterWork, error) {
	time.Sleep(settleTime)
	return d.clusterWorkDuring(ctx, func() error {
		time.Sleep(d.Duration)
		return nil
	})
}

// rushOneShard is buy(1) on two shards, and says where the work was done.
func rushOneShard(ctx context.Context, d *deployment) (figures, error) {
	ids, err := d.openVouchers(ctx, 1, driver.Terms{Stock: plenty})
	if err != nil {
		return nil, err
	}
	busy, other := "-80", "80-"
	if ids[0]%2 == 1 {
		busy, other = other, busy
	}
	rest, err := d.resting(ctx)
	if err != nil {
		return nil, err
	}
	var r wrk.Result
	work, err := d.clusterWorkDuring(ctx, func() (err error) {
		r, err = d.runWrk(ctx, d.Duration, voucherRange(ids))
		return err
	})
	if err != nil {
		return nil, err
	}
	counts := d.countsOf(r)
	result, err := wrkFigures(r, counts.Created)
	if err != nil {
		return nil, err
	}
	if work.byShard[busy].rowsWritten < float64(counts.Created) {
		return nil, fmt.Errorf("the voucher's shard counts %v rows written for %d orders", work.byShard[busy].rowsWritten, counts.Created)
	}

	result[idleWrites] = work.byShard[other].rowsWritten
	result[idleStatements] = work.byShard[other].statements / work.took.Seconds()
	result[restingStatements] = rest.byShard[other].statements / rest.took.Seconds()
	feed := work.byShard[testenv.GlobalShard]
	for figure, cpu := range map[key]time.Duration{
		mysqlMicros: work.byShard[busy].mysqlCPU, tabletMicros: work.byShard[busy].tabletCPU,
		gateMicros: work.gateCPU, feedMicros: feed.mysqlCPU + feed.tabletCPU,
	} {
		if cpu > 0 {
			result[figure] = float64(cpu.Microseconds()) / float64(counts.Created)
		}
	}
	return result, d.auditCounts(ctx, counts, ids...)
}

// statementsOfAnOrder counts those of every MySQL, less what they run at rest. Its
// buyers come one at a time, to vouchers on every shard, so that no batch hides any.
func statementsOfAnOrder(ctx context.Context, d *deployment) (figures, error) {
	const vouchers, buyersEach = 4, 250
	ids, err := d.openVouchers(ctx, vouchers, driver.Terms{Stock: plenty})
	if err != nil {
		return nil, err
	}
	rest, err := d.resting(ctx)
	if err != nil {
		return nil, err
	}
	var placed int64
	work, err := d.clusterWorkDuring(ctx, func() error {
		for _, id := range ids {
			stats, err := d.client.Join(id).Run(ctx, driver.Plan{Connections: 1, Users: buyersEach})
			if err != nil {
				return err
			}
			placed += stats.Of(driver.Created).Count
		}
		time.Sleep(settleTime)
		return nil
	})
	if err != nil {
		return nil, err
	}
	background := rest.statements() * work.took.Seconds() / rest.took.Seconds()
	result := figures{perOrder: (work.statements() - background) / float64(placed), orders: float64(placed)}
	return result, d.auditCounts(ctx, auditor.Counts{Created: placed}, ids...)
}
