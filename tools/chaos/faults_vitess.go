package main

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/internal/testenv/faultnet"
	"github.com/seckill/seckill/tools/chaos/history"
	"github.com/seckill/seckill/tools/harness"
)

// The lower shard has the even vouchers, and a replica. The upper has the odd ones, Plenty among them.
const (
	lowerShard = "-80"
	upperShard = "80-"
)

var upperHalves = []string{"80-c0", "c0-"}

func (s *stage) startVitess(ctx context.Context) (err error) {
	if s.vitess, err = harness.Start(ctx, &s.Rig, testenv.StartVitess, testenv.VitessOptions{WithReplica: lowerShard}); err != nil {
		return err
	}
	s.processes["vtgate"] = s.vitess.Gate
	s.keepShardLogs()
	if s.db, err = s.OpenDB(s.vitess.DSN(database) + "?interpolateParams=true"); err != nil {
		return err
	}
	s.db.SetMaxIdleConns(0) // so that every session of vtgate's is the service's
	s.mysqlWire, err = harness.Start(ctx, &s.Rig, faultnet.StartTripwire, s.vitess.Gate.Addr)
	return err
}

func (s *stage) keepShardLogs() {
	for _, shard := range s.vitess.Shards() {
		if shard.Tablet != nil { // it may have failed to start
			s.processes["vttablet"+shard.Name], s.processes["mysql"+shard.Name] = shard.Tablet, shard.MySQL.Process
		}
	}
}

// openInVitess counts vtgate's sessions, and the transactions in every MySQL.
func (s *stage) openInVitess(ctx context.Context) (sessions, transactions int, err error) {
	for _, shard := range s.vitess.Shards() {
		open, err := countOn(ctx, shard.MySQL, "SELECT COUNT(*) FROM performance_schema.events_transactions_current "+
			"JOIN performance_schema.threads USING (thread_id) WHERE state = 'ACTIVE' AND processlist_user = 'vitess'")
		if err != nil {
			return 0, 0, err
		}
		transactions += open
	}
	sessions, err = metricAt("vtgate_mysql_server_conn_count", s.vitess.GateURL())(ctx)
	return sessions, transactions, err
}

func countOn(ctx context.Context, server *testenv.MySQL, query string) (int, error) {
	count, err := server.Value(ctx, query)
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(count)
}

// ordersOn counts the orders that a shard's own MySQL has.
func ordersOn(server *testenv.MySQL) counter {
	return func(ctx context.Context) (int, error) {
		return countOn(ctx, server, "SELECT COUNT(*) FROM "+database+".voucher_order")
	}
}

// killVtgate leaves the tablets with transactions that nobody will end.
func (k *strike) killVtgate(ctx context.Context) error {
	err := k.outage(
		func() error { return k.whileBusy(ctx, k.victim, k.vitess.Gate.Kill) },
		k.lasting(ctx, briefly),
		func() error { return errors.Join(k.vitess.Gate.Restart(ctx), k.vitess.AwaitServing(ctx)) })
	if err != nil {
		return err
	}
	return k.sawCalls(ctx, "replies of 503", unavailable)
}

// awaitCalm waits for a second with no slow reply, so that the last fault's backlog is not blamed on the next.
func (k *strike) awaitCalm(ctx context.Context) error {
	return await(ctx, waitLimit, func() (bool, error) {
		isSlow := func(c history.Call) bool { return c.Length() > orderTimeout/4 }
		return !slices.ContainsFunc(k.recorder.Since(k.recorder.Now()-time.Second), isSlow), nil
	})
}

// killShard has the judge refuse a single 503 for any voucher on another, until the restart
// begins. Crash recovery then takes the cores that the other shards run on.
func (k *strike) killShard(ctx context.Context) error {
	if err := k.awaitCalm(ctx); err != nil {
		return err
	}
	server := k.vitess.Shard(lowerShard).MySQL
	ids, err := server.Value(ctx, "SELECT GROUP_CONCAT(id) FROM "+database+".voucher")
	if err != nil {
		return err
	}
	hold := &history.Hold{}
	for text := range strings.SplitSeq(ids, ",") {
		id, err := strconv.ParseInt(text, 10, 64)
		if err != nil {
			return err
		}
		hold.Vouchers = append(hold.Vouchers, id)
	}

	k.record.Hold, hold.Start = hold, k.recorder.Now()
	ready := 0
	err = k.outage(server.Kill, func() error {
		err := k.lasting(ctx, pastDeadline)()
		for _, i := range k.instances {
			if _, err := harness.Get(ctx, i.URL+"/readyz", waitLimit); err == nil {
				ready++
			}
		}
		hold.End = k.recorder.Now()
		return err
	}, func() error { return k.vitess.RestartMySQL(ctx, lowerShard) })

	k.saw("rounds in which every instance was ready", ready/len(k.instances))
	k.saw("payments on the other shard", k.calls(func(c history.Call) bool {
		return c.Op == history.Pay && c.Reply.Status == http.StatusOK && hold.Contains(c.Start) && !slices.Contains(hold.Vouchers, c.Voucher)
	}))
	k.saw("replies of 503 for the dead one", k.calls(func(c history.Call) bool { return unavailable(c) && slices.Contains(hold.Vouchers, c.Voucher) }))
	if err != nil {
		return err
	}
	return k.counting(ctx, "orders there afterwards", ordersOn(server), nothing)
}

// reparentShard is a planned change of primary.
func (k *strike) reparentShard(ctx context.Context) error {
	change := func() error { return k.vitess.ChangePrimary(ctx, lowerShard) }
	err := k.outage(func() error { return k.whileBusy(ctx, k.victim, change) }, k.lasting(ctx, 0), nothing)
	if err != nil {
		return err
	}
	k.keepShardLogs()
	return k.counting(ctx, "orders on the new primary", ordersOn(k.vitess.Shard(lowerShard).MySQL), nothing)
}

// splitShard divides the upper shard while it sells. The next time, it merges the halves again.
func (k *strike) splitShard(ctx context.Context) error {
	from, to := []string{upperShard}, upperHalves
	if k.vitess.Shard(upperShard) == nil {
		from, to = to, from
	}
	resharding, err := k.vitess.BeginReshard(ctx, from, to)
	if k.keepShardLogs(); err != nil {
		return err
	}
	k.repairs = append(k.repairs, func() error { return resharding.Complete(ctx) })
	switchTraffic := func() error { return resharding.SwitchTraffic(ctx) }
	if err := k.outage(func() error { return k.whileBusy(ctx, k.victim, switchTraffic) }, nothing, nothing); err != nil {
		return err
	}
	for _, name := range to {
		if err := k.counting(ctx, "new orders on "+name, ordersOn(k.vitess.Shard(name).MySQL), nothing); err != nil {
			return err
		}
	}
	return nil
}
