package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

const checksTitle = "Scale"

// A report prints Markdown as the results come.
type report struct {
	w        io.Writer
	plain    bool      // without the targets
	ratios   []float64 // of the table in hand
	misses   []string
	failures error
}

func (r *report) printf(format string, args ...any) { _, _ = fmt.Fprintf(r.w, format, args...) }

func (r *report) row(cells ...string) { r.printf("| %s |\n", strings.Join(cells, " | ")) }

func (r *report) heading(title, note string, columns ...string) {
	r.printf("## %s\n\n", title)
	if note != "" {
		r.printf("%s\n\n", note)
	}
	r.columns(columns...)
}

func (r *report) columns(names ...string) {
	r.row(names...)
	r.row(slices.Repeat([]string{"---"}, len(names))...)
}

func (r *report) columnsOf(t table) []string {
	columns := []string{"Workload", "Peer", "Peer's time", "Ours", "Ratio (spread)"}
	if !r.plain {
		columns = append(columns, "Required")
	}
	if !r.plain && !t.isSweep() {
		columns = append(columns, "Goal")
	}
	if t.detailed {
		columns = append(columns, "GB/s", "Plain copy", "Through a graph")
	}
	if t.differences {
		columns = append(columns, "Largest difference, of 255")
	}
	return columns
}

func (r *report) startTable(t table) {
	r.heading(t.title, t.note, r.columnsOf(t)...)
	r.ratios = nil
}

func (r *report) addResult(t table, res result) {
	factor := res.factor()
	cells := []string{cmp.Or(res.title, res.name), res.peer, res.theirs.String(), res.ours.String(), ratioText(res.theirs, res.ours)}
	if !r.plain {
		cells = append(cells, r.verdict(res.name, fmt.Sprintf("%v×", res.required), factor >= res.required))
	}
	if !r.plain && !t.isSweep() {
		goal := fmt.Sprintf("%v×", res.goal)
		if factor >= res.goal {
			goal += " reached"
		}
		cells = append(cells, goal)
	}
	if t.detailed {
		cells = append(cells, rounded(float64(res.bytes)/res.ours.best()/1e9), res.copy.String(), res.graph.String())
	}
	if t.differences {
		cells = append(cells, fmt.Sprintf("%.1f", 255*res.difference))
	}
	r.row(cells...)
	r.ratios = append(r.ratios, factor)
}

func (r *report) endTable(t table) {
	r.printf("\n")
	if t.isSweep() {
		r.summary(r.ratios)
	}
}

func (r *report) summary(ratios []float64) {
	if n := len(ratios); n > 1 {
		slices.Sort(ratios)
		r.printf("Of these %d ratios the least is %s×, the median %s× and the greatest %s×.\n\n",
			n, rounded(ratios[0]), rounded(ratios[n/2]), rounded(ratios[n-1]))
	}
}

func (r *report) startChecks() { r.heading(checksTitle, "", "Check", "Found", "Wanted") }

func (r *report) addCheck(c check, found string, ok bool) {
	r.row(c.title, found, r.verdict(c.name, c.wanted, ok))
}

func (r *report) addFailure(name string, err error) {
	r.row(name, "**failed**: "+err.Error())
	r.failures = errors.Join(r.failures, fmt.Errorf("%s: %w", name, err))
}

func (r *report) verdict(name, wanted string, ok bool) string {
	if ok {
		return wanted
	}
	r.misses = append(r.misses, name)
	return wanted + " **missed**"
}

func (r *report) finish(versions []string, rounds int) {
	r.printf("\nRequirements missed: %s.\n\n", cmp.Or(strings.Join(r.misses, ", "), "none"))
	r.printf("%s\n\n", setting(versions, rounds))
}

// setting says on what the figures were measured.
func setting(versions []string, rounds int) string {
	return fmt.Sprintf("Best of %d rounds, %s kernels, on %d cores of %s, with %s.",
		rounds, build, runtime.GOMAXPROCS(0), processor(), strings.Join(append(versions, runtime.Version()), ", "))
}

func processor() string {
	info, _ := os.ReadFile("/proc/cpuinfo") // only Linux has it
	// A virtual machine's name for its processor may not tell the generation.
	if m := regexp.MustCompile(`cpu family\s*: (.*)\nmodel\s*: (.*)\nmodel name\s*: (.*)`).FindSubmatch(info); m != nil {
		return fmt.Sprintf("%s (family %s, model %s)", m[3], m[1], m[2])
	}
	return runtime.GOARCH
}

// String returns the best time.
func (t times) String() string {
	if t == nil {
		return "–"
	}
	return rounded(t.best()*1e3) + " ms"
}

func ratioText(slow, fast times) string {
	best, low, high := ratio(slow, fast)
	return fmt.Sprintf("%s× (%s–%s)", rounded(best), rounded(low), rounded(high))
}

// rounded writes a positive number to three digits, without an exponent.
func rounded(v float64) string {
	return strconv.FormatFloat(v, 'f', min(max(2-int(math.Floor(math.Log10(v))), 0), 6), 64)
}
