package main

import (
	"fmt"
	"slices"

	"github.com/seckill/seckill/loadtest/report"
)

// A measure is one row of the result.
type measure struct {
	name      string // chooses it on the command line; related rows share one
	title     string
	value     source
	baseline  source // optional
	reference source // optional; the same baseline from the outside program
	bar       *bar   // optional
}

// A bar is the least or the most that a row's ratio may be, or its value if it
// has no baseline.
type bar struct {
	Limit  float64 `json:"limit"`
	AtMost bool    `json:"at_most"`
}

func atLeast(limit float64) *bar { return &bar{limit, false} }
func atMost(limit float64) *bar  { return &bar{limit, true} }

func (b bar) metBy(figure float64) bool {
	if b.AtMost {
		return figure <= b.Limit
	}
	return figure >= b.Limit
}

func (b bar) String() string {
	if b.AtMost {
		return "at most " + report.Number(b.Limit)
	}
	return "at least " + report.Number(b.Limit)
}

func allMeasures(f flags) []measure {
	var (
		none         source
		peak         = source{"orders", rate}
		textbook     = source{"textbook", rate}
		livez        = source{"livez", rate}
		refTextbook  = source{"reference-textbook", rate}
		refCeiling   = source{"reference-ceiling", rate}
		storedTitle  = fmt.Sprintf("Orders/s with %s stored, over %s stored", report.Number(f.StoredMany), report.Number(f.StoredFew))
		memoryTitle  = fmt.Sprintf("Peak memory with %s connections and %s users, MiB", report.Number(f.MemoryConnections), report.Number(f.MemoryUsers))
		crowdedTitle = "Orders/s with connections at 4 times SECKILL_MAX_IN_FLIGHT, over the peak"
	)
	drawTitle := func(divisor int64) string {
		size := f.DrawEntries / divisor
		return fmt.Sprintf("A draw of %s entries for %s units beside a rush, s", report.Number(size), report.Number(size/entriesPerUnit))
	}
	return []measure{
		{"orders", "Committed orders/s, over the textbook flow", peak, textbook, refTextbook, nil},
		{"orders", "Committed orders/s, over /livez", peak, livez, refCeiling, nil},
		{"baseline", "Committed orders/s, over the baseline build", peak, source{"baseline-orders", rate}, none, atLeast(0.85)},
		{"baseline", "Sold-out replies/s, over the baseline build", source{"sold-out", rate}, source{"baseline-sold-out", rate}, none, atLeast(0.90)},
		{"previous", "Committed orders/s on a plain voucher, over the previous build", peak, source{"previous-orders", rate}, none, atLeast(0.95)},
		{"limits", "Orders/s with limit_by and a campaign, over a plain voucher's", source{"limited", rate}, peak, none, atLeast(0.60)},
		{"limits", "… spread over ten vouchers of one campaign", source{"limited-sizes", rate}, peak, none, nil},
		{"entries", "Committed entries/s, over orders/s", source{"entries", rate}, peak, none, atLeast(0.80)},
		{"waitlists", "Worst wait for a unit that came back, on 500 waitlists at once beside a rush, s", source{"waitlists", lateness}, none, none, atMost(2)},
		{"draw", drawTitle(1), source{"draw", drawSeconds}, none, none, atMost(60)},
		{"draw", "… the other sale's orders/s, over its rate before", source{"draw", rate}, source{"draw", rateBefore}, none, atLeast(0.50)},
		{"draw", "… peak memory in MiB, over that at a tenth of the size", source{"draw", peakMemory}, source{"draw-tenth", peakMemory}, none, atMost(1.25)},
		{"draw", "… entries/s while it filled, over those at a tenth of the size", source{"draw", entryRate}, source{"draw-tenth", entryRate}, none, nil},
		{"draw-tenth", drawTitle(10), source{"draw-tenth", drawSeconds}, none, none, nil},
		{"draw-tenth", "… the other sale's orders/s, over its rate before", source{"draw-tenth", rate}, source{"draw-tenth", rateBefore}, none, atLeast(0.50)},
		{"draw-tenth", "… its time while the entrants keep asking, over that without", source{"draw-tenth-asked", drawSeconds}, source{"draw-tenth", drawSeconds}, none, atMost(1.5)},
		{"draw-tenth", "… entrants answered a second", source{"draw-tenth-asked", askRate}, none, none, nil},
		{"draw-tenth", "… the other sale's orders/s then, over its rate before", source{"draw-tenth-asked", rate}, source{"draw-tenth-asked", rateBefore}, none, atLeast(0.50)},
		{"payments", "Payments/s, over orders/s", source{"payments", rate}, peak, none, atLeast(0.70)},
		{"cancellations", "Cancellations/s, over orders/s", source{"cancellations", rate}, peak, none, atLeast(0.70)},
		{"feed", "Events/s to one reader who is catching up, over orders/s", source{"feed-catch-up", rate}, peak, none, atLeast(3)},
		{"feed", "From a change to a waiting reader at half the peak, p99 in ms", source{"feed-delay", p99}, none, none, atMost(500)},
		{"expiry-spread", "Worst lateness of expiry with orders over 2,000 vouchers, s", source{"expiry-spread", lateness}, none, none, atMost(3)},
		{"expiry-blocked", "Worst lateness of a free voucher's expiry while others' rows are held, s", source{"expiry-blocked", lateness}, none, none, atMost(2)},
		{"held-order", "Buyers of a voucher who get no order while one of its orders' rows is held", source{"held-order", unserved}, none, none, atMost(0)},
		{"held-order", "… its buyers' median, ms", source{"held-order", p50}, none, none, atMost(200)},
		{"held-order", "… worst lateness of its other orders' expiry, s", source{"held-order", lateness}, none, none, atMost(2)},
		{"refusals", "Sold-out replies/s, over /livez", source{"sold-out", rate}, livez, refCeiling, nil},
		{"refusals", "Replies/s before the opening, over /livez", source{"early", rate}, livez, refCeiling, nil},
		{"refusals", "Redis commands for the sold-out crowd", source{"sold-out", redisCommands}, none, none, nil},
		{"refusals", "Redis commands for the early crowd", source{"early", redisCommands}, none, none, nil},
		{"refusals", "SQL statements per 1,000 sold-out replies", source{"sold-out", statements}, none, none, nil},
		{"refusals", "SQL statements per 1,000 early replies", source{"early", statements}, none, none, nil},
		{"lone", "A lone buyer's median in ms, over the textbook flow's", source{"lone", p50}, source{"lone-textbook", p50}, source{"reference-lone", p50}, nil},
		{"half-load", "p99 in ms at half the peak, over the textbook flow's at half its own", source{"half-load", p99}, source{"half-load-textbook", p99}, source{"reference-half-load", p99}, nil},
		{"jwt", "Orders/s with JWT, over header auth", source{"jwt", rate}, peak, none, nil},
		{"vouchers", "Orders/s on 100 vouchers at once, over the textbook flow on one", source{"vouchers", rate}, textbook, refTextbook, nil},
		{"instances", "Orders/s on two instances, over one", source{"two-instances", rate}, peak, none, nil},
		{"instances", "Orders/s on four instances, over one", source{"four-instances", rate}, peak, none, nil},
		{"vitess", "Committed orders/s through vtgate on two shards, over plain MySQL's", source{"vitess-orders", rate}, peak, none, atLeast(0.40)},
		{"vitess", "… rows written meanwhile on the shard that has no part in the sale", source{"vitess-orders", idleWrites}, none, none, atMost(0)},
		{"vitess", "… its statements a second, over those with no sale at all", source{"vitess-orders", idleStatements}, source{"vitess-orders", restingStatements}, none, nil},
		{"vitess", "… CPU µs for an order in its shard's MySQL", source{"vitess-orders", mysqlMicros}, none, none, nil},
		{"vitess", "… in its tablet", source{"vitess-orders", tabletMicros}, none, none, nil},
		{"vitess", "… in vtgate", source{"vitess-orders", gateMicros}, none, none, nil},
		{"vitess", "… in the feed's MySQL and tablet", source{"vitess-orders", feedMicros}, none, none, nil},
		{"vitess", "Orders/s on 100 vouchers through vtgate, over plain MySQL's", source{"vitess-vouchers", rate}, source{"vouchers", rate}, none, nil},
		{"vitess", "Statements for a lone order on four shards, over two", source{"four-shards", perOrder}, source{"two-shards", perOrder}, none, atMost(1.05)},
		{"overload", crowdedTitle, source{"overload-connections", rate}, peak, none, nil},
		{"overload", "… requests/s answered, over the peak", source{"overload-connections", offered}, peak, none, nil},
		{"overload", "… median round trip of an `overloaded` refusal, ms", source{"overload-connections", shedP50}, none, none, nil},
		{"overload", "… its p99, ms", source{"overload-connections", shedP99}, none, none, nil},
		{"overload", "Orders/s with requests due at 4 times the peak, over the peak", source{"overload-rate", rate}, peak, none, nil},
		{"overload", "… requests/s really offered, over the peak", source{"overload-rate", offered}, peak, none, nil},
		{"overload", "… median round trip of an `overloaded` refusal, ms", source{"overload-rate", shedP50}, none, none, nil},
		{"overload", "… its p99, ms", source{"overload-rate", shedP99}, none, none, nil},
		{"stored", storedTitle, source{"stored-many", rate}, source{"stored-few", rate}, none, nil},
		{"memory", memoryTitle, source{"memory", peakMemory}, none, none, nil},
		{"memory", "… mean in the last quarter of the users, over the second quarter", source{"memory", lateMemory}, source{"memory", earlyMemory}, none, nil},
	}
}

func measureNames() []string {
	var names []string
	for _, m := range allMeasures(flags{}) {
		names = append(names, m.name)
	}
	return slices.Compact(names)
}

func chooseMeasures(f flags) []measure {
	return slices.DeleteFunc(allMeasures(f), func(m measure) bool {
		if m.name == "baseline" {
			return f.Baseline == ""
		}
		if m.name == "previous" {
			return f.Previous == ""
		}
		return len(f.Measures) > 0 && !slices.Contains(f.Measures, m.name)
	})
}

// trialsFor lists the trials that measures need, in the order of a round.
func trialsFor(measures []measure, withReference bool) []trial {
	needed := map[string]bool{}
	for _, m := range measures {
		needed[m.value.trial], needed[m.baseline.trial] = true, true
		if withReference {
			needed[m.reference.trial] = true
		}
	}
	all := allTrials()
	for _, t := range all {
		if needed[t.name] {
			needed[t.pacedBy] = true
		}
	}
	return slices.DeleteFunc(all, func(t trial) bool { return !needed[t.name] })
}
