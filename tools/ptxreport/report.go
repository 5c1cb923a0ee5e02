//go:build emulator

package main

import (
	"fmt"
	"io"
	"math"
	"regexp"
	"strings"
	"text/tabwriter"
)

const (
	multiprocessors = 132 // of an H100
	warpLanes       = 32
)

// A report prints tables, and notes the rows that fail or miss a required figure.
type report struct {
	assembler
	pattern *regexp.Regexp
	out     *tabwriter.Writer
	heading string // of a table that has no rows yet
	current string // row
	printed int
	missed  []string
	failed  []error
}

func newReport(out io.Writer, a assembler, pattern *regexp.Regexp) *report {
	return &report{assembler: a, pattern: pattern, out: tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)}
}

func (r *report) table(title string, columns ...string) {
	r.heading = "\n" + title + "\n" + strings.Join(columns, "\t") + "\n"
}

// wanted starts a row, if the pattern selects it.
func (r *report) wanted(name string) bool {
	r.current = name
	return r.pattern.MatchString(name)
}

func (r *report) print(cells []any, err error) {
	if err != nil {
		r.failed = append(r.failed, fmt.Errorf("%s: %w", r.current, err))
		return
	}
	text := r.heading + r.current
	for _, cell := range cells {
		text += fmt.Sprint("\t", cell)
	}
	r.heading, r.printed = "", r.printed+1
	_, _ = fmt.Fprintln(r.out, text) // Flush reports a failure
}

func (r *report) row(name string, cells func() ([]any, error)) {
	if r.wanted(name) {
		r.print(cells())
	}
}

// steps prints a row for each launch of a job.
func (r *report) steps(name string, plan func() *job, d depth, cells func(step) []any) {
	if !r.wanted(name) {
		return
	}
	j := plan()
	steps, err := j.run(r.assembler, d)
	if err == nil && len(steps) == 0 {
		err = fmt.Errorf("nothing was launched")
	}
	if err != nil {
		r.print(nil, err)
		return
	}
	for _, s := range steps {
		r.print(cells(s), nil)
	}
}

// judged shows a figure beside its limit, unless that is 0.
func (r *report) judged(figure float64, relation string, limit float64, met bool) string {
	text := strings.TrimSuffix(fmt.Sprintf("%.1f", figure), ".0")
	if limit == 0 {
		return text
	}
	return fmt.Sprintf("%s (%s %v%s)", text, relation, limit, r.verdict(met))
}

func (r *report) verdict(met bool) string {
	if met {
		return ""
	}
	r.missed = append(r.missed, r.current)
	return " MISSED"
}

// atMost judges a figure as it is printed.
func (r *report) atMost(figure, limit float64) string {
	return r.judged(figure, "≤", limit, math.Round(10*figure)/10 <= limit)
}

func (r *report) atLeast(figure, limit float64) string {
	return r.judged(figure, "≥", limit, figure >= limit)
}

func (r *report) spills(s step) string { return fmt.Sprint(s.spills, r.verdict(s.spills == 0)) }

func dimensions(shape []int) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(shape), "[]"), " ", "×")
}

func choose(condition bool, yes, no float64) float64 {
	if condition {
		return yes
	}
	return no
}
