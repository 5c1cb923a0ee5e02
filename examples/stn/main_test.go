package main

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/examples/internal/distort"
	"github.com/gorgonia-spatial/spatial/examples/internal/idx/idxtest"
	"github.com/gorgonia-spatial/spatial/examples/internal/picture"
	"github.com/gorgonia-spatial/spatial/examples/internal/resume"
)

// shapes writes a data set of bars and rings.
func shapes(t *testing.T, side int) string {
	t.Helper()
	return idxtest.Folder(t, 50, side, 2, func(label, x, y int) bool {
		dx, dy := 2*x+1-side, 2*y+1-side
		if label == 0 {
			return max(dx, -dx) <= side/4
		}
		return 4*(dx*dx+dy*dy) > side*side && dx*dx+dy*dy < side*side
	})
}

// runForReport runs into a new folder, which it leaves in o.Out.
func runForReport(t *testing.T, o *options) report {
	t.Helper()
	o.Out = filepath.Join(t.TempDir(), "new")
	require.NoError(t, run(t.Context(), *o, io.Discard, io.Discard))
	for _, name := range []string{"curves.png", "sheet.png"} {
		_, err := picture.Load(filepath.Join(o.Out, name))
		require.NoError(t, err)
	}
	return readReport(t, o.Out)
}

func readReport(t *testing.T, out string) report {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(out, "report.json"))
	require.NoError(t, err)
	assert.Regexp(t, `"(stn|baseline)_error"`, string(text))
	var r report
	require.NoError(t, json.Unmarshal(text, &r))
	return r
}

func TestEveryTaskIsLearnt(t *testing.T) {
	data := shapes(t, 8)
	for _, task := range distort.Tasks {
		r := runForReport(t, &options{task: task.Name, data: data, steps: 250, batch: 16, seed: 1})
		assert.Less(t, *r.STNError, 0.25, task.Name)
		assert.Less(t, *r.BaselineError, 0.35, task.Name)
		assert.InEpsilon(t, r.STNParameters, r.BaselineParameters, 0.01)
		assert.Equal(t, 250, r.Curve[len(r.Curve)-1].Step)
	}
}

func TestTransformerFlagChoosesTheWarp(t *testing.T) {
	const features = 32 + 1
	o := options{task: "E", data: shapes(t, 8), steps: 1, batch: 4, seed: 1}
	byDefault := runForReport(t, &o)
	assert.Equal(t, spline, byDefault.Transformer)
	for kind, numbers := range map[string]int{"affine": 6, "projective": 9, "TPS": 32} {
		o.transformer = kind
		assert.Equal(t, features*(numbers-32), runForReport(t, &o).STNParameters-byDefault.STNParameters, kind)
	}
}

func TestConvolutionalNetworksLearnAndLoadAgain(t *testing.T) {
	for _, model := range []string{"cnn", "lenet"} {
		o := options{task: "RTS", model: model, data: shapes(t, 8), steps: 120, batch: 16, seed: 1, testPictures: 32}
		r := runForReport(t, &o)
		assert.Less(t, *r.STNError, 0.15)
		assert.Less(t, *r.BaselineError, 0.15)
		assert.InEpsilon(t, r.STNParameters, r.BaselineParameters, 0.02)

		o.model, o.load, o.steps = "cnn", filepath.Join(o.Out, weightsFile), 0
		loaded := runForReport(t, &o)
		assert.Equal(t, []any{model, r.STNError, r.BaselineError}, []any{loaded.Model, loaded.STNError, loaded.BaselineError})
	}
}

func TestOnlyTrainsANetworkAsItIsTrainedBesideTheOther(t *testing.T) {
	o := options{task: "RTS", data: shapes(t, 8), steps: 10, batch: 7, seed: 1}
	both := runForReport(t, &o)
	saved := filepath.Join(o.Out, weightsFile)
	for _, o.only = range []string{onlyTransformer, onlyBaseline} {
		want := both.Curve[len(both.Curve)-1]
		if o.only == onlyBaseline {
			want.STNLoss, want.STNError = 0, nil
		} else {
			want.BaselineLoss, want.BaselineError = 0, nil
		}
		o.Out, o.load, o.steps = t.TempDir(), "", 10
		require.NoError(t, run(t.Context(), o, io.Discard, io.Discard))
		assert.Equal(t, want, readReport(t, o.Out).Curve[len(both.Curve)-1])

		o.load, o.steps, o.Overwrite = saved, 0, false
		require.ErrorContains(t, run(t.Context(), o, io.Discard, io.Discard), "add -overwrite")
		o.Overwrite = true
		require.NoError(t, run(t.Context(), o, io.Discard, io.Discard))
		assert.Equal(t, []point{{STNError: want.STNError, BaselineError: want.BaselineError}}, readReport(t, o.Out).Curve)
	}
}

func TestValidationDoesNotDependOnTheTestSet(t *testing.T) {
	o := options{task: "R", data: shapes(t, 8), steps: 40, batch: 7, seed: 1, validation: 11}
	first := runForReport(t, &o)
	assert.Equal(t, 11, first.TestPictures)

	const labels = "t10k-labels-idx1-ubyte"
	require.NoError(t, os.Rename(filepath.Join(idxtest.Folder(t, 50, 8, 1, func(_, x, _ int) bool { return x > 0 }), labels), filepath.Join(o.data, labels)))
	assert.Equal(t, first.Curve, runForReport(t, &o).Curve)
}

func TestSeedsRepeatAndWeightsLoadAgain(t *testing.T) {
	o := options{task: "RTS", data: shapes(t, 8), steps: 30, batch: 7, seed: 1}
	first := runForReport(t, &o)
	assert.Equal(t, first.Curve, runForReport(t, &o).Curve)
	saved := o.Out

	o.seed = 2
	assert.NotEqual(t, first.Curve, runForReport(t, &o).Curve)

	o.load, o.steps, o.batch = filepath.Join(saved, weightsFile), 0, 1
	loaded := runForReport(t, &o)
	o.Out = saved
	assert.Equal(t, []*float64{first.STNError, first.BaselineError}, []*float64{loaded.STNError, loaded.BaselineError})
	require.ErrorContains(t, run(t.Context(), o, io.Discard, io.Discard), weightsFile, "the input must not be overwritten")

	o.task, o.Out = "R", t.TempDir()
	assert.ErrorContains(t, run(t.Context(), o, io.Discard, io.Discard), `"baseline.0.bias" is`)
}

func TestRunNamesBadOptions(t *testing.T) {
	t.Chdir(t.TempDir())
	data, taken := shapes(t, 4), t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(taken, "sheet.png"), 0o777))
	for want, o := range map[string]options{
		"want one of R, RTS, P, cluttered": {task: "T", data: data, batch: 1},
		"-steps is -1":                     {task: "R", data: data, batch: 1, steps: -1},
		`-model is "rnn"`:                  {task: "R", data: data, batch: 1, model: "rnn"},
		`-transformer is "rigid"`:          {task: "R", data: data, batch: 1, transformer: "rigid"},
		`-only is "stn"`:                   {task: "R", data: data, batch: 1, only: "stn"},
		"-rate is -1":                      {task: "R", data: data, batch: 1, rate: -1},
		"cannot hold out 50 of 50":         {task: "R", data: data, batch: 1, validation: 50},
		"want at least 2":                  {task: "R", data: data, batch: 1, model: "cnn"},
		"-batch is 0":                      {task: "R", data: data},
		"no IDX file":                      {task: "R", data: t.TempDir(), batch: 1},
		"want at most 256×256":             {task: "R", data: shapes(t, 257), batch: 1},
		"for pictures of this size":        {task: "cluttered", data: shapes(t, 100), batch: maxBatch},
		"t10k-labels-idx1-ubyte":           {task: "R", data: data, batch: 1, Place: resume.Place{Out: filepath.Join(data, "t10k-labels-idx1-ubyte")}},
		"sheet.png: it is a folder":        {task: "R", data: data, batch: 1, steps: 1 << 30, Place: resume.Place{Out: taken}},
	} {
		assert.ErrorContains(t, run(t.Context(), o, io.Discard, io.Discard), want)
	}
}

// A countdown is a log that interrupts the run at one of its lines.
type countdown struct {
	lines  int
	cancel func()
}

func (c *countdown) Write(line []byte) (int, error) {
	if c.lines--; c.lines == 0 {
		c.cancel()
	}
	return len(line), nil
}

func TestResumeEndsAsAnUnbrokenRun(t *testing.T) {
	o := options{task: "RTS", data: shapes(t, 8), steps: 50, batch: 7, seed: 1}
	whole := runForReport(t, &o)
	want, err := os.ReadFile(filepath.Join(o.Out, weightsFile))
	require.NoError(t, err)

	t.Chdir(t.TempDir())
	o.Out = ""
	require.NoError(t, run(t.Context(), o, io.Discard, io.Discard), "this takes the first default folder")
	second := filepath.Join("out", "stn-2")
	o.Out, o.Resume = second, true
	require.ErrorContains(t, run(t.Context(), o, io.Discard, io.Discard), "holds no checkpoint")
	o.Out, o.Resume = "", false
	ctx, cancel := context.WithCancel(t.Context())
	require.ErrorContains(t, run(ctx, o, io.Discard, &countdown{lines: 4, cancel: cancel}), "interrupted after 20 steps")
	assert.NoFileExists(t, filepath.Join(second, weightsFile))

	o.Resume, o.seed = true, 2
	require.ErrorContains(t, run(t.Context(), o, io.Discard, io.Discard), "-seed 1, not")
	o.seed = 1
	other := o
	other.data = idxtest.Folder(t, 50, 8, 2, func(_, x, _ int) bool { return x > 0 })
	require.ErrorContains(t, run(t.Context(), other, io.Discard, io.Discard), "other -data")
	require.NoError(t, run(t.Context(), o, io.Discard, io.Discard))
	assert.Equal(t, whole.Curve, readReport(t, second).Curve)
	got, err := os.ReadFile(filepath.Join(second, weightsFile))
	require.NoError(t, err)
	assert.True(t, bytes.Equal(want, got), "the weights have the same bits")
}
