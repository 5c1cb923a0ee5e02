package models

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/cpu/anchors"
	"github.com/gorgonia-spatial/spatial/internal/graph/gorgonia"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	kernel "github.com/gorgonia-spatial/spatial/internal/graph/op/anchors"
	"github.com/gorgonia-spatial/spatial/ops"
)

// DetectorConfig describes a detector head in the manner of YOLOv3.
type DetectorConfig struct {
	// Name starts the names of the weights: Name.L.I.weight (outputs, inputs, K, K)
	// and Name.L.I.bias (outputs), for convolution I of level L. Heads of one name
	// in one graph share their weights, and must have the same sizes.
	Name string

	// Classes is the number of classes, at least 1.
	Classes int

	// Levels has an entry for each feature map.
	Levels []DetectorLevel

	// Seed and Name decide the initial weights. Every objectness starts near 0.01.
	Seed uint64
}

// A DetectorLevel describes the part of a head that reads one feature map.
type DetectorLevel struct {
	// Stride is the side of one cell of the map, in the pixels of the picture.
	Stride float64

	// Anchors holds a width and height in pixels for each box that a cell predicts.
	Anchors [][2]float64

	// Hidden holds the channels of 3×3 convolutions, each with a leaky ReLU of slope
	// 0.1, that come before the 1×1 convolution which predicts.
	Hidden []int
}

// A Detector is a detector head in a graph. For each anchor of each cell it predicts
// the 5+Classes numbers tx, ty, tw, th, o and c..., which mean
//
//	centre = (cell + sigmoid(tx, ty)) * Stride
//	size   = anchor * exp(tw, th)
//	score  = sigmoid(o) * sigmoid(c)
//
// Its N boxes go by level, then anchor, then row, then column.
type Detector struct {
	Raw     G.Nodes // for each level, the numbers as (B, anchors*(5+Classes), H, W)
	Boxes   *G.Node // (B,N,4) as x1, y1, x2, y2 in pixels; differentiable
	Scores  *G.Node // (B,N,Classes); differentiable
	Weights G.Nodes // for each convolution, a weight and a bias

	layout anchors.Layout
}

// NewDetector adds a head to feature maps, one (B,C,H,W) for each of c.Levels, all
// float32 or all float64.
func NewDetector(features G.Nodes, c DetectorConfig) (*Detector, error) {
	d, err := c.build(features)
	if err != nil {
		return nil, fmt.Errorf("NewDetector: %w", err)
	}
	return d, nil
}

// DecodeDetector is [NewDetector] for a network that has its own last convolutions.
// raw becomes the detector's Raw, and there are no Weights. c.Name, c.Seed and the
// levels' Hidden are not used.
func DecodeDetector(raw G.Nodes, c DetectorConfig) (*Detector, error) {
	err := c.check("raw", raw)
	var d *Detector
	if err == nil {
		d, err = c.decode(slices.Clone(raw))
	}
	if err != nil {
		return nil, fmt.Errorf("DecodeDetector: %w", err)
	}
	return d, nil
}

// Detect adds [ops.NMS] of the head's boxes, each class by itself. s.Format must be XYXY.
func (d *Detector) Detect(iou float64, s ops.Suppression) (ops.Detections, error) {
	if s.Format != ops.XYXY {
		return ops.Detections{}, fmt.Errorf("Detect: %w: Format is %v, want XYXY as the head's boxes are", ops.ErrOption, s.Format)
	}
	return ops.NMS(d.Boxes, d.Scores, iou, s)
}

// check checks the configuration, and a map for each level.
func (c DetectorConfig) check(name string, maps G.Nodes) error {
	const maxClasses = 1 << 24
	switch {
	case c.Classes < 1 || c.Classes > maxClasses:
		return fmt.Errorf("%w: Classes is %d, want 1 to %d", ops.ErrOption, c.Classes, maxClasses)
	case len(maps) == 0 || len(maps) != len(c.Levels):
		return fmt.Errorf("%w: %s has %d maps and Levels %d entries, want as many, and at least one",
			ops.ErrShape, name, len(maps), len(c.Levels))
	}
	for i, level := range c.Levels {
		what := fmt.Sprintf("%s[%d]", name, i)
		f, err := op.FloatFormOf(what, maps[i])
		switch {
		case err != nil:
			return err
		case len(f.Shape) != 4 || f.Shape[0] != maps[0].Shape()[0]:
			return fmt.Errorf("%w: %s is %v, want (B,C,H,W) with one B for all", ops.ErrShape, what, f.Shape)
		case f.Dtype != maps[0].Dtype():
			return fmt.Errorf("%w: %s is %v, want %v as the first is", ops.ErrType, what, f.Dtype, maps[0].Dtype())
		case maps[i].Graph() == nil:
			return fmt.Errorf("%w: %s is a constant, want a node in a graph", ops.ErrOption, what)
		case !isLength(level.Stride):
			return fmt.Errorf("%w: Levels[%d].Stride is %v, want a number above 0", ops.ErrOption, i, level.Stride)
		case len(level.Anchors) == 0 || slices.ContainsFunc(level.Anchors, func(a [2]float64) bool { return !isLength(a[0]) || !isLength(a[1]) }):
			return fmt.Errorf("%w: Levels[%d].Anchors is %v, want at least one, of sizes above 0", ops.ErrOption, i, level.Anchors)
		}
	}
	return nil
}

func isLength(v float64) bool { return v > 0 && !math.IsInf(v, 1) }

func (c DetectorConfig) build(features G.Nodes) (*Detector, error) {
	if err := cmp.Or(checkName(c.Name), c.check("features", features)); err != nil {
		return nil, err
	}
	initial := NewInitialiser(c.Seed, c.Name)
	raw, fields := slices.Clone(features), anchors.FirstClassField+c.Classes
	var weights G.Nodes
	design := c.design()
	for l, level := range c.Levels {
		var layers []convolution
		for _, channels := range level.Hidden {
			layers = append(layers, convolution{outputs: channels, side: 3, pad: 1, leaky: true, bias: zero})
		}
		// Nearly every anchor is empty. A head that starts out believing so is not swamped by them.
		prior := func(i int) float64 {
			if i%fields == anchors.ObjectField {
				return math.Log(0.01)
			}
			return 0
		}
		layers = append(layers, convolution{outputs: len(level.Anchors) * fields, side: 1, bias: prior})

		for i, layer := range layers {
			y, learned, err := layer.apply(design, raw[l], fmt.Sprint(c.Name, ".", l, ".", i), initial)
			if err != nil {
				return nil, err
			}
			raw[l], weights = y, append(weights, learned...)
		}
	}
	d, err := c.decode(raw)
	if err != nil {
		return nil, err
	}
	d.Weights = weights
	design.claim(weights)
	return d, nil
}

// design leaves out strides and the anchors' sizes, so that a head can serve pictures of another scale.
func (c DetectorConfig) design() design {
	sizes := fmt.Sprintf("a detector with %d classes", c.Classes)
	for _, level := range c.Levels {
		sizes += fmt.Sprintf(", a level with %d anchors and Hidden %v", len(level.Anchors), level.Hidden)
	}
	return design{sizes: sizes}
}

func (c DetectorConfig) decode(raw G.Nodes) (*Detector, error) {
	l := anchors.Layout{Batch: raw[0].Shape()[0], Classes: c.Classes}
	for i, level := range c.Levels {
		shape := raw[i].Shape()
		if want := len(level.Anchors) * (anchors.FirstClassField + c.Classes); shape[1] != want {
			return nil, fmt.Errorf("%w: raw[%d] is %v, want %d channels for %d anchors and %d classes",
				ops.ErrShape, i, shape, want, len(level.Anchors), c.Classes)
		}
		l.AddLevel(shape[2], shape[3], level.Stride, level.Anchors)
	}
	form := func(columns int) op.Form {
		return op.Form{Dtype: raw[0].Dtype(), Shape: []int{l.Batch, l.Rows, columns}}
	}
	boxes, errBoxes := gorgonia.Apply("DecodeBoxes", kernel.Decode{Layout: l}, form(4), raw...)
	scores, errScores := gorgonia.Apply("DecodeScores", kernel.Decode{Layout: l, Scores: true}, form(c.Classes), raw...)
	if err := cmp.Or(errBoxes, errScores); err != nil {
		return nil, err
	}
	return &Detector{Raw: raw, Boxes: boxes, Scores: scores, layout: l}, nil
}
