// Command stn trains a spatial transformer on distorted digits, beside a baseline
// without one, and writes their errors, curves, weights and a sheet of pictures.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gorgonia-spatial/spatial/examples/internal/distort"
	"github.com/gorgonia-spatial/spatial/examples/internal/hardware"
	"github.com/gorgonia-spatial/spatial/examples/internal/idx"
	"github.com/gorgonia-spatial/spatial/examples/internal/modfile"
	"github.com/gorgonia-spatial/spatial/examples/internal/output"
	"github.com/gorgonia-spatial/spatial/examples/internal/resume"
	"github.com/gorgonia-spatial/spatial/imageview/atomicfile"
	"github.com/gorgonia-spatial/spatial/models"
)

const usage = `Usage: stn [flags]

Trains a classifier with a spatial transformer, and a baseline of the same size
without one, on distorted digits. Writes report.json, curves.png, sheet.png and
weights.npz. If it is interrupted it saves a checkpoint, for -resume.

`

const (
	maxBatch = 4096

	onlyTransformer, onlyBaseline = "transformer", "baseline"
)

type options struct {
	resume.Place
	task, data, load         string
	steps, batch             int
	model, only, transformer string
	testPictures, validation int
	rate                     float64
	seed                     uint64
	device                   hardware.Choice
}

func main() {
	var o options
	flag.StringVar(&o.task, "task", "RTS", "the distortion: R (rotated), RTS (rotated, moved and scaled), P (projective), P-mild (less so), E (elastic) or cluttered")
	flag.StringVar(&o.model, "model", "fcn", "the layers: fcn (fully connected), cnn (convolutional, with batch norms and dropout) or lenet (smaller, and without them)")
	flag.StringVar(&o.transformer, "transformer", "", "the `kind` of warp: affine, projective or tps (a thin-plate spline) (default: the one that can undo the task)")
	flag.StringVar(&o.only, "only", "", "train just one `network`: transformer or baseline")
	flag.StringVar(&o.data, "data", "", "a `folder` of IDX files, gzipped or not (default: MNIST, from a Go module)")
	flag.StringVar(&o.load, "load", "", "start from the weights in this .npz `file`; with -steps 0, only test them")
	flag.IntVar(&o.steps, "steps", families[0].steps, fmt.Sprintf("training steps; cnn and lenet take %d unless this is given", families[1].steps))
	flag.Float64Var(&o.rate, "rate", 0, "the peak learning `rate` (default: the model's own)")
	flag.IntVar(&o.batch, "batch", 64, "pictures in each step")
	flag.Uint64Var(&o.seed, "seed", 1, "decides the initial weights and the training pictures")
	flag.IntVar(&o.testPictures, "test-pictures", 0, "test on only so `many` pictures (default: all)")
	flag.IntVar(&o.validation, "validation", 0, "hold out the last so `many` training pictures, and score on them in place of the test set, to choose settings")
	o.device.Flag(flag.CommandLine)
	o.Flags(flag.CommandLine, "stn")
	flag.Usage = func() {
		fmt.Fprint(flag.CommandLine.Output(), usage)
		flag.PrintDefaults()
	}
	flag.Parse()
	if flag.NArg() > 0 {
		fmt.Fprintf(os.Stderr, "stn: unexpected argument %q; see -h\n", flag.Arg(0))
		os.Exit(2)
	}
	stepsGiven := false
	flag.Visit(func(f *flag.Flag) { stepsGiven = stepsGiven || f.Name == "steps" })
	if f, err := familyNamed(o.model); err == nil && !stepsGiven {
		o.steps = f.steps
	}
	if err := run(context.Background(), o, os.Stdout, os.Stderr); err != nil {
		fmt.Fprintln(os.Stderr, "stn:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, o options, stdout, stderr io.Writer) error {
	task, err := distort.TaskNamed(o.task)
	f, modelErr := familyNamed(o.model)
	if err := errors.Join(err, modelErr, o.check()); err != nil {
		return err
	}
	o.transformer = cmp.Or(strings.ToLower(o.transformer), kindFor(task))
	// Find out now, not after the training, if the results have nowhere to go.
	release, err := o.Open("stn", weightsFile, o.checkpoint().Settings)
	defer release()
	if err := cmp.Or(output.Spare([]string{o.load}, o.outputs()...), err); err != nil {
		return err
	}
	if err := atomicfile.Check(o.outputs()...); err != nil {
		return err
	}
	if f = f.forFile(o.load); o.Resume {
		f = f.forFile(o.checkpoint().Paths()[0])
	}
	f.rate = cmp.Or(o.rate, f.rate)
	device, err := o.device.Open(stderr)
	if err != nil {
		return err
	}
	defer device.Close()
	data, err := loadData(o.data)
	if err == nil && o.validation > 0 {
		data, err = data.HoldOut(o.validation)
	}
	if err != nil {
		return err
	}
	e, err := newExperiment(task, f, data, o, device)
	if err != nil {
		return err
	}
	defer e.close()
	if o.load != "" {
		leftOut := map[string][]string{onlyTransformer: {"baseline.*"}, onlyBaseline: {"localiser.*", "transformer.*", "classifier.*"}}
		if err := (models.WeightMap{Skip: leftOut[o.only]}).Load(o.load, e.weights()); err != nil {
			return err
		}
	}
	r, err := e.train(ctx, stderr)
	if err == nil {
		err = e.Sidestep(weightsFile, stderr)
	}
	if err != nil {
		return err
	}
	fmt.Fprintf(stdout, "%s error on %s: %s\nwriting to %s\n", r.set(), task.Name, r.errors(), e.Out)
	return e.save(r)
}

func (o options) check() error {
	switch {
	case o.steps < 0:
		return fmt.Errorf("-steps is %d, want 0 or more", o.steps)
	case o.batch < 1 || o.batch > maxBatch:
		return fmt.Errorf("-batch is %d, want 1 to %d", o.batch, maxBatch)
	case o.testPictures < 0:
		return fmt.Errorf("-test-pictures is %d, want a count", o.testPictures)
	case o.validation < 0:
		return fmt.Errorf("-validation is %d, want a count", o.validation)
	case !(o.rate >= 0 && o.rate <= 1):
		return fmt.Errorf("-rate is %v, want 0 to 1", o.rate)
	case o.only != "" && o.only != onlyTransformer && o.only != onlyBaseline:
		return fmt.Errorf("-only is %q, want %s or %s", o.only, onlyTransformer, onlyBaseline)
	case o.transformer != "" && !slices.Contains([]string{affine, projective, spline}, strings.ToLower(o.transformer)):
		return fmt.Errorf("-transformer is %q, want %s, %s or %s", o.transformer, affine, projective, spline)
	}
	return nil
}

// outputs returns every file that a run writes.
func (o options) outputs() (paths []string) {
	for _, name := range []string{weightsFile, "report.json", "curves.png", "sheet.png"} {
		paths = append(paths, filepath.Join(o.Out, name))
	}
	return append(paths, o.checkpoint().Paths()...)
}

func (o options) checkpoint() resume.Point {
	settings := fmt.Sprintf("-model %s -transformer %s -only %q -rate %v -validation %d -task %s -steps %d -batch %d -seed %d",
		strings.ToLower(o.model), o.transformer, o.only, o.rate, o.validation, strings.ToUpper(o.task), o.steps, o.batch, o.seed)
	return resume.Point{Folder: o.Out, Settings: settings}
}

func loadData(dir string) (*idx.Data, error) {
	if dir == "" {
		var err error
		if dir, err = modfile.MNIST.Find("data"); err != nil {
			return nil, fmt.Errorf("%w; -data takes a folder of IDX files instead", err)
		}
	}
	return idx.LoadDir(dir)
}
