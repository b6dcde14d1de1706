package main

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/lock"
	"github.com/seckill/seckill/internal/lock/nolock"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/loadtest/driver"
)

func TestAShortRunPrintsAFullRow(t *testing.T) {
	var out strings.Builder
	f := lockFlags{Backends: []string{"mysql-row"}, Duration: 50 * time.Millisecond, Sale: time.Second, Connections: 8, Clicks: 2}
	testenv.Require(t, f.run(t.Context(), &out))
	require.Regexp(t, "(?m)^\\| `mysql-row`( \\| [0-9.,]+){6} \\|$", out.String())
}

func TestALockThatExcludesNobodyGetsNoFigure(t *testing.T) {
	locker := lock.New(nolock.New(), lock.Options{})
	_, err := pair{locker, locker}.handOvers(t.Context(), time.Minute)
	require.ErrorContains(t, err, "still held")
}

func TestTableRanksWaitsAndOwnsUpToRefusals(t *testing.T) {
	var waits []time.Duration
	for ms := 300; ms > 100; ms-- {
		waits = append(waits, time.Duration(ms)*time.Millisecond)
	}
	sale := driver.Stats{All: driver.Series{Count: 50}, Outcomes: []driver.Series{
		{Outcome: driver.Created, Count: 43, PerSecond: 430}, {Outcome: driver.Unavailable, Count: 7},
	}}
	text := lockTable([]lockRow{{"etcd", lockFigures{1200, waits[:1], waits}, sale}, {name: "none"}})
	require.Contains(t, text, "| `etcd` | 1,200 | 300 | 200 | 298 | 300 | 430 |\n")
	require.Contains(t, text, "| `none` | – | – | – | – | – |")
	require.Contains(t, text, "With `etcd`, 7 of 50 requests ended in `unavailable`.")
}
