package main

import (
	"fmt"
	"image"
	"image/color"
	"maps"
	"slices"

	"github.com/gorgonia-spatial/spatial/examples/internal/picture"
	"github.com/gorgonia-spatial/spatial/examples/internal/progress"
	"github.com/gorgonia-spatial/spatial/examples/internal/voc"
	"github.com/gorgonia-spatial/spatial/examples/internal/yolo"
	"github.com/gorgonia-spatial/spatial/ops"
)

const (
	iou          = 0.45
	scoredAbove  = 0.005 // average precision needs the doubtful boxes too
	shownAbove   = 0.25
	mostBoxes    = 1000 // for a picture
	shownSamples = 6
)

// A report is report.json.
type report struct {
	MAP50 float64 `json:"map50"`
	// AP50 leaves out the classes of which the test pictures have no object.
	AP50          map[string]float64 `json:"ap50"`
	TrainPictures int                `json:"train_pictures"`
	TestPictures  int                `json:"test_pictures"`
	Steps         int                `json:"steps"`
	Seed          uint64             `json:"seed"`

	SkippedPictures int `json:"skipped_pictures"`
	SkippedObjects  int `json:"skipped_objects"`
}

func (r report) String() string {
	text := fmt.Sprintf("mAP at IoU 0.5 on %d test pictures: %.3f\n", r.TestPictures, r.MAP50)
	for _, label := range slices.Sorted(maps.Keys(r.AP50)) {
		text += fmt.Sprintf("  %-14s %.3f\n", label, r.AP50[label])
	}
	return text
}

// evaluate runs the whole network, from pixels to NMS, on the test pictures. It
// returns the scores and a sheet of the first few.
func (j job) evaluate(network *yolo.Network, data dataSet) (report, image.Image, error) {
	var detections []voc.Detection
	var tiles []image.Image
	bar := progress.New(j.log, "testing", len(data.test))
	defer bar.Close()
	for i, s := range data.test {
		img, err := picture.Load(s.Path)
		if err != nil {
			return report{}, nil, err
		}
		canvas := picture.Canvas(img)
		objects, err := network.Detect(canvas, iou, ops.Suppression{MinScore: new(scoredAbove), MaxOutput: mostBoxes})
		if err != nil {
			return report{}, nil, err
		}
		for _, o := range objects {
			detections = append(detections, voc.Detection{Sample: i, Label: o.Label, Score: o.Score, Box: o.Box})
		}
		if i < shownSamples {
			tile, err := illustrate(canvas, s, objects)
			if err != nil {
				return report{}, nil, err
			}
			tiles = append(tiles, tile)
		}
		bar.Add(1)
	}

	r := report{AP50: map[string]float64{}, TrainPictures: len(data.train), TestPictures: len(data.test), Steps: j.steps, Seed: j.seed}
	r.SkippedPictures, r.SkippedObjects = data.skippedPictures, data.skippedObjects
	for _, label := range data.labels {
		if ap, ok := voc.AveragePrecision(data.test, detections, label); ok {
			r.AP50[label] = ap
			r.MAP50 += ap
		}
	}
	r.MAP50 /= float64(max(len(r.AP50), 1))
	return r, picture.Sheet(tiles, 3, 4), nil
}

// illustrate draws the true boxes thin and white, and the confident detections over them.
func illustrate(canvas *image.RGBA, s voc.Sample, objects []yolo.Object) (image.Image, error) {
	const side = 640
	scale := side / float64(max(s.Width, s.Height))
	for _, o := range s.Objects {
		picture.Box(canvas, o.Box, max(1, 1/scale), color.White)
	}
	err := yolo.Draw(canvas, slices.DeleteFunc(objects, func(o yolo.Object) bool { return o.Score <= shownAbove }))
	return picture.Resize(canvas, max(1, int(scale*float64(s.Width))), max(1, int(scale*float64(s.Height)))), err
}
