package main

import (
	"context"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/seckill/seckill/loadtest/driver"
	"github.com/seckill/seckill/loadtest/machine"
	"github.com/seckill/seckill/loadtest/report"
)

// A row is one back end's results. One that takes no lock has no lock figures.
type row struct {
	name string
	lock lockFigures
	sale driver.Stats
}

func table(rows []row) string {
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

func (b *bench) method(ctx context.Context) string {
	return fmt.Sprintf("Measured on %s with %s, shared by the generator, the service and all servers; %s, MySQL %s. "+
		"One run: %v for each lock measure, and a sale of %v over %d connections with --clicks=%d.\n",
		time.Now().UTC().Format(time.DateOnly), machine.Describe(ctx), runtime.Version(), b.mysqlVersion,
		b.Duration, b.Sale, b.Connections, b.Clicks)
}
