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
	mostBoxes    = 1000 // for a picture, unless the data set is crowded
	shownSamples = 6
)

// A score is average precision at an IoU of 0.5 and of 0.75. It leaves out the classes of
// which the test pictures have no object.
type score struct {
	MAP50 float64            `json:"map50"`
	AP50  map[string]float64 `json:"ap50"`
	MAP75 float64            `json:"map75"`
	AP75  map[string]float64 `json:"ap75"`
}

// A report is report.json.
type report struct {
	score
	Unrefined *score `json:"unrefined,omitempty"` // of the same head without its refiner

	TrainPictures int    `json:"train_pictures"`
	TestPictures  int    `json:"test_pictures"`
	Steps         int    `json:"steps"`
	Seed          uint64 `json:"seed"`

	SkippedPictures int `json:"skipped_pictures"`
	SkippedObjects  int `json:"skipped_objects"`
}

func (r report) String() string {
	text := fmt.Sprintf("mAP at IoU 0.5 on %d test pictures: %.3f; at 0.75: %.3f\n", r.TestPictures, r.MAP50, r.MAP75)
	for _, label := range slices.Sorted(maps.Keys(r.AP50)) {
		text += fmt.Sprintf("  %-14s %.3f  %.3f\n", label, r.AP50[label], r.AP75[label])
	}
	if r.Unrefined != nil {
		text += fmt.Sprintf("without refining: %.3f; at 0.75: %.3f\n", r.Unrefined.MAP50, r.Unrefined.MAP75)
	}
	return text
}

// evaluate returns the report, and a sheet of the first few test pictures.
func (j job) evaluate(network *yolo.Network, data dataSet) (r report, sheet image.Image, err error) {
	r = report{TrainPictures: len(data.train), TestPictures: len(data.test), Steps: j.steps, Seed: j.seed}
	r.SkippedPictures, r.SkippedObjects = data.skippedPictures, data.skippedObjects
	r.score, sheet, err = j.test(network, data, "testing")
	if head := network.Head; err == nil && head.Refines() {
		network.Head, r.Unrefined = head.Unrefined(), new(score)
		*r.Unrefined, _, err = j.test(network, data, "testing without refining")
		network.Head = head
	}
	return r, sheet, err
}

// test runs the whole network, from pixels to NMS, on the test pictures.
func (j job) test(network *yolo.Network, data dataSet, title string) (score, image.Image, error) {
	var detections []voc.Detection
	var tiles []image.Image
	most := mostBoxes
	for _, s := range data.test {
		most = max(most, 10*len(s.Objects))
	}
	bar := progress.New(j.log, title, len(data.test))
	defer bar.Close()
	for i, s := range data.test {
		img, err := picture.Load(s.Path)
		if err != nil {
			return score{}, nil, err
		}
		objects, err := network.Detect(img, iou, ops.Suppression{MinScore: new(scoredAbove), MaxOutput: most})
		if err != nil {
			return score{}, nil, err
		}
		for _, o := range objects {
			detections = append(detections, voc.Detection{Sample: i, Label: o.Label, Score: o.Score, Box: o.Box})
		}
		if i < shownSamples {
			tile, err := illustrate(picture.Canvas(img), s, objects)
			if err != nil {
				return score{}, nil, err
			}
			tiles = append(tiles, tile)
		}
		bar.Add(1)
	}

	var s score
	s.MAP50, s.AP50 = meanPrecision(data, detections, 0.5)
	s.MAP75, s.AP75 = meanPrecision(data, detections, 0.75)
	return s, picture.Sheet(tiles, 3, 4), nil
}

func meanPrecision(data dataSet, detections []voc.Detection, least float64) (mean float64, each map[string]float64) {
	each = map[string]float64{}
	for _, label := range data.labels {
		if ap, ok := voc.AveragePrecision(data.test, detections, label, least); ok {
			each[label] = ap
			mean += ap
		}
	}
	return mean / float64(max(len(each), 1)), each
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
