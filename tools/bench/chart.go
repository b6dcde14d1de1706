package main

import (
	"fmt"
	"html"
	"slices"
	"strings"

	"github.com/seckill/seckill/loadtest/report"
)

const (
	grey, green, blue = "#9aa3ad", "#009e73", "#0072b2"

	chartWidth, labelWidth, barSpace = 760, 290, 400
	rowHeight, margin                = 28, 44
)

type chartBar struct{ trial, label, colour string }

var bars = []chartBar{
	{"textbook", "Orders, one transaction each", grey},
	{"orders", "Orders, in shared transactions", green},
	{"payments", "Payments", green},
	{"cancellations", "Cancellations", green},
	{"jwt", "Orders, with JWT", green},
	{"vouchers", "Orders, on 100 vouchers", green},
	{"two-instances", "Orders, on two instances", green},
	{"four-instances", "Orders, on four instances", green},
	{"overload-connections", "Orders, under overload", green},
	{"sold-out", "Refusals, sold out", blue},
	{"early", "Refusals, before the opening", blue},
	{"livez", "/livez, which does no work", grey},
}

// chart draws the rates that were measured, on one scale, as SVG.
func (s summary) chart() string {
	shown := slices.DeleteFunc(slices.Clone(bars), func(b chartBar) bool { return len(s.Runs[b.trial]) == 0 })
	rateOf := func(b chartBar) float64 { return *s.Runs.median(source{b.trial, rate}) }
	var highest float64
	for _, b := range shown {
		highest = max(highest, rateOf(b))
	}

	var svg strings.Builder
	height := 2*margin + rowHeight*len(shown)
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="%[2]d" viewBox="0 0 %[1]d %[2]d" font-family="system-ui, sans-serif" font-size="14" fill="#1f2328">
<rect width="100%%" height="100%%" rx="6" fill="#fff"/>
<text x="16" y="28" font-weight="600">Replies a second. An order counts once it is committed.</text>
`, chartWidth, height)
	for i, b := range shown {
		y, length := margin+rowHeight*i, barSpace*rateOf(b)/highest
		fmt.Fprintf(&svg, `<text x="%d" y="%d" text-anchor="end">%s</text><rect x="%d" y="%d" width="%.1f" height="20" fill="%s"/><text x="%.1f" y="%[2]d">%[9]s</text>`+"\n",
			labelWidth-10, y+15, b.label, labelWidth, y, length, b.colour, labelWidth+length+6, report.Number(int64(rateOf(b)+0.5)))
	}
	fmt.Fprintf(&svg, `<text x="16" y="%d" font-size="11" fill="#59636e">%s</text>`+"\n</svg>\n", height-16, html.EscapeString(s.Setup.Hardware))
	return svg.String()
}
