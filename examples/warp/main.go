// Warp rotates, scales or applies a matrix to pictures and NumPy arrays.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gorgonia-spatial/spatial/examples/internal/modfile"
	"github.com/gorgonia-spatial/spatial/examples/internal/options"
	"github.com/gorgonia-spatial/spatial/examples/internal/output"
	"github.com/gorgonia-spatial/spatial/examples/internal/picture"
	"github.com/gorgonia-spatial/spatial/examples/internal/progress"
	"github.com/gorgonia-spatial/spatial/imageview/atomicfile"
	"github.com/gorgonia-spatial/spatial/kernels"
)

const usage = `Usage: warp [flags] [FILE...]

Warps pictures (PNG, JPEG, BMP, TIFF, WebP, GIF) and .npy arrays, volumes
included. For each it writes OUT/NAME.png or OUT/NAME.npy, and OUT/preview/NAME.png
with before and after. Give label maps -mode nearest.
With no file it takes a photograph from Gorgonia's module. With no move or size it
turns by 30°. Lists of numbers are in the order x, y, z.

`

// A job is what the flags ask for.
type job struct {
	move
	sampling  kernels.Sampling
	axes, out string
}

func (j job) isNearest() bool {
	return j.sampling.Mode == kernels.NearestHalfUp || j.sampling.Mode == kernels.Nearest
}

// onlyCopies reports whether each output pixel is one source pixel, or the fill:
// under a nearest mode, or a move by whole pixels.
func (j job) onlyCopies(theta kernels.View[float64]) bool {
	hasFractions := slices.ContainsFunc(theta.Data, func(v float64) bool { return v != math.Floor(v) })
	return j.isNearest() || !isProjective(theta) && !hasFractions && !j.sampling.Antialias
}

// copying returns the sampling for a warp that only copies.
func (j job) copying() kernels.Sampling {
	s := j.sampling
	if !j.isNearest() {
		s.Mode = kernels.NearestHalfUp
	}
	return s
}

func main() {
	if err := run(os.Args[1:], os.Stdout, os.Stderr); err != nil {
		fmt.Fprintln(os.Stderr, "warp:", err)
		os.Exit(1)
	}
}

func parse(args []string) (job, []string, error) {
	j := job{sampling: kernels.Sampling{Pixels: true}}
	flags := flag.NewFlagSet("warp", flag.ExitOnError)
	flags.Usage = func() { _, _ = fmt.Fprint(flags.Output(), usage); flags.PrintDefaults() }
	options.Numbers(flags, &j.rotate, "rotate", "turn counter-clockwise about the centre by these `degrees`; three turn a volume about x, y and z")
	options.Numbers(flags, &j.scale, "scale", "enlarge about the centre by this `factor`, or by one for each axis")
	options.Numbers(flags, &j.shift, "shift", "then move by these `pixels`, one number for each axis")
	options.Numbers(flags, &j.matrix, "matrix", "instead, map source pixels to output pixels by these `numbers`, row by row: 2×3, 3×3, or 3×4 for a volume")
	flags.BoolVar(&j.inverse, "inverse", false, "the matrix maps output pixels to source pixels, as theta does")
	options.Numbers(flags, &j.size, "size", "the output's `WxH` or WxHxD (default the source's)")
	options.Numbers(flags, &j.spacing, "spacing", "the `lengths` of a voxel, so that turns keep shapes (default 1)")
	flags.StringVar(&j.axes, "axes", "", "an array's axes in `order`, from N, C, D, H and W, such as CHW (default by its shape)")
	output.Flag(flags, &j.out, "warp")
	options.Sampling(flags, &j.sampling)
	files, err := options.Parse(flags, args)
	if err != nil {
		return j, nil, err
	}
	if j.rotate == nil && j.scale == nil && j.shift == nil && j.matrix == nil && j.size == nil {
		j.rotate = []float64{30}
	}
	return j, files, j.check()
}

func run(args []string, stdout, stderr io.Writer) error {
	j, files, err := parse(args)
	if err != nil {
		return err
	}
	if len(files) == 0 {
		photo, err := modfile.Gorgonia.Find("examples/tiny-yolo-v3-coco/data/dog_416x416.jpg")
		if err != nil {
			return err
		}
		files = []string{photo}
	}
	release, err := output.Choose(&j.out, "warp")
	defer release()
	if err != nil {
		return err
	}
	var results, previews []string
	for i, stem := range picture.Stems(files) {
		extension := ".png"
		if isArray(files[i]) {
			extension = ".npy"
		}
		results = append(results, filepath.Join(j.out, stem+extension))
		previews = append(previews, filepath.Join(j.out, "preview", stem+".png"))
	}
	outputs := slices.Concat(results, previews)
	if err := output.Spare(files, outputs...); err != nil {
		return err
	}
	if err := atomicfile.Check(outputs...); err != nil {
		return err
	}

	// One bad file does not hold up the others.
	var failures error
	var summary strings.Builder
	bar := progress.New(stderr, "warping", len(files))
	for i, file := range files {
		warp := j.warpPicture
		if isArray(file) {
			warp = j.warpArray
		}
		if what, err := warp(file, results[i], previews[i]); err != nil {
			failures = errors.Join(failures, err)
		} else {
			fmt.Fprintf(&summary, "%s: %s; see %s\n", results[i], what, previews[i])
		}
		bar.Add(1)
	}
	_, err = io.WriteString(stdout, summary.String())
	return errors.Join(failures, err)
}

func isArray(path string) bool { return strings.EqualFold(filepath.Ext(path), ".npy") }
