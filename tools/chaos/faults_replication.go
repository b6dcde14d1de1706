package main

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/seckill/seckill/tools/chaos/history"
	"github.com/seckill/seckill/tools/chaos/judge"
)

// switchOver moves the name to the promoted replica, and watches the old primary.
// Someone lists orders all the while, which keeps a pool busy that never writes.
func (k *strike) switchOver(ctx context.Context) error {
	old, moved := k.pair.Primary(), &history.Switch{}
	k.record.Switch = moved
	list := func(n int) {
		k.crowd.Send(history.Request{Op: history.List, Instance: k.instances[n%len(k.instances)].name, User: "reader"})
	}
	listed := func(c history.Call) bool { return c.Op == history.List && c.Reply.Status == http.StatusOK }

	damage := func() error {
		if err := k.pair.SwitchOver(ctx); err != nil {
			return err
		}
		k.relay.Point(k.pair.Primary().Addr)
		moved.At = k.recorder.Now()
		// It still confirms commits, but falls behind, so any answer from it is stale.
		return old.Exec(ctx, "STOP REPLICA SQL_THREAD")
	}
	watch := func() (err error) {
		moved.Sessions, err = k.countingSessions(ctx, old, k.lasting(ctx, judge.LeaveWithin+time.Second))
		return err
	}
	return alongside(ctx, pollInterval, list, func() error {
		err := await(ctx, evidenceLimit, func() (bool, error) { return k.calls(listed) >= 2*len(k.instances), nil })
		if err != nil {
			return err
		}
		sessions, err := k.count(ctx, "SELECT COUNT(*) FROM performance_schema.processlist WHERE user LIKE ?", serviceUsers)
		if err != nil {
			return err
		}
		k.saw("sessions to move", sessions)
		k.saw("lists read before", k.calls(listed))
		return k.outage(damage, watch, func() error {
			return errors.Join(k.sawOrdersMissingFromReplica(ctx), k.pair.ResumeReplica(ctx))
		})
	})
}

func (k *strike) sawOrdersMissingFromReplica(ctx context.Context) error {
	stale, err := k.pair.Replica().Value(ctx, "SELECT COUNT(*) FROM "+database+".voucher_order")
	if err != nil {
		return err
	}
	missing, err := k.count(ctx, "SELECT COUNT(*) - ? FROM voucher_order", stale)
	k.saw("orders that only the new primary has", missing)
	return err
}

// failOver kills a primary that has logged commits which its replica lacks. They
// die with it, so no client may have been told of them.
func (k *strike) failOver(ctx context.Context) error {
	k.repairs = append(k.repairs, func() error { return k.pair.RebuildReplica(ctx) })
	return k.outage(
		func() error { return k.pair.StallReplica(ctx) },
		func() error {
			return errors.Join(k.lasting(ctx, 0)(), k.sawStalledCommits(ctx, "commits under way at the kill"))
		},
		func() error {
			err := k.pair.FailOver(ctx)
			k.relay.Point(k.pair.Primary().Addr)
			return err
		})
}

func (k *strike) stallReplica(ctx context.Context) error {
	pay := k.preparePayments(ctx)
	return k.watchingSessions(ctx, func() error { return k.whileStalled(ctx, pay) })
}

// commitAfterTheEnd has a sale end while its one buyer's commit is stalled, and
// the buyer keep asking. Each instance gets such a buyer.
func (k *strike) commitAfterTheEnd(ctx context.Context) error {
	var buyers []history.Request
	end := k.recorder.Now() + orderTimeout
	for _, i := range k.instances {
		voucher, err := k.crowd.AddEnding(k.history.Began.Add(end))
		if err != nil {
			return err
		}
		buyers = append(buyers, history.Request{Op: history.Order, Instance: i.name, User: k.newUser("late"), Voucher: voucher})
		k.repairs = append(k.repairs, func() error { return k.leaveUnits(ctx, voucher, 0) })
	}
	// All ask at once, before their instances' queues are stuck behind other commits.
	ask := func(int) {
		var asking sync.WaitGroup
		for _, buyer := range buyers {
			asking.Go(func() { k.crowd.Send(buyer) })
		}
		asking.Wait()
	}
	err := k.whileStalled(ctx, func() error { return alongside(ctx, orderTimeout/10, ask, k.lasting(ctx, 2*orderTimeout)) })
	if err != nil {
		return err
	}

	first := buyers[0].Voucher
	k.saw("requests after the end", k.calls(func(c history.Call) bool { return c.Voucher >= first && c.Start > end }))
	return k.sawRise(ctx, "orders that appeared after it", 0, func(ctx context.Context) (int, error) {
		return k.count(ctx, "SELECT COUNT(*) FROM voucher_order WHERE voucher_id >= ?", first)
	})
}

func (k *strike) whileStalled(ctx context.Context, meanwhile action) error {
	return k.outage(
		func() error { return k.pair.StallReplica(ctx) },
		func() error { return errors.Join(meanwhile(), k.sawStalledCommits(ctx, "commits stalled")) },
		func() error { return k.pair.ResumeReplica(ctx) })
}

func (k *strike) sawStalledCommits(ctx context.Context, what string) error {
	stalled, err := k.pair.StalledCommits(ctx)
	k.saw(what, stalled)
	return err
}
