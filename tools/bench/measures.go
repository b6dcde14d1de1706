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
	return []measure{
		{"orders", "Committed orders/s, over the textbook flow", peak, textbook, refTextbook},
		{"orders", "Committed orders/s, over /livez", peak, livez, refCeiling},
		{"refusals", "Sold-out replies/s, over /livez", source{"sold-out", rate}, livez, refCeiling},
		{"refusals", "Replies/s before the opening, over /livez", source{"early", rate}, livez, refCeiling},
		{"refusals", "Redis commands for the sold-out crowd", source{"sold-out", redisCommands}, none, none},
		{"refusals", "Redis commands for the early crowd", source{"early", redisCommands}, none, none},
		{"refusals", "SQL statements per 1,000 sold-out replies", source{"sold-out", statements}, none, none},
		{"refusals", "SQL statements per 1,000 early replies", source{"early", statements}, none, none},
		{"lone", "A lone buyer's median in ms, over the textbook flow's", source{"lone", p50}, source{"lone-textbook", p50}, source{"reference-lone", p50}},
		{"half-load", "p99 in ms at half the peak, over the textbook flow's at half its own", source{"half-load", p99}, source{"half-load-textbook", p99}, source{"reference-half-load", p99}},
		{"jwt", "Orders/s with JWT, over header auth", source{"jwt", rate}, peak, none},
		{"vouchers", "Orders/s on 100 vouchers at once, over the textbook flow on one", source{"vouchers", rate}, textbook, refTextbook},
		{"instances", "Orders/s on two instances, over one", source{"two-instances", rate}, peak, none},
		{"instances", "Orders/s on four instances, over one", source{"four-instances", rate}, peak, none},
		{"overload", crowdedTitle, source{"overload-connections", rate}, peak, none},
		{"overload", "… requests/s answered, over the peak", source{"overload-connections", offered}, peak, none},
		{"overload", "… median round trip of an `overloaded` refusal, ms", source{"overload-connections", shedP50}, none, none},
		{"overload", "… its p99, ms", source{"overload-connections", shedP99}, none, none},
		{"overload", "Orders/s with requests due at 4 times the peak, over the peak", source{"overload-rate", rate}, peak, none},
		{"overload", "… requests/s really offered, over the peak", source{"overload-rate", offered}, peak, none},
		{"overload", "… median round trip of an `overloaded` refusal, ms", source{"overload-rate", shedP50}, none, none},
		{"overload", "… its p99, ms", source{"overload-rate", shedP99}, none, none},
		{"stored", storedTitle, source{"stored-many", rate}, source{"stored-few", rate}, none},
		{"memory", memoryTitle, source{"memory", peakMemory}, none, none},
		{"memory", "… mean in the last quarter of the users, over the second quarter", source{"memory", lateMemory}, source{"memory", earlyMemory}, none},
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
