package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"syscall"
	"time"

	"github.com/seckill/seckill/tools/chaos/history"
	"github.com/seckill/seckill/tools/harness"
)

// crawl is the delay of each reply from MySQL to an instance that is to be caught
// at work. It stretches an order from a few milliseconds to half a second.
const crawl = 80 * time.Millisecond

// whileBusy slows an instance, and calls do once it holds several buyers' locks.
// At its usual speed, a fault would nearly always find it idle.
func (k *strike) whileBusy(ctx context.Context, i *instance, do action) error {
	const several = 4
	if err := i.mysqlLink.Delay(crawl, 0); err != nil {
		return err
	}
	err := await(ctx, waitLimit, func() (bool, error) {
		held, err := metricAt("seckill_locks_held", i.PrivateURL)(ctx)
		return held >= several, err
	})
	if err == nil {
		err = do()
	}
	return errors.Join(err, i.mysqlLink.Heal())
}

func (k *strike) killInstance(ctx context.Context) error {
	k.record.Silenced = k.victim.name
	err := k.outage(
		func() error { return k.whileBusy(ctx, k.victim, k.victim.Kill) },
		k.lasting(ctx, briefly),
		func() error { return k.victim.Restart(ctx) })
	if err != nil {
		return err
	}
	return k.sawCalls(ctx, "requests cut off", func(c history.Call) bool { return c.Reply.Status == 0 && !c.Reply.NotSent })
}

func (k *strike) pauseInstance(ctx context.Context) error {
	k.record.Silenced = k.victim.name
	return k.counting(ctx, "leases lost", metricAt("seckill_lock_losses_total", k.victim.PrivateURL), func() error {
		return k.outage(
			func() error { return k.whileBusy(ctx, k.victim, k.victim.Pause) },
			k.untilOthersSell(ctx),
			k.victim.Resume)
	})
}

// untilOthersSell outlasts the victim's leases, and then the stock row's lock,
// which it may have taken with it and which MySQL has to take back.
func (k *strike) untilOthersSell(ctx context.Context) action {
	return func() error {
		since := k.recorder.Now()
		if err := k.lasting(ctx, pastDeadline)(); err != nil {
			return err
		}
		return k.sawCalls(ctx, "orders placed by the others meanwhile", func(c history.Call) bool {
			return c.Reply.Status == http.StatusCreated && c.Voucher == k.crowd.Plenty &&
				c.Instance != k.victim.name && c.Start > since+time.Second
		})
	}
}

// restartInTurn silences nobody, so the judge wants a reply to every request.
func (k *strike) restartInTurn(ctx context.Context) error {
	signalled := map[string]time.Duration{}
	for _, i := range k.instances {
		restore := func() {}
		err := k.whileBusy(ctx, i, func() (err error) {
			signalled[i.name] = k.recorder.Now()
			restore, err = k.stopGracefully(ctx, i)
			return err
		})
		if err == nil {
			err = i.Restart(ctx)
		}
		if restore(); err != nil {
			return fmt.Errorf("instance %s: %w", i.name, err)
		}
	}
	k.record.End = k.recorder.Now()
	return k.sawCalls(ctx, "requests under way at a SIGTERM", func(c history.Call) bool { return c.Contains(signalled[c.Instance]) })
}

// stopGracefully plays a load balancer, which withdraws an instance when it is
// no longer ready. restore undoes that, and is never nil.
func (k *strike) stopGracefully(ctx context.Context, i *instance) (restore func(), err error) {
	err = i.Signal(syscall.SIGTERM)
	if err == nil {
		err = await(ctx, waitLimit, func() (bool, error) {
			// A probe that beat the signal is busy with the slowed MySQL, so ask anew.
			_, err := harness.Get(ctx, i.URL+"/readyz", shutdownDelay/5)
			return err != nil && !errors.Is(err, context.DeadlineExceeded), nil // a closed port is not ready either
		})
	}
	restore = k.crowd.Withdraw(i.name)
	if err != nil {
		return restore, err
	}
	ctx, cancel := context.WithTimeout(ctx, waitLimit)
	defer cancel()
	status, err := i.Wait(ctx)
	if err == nil && status != 0 {
		err = fmt.Errorf("exit status %d after SIGTERM", status)
	}
	return restore, err
}
