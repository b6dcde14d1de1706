package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/seckill/seckill/loadtest/report"
)

// A summary is the whole result.
type summary struct {
	Setup setup `json:"setup"`
	Rows  []row `json:"measures"`
	Runs  runs  `json:"runs"`
}

// A row is a measure with its medians. What does not apply is nil.
type row struct {
	Name           string   `json:"name"`
	Title          string   `json:"title"`
	Value          *float64 `json:"value"`
	Baseline       *float64 `json:"baseline,omitempty"`
	Ratio          *float64 `json:"ratio,omitempty"`
	Reference      *float64 `json:"reference,omitempty"`
	ReferenceRatio *float64 `json:"reference_ratio,omitempty"`
	Bar            *bar     `json:"bar,omitempty"`
	Missed         bool     `json:"missed,omitempty"`
}

func summarise(setup setup, measures []measure, runs runs) summary {
	s := summary{Setup: setup, Runs: runs}
	for _, m := range measures {
		r := row{Name: m.name, Title: m.title, Value: runs.median(m.value), Baseline: runs.median(m.baseline), Reference: runs.median(m.reference)}
		r.Ratio, r.ReferenceRatio = ratio(r.Value, r.Baseline), ratio(r.Value, r.Reference)
		if r.Bar = m.bar; r.Bar != nil {
			judged := r.Value
			if m.baseline != (source{}) {
				judged = r.Ratio
			}
			r.Missed = judged == nil || !r.Bar.metBy(*judged)
		}
		s.Rows = append(s.Rows, r)
	}
	return s
}

// missedBars is nil if every bar was met.
func (s summary) missedBars() error {
	var names []string
	for _, r := range s.Rows {
		if r.Missed {
			names = append(names, r.Name)
		}
	}
	if names == nil {
		return nil
	}
	return fmt.Errorf("missed a bar: %s", strings.Join(slices.Compact(names), ", "))
}

func ratio(value, baseline *float64) *float64 {
	if value == nil || baseline == nil || *baseline == 0 {
		return nil
	}
	return new(*value / *baseline)
}

func (s summary) markdown() string {
	columns := []string{"Measure", "Result", "Baseline", "Ratio"}
	if slices.ContainsFunc(s.Rows, func(r row) bool { return r.Reference != nil }) {
		columns = append(columns, "Reference", "Ratio to it")
	}
	figureColumns := len(columns)
	if slices.ContainsFunc(s.Rows, func(r row) bool { return r.Bar != nil }) {
		columns = append(columns, "Bar")
	}
	var b strings.Builder
	fmt.Fprintf(&b, "| %s |\n| --- |%s\n", strings.Join(columns, " | "), strings.Repeat(" ---: |", len(columns)-1))
	for _, r := range s.Rows {
		cells := []string{r.Title, cell(r.Value), cell(r.Baseline), cell(r.Ratio), cell(r.Reference), cell(r.ReferenceRatio)}
		cells = append(cells[:figureColumns], r.verdict())
		if r.Value == nil {
			cells[1] = "none seen"
		}
		fmt.Fprintf(&b, "| %s |\n", strings.Join(cells[:len(columns)], " | "))
	}
	fmt.Fprintf(&b, "\n- Hardware: %s.\n- Software: %s.\n- MySQL: %s.\n- Service: %s.\n- Method: %s.\n- Date: %s.\n",
		s.Setup.Hardware, s.Setup.Software, s.Setup.MySQL, s.Setup.Service, s.Setup.Method, s.Setup.Date)
	return b.String()
}

func (r row) verdict() string {
	switch {
	case r.Bar == nil:
		return ""
	case r.Missed:
		return r.Bar.String() + ": MISSED"
	default:
		return r.Bar.String() + ": met"
	}
}

func cell(value *float64) string {
	if value == nil {
		return ""
	}
	return report.Number(*value)
}

func (s summary) save(dir string) error {
	document, err := json.MarshalIndent(s, "", "  ")
	if err != nil {
		return err
	}
	write := func(name, content string) error {
		return os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600)
	}
	return errors.Join(write("bench.md", s.markdown()), write("bench.json", string(document)+"\n"), write("bench.svg", s.chart()))
}
