// Register aligns one picture or volume with another: by a matrix, and then pixel by pixel.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gorgonia-spatial/spatial/examples/internal/hardware"
	"github.com/gorgonia-spatial/spatial/examples/internal/options"
	"github.com/gorgonia-spatial/spatial/examples/internal/output"
	"github.com/gorgonia-spatial/spatial/imageview/atomicfile"
)

const usage = `Usage: register [flags] [FIXED MOVING]

Moves MOVING onto FIXED: two pictures, or two .npy images or volumes. They may differ in
size, element type, brightness and contrast, but must show like things in like shades.
With no files it deforms a volume of its own and recovers that. It writes in OUT:

  moved.png or .npy  MOVING at the size of FIXED, in its own element type
  field.npy          the whole move, (1,2,H,W) or (1,3,D,H,W), x first, in pixels:
                     moved[p] is MOVING at p + field[p]
  matrix.npy         its affine part, from pixels of FIXED to pixels of MOVING
  differences.png    the two, and their differences before and after
  report.json        correlations, folds and time

Values that stand for no data, such as NaN or -32768, are left out. If it cannot align
the two it fails, and leaves its best try in OUT/failed.

`

var errNotAligned = errors.New("the two have not been aligned: under the best move that was found, their edges do not agree. " +
	"They must show like things in like shades, at about one scale, and half of one must be in the other")

// A job is what the flags ask for.
type job struct {
	settings
	files             []string
	labels, axes, out string
	deform            float64
	device            hardware.Choice
}

func main() {
	if err := run(os.Args[1:], os.Stdout, os.Stderr); err != nil {
		fmt.Fprintln(os.Stderr, "register:", err)
		os.Exit(1)
	}
}

func parse(args []string) (j job, err error) {
	flags := flag.NewFlagSet("register", flag.ExitOnError)
	flags.Usage = func() { _, _ = fmt.Fprint(flags.Output(), usage); flags.PrintDefaults() }
	flags.StringVar(&j.labels, "labels", "", "a label map of MOVING: a `file` that is moved too, to OUT/labels.png or .npy, with its ids and type")
	flags.Float64Var(&j.smoothness, "smoothness", 2, "the `weight` of the penalty on a rough field; raise it for noisy pictures")
	flags.IntVar(&j.steps, "steps", 100, "the `number` of steps at each size")
	flags.BoolVar(&j.affineOnly, "affine", false, "stop after the matrix")
	flags.Float64Var(&j.deform, "deform", 0, "test on one file: deform it by up to so many `pixels`, recover that, and report the error")
	flags.StringVar(&j.axes, "axes", "", "the arrays' axes in `order`, from N, C, D, H and W, such as CHW; or FIXED's, a comma and MOVING's (default by their shapes)")
	output.Flag(flags, &j.out, "register")
	j.device.Flag(flags)
	if j.files, err = options.Parse(flags, args); err != nil {
		return j, err
	}
	const mostSteps, mostWeight = 1_000_000, 1_000_000
	switch {
	case j.steps < 1 || j.steps > mostSteps:
		return j, fmt.Errorf("-steps is %d, want 1 to %d", j.steps, mostSteps)
	case !(j.smoothness >= 0 && j.smoothness <= mostWeight):
		return j, fmt.Errorf("-smoothness is %v, want 0 to %d", j.smoothness, mostWeight)
	case !(j.deform >= 0) || math.IsInf(j.deform, 0):
		return j, fmt.Errorf("-deform is %v, want a number of pixels above 0", j.deform)
	case j.deform > 0 && len(j.files) > 1:
		return j, fmt.Errorf("-deform takes one file, not %d", len(j.files))
	case j.deform == 0 && len(j.files) != 0 && len(j.files) != 2:
		return j, fmt.Errorf("got the files %q, want two: FIXED and MOVING", j.files)
	case len(j.files) == 0 && j.labels != "":
		return j, errors.New("-labels needs the files that it belongs to")
	case len(j.files) == 0 && j.deform == 0:
		j.deform = 4
	}
	return j, nil
}

// inputs are what is aligned. Labels may be nil, and so is truth unless the move is known.
type inputs struct {
	fixed, moving, labels *scan
	truth                 *volume
}

const mostColours = 4 // channels that a picture has

func (j job) load() (in inputs, err error) {
	fixedAxes, movingAxes, differ := strings.Cut(j.axes, ",")
	if !differ {
		movingAxes = fixedAxes
	}
	if len(j.files) == 0 {
		in.moving, in.labels = phantom()
	} else if in.moving, err = loadScan(j.files[len(j.files)-1], movingAxes, false); err != nil {
		return in, err
	}
	if j.deform > 0 {
		in.fixed, in.truth, err = deformed(in.moving, j.deform)
	} else {
		in.fixed, err = loadScan(j.files[0], fixedAxes, false)
	}
	if err == nil && j.labels != "" {
		in.labels, err = loadScan(j.labels, string(in.moving.order), true)
	}
	switch {
	case err != nil:
	case len(in.fixed.size()) != len(in.moving.size()):
		err = fmt.Errorf("%v and %v: want two images or two volumes; -axes names an array's axes", in.fixed, in.moving)
	case in.fixed.channels() != in.moving.channels() && max(in.fixed.channels(), in.moving.channels()) > mostColours &&
		min(in.fixed.channels(), in.moving.channels()) > 1:
		err = fmt.Errorf("%s has %d channels and %s has %d; if their axes differ, name both orders, as in -axes HWC,CHW",
			in.fixed.name, in.fixed.channels(), in.moving.name, in.moving.channels())
	case in.labels != nil && !in.labels.size().equal(in.moving.size()):
		err = fmt.Errorf("%v and %v: want labels of the size of MOVING", in.labels, in.moving)
	}
	return in, err
}

func run(args []string, stdout, stderr io.Writer) (err error) {
	j, err := parse(args)
	if err != nil {
		return err
	}
	in, err := j.load()
	if err != nil {
		return err
	}
	compared, err := features(in.fixed, in.moving, stderr)
	if err != nil {
		return err
	}
	release, err := output.Choose(&j.out, "register")
	defer release()
	if err != nil {
		return err
	}
	files := newFiles(j.out, in)
	if err := output.Spare(append(j.files, j.labels), files.all()...); err != nil {
		return err
	}
	if err := atomicfile.Check(files.all()...); err != nil {
		return err
	}
	device, err := j.device.Open(stderr)
	if err != nil {
		return err
	}
	if device != nil {
		defer func() { err = errors.Join(err, device.Close()) }()
	}

	start := time.Now()
	a := &aligner{settings: j.settings, level: compared, device: device}
	if err := a.align(stderr); err != nil {
		return err
	}
	_, _ = fmt.Fprintln(stderr, "measuring and saving the results")
	r := newReport(a, in, time.Since(start))
	if !r.Aligned { // so that these are not taken for results, and replace none
		files = newFiles(filepath.Join(j.out, "failed"), in)
		if err := output.Spare(append(j.files, j.labels), files.all()...); err != nil {
			return errors.Join(errNotAligned, err)
		}
	}
	if err := files.write(a, in, r); err != nil {
		return err
	}
	if !r.Aligned {
		return fmt.Errorf("%w; see %s", errNotAligned, files.differences)
	}
	_, err = fmt.Fprintf(stdout, "%vwrote %s; see %s\n", r, files.moved, files.differences)
	return err
}
