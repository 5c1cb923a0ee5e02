package main

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gorgonia-spatial/spatial/imageview/atomicfile"
)

// A page is the path of a Markdown file whose measured parts are kept up to date, or
// is empty. Each part lies between "<!-- bench: TITLE -->" and "<!-- end -->".
type page string

// set replaces a part. One that the page lacks is added at its end.
func (p page) set(title, text string) error {
	if p == "" {
		return nil
	}
	old, err := os.ReadFile(string(p))
	if err != nil {
		return err
	}
	begin, end := "<!-- bench: "+title+" -->\n", "<!-- end -->\n"
	before, rest, found := strings.Cut(string(old), begin)
	_, after, closed := strings.Cut(rest, end)
	if !found {
		before += "\n## " + title + "\n\n"
	} else if !closed {
		after = rest
	}
	return atomicfile.Write(string(p), func(w io.Writer) error {
		_, err := io.WriteString(w, before+begin+"\n"+strings.TrimSpace(text)+"\n\n"+end+after)
		return err
	})
}

// setTable writes a table's results, and its chart. Of a sweep it writes a summary,
// and the rows where the peer is faster.
func (p page) setTable(t table, results []result) error {
	if p == "" {
		return nil
	}
	var text strings.Builder
	r, shown := report{w: &text, plain: true}, results
	if t.isSweep() {
		var ratios []float64
		for _, res := range results {
			ratios = append(ratios, res.factor())
		}
		r.summary(ratios)
		shown, t.differences = slices.DeleteFunc(slices.Clone(results), func(res result) bool { return res.factor() >= 1 }), false
		if len(shown) > 0 {
			r.printf("The peer is faster on %d:\n\n", len(shown))
		}
	}
	if len(shown) > 0 {
		r.columns(r.columnsOf(t)...)
	}
	for _, res := range shown {
		r.addResult(t, res)
	}
	if t.chart != "" {
		if err := drawChart(filepath.Join(filepath.Dir(string(p)), "img", t.chart), results); err != nil {
			return err
		}
	}
	return p.set(t.title, text.String())
}
