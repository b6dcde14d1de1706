package main

import (
	"maps"
	"slices"
	"strings"

	"github.com/seckill/seckill/loadtest/report"
)

// A key names one figure of a run.
type key string

const (
	rate              key = "per_second" // committed orders, or the replies that the trial is about
	p50               key = "p50_ms"
	p99               key = "p99_ms"
	others            key = "other_replies"
	socketErrors      key = "socket_errors"
	redisCommands     key = "redis_commands"
	statements        key = "sql_per_1000"
	connections       key = "connections"
	scheduled         key = "scheduled_per_second"
	offered           key = "offered_per_second"
	unsent            key = "unsent"
	shedRate          key = "shed_per_second"
	shedP50           key = "shed_p50_ms"
	shedP99           key = "shed_p99_ms"
	users             key = "users"
	orders            key = "orders"
	entries           key = "entries"
	entryRate         key = "entries_per_second"
	askRate           key = "entries_read_per_second"
	drawSeconds       key = "draw_s"
	rateBefore        key = "per_second_before"
	lateness          key = "worst_lateness_s"
	unserved          key = "buyers_without_an_order"
	perOrder          key = "sql_per_order"
	idleWrites        key = "other_shard_rows_written"
	idleStatements    key = "other_shard_sql_per_second"
	restingStatements key = "resting_shard_sql_per_second"
	mysqlMicros       key = "mysql_cpu_us"
	tabletMicros      key = "tablet_cpu_us"
	gateMicros        key = "vtgate_cpu_us"
	feedMicros        key = "feed_cpu_us"
	peakMemory        key = "rss_peak_mib"
	earlyMemory       key = "rss_second_quarter_mib"
	lateMemory        key = "rss_last_quarter_mib"
)

// figures are the results of one run. One that could not be had is absent, not zero.
type figures map[key]float64

// String puts the rate first.
func (f figures) String() string {
	var parts []string
	if perSecond, found := f[rate]; found {
		parts = append(parts, report.Number(perSecond)+"/s")
	}
	for _, k := range slices.Sorted(maps.Keys(f)) {
		if k != rate {
			parts = append(parts, string(k)+"="+report.Number(f[k]))
		}
	}
	return strings.Join(parts, "  ")
}

// addIfAny keeps a figure that matters only when something went amiss.
func (f figures) addIfAny(k key, n int64) {
	if n != 0 {
		f[k] = float64(n)
	}
}

// runs holds each trial's figures, round by round.
type runs map[string][]figures

// A source is one figure of one trial.
type source struct {
	trial string
	key   key
}

// median is nil if no round has the figure.
func (r runs) median(s source) *float64 {
	var values []float64
	for _, f := range r[s.trial] {
		if value, found := f[s.key]; found {
			values = append(values, value)
		}
	}
	if len(values) == 0 {
		return nil
	}
	slices.Sort(values)
	return new((values[(len(values)-1)/2] + values[len(values)/2]) / 2)
}
