package main

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/seckill/seckill/loadtest/driver"
	"github.com/seckill/seckill/loadtest/report"
)

// A lockRow is one back end's results. One that takes no lock has no lock figures.
type lockRow struct {
	name string
	lock lockFigures
	sale driver.Stats
}

func lockTable(rows []lockRow) string {
	var text, notes strings.Builder
	text.WriteString("| Back end | Uncontended, locks/s | Hand-over, ms | Wait, median ms | Wait, p99 ms | Wait, longest ms | Orders/s |\n")
	text.WriteString("| --- | ---: | ---: | ---: | ---: | ---: | ---: |\n")
	for _, r := range rows {
		cells := slices.Repeat([]string{"–"}, 5)
		if f := r.lock; len(f.waits) > 0 {
			cells = []string{
				report.Number(math.Round(f.uncontended)), quantile(f.handOvers, 0.5),
				quantile(f.waits, 0.5), quantile(f.waits, 0.99), quantile(f.waits, 1),
			}
		}
		orders := report.Number(math.Round(r.sale.Of(driver.Created).PerSecond))
		fmt.Fprintf(&text, "| `%s` | %s | %s |\n", r.name, strings.Join(cells, " | "), orders)

		for _, series := range r.sale.Outcomes {
			if series.Outcome != driver.Created && series.Outcome != driver.AlreadyOrdered {
				fmt.Fprintf(&notes, "\nWith `%s`, %s of %s requests ended in `%s`.\n",
					r.name, report.Number(series.Count), report.Number(r.sale.All.Count), series.Outcome)
			}
		}
	}
	return text.String() + notes.String()
}

// quantile gives, in milliseconds, the least time that is not below that share of all.
func quantile(times []time.Duration, share float64) string {
	rank := int(math.Ceil(share * float64(len(times))))
	return report.Number(slices.Sorted(slices.Values(times))[rank-1].Seconds() * 1000)
}
