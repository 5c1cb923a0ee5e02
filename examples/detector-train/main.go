// Detector-train trains a new detector head on YOLOv3-tiny's frozen backbone, for
// any data set in Pascal VOC's layout, and scores it through the in-graph NMS.
package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/gorgonia-spatial/spatial/examples/internal/hardware"
	"github.com/gorgonia-spatial/spatial/examples/internal/output"
	"github.com/gorgonia-spatial/spatial/examples/internal/picture"
	"github.com/gorgonia-spatial/spatial/examples/internal/resume"
	"github.com/gorgonia-spatial/spatial/examples/internal/yolo"
	"github.com/gorgonia-spatial/spatial/imageview/atomicfile"
)

const usage = `Usage: detector-train [flags]

Trains a head for the data set in -data, which has Annotations, JPEGImages and
ImageSets/Main. Without -data it draws a small set of shapes in OUT/shapes first.
Writes report.json, samples.png and head.npz, which "detector -head" takes.
If its training is interrupted it saves a checkpoint, for -resume.

`

const headFile = "head.npz"

// A job is what the command line asks for, and where progress goes.
type job struct {
	resume.Place
	data, trainSplit, testSplit string
	weights                     string
	steps, cacheMiB             int
	seed                        uint64
	device                      hardware.Choice
	refine                      bool
	log                         io.Writer
}

func main() {
	if err := run(context.Background(), os.Args[1:], os.Stdout, os.Stderr); err != nil {
		fmt.Fprintln(os.Stderr, "detector-train:", err)
		os.Exit(1)
	}
}

func parse(args []string) (j job, err error) {
	flags := flag.NewFlagSet("detector-train", flag.ExitOnError)
	flags.Usage = func() { _, _ = fmt.Fprint(flags.Output(), usage); flags.PrintDefaults() }
	flags.StringVar(&j.data, "data", "", "the data set's `folder`")
	flags.StringVar(&j.trainSplit, "train", "", "the `split` to train on (default: trainval, or train if that or test is missing)")
	flags.StringVar(&j.testSplit, "test", "", "the `split` to score on (default: test, or else val)")
	flags.StringVar(&j.weights, "weights", "", "Darknet's yolov3-tiny.weights `file` (default: the one in Gorgonia's module)")
	flags.IntVar(&j.steps, "steps", 0, fmt.Sprintf("training steps of %d pictures (default: %d passes over them, but %d to %d steps)", batchSize, passes, fewSteps, usualSteps))
	flags.IntVar(&j.cacheMiB, "cache", 2048, "the memory for the backbone's features, in `MiB`; those that do not fit are computed at each use")
	flags.Uint64Var(&j.seed, "seed", 1, "decides the initial weights and the order of the pictures")
	flags.BoolVar(&j.refine, "refine", false, "also train a second stage that refines each box through RoIAlign, and score with and without it")
	j.device.Flag(flags)
	j.Flags(flags, "detector-train")
	switch err = flags.Parse(args); {
	case err != nil:
	case flags.NArg() > 0:
		err = fmt.Errorf("unexpected argument %q; the data set goes after -data", flags.Arg(0))
	case j.steps < 0:
		err = fmt.Errorf("-steps is %d, want a count", j.steps)
	case j.cacheMiB < 0:
		err = fmt.Errorf("-cache is %d, want 0 or more", j.cacheMiB)
	}
	return j, err
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	j, err := parse(args)
	if err != nil {
		return err
	}
	j.log = stderr
	// Find out now, not after the training, if the results have nowhere to go.
	release, err := j.Open("detector-train", headFile, "")
	defer release()
	if err != nil {
		return err
	}
	head, report, sheet := j.outputs()
	if err := atomicfile.Check(append(j.checkpoint(dataSet{}).Paths(), head, report, sheet)...); err != nil {
		return err
	}
	network, err := yolo.Load(j.weights)
	if err != nil {
		return err
	}
	device, err := j.device.Open(stderr)
	if err != nil {
		return err
	}
	defer device.Close()
	network.Device = device
	defer network.Close()
	data, err := j.load()
	if err != nil {
		return err
	}
	if err := output.Spare(append(data.paths(), j.weights), head, report, sheet); err != nil {
		return err
	}
	if j.steps == 0 {
		j.steps = min(max(passes*len(data.train)/batchSize, fewSteps), usualSteps)
	}

	if network.Head, err = j.train(ctx, network, data); err != nil {
		return err
	}
	if err := j.Sidestep(headFile, stderr); err != nil {
		return err
	}
	head, report, sheet = j.outputs()
	if err := network.Head.Save(head); err != nil {
		return err
	}
	r, pictures, err := j.evaluate(network, data)
	if err != nil {
		return err
	}
	_, _ = fmt.Fprintf(stdout, "%vsee %s\n", r, j.Out)
	return cmp.Or(output.WriteJSON(report, r), picture.Save(sheet, pictures))
}

func (j job) outputs() (head, report, sheet string) {
	return filepath.Join(j.Out, headFile), filepath.Join(j.Out, "report.json"), filepath.Join(j.Out, "samples.png")
}
