package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gorgonia-spatial/spatial/imageview/imagefile"
	"github.com/gorgonia-spatial/spatial/imageview/npy"
)

// A detector is examples/detector itself, on the photograph in Gorgonia's module. Its time
// is the one that it prints for a picture, from the file to the boxes.
type detector struct{ program, out, photo string }

const photoFile = "dog_416x416.jpg"

func (d detector) problem() (*problem, error) {
	module, err := output("go", "list", "-m", "-f", "{{.Dir}}", "gorgonia.org/gorgonia")
	if err != nil {
		return nil, err
	}
	data := filepath.Join(module, "examples", "tiny-yolo-v3-coco", "data")
	p := &problem{task: task{Op: "yolo"}, files: map[string][]byte{modelFile: modelScript}, tolerance: 1e-3}
	for _, name := range []string{photoFile, "yolov3-tiny.cfg", "yolov3-tiny.weights"} {
		if p.files[name], err = os.ReadFile(filepath.Join(data, name)); err != nil {
			return nil, err
		}
	}
	bgr, err := decodeBGR(p.files[photoFile])
	if err != nil {
		return nil, err
	}
	if d.out, err = os.MkdirTemp("", "spatial-detector"); err != nil {
		return nil, err
	}
	d.program, d.photo = filepath.Join(d.out, "detector.exe"), filepath.Join(data, photoFile)

	var found []npy.Array
	p.inputs, p.turn, p.answers = map[string]npy.Array{"bgr": bgr}, d.turn, func() []npy.Array { return found }
	p.close = func() { _ = os.RemoveAll(d.out) }
	p.run = func() (err error) { found, err = d.answer(); return err }
	return p, nil
}

func decodeBGR(jpeg []byte) (npy.Array, error) {
	f, err := imagefile.Decode(jpeg)
	if err != nil {
		return npy.Array{}, err
	}
	var pixels []uint8
	size := f.Image.Bounds().Size()
	for i := range size.X * size.Y {
		r, g, b, _ := f.Image.At(i%size.X, i/size.X).RGBA()
		pixels = append(pixels, uint8(b>>8), uint8(g>>8), uint8(r>>8))
	}
	return npy.Of(pixels, size.Y, size.X, 3), nil
}

// answer builds the program, and returns the classes, scores and boxes that it finds.
func (d detector) answer() ([]npy.Array, error) {
	if _, err := output("go", "build", "-o", d.program, "github.com/gorgonia-spatial/spatial/examples/detector"); err != nil {
		return nil, err
	}
	if _, err := d.detect(1); err != nil {
		return nil, err
	}
	var objects []struct {
		Class, Score float64
		Box          []float64
	}
	text, err := os.ReadFile(filepath.Join(d.out, "detections.json"))
	if err == nil {
		err = json.Unmarshal(text, &objects)
	}
	var classes, scores, boxes []float64
	for _, o := range objects {
		classes, scores, boxes = append(classes, o.Class), append(scores, o.Score), append(boxes, o.Box...)
	}
	n := len(objects)
	return []npy.Array{npy.Of(classes, n), npy.Of(scores, n), npy.Of(boxes, n, 4)}, err
}

func (d detector) detect(times int) (string, error) {
	return output(d.program, append([]string{"-draw=false", "-out", d.out}, slices.Repeat([]string{d.photo}, times)...)...)
}

var pictureTime = regexp.MustCompile(`(?m) found in ([\d.]+) ms$`)

// turn gives the program about as many pictures as the peer gets through.
func (d detector) turn(length time.Duration) (float64, error) {
	const usual = 40 * time.Millisecond
	text, err := d.detect(2 + int(length/usual))
	if err != nil {
		return 0, err
	}
	best := math.Inf(1)
	for _, match := range pictureTime.FindAllStringSubmatch(text, -1) {
		if ms, err := strconv.ParseFloat(match[1], 64); err == nil {
			best = min(best, ms/1000)
		}
	}
	if math.IsInf(best, 1) {
		return 0, fmt.Errorf("the detector printed no time: %.200q", text)
	}
	return best, nil
}

// output runs a command and returns what it printed.
func output(name string, args ...string) (string, error) {
	text, err := exec.Command(name, args...).Output()
	if failure, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%s: %w: %s", name, err, failure.Stderr)
	}
	return strings.TrimSpace(string(text)), err
}
