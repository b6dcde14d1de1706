package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/tools/chaos/history"
	"github.com/seckill/seckill/tools/chaos/judge"
)

// An outcome is all that one scenario produced.
type outcome struct {
	plan
	history    history.History
	tables     judge.Tables
	violations []judge.Violation
	logs       map[string]string
	took       time.Duration
	err        error // the scenario could not be played to its end
}

// skipped is only for what a machine cannot be given. A missing server is a failure.
func (o outcome) skipped() bool {
	return errors.Is(o.err, testenv.ErrNoSmallDisk) && testenv.MaySkip(o.err)
}

func (o outcome) passed() bool {
	if o.mustBreak == "" {
		return o.err == nil && len(o.violations) == 0
	}
	return o.err == nil && slices.ContainsFunc(o.violations, func(v judge.Violation) bool { return v.Rule == o.mustBreak })
}

// report prints the outcome in one write, and keeps the files of a failed one.
func (o outcome) report(w io.Writer, opts options) error {
	if o.skipped() {
		_, err := fmt.Fprintf(w, "skip %s: %v\n\n", o.name, o.err)
		return err
	}
	const examples = 3
	text := o.describe(examples)
	var err error
	if !o.passed() || opts.Keep {
		dir := filepath.Join(opts.Out, fmt.Sprintf("%s-seed%d-%s", o.history.Began.Format("20060102-150405"), opts.Seed, o.name))
		repeat := "  repeat: " + repeatCommand(opts, o.name) + "\n"
		text += "  kept in " + dir + "\n" + repeat
		err = o.save(dir, o.describe(len(o.violations))+repeat)
	}
	_, writeErr := io.WriteString(w, text+"\n")
	return errors.Join(err, writeErr)
}

// describe shows up to examples violations of each rule.
func (o outcome) describe(examples int) string {
	var b strings.Builder
	verdict := "ok  "
	if !o.passed() {
		verdict = "FAIL"
	}
	fmt.Fprintf(&b, "%s %s: %d requests, %d orders, %s%.0f s\n", verdict, o.name, len(o.history.Calls), len(o.tables.Orders), o.told(), o.took.Seconds())
	for _, f := range o.history.Faults {
		fmt.Fprintf(&b, "  %5.1f s  %-18s %s%s\n", f.Start.Seconds(), f.Name, o.evidenceOf(f), o.resumption(f))
		if f.Second != nil {
			fmt.Fprintf(&b, "  %5.1f s  + %-16s %s\n", f.Second.Start.Seconds(), f.Second.Name, o.evidenceOf(*f.Second))
		}
	}
	if o.mustBreak != "" {
		fmt.Fprintf(&b, "  sabotaged, so the judge must find %s broken; it found:\n", o.mustBreak)
		examples = max(1, examples/3)
	}

	total, shown := map[judge.Rule]int{}, map[judge.Rule]int{}
	for _, v := range o.violations {
		total[v.Rule]++
	}
	for _, v := range o.violations {
		if shown[v.Rule]++; shown[v.Rule] <= examples {
			fmt.Fprintf(&b, "  %s (%d of %d): %s\n", v.Rule, shown[v.Rule], total[v.Rule], v.Detail)
		}
	}
	if o.err != nil {
		fmt.Fprintf(&b, "  could not finish: %v\n", o.err)
	}
	if !o.passed() {
		var stalled time.Duration
		for _, stall := range o.history.Stalls {
			stalled += stall.Length()
		}
		fmt.Fprintf(&b, "  the suite itself waited for the machine %d times, %.1f s in all\n", len(o.history.Stalls), stalled.Seconds())
	}
	return b.String()
}

func (o outcome) told() string {
	if o.history.Told == nil {
		return ""
	}
	return fmt.Sprintf("%d events, %d deliveries, ", len(o.history.Told.Feed), len(o.history.Told.Deliveries))
}

func (o outcome) evidenceOf(f history.Fault) string {
	evidence := []string{fmt.Sprintf("%d requests", judge.CallsDuring(o.history.Calls, f.Span))}
	for _, e := range f.Evidence {
		evidence = append(evidence, fmt.Sprintf("%d %s", e.Count, e.What))
	}
	if f.Floor != nil {
		evidence = append(evidence, fmt.Sprintf("a floor of %.0f s, as %s", (f.Floor.Until-f.End).Seconds(), f.Floor.Reason))
	}
	return strings.Join(evidence, "; ")
}

// resumption says how much of its allowance the slowest instance used, to a tenth of a second.
func (o outcome) resumption(f history.Fault) string {
	const step = 100 * time.Millisecond
	for took := step; took <= judge.ResumeWithin; took += step {
		if len(judge.NotResumed(o.history.Calls, o.history.Instances, f, took)) == 0 {
			return fmt.Sprintf("; resumed in %.1f s", took.Seconds())
		}
	}
	return ""
}

func repeatCommand(o options, scenario string) string {
	args := fmt.Sprintf("--seed %d --scenario %s --buyers %d", o.Seed, scenario, o.Buyers)
	if o.Faults > 0 {
		args += fmt.Sprintf(" --faults %d", o.Faults)
	}
	if len(o.Fault) > 0 {
		args += " --fault " + strings.ReplaceAll(strings.Join(o.Fault, ","), " ", "")
	}
	if o.Binary != "" {
		args += " --binary " + o.Binary
	}
	return "make chaos ARGS='" + args + "'"
}

func (o outcome) save(dir, verdict string) error {
	// Calls and rows get a line each, for grep.
	outline := o.history
	outline.Calls = nil
	files := map[string]string{"verdict.txt": verdict}
	var errs [4]error
	files["history.json"], errs[0] = jsonLines([]history.History{outline})
	files["calls.jsonl"], errs[1] = jsonLines(o.history.Calls)
	files["vouchers.jsonl"], errs[2] = jsonLines(o.tables.Vouchers)
	files["orders.jsonl"], errs[3] = jsonLines(o.tables.Orders)
	for name, log := range o.logs {
		files[name+".log"] = log
	}

	err := errors.Join(append(errs[:], os.MkdirAll(dir, 0o750))...)
	for name, content := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	return err
}

func jsonLines[T any](values []T) (string, error) {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	for _, value := range values {
		if err := encoder.Encode(value); err != nil {
			return "", err
		}
	}
	return b.String(), nil
}

// summarise prints the totals, and returns an error if any scenario failed.
func summarise(w io.Writer, outcomes []outcome, seed uint64, took time.Duration) error {
	var failed, skipped []string
	var faults, calls, created, unknown, violations, sabotages, caught int
	for _, o := range outcomes {
		if o.skipped() {
			skipped = append(skipped, o.name)
			continue
		}
		if !o.passed() {
			failed = append(failed, o.name)
		}
		if o.mustBreak != "" {
			if sabotages++; o.passed() {
				caught++
			}
			continue
		}
		faults, calls, violations = faults+len(o.history.Faults), calls+len(o.history.Calls), violations+len(o.violations)
		for _, call := range o.history.Calls {
			if call.Reply.Status == http.StatusCreated {
				created++
			} else if call.Reply.Code == "outcome_unknown" {
				unknown++
			}
		}
	}
	text := fmt.Sprintf("seed %d, %.0f s: %d faults, %d requests, %d orders confirmed, %d outcome_unknown, %d violations",
		seed, took.Seconds(), faults, calls, created, unknown, violations)
	if sabotages > 0 {
		text += fmt.Sprintf("; %d of %d sabotages caught", caught, sabotages)
	}
	if len(skipped) > 0 {
		text += "; skipped: " + strings.Join(skipped, ", ")
	}
	_, err := fmt.Fprintln(w, text)
	if len(failed) > 0 {
		return errors.Join(err, errors.New("failed: "+strings.Join(failed, ", ")))
	}
	return err
}
