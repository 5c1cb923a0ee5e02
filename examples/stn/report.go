package main

import (
	"errors"
	"fmt"
	"image"
	"path/filepath"
	"slices"

	"github.com/gorgonia-spatial/spatial/examples/internal/chart"
	"github.com/gorgonia-spatial/spatial/examples/internal/output"
	"github.com/gorgonia-spatial/spatial/examples/internal/picture"
	"github.com/gorgonia-spatial/spatial/models"
)

const weightsFile = "weights.npz"

// A report is the contents of report.json. Errors are fractions of the test set, or of the
// validation set if there is one. A network that was left out has none.
type report struct {
	Task               string   `json:"task"`
	Model              string   `json:"model"`
	Transformer        string   `json:"transformer"`
	Seed               uint64   `json:"seed"`
	Steps              int      `json:"steps"`
	Batch              int      `json:"batch"`
	Rate               float64  `json:"rate"`
	Validation         int      `json:"validation,omitzero"`
	TestPictures       int      `json:"test_pictures"`
	STNError           *float64 `json:"stn_error,omitzero"`
	BaselineError      *float64 `json:"baseline_error,omitzero"`
	STNParameters      int      `json:"stn_parameters"`
	BaselineParameters int      `json:"baseline_parameters"`
	Seconds            float64  `json:"seconds"`
	Curve              []point  `json:"curve"`
}

// A point holds the test errors after a step, and the mean training losses
// since the point before. Step 0 has no losses.
type point struct {
	Step          int      `json:"step"`
	STNLoss       float64  `json:"stn_loss,omitzero"`
	BaselineLoss  float64  `json:"baseline_loss,omitzero"`
	STNError      *float64 `json:"stn_error,omitzero"`
	BaselineError *float64 `json:"baseline_error,omitzero"`
}

func (e *experiment) newReport() *report {
	return &report{
		Task: e.task.Name, Seed: e.seed, Steps: e.steps, Batch: len(e.batch.labels), TestPictures: e.testSize(),
		Model: e.family.name, Transformer: e.transformer, Rate: e.family.rate, Validation: e.validation,
		STNParameters: size(e.stn.weights()), BaselineParameters: size(e.baseline.weights()),
	}
}

// set names the pictures that the errors are of.
func (r *report) set() string {
	if r.Validation > 0 {
		return "validation"
	}
	return "test"
}

func (r *report) errors() string {
	switch {
	case r.BaselineError == nil:
		return fmt.Sprintf("%.2f%% with the transformer", 100**r.STNError)
	case r.STNError == nil:
		return fmt.Sprintf("%.2f%% without a transformer", 100**r.BaselineError)
	}
	return fmt.Sprintf("%.2f%% with the transformer, %.2f%% without", 100**r.STNError, 100**r.BaselineError)
}

// save writes every result that it can, so that one failure does not lose the rest.
func (e *experiment) save(r *report) error {
	savePicture := func(name string, draw func() (image.Image, error)) error {
		img, err := draw()
		if err != nil {
			return err
		}
		return picture.Save(filepath.Join(e.Out, name), img)
	}
	err := errors.Join(
		models.SaveWeights(filepath.Join(e.Out, weightsFile), e.weights()),
		output.WriteJSON(filepath.Join(e.Out, "report.json"), r),
		savePicture("curves.png", r.curves),
	)
	if e.stn == nil {
		return err
	}
	return errors.Join(err, savePicture("sheet.png", e.sheet))
}

// curves draws the losses beside the errors.
func (r *report) curves() (image.Image, error) {
	var steps []int
	losses := []chart.Curve{{Name: "with transformer"}, {Name: "baseline"}}
	percents := []chart.Curve{losses[0], losses[1]}
	for _, c := range r.Curve {
		steps = append(steps, c.Step)
		for i, wrong := range []*float64{c.STNError, c.BaselineError} {
			if wrong != nil {
				losses[i].Values = append(losses[i].Values, pair{c.STNLoss, c.BaselineLoss}[i])
				percents[i].Values = append(percents[i].Values, 100**wrong)
			}
		}
	}
	leftOut := func(c chart.Curve) bool { return c.Values == nil }
	losses, percents = slices.DeleteFunc(losses, leftOut), slices.DeleteFunc(percents, leftOut)
	left, err := chart.Draw("Training loss on "+r.Task, steps, losses...)
	if err != nil {
		return nil, err
	}
	right, err := chart.Draw("Error on "+r.Task+"'s "+r.set()+" set (%)", steps, percents...)
	if err != nil {
		return nil, err
	}
	return picture.Sheet([]image.Image{left, right}, 2, 8), nil
}
