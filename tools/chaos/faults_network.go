package main

import (
	"context"
	"errors"
	"time"

	"github.com/seckill/seckill/internal/testenv/faultnet"
	"github.com/seckill/seckill/tools/chaos/history"
)

// A networkFault strikes the links of some instances to MySQL and to Redis.
type networkFault func(k *strike, ctx context.Context, cutOff []*instance) error

func toOne(f networkFault) func(*strike, context.Context) error {
	return func(k *strike, ctx context.Context) error { return f(k, ctx, []*instance{k.victim}) }
}

func toAll(f networkFault) func(*strike, context.Context) error {
	return func(k *strike, ctx context.Context) error { return f(k, ctx, k.instances) }
}

func (k *strike) delay(ctx context.Context, slowed []*instance) error {
	const latency, jitter = 200 * time.Millisecond, 100 * time.Millisecond
	slow := func(link *faultnet.Proxy) error { return link.Delay(latency, jitter) }
	if err := k.outage(onLinks(slowed, slow), k.lasting(ctx, pastDeadline), onLinks(slowed, (*faultnet.Proxy).Heal)); err != nil {
		return err
	}
	return k.sawOnEach(ctx, slowed, "slow replies", func(c history.Call) bool { return c.Length() > 3*latency })
}

func (k *strike) reset(ctx context.Context, cutOff []*instance) error {
	return k.sever(ctx, cutOff, (*faultnet.Proxy).Reset, k.lasting(ctx, briefly))
}

func (k *strike) blackHole(ctx context.Context, cutOff []*instance) error {
	meanwhile := k.lasting(ctx, pastDeadline)
	if len(cutOff) == 1 {
		meanwhile = k.untilOthersSell(ctx)
	}
	return k.sever(ctx, cutOff, (*faultnet.Proxy).BlackHole, meanwhile)
}

// sever waits until the victim is at work, so that it loses MySQL in the middle
// of a transaction and Redis while it holds locks.
func (k *strike) sever(ctx context.Context, cutOff []*instance, harm func(*faultnet.Proxy) error, meanwhile action) error {
	err := k.outage(nothing, func() error {
		return k.whileBusy(ctx, k.victim, func() error {
			if err := onLinks(cutOff, harm)(); err != nil {
				return err
			}
			return meanwhile()
		})
	}, onLinks(cutOff, (*faultnet.Proxy).Heal))
	if err != nil {
		return err
	}
	return k.sawOnEach(ctx, cutOff, "replies of 503", unavailable)
}

func onLinks(instances []*instance, do func(*faultnet.Proxy) error) action {
	return func() (err error) {
		for _, i := range instances {
			err = errors.Join(err, do(i.mysqlLink), do(i.lockLink))
		}
		return err
	}
}

func (k *strike) sawOnEach(ctx context.Context, instances []*instance, what string, match func(history.Call) bool) (err error) {
	for _, i := range instances {
		err = errors.Join(err, k.sawCalls(ctx, what+" from "+i.name, func(c history.Call) bool {
			return c.Instance == i.name && match(c)
		}))
	}
	return err
}

// dropReplies lets the server run a request and withholds its reply: many times
// by closing the connection, and at last by silence. Its connection must first send earlier.
func (k *strike) dropReplies(ctx context.Context, wire *faultnet.Tripwire, name, earlier, request string) error {
	dropped := map[faultnet.Fate]int{}
	drop := func(fate faultnet.Fate) action {
		return func() error {
			if sprung(ctx, wire, wire.ArmAfter(earlier, request, fate)) {
				dropped[fate]++
			}
			return ctx.Err()
		}
	}
	err := k.outage(k.repeating(ctx, briefly, drop(faultnet.CutReply)), drop(faultnet.HangReply), nothing)
	k.saw("replies to "+name+" cut", dropped[faultnet.CutReply])
	k.saw("withheld", dropped[faultnet.HangReply])
	return err
}

// sprung waits for a trap to fire, and leaves the tripwire unarmed either way.
func sprung(ctx context.Context, wire *faultnet.Tripwire, fired <-chan struct{}) bool {
	defer wire.Disarm()
	select {
	case <-fired:
		return true
	case <-time.After(waitLimit):
	case <-ctx.Done():
	}
	return false
}
