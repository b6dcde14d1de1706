package main

import (
	"context"

	"github.com/seckill/seckill/loadtest/driver"
)

// A trial is one kind of load on one kind of deployment.
type trial struct {
	name    string
	stage   stage
	pacedBy string // the trial whose peak sets this one's rate; it comes earlier
	run     runFunc
}

type runFunc func(context.Context, *bench) (figures, error)

// A stage is a set of trials that take turns. Those that leave MySQL with much
// to write come last, where they cannot slow the others.
type stage int

const (
	emptyTable stage = iota
	fullTable
	once
)

func allTrials() []trial {
	var (
		service      = subject{}
		textbook     = subject{env: map[string]string{"SECKILL_BATCH_MAX": "1"}}
		baseline     = subject{table: baselineTables}
		refTextbook  = subject{reference: "textbook"}
		halfLoadOver = func(name, peak string, s subject) trial {
			return trial{name: name, pacedBy: peak, run: on(s, halfLoad(peak))}
		}
	)
	return []trial{
		{name: "reference-textbook", run: on(refTextbook, buy(1))},
		{name: "textbook", run: on(textbook, buy(1))},
		{name: "orders", run: on(service, buy(1))},
		{name: "baseline-orders", run: on(baseline, buy(1))},
		{name: "previous-orders", run: on(subject{table: previousTables}, buy(1))},
		{name: "vitess-orders", run: on(subject{shards: 2}, rushOneShard)},
		{name: "limited", run: on(withClaims, buyLimited(1))},
		{name: "limited-sizes", run: on(withClaims, buyLimited(10))},
		{name: "entries", run: on(service, enter)},
		{name: "payments", run: on(service, changeOrders(payment))},
		{name: "cancellations", run: on(service, changeOrders(cancellation))},
		{name: "feed-catch-up", run: on(service, catchUp)},
		{name: "feed-delay", pacedBy: "orders", run: on(service, feedDelay)},
		{name: "jwt", run: on(subject{jwt: true}, buy(1))},
		{name: "vouchers", run: on(service, buy(100))},
		{name: "vitess-vouchers", run: on(subject{shards: 2}, buy(100))},
		{name: "two-shards", run: on(subject{shards: 2}, statementsOfAnOrder)},
		{name: "four-shards", run: on(subject{shards: 4}, statementsOfAnOrder)},
		{name: "two-instances", run: on(subject{instances: 2}, buy(1))},
		{name: "four-instances", run: on(subject{instances: 4}, buy(1))},
		{name: "overload-connections", run: on(service, overload(0))},
		{name: "overload-rate", pacedBy: "orders", run: on(service, overload(overloadFactor))},
		{name: "reference-ceiling", run: on(subject{reference: "ceiling"}, buy(1))},
		{name: "livez", run: on(service, probe)},
		{name: "sold-out", run: on(service, refuse(driver.SoldOut))},
		{name: "baseline-sold-out", run: on(baseline, refuse(driver.SoldOut))},
		{name: "early", run: on(service, refuse(driver.NotStarted))},
		{name: "reference-lone", run: on(refTextbook, lone)},
		{name: "lone-textbook", run: on(textbook, lone)},
		{name: "lone", run: on(service, lone)},
		halfLoadOver("reference-half-load", "reference-textbook", refTextbook),
		halfLoadOver("half-load-textbook", "textbook", textbook),
		halfLoadOver("half-load", "orders", service),
		{name: "stored-many", stage: fullTable, run: on(subject{table: manyOrders}, buy(1))},
		{name: "stored-few", stage: fullTable, run: on(subject{table: fewOrders}, buy(1))},
		{name: "draw-tenth", stage: fullTable, run: on(service, runDraw(10, false))},
		{name: "draw-tenth-asked", stage: fullTable, run: on(service, runDraw(10, true))},
		{name: "waitlists", stage: once, run: on(service, returnUnits(500))},
		{name: "expiry-blocked", stage: once, run: on(service, expiryBlocked)},
		{name: "held-order", stage: once, run: on(subject{instances: 2}, heldOrder)},
		{name: "expiry-spread", stage: once, run: on(service, expirySpread)},
		{name: "draw", stage: once, run: on(service, runDraw(1, false))},
		{name: "memory", stage: once, run: on(service, watchMemory)},
	}
}
