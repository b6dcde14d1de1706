package main

import (
	"context"
	"fmt"
	"regexp"
	"time"

	"github.com/seckill/seckill/tools/chaos/history"
)

// diskRetry finds in MySQL's log how long it will sleep before it writes to the
// binary log again. That is compiled in, and every commit waits for it.
var diskRetry = regexp.MustCompile(`Disk is full writing .* Retry in (\d+) secs`)

// fillDisk leaves no room for MySQL's data or its binary log. The sessions are
// counted until MySQL has noticed that there is room again.
func (k *strike) fillDisk(ctx context.Context) error {
	pay := k.preparePayments(ctx)
	logged := len(k.lone.Log())
	var complaints [][]string
	untilNoticed := func() error {
		err := await(ctx, waitLimit, func() (bool, error) {
			complaints = diskRetry.FindAllStringSubmatch(k.lone.Log()[logged:], -1)
			return len(complaints) > 0, k.disk.Fill() // again, as MySQL may have freed some
		})
		k.saw("full disk in MySQL's log", len(complaints))
		if err != nil || len(complaints) == 0 {
			return err
		}
		sleep, err := time.ParseDuration(complaints[0][1] + "s")
		if err != nil {
			return err
		}
		k.record.Floor = &history.Floor{
			Until: k.recorder.Now() + sleep, Reason: fmt.Sprintf("MySQL sleeps for %.0f s before it writes again", sleep.Seconds()),
		}
		return pay()
	}
	err := k.watchingSessions(ctx, func() error {
		if err := k.outage(k.disk.Fill, untilNoticed, k.disk.Free); err != nil || k.record.Floor == nil {
			return err
		}
		return k.lasting(ctx, k.record.Floor.Until-k.recorder.Now())()
	})
	if err != nil {
		if err = k.restartIfAborted(ctx, err); err != nil {
			return err
		}
	}
	return k.sawCalls(ctx, "replies of 503", unavailable)
}

// restartIfAborted heals a MySQL that the full disk has brought down, as happens
// when InnoDB's purge needs room. If it is still up, cause is the fault's error.
func (k *strike) restartIfAborted(ctx context.Context, cause error) error {
	select {
	case <-k.lone.Exited():
	case <-time.After(evidenceLimit): // it prints its stack first
		return cause
	}
	k.saw("aborts of MySQL", 1)
	err := k.restartMySQL(ctx)
	k.record.End, k.record.Floor = k.recorder.Now(), nil
	return err
}
