// Command stn trains a spatial transformer on distorted digits, beside a baseline
// without one, and writes their errors, curves, weights and a sheet of pictures.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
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

const maxBatch = 4096

type options struct {
	task, data, load, out string
	steps, batch          int
	testPictures          int
	seed                  uint64
	device                hardware.Choice
	resume                bool
}

func main() {
	var o options
	flag.StringVar(&o.task, "task", "RTS", "the distortion: R (rotated), RTS (rotated, moved and scaled), P (projective) or cluttered")
	flag.StringVar(&o.data, "data", "", "a `folder` of IDX files, gzipped or not (default: MNIST, from a Go module)")
	flag.StringVar(&o.load, "load", "", "start from the weights in this .npz `file`; with -steps 0, only test them")
	flag.StringVar(&o.out, "out", filepath.Join("out", "stn"), "the `folder` for the results")
	flag.IntVar(&o.steps, "steps", 10000, "training steps; the long schedule is 50000")
	flag.IntVar(&o.batch, "batch", 64, "pictures in each step")
	flag.Uint64Var(&o.seed, "seed", 1, "decides the initial weights and the training pictures")
	flag.IntVar(&o.testPictures, "test-pictures", 0, "test on only so `many` pictures (default: all)")
	o.device.Flag(flag.CommandLine)
	resume.Flag(flag.CommandLine, &o.resume)
	flag.Usage = func() {
		fmt.Fprint(flag.CommandLine.Output(), usage)
		flag.PrintDefaults()
	}
	flag.Parse()
	if flag.NArg() > 0 {
		fmt.Fprintf(os.Stderr, "stn: unexpected argument %q; see -h\n", flag.Arg(0))
		os.Exit(2)
	}
	if err := run(context.Background(), o, os.Stdout, os.Stderr); err != nil {
		fmt.Fprintln(os.Stderr, "stn:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, o options, stdout, stderr io.Writer) error {
	task, err := distort.TaskNamed(o.task)
	if err := errors.Join(err, o.check()); err != nil {
		return err
	}
	// Find out now, not after the training, if the results have nowhere to go.
	if err := atomicfile.Check(o.outputs()...); err != nil {
		return err
	}
	device, err := o.device.Open(stderr)
	if err != nil {
		return err
	}
	defer device.Close()
	data, err := loadData(o.data)
	if err != nil {
		return err
	}
	e, err := newExperiment(task, data, o, device)
	if err != nil {
		return err
	}
	defer e.close()
	if o.load != "" {
		if err := models.LoadWeights(o.load, e.weights()); err != nil {
			return err
		}
	}
	r, err := e.train(ctx, stderr)
	if err != nil {
		return err
	}
	fmt.Fprintf(stdout, "test error on %s: %.2f%% with the transformer, %.2f%% without\nwriting to %s\n",
		task.Name, 100*r.STNError, 100*r.BaselineError, o.out)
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
	case o.load != "":
		return output.Spare([]string{o.load}, o.outputs()...)
	}
	return nil
}

// outputs returns every file that a run writes.
func (o options) outputs() (paths []string) {
	for _, name := range []string{weightsFile, "report.json", "curves.png", "sheet.png"} {
		paths = append(paths, filepath.Join(o.out, name))
	}
	return append(paths, o.checkpoint().Paths()...)
}

func (o options) checkpoint() resume.Point {
	return resume.Point{Folder: o.out, Settings: fmt.Sprintf("-task %s -steps %d -batch %d -seed %d", strings.ToUpper(o.task), o.steps, o.batch, o.seed)}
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
