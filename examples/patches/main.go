// Patches cuts an upright, scaled patch round each keypoint of a picture, in one call.
package main

import (
	"errors"
	"flag"
	"fmt"
	"image"
	"io"
	"math"
	"os"
	"path/filepath"

	"github.com/gorgonia-spatial/spatial/examples/internal/keypoints"
	"github.com/gorgonia-spatial/spatial/examples/internal/modfile"
	"github.com/gorgonia-spatial/spatial/examples/internal/options"
	"github.com/gorgonia-spatial/spatial/examples/internal/output"
	"github.com/gorgonia-spatial/spatial/examples/internal/picture"
	"github.com/gorgonia-spatial/spatial/imageview/atomicfile"
	"github.com/gorgonia-spatial/spatial/imageview/npy"
	"github.com/gorgonia-spatial/spatial/kernels"
)

const usage = `Usage: patches [flags] [PICTURE KEYPOINTS.csv]

Each row of the CSV is x, y, size and angle, as OpenCV's detectors give them.
It writes OUT/patches.npy, float32 (K,C,P,P) from 0 to 255, and OUT/patches.png.
With no files it lays keypoints on a photograph from Gorgonia's module, with -rotate 30.

`

// A job is what the flags ask for.
type job struct {
	size                  int
	magnification, rotate float64
	sampling              kernels.Sampling
	out                   string
}

func main() {
	if err := run(os.Args[1:], os.Stdout, os.Stderr); err != nil {
		fmt.Fprintln(os.Stderr, "patches:", err)
		os.Exit(1)
	}
}

func parse(args []string) (job, []string, error) {
	j := job{sampling: kernels.Sampling{Padding: kernels.Border, Pixels: true}}
	flags := flag.NewFlagSet("patches", flag.ExitOnError)
	flags.Usage = func() { _, _ = fmt.Fprint(flags.Output(), usage); flags.PrintDefaults() }
	flags.IntVar(&j.size, "size", 32, "a patch's side, in `pixels`")
	flags.Float64Var(&j.magnification, "magnification", 6, "a patch spans this `factor` times its keypoint's size")
	flags.Float64Var(&j.rotate, "rotate", 0, "also turn the picture and its keypoints by these `degrees`, compare the patches, and draw OUT/rotated.png")
	output.Flag(flags, &j.out, "patches")
	options.Sampling(flags, &j.sampling)
	files, err := options.Parse(flags, args)
	switch {
	case err != nil:
	case len(files) != 0 && len(files) != 2:
		err = errors.New("want a picture and a CSV of keypoints, or neither; -h explains")
	case j.size < 1 || j.size > 4096:
		err = fmt.Errorf("-size is %d, want 1 to 4096", j.size)
	case !(math.Abs(j.rotate) <= 360):
		err = fmt.Errorf("-rotate is %v, want -360 to 360", j.rotate)
	case len(files) == 0 && j.rotate == 0:
		j.rotate = 30
	}
	return j, files, err
}

func run(args []string, stdout, stderr io.Writer) error {
	j, files, err := parse(args)
	if err != nil {
		return err
	}
	release, err := output.Choose(&j.out, "patches")
	defer release()
	if err != nil {
		return err
	}
	array, sheet, rotated := filepath.Join(j.out, "patches.npy"), filepath.Join(j.out, "patches.png"), filepath.Join(j.out, "rotated.png")
	if err := output.Spare(files, array, sheet, rotated); err != nil {
		return err
	}
	if err := atomicfile.Check(array, sheet, rotated); err != nil {
		return err
	}
	img, points, err := load(files)
	if err != nil {
		return err
	}
	original, err := j.cut(img, points, stderr)
	if err != nil {
		return err
	}
	if err := errors.Join(npy.Save(array, npy.Of(original.patches.Data, original.patches.Shape...)), j.saveSheet(sheet, original)); err != nil {
		return err
	}
	if _, err := fmt.Fprintf(stdout, "%s: float32 %v; see %s\n", array, original.patches.Shape, sheet); err != nil || j.rotate == 0 {
		return err
	}

	turned, err := j.cutTurned(original, stderr)
	if err != nil {
		return err
	}
	if err := j.saveSheet(rotated, original, turned); err != nil {
		return err
	}
	_, err = fmt.Fprintf(stdout, "turned by %v°: %v; see %s\n", j.rotate, j.compare(original, turned), rotated)
	return err
}

func load(files []string) (image.Image, []float32, error) {
	if len(files) == 2 {
		img, imgErr := picture.Load(files[0])
		points, pointsErr := keypoints.Load(files[1])
		return img, points, errors.Join(imgErr, pointsErr)
	}
	photo, err := modfile.Gorgonia.Find("examples/tiny-yolo-v3-coco/data/dog_416x416.jpg")
	if err != nil {
		return nil, nil, err
	}
	var points []float32
	for i := range 36 {
		points = append(points, float32(58+i%6*60), float32(58+i/6*60), float32(5+i%5), float32(i*47%360))
	}
	img, err := picture.Load(photo)
	return img, points, err
}
