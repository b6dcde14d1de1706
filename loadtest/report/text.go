// Package report presents a load test's result as text, JSON or one HTML page.
package report

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/seckill/seckill/loadtest/driver"
	"github.com/seckill/seckill/loadtest/scenario"
)

// JSON writes the whole result.
func JSON[Result any](w io.Writer, r Result) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(r)
}

// Text writes the result for a terminal.
func Text(w io.Writer, r scenario.Result) error {
	var b strings.Builder
	fmt.Fprintf(&b, "%s\n\n", describe(r))
	const row = "%-18s %10s %10s %9s %9s %9s %9s %9s\n"
	fmt.Fprintf(&b, row, "outcome", "replies", "a second", "p50 ms", "p90 ms", "p99 ms", "p99.9 ms", "max ms")
	for _, s := range rows(r.Stats) {
		l := s.Latency
		fmt.Fprintf(&b, row, s.Outcome, Number(s.Count), Number(s.PerSecond), Number(l.P50), Number(l.P90), Number(l.P99), Number(l.P999), Number(l.Max))
	}
	for _, note := range notes(r) {
		fmt.Fprintf(&b, "\nNote: %s\n", note)
	}
	fmt.Fprintf(&b, "\nAudit: %s\n", describeAudit(r))
	for _, v := range r.Audit.Violations {
		fmt.Fprintf(&b, "  %s (%s)\n    %s\n", v.Kind, Number(v.Count), strings.Join(v.Examples, "\n    "))
	}
	b.WriteString(verdict(r.OK))
	_, err := io.WriteString(w, b.String())
	return err
}

func verdict(ok bool) string {
	if ok {
		return "PASS\n"
	}
	return "FAIL\n"
}

func rows(stats driver.Stats) []driver.Series {
	if len(stats.Outcomes) == 1 {
		return stats.Outcomes
	}
	return append(slices.Clone(stats.Outcomes), stats.All)
}

func describe(r scenario.Result) string {
	text := fmt.Sprintf("%s: %s users", r.Scenario, Number(r.Stats.Users))
	if r.Clicks > 1 {
		text += fmt.Sprintf(" clicking %d times each", r.Clicks)
	}
	if r.Rate > 0 {
		text += fmt.Sprintf(", due at %s a second,", Number(r.Rate))
	}
	return text + fmt.Sprintf(" for %s units of voucher %d, on %s connections, in %s s",
		Number(r.Stock), r.VoucherID, Number(r.Stats.Connections), Number(r.Stats.Seconds))
}

func describeAudit(r scenario.Result) string {
	a := r.Audit
	return fmt.Sprintf("%s orders are stored, for %s users; %s replies were 201; %s of %s units are left; %s owners asked again at every URL.",
		Number(a.Orders), Number(a.Owners), Number(a.Acknowledged), Number(a.Stock), Number(a.Total), Number(a.AskedAgain))
}

// notes lists what a reader must know before trusting the figures.
func notes(r scenario.Result) (found []string) {
	add := func(applies bool, format string, args ...any) {
		if applies {
			found = append(found, fmt.Sprintf(format, args...))
		}
	}
	s := r.Stats
	add(s.CutShort, "The run was cut short, by an interrupt or by the limit of %s remembered buyers.", Number(driver.MaxBuyers))
	add(r.Rate > 0, "Latency counts from each request's due time; 99%% of them left within %s ms of it.", Number(s.SendDelay.P99))
	add(s.Unsent > 0, "%s users were never sent, because the service or the generator fell behind; the true latency is higher.", Number(s.Unsent))
	add(s.FirstError != "", "Some requests got no reply. The first error: %s", s.FirstError)
	add(s.Of(driver.Internal).Count > 0, "The service answered 500 (internal), which is a bug: read its log.")
	add(r.Audit.InDoubt > 0, "%s users never learnt whether they have an order; the audit accepts either.", Number(r.Audit.InDoubt))
	return found
}

// Number writes n for people: with thousands separated, and with decimals only
// while they matter.
func Number[N int | int64 | float64](n N) string {
	value, decimals := float64(n), 0
	switch {
	case value < 0:
		return "-" + Number(-value)
	case value == float64(int64(value)):
	case value < 10:
		decimals = 2
	case value < 100:
		decimals = 1
	}
	text := strconv.FormatFloat(value, 'f', decimals, 64)
	for i := len(text) - 3; decimals == 0 && i > 0; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}
