package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/gorgonia-spatial/spatial/examples/internal/output"
	"github.com/gorgonia-spatial/spatial/examples/internal/picture"
	"github.com/gorgonia-spatial/spatial/imageview/npy"
)

type report struct {
	Fixed       string      `json:"fixed"`
	Moving      string      `json:"moving"`
	Aligned     bool        `json:"aligned"`
	Matrix      [][]float64 `json:"matrix"`
	Correlation stages      `json:"correlation"`
	Error       *stages     `json:"mean_error,omitempty"` // in pixels, if the move is known
	Overlap     float64     `json:"overlap"`              // the share of the fixed pixels that land in the moving picture
	Folds       int         `json:"folds"`
	Seconds     float64     `json:"seconds"`

	matches [3]*match // at each stage
}

type stages struct {
	Before float64 `json:"before"`
	Affine float64 `json:"affine"`
	After  float64 `json:"after"`
}

func (s stages) String() string {
	return fmt.Sprintf("%.3f before, %.3f with the matrix, %.3f after", s.Before, s.Affine, s.After)
}

func newReport(a *aligner, in inputs, took time.Duration) *report {
	fixed, moving := a.fixed.size(), a.moving.size()
	r := &report{
		Fixed: in.fixed.name, Moving: in.moving.name, Matrix: a.theta.inPixels(fixed, moving),
		Folds: len(squeezed(a.field, 0)), Seconds: took.Seconds(),
	}
	var errors [3]float64
	for i, field := range []volume{identity(len(fixed)).field(fixed, moving), a.theta.field(fixed, moving), a.field} {
		r.matches[i] = a.match(field)
		if in.truth != nil {
			errors[i] = meanError(field, *in.truth, a.fixed)
		}
	}
	r.Correlation, r.Overlap = stages{r.matches[0].correlation, r.matches[1].correlation, r.matches[2].correlation}, r.matches[2].share
	r.Aligned = a.hasAligned(r.matches[1], r.matches[2])
	if in.truth != nil {
		r.Fixed, r.Error = r.Moving+", deformed", &stages{errors[0], errors[1], errors[2]}
	}
	return r
}

func (r *report) String() string {
	text := fmt.Sprintf("correlation: %v\n", r.Correlation)
	if r.Error != nil {
		text += fmt.Sprintf("mean error in pixels: %v\n", r.Error)
	}
	return text + fmt.Sprintf("%d pixels fold; aligning took %.1f s\n", r.Folds, r.Seconds)
}

// files are the paths of the outputs. Those that a run does not write are empty.
type files struct{ moved, field, matrix, differences, report, labels, fixed, truth string }

func newFiles(folder string, in inputs) files {
	path := func(name string) string { return filepath.Join(folder, name) }
	f := files{
		moved: path("moved" + in.moving.extension()), field: path("field.npy"), matrix: path("matrix.npy"),
		differences: path("differences.png"), report: path("report.json"),
	}
	if in.labels != nil {
		f.labels = path("labels" + in.labels.extension())
	}
	if in.truth != nil {
		f.fixed, f.truth = path("fixed"+in.fixed.extension()), path("truth.npy")
	}
	return f
}

func (f files) all() []string {
	all := []string{f.moved, f.field, f.matrix, f.differences, f.report, f.labels, f.fixed, f.truth}
	return slices.DeleteFunc(all, func(path string) bool { return path == "" })
}

// write makes every result before it saves any, and saves the report last.
func (f files) write(a *aligner, in inputs, r *report) error {
	sheet, err := differences(a.fixed, r.matches)
	if err != nil {
		return err
	}
	rank := len(r.Matrix)
	scans := map[string]*scan{
		f.field:  {array: npy.Of(a.field.Data, a.field.Shape...)},
		f.matrix: {array: npy.Of(slices.Concat(r.Matrix...), rank, rank+1)},
	}
	if scans[f.moved], err = in.moving.moved(a.field); err != nil {
		return err
	}
	if in.labels != nil {
		if scans[f.labels], err = in.labels.carried(a.field); err != nil {
			return err
		}
	}
	if in.truth != nil {
		scans[f.fixed], scans[f.truth] = in.fixed, &scan{array: npy.Of(in.truth.Data, in.truth.Shape...)}
	}
	for path, s := range scans {
		if err := s.save(path); err != nil {
			return err
		}
	}
	if err := picture.Save(f.differences, sheet); err != nil {
		return err
	}
	return output.WriteJSON(f.report, r)
}
