package main

import (
	"errors"
	"image"
	"path/filepath"

	"github.com/gorgonia-spatial/spatial/examples/internal/chart"
	"github.com/gorgonia-spatial/spatial/examples/internal/output"
	"github.com/gorgonia-spatial/spatial/examples/internal/picture"
	"github.com/gorgonia-spatial/spatial/models"
)

const weightsFile = "weights.npz"

// A report is the contents of report.json. Errors are fractions of the test set.
type report struct {
	Task               string  `json:"task"`
	Seed               uint64  `json:"seed"`
	Steps              int     `json:"steps"`
	Batch              int     `json:"batch"`
	TestPictures       int     `json:"test_pictures"`
	STNError           float64 `json:"stn_error"`
	BaselineError      float64 `json:"baseline_error"`
	STNParameters      int     `json:"stn_parameters"`
	BaselineParameters int     `json:"baseline_parameters"`
	Seconds            float64 `json:"seconds"`
	Curve              []point `json:"curve"`
}

// A point holds the test errors after a step, and the mean training losses
// since the point before. Step 0 has no losses.
type point struct {
	Step          int     `json:"step"`
	STNLoss       float64 `json:"stn_loss,omitzero"`
	BaselineLoss  float64 `json:"baseline_loss,omitzero"`
	STNError      float64 `json:"stn_error"`
	BaselineError float64 `json:"baseline_error"`
}

func (e *experiment) newReport() *report {
	return &report{
		Task: e.task.Name, Seed: e.seed, Steps: e.steps, Batch: len(e.batch.labels), TestPictures: e.testSize(),
		STNParameters: e.stn.parameters(), BaselineParameters: e.baseline.parameters(),
	}
}

// save writes every result that it can, so that one failure does not lose the rest.
func (e *experiment) save(r *report) error {
	savePicture := func(name string, draw func() (image.Image, error)) error {
		img, err := draw()
		if err != nil {
			return err
		}
		return picture.Save(filepath.Join(e.out, name), img)
	}
	return errors.Join(
		models.SaveWeights(filepath.Join(e.out, weightsFile), e.weights()),
		output.WriteJSON(filepath.Join(e.out, "report.json"), r),
		savePicture("curves.png", r.curves),
		savePicture("sheet.png", e.sheet),
	)
}

// curves draws the losses beside the errors.
func (r *report) curves() (image.Image, error) {
	var steps []int
	losses := []chart.Curve{{Name: "with transformer"}, {Name: "baseline"}}
	percents := []chart.Curve{losses[0], losses[1]}
	for _, c := range r.Curve {
		steps = append(steps, c.Step)
		losses[0].Values = append(losses[0].Values, c.STNLoss)
		losses[1].Values = append(losses[1].Values, c.BaselineLoss)
		percents[0].Values = append(percents[0].Values, 100*c.STNError)
		percents[1].Values = append(percents[1].Values, 100*c.BaselineError)
	}
	left, err := chart.Draw("Training loss on "+r.Task, steps, losses...)
	if err != nil {
		return nil, err
	}
	right, err := chart.Draw("Test error on "+r.Task+" (%)", steps, percents...)
	if err != nil {
		return nil, err
	}
	return picture.Sheet([]image.Image{left, right}, 2, 8), nil
}
