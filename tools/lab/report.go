package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
)

const pageWidth = 80

// A report is the lab's output: plain text that reads the same in a log.
type report struct{ out io.Writer }

func (r report) list(experiments []experiment) {
	for _, e := range experiments {
		fmt.Fprintf(r.out, "%2d  %-21s %s\n", e.number, e.name, e.title)
	}
}

func (r report) lesson(result result) {
	e := result.experiment
	rule := strings.Repeat("─", pageWidth)
	fmt.Fprintf(r.out, "%s\n%d. %s\n   tools/lab/%s\n%s\n", rule, e.number, e.title, e.file(), rule)
	r.paragraph("", e.lesson)
	for _, o := range result.outcomes {
		fmt.Fprintln(r.out)
		r.trial(o)
	}
	fmt.Fprintln(r.out)
}

func (e experiment) file() string {
	return fmt.Sprintf("%02d_%s.go", e.number, strings.ReplaceAll(e.name, "-", "_"))
}

func (r report) trial(o outcome) {
	r.paragraph(string(o.role)+": ", o.what)
	for _, err := range o.setbacks {
		r.paragraph("  Started again: ", err.Error())
	}
	for _, e := range o.timeline {
		r.paragraph(fmt.Sprintf("%7d ms  %-5s  ", e.at.Milliseconds(), e.who), e.what)
	}
	text := o.finding.text
	if o.err != nil {
		text = o.err.Error()
	}
	r.paragraph("  => "+string(o.verdict())+": ", text)
}

// paragraph wraps text to the page, with every line as far in as the first.
func (r report) paragraph(lead, text string) {
	line := lead
	for i, word := range strings.Fields(text) {
		if i > 0 && len(line)+len(word) > pageWidth {
			fmt.Fprintln(r.out, strings.TrimRight(line, " "))
			line = strings.Repeat(" ", len(lead))
		}
		line += word + " "
	}
	fmt.Fprintln(r.out, strings.TrimRight(line, " "))
}

func (r report) summary(results []result) {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\tExperiment\tWith the mistake\tWith the fix")
	for _, result := range results {
		e := result.experiment
		fmt.Fprintf(table, "%2d\t%s\t%s\t%s\n", e.number, e.name, result.brief(mistake), result.brief(fix))
	}
	_ = table.Flush() // a Builder takes every write
	fmt.Fprintf(r.out, "%s\n%s\n", strings.Repeat("─", pageWidth), &text)
}

// brief is the headline of the first finding in a role, unless any of them failed.
func (r result) brief(role role) string {
	if slices.ContainsFunc(r.outcomes, func(o outcome) bool { return o.role == role && o.failed() }) {
		return "FAILED"
	}
	first := slices.IndexFunc(r.outcomes, func(o outcome) bool { return o.role == role })
	headline, _, _ := strings.Cut(r.outcomes[first].finding.text, ";")
	return headline
}

func (r report) tally(pass, passes int, results []result, took time.Duration) {
	good, setbacks := 0, 0
	for _, result := range results {
		if !result.failed() {
			good++
		}
		for _, o := range result.outcomes {
			setbacks += len(o.setbacks)
		}
	}
	if passes > 1 {
		fmt.Fprintf(r.out, "Pass %d of %d: ", pass, passes)
	}
	fmt.Fprintf(r.out, "%d of %d showed the harm and the cure, in %.1f s.", good, len(results), took.Seconds())
	if setbacks > 0 {
		fmt.Fprintf(r.out, " Trials started again: %d.", setbacks)
	}
	fmt.Fprintln(r.out)
}

// count is "1 order" or "2 orders".
func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
