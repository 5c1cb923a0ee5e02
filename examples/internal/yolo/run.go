package yolo

import (
	"errors"
	"fmt"
	"image"
	"reflect"
	"slices"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/imageview"
	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/ops"
	"github.com/gorgonia-spatial/spatial/ops/machine"
)

// An Object is a box, as x1, y1, x2, y2 in its picture's pixels, and what it holds.
type Object struct {
	Class int        `json:"class"`
	Label string     `json:"label"`
	Score float64    `json:"score"`
	Box   [4]float64 `json:"box"`
}

// Detect returns the objects in a picture, best first.
func (n *Network) Detect(img image.Image, iou float64, s ops.Suppression) ([]Object, error) {
	if s.MinScore != nil {
		s.MinScore = new(*s.MinScore) // the program outlives the caller's variable
	}
	values, frame, err := n.runWithRoom(img, detection{n.Head, iou, s, n.Soft})
	if err != nil {
		return nil, err
	}
	boxes, scores, classes := values[0].Data().([]float32), values[1].Data().([]float32), values[2].Data().([]int)
	objects := make([]Object, values[3].Data().([]int)[0])
	for i := range objects {
		objects[i] = Object{Class: classes[i], Label: n.Head.Labels[classes[i]], Score: float64(scores[i])}
		for j, v := range boxes[4*i:][:4] {
			objects[i].Box[j] = float64(v)
		}
		objects[i].Box = frame.BoxToPicture(objects[i].Box)
	}
	return objects, nil
}

// runWithRoom runs a graph whose refiner has room for all the boxes, unless the caller limits them.
func (n *Network) runWithRoom(img image.Image, d detection) ([]G.Value, imageview.Frame, error) {
	if !d.head.Refines() || d.suppression.MaxOutput != 0 {
		return n.run(img, false, &d)
	}
	for room := firstRefined; room <= mostRefined; room *= refinedGrowth {
		d.suppression.MaxOutput = room
		values, frame, err := n.run(img, false, new(d))
		if err != nil || values[4].Data().([]int)[0] < room {
			return values, frame, err
		}
	}
	return nil, imageview.Frame{}, fmt.Errorf("%d boxes or more, which is too many to refine: raise -score", mostRefined)
}

// Features returns the backbone's maps, of [FeatureShapes], for a picture or its mirror image.
func (n *Network) Features(img image.Image, mirror bool) ([][]float32, error) {
	values, _, err := n.run(img, mirror, nil)
	if err != nil {
		return nil, err
	}
	return [][]float32{slices.Clone(values[0].Data().([]float32)), slices.Clone(values[1].Data().([]float32))}, nil
}

// Close frees the machines. Call it before closing the device.
func (n *Network) Close() (err error) {
	for _, p := range n.programs {
		err = errors.Join(err, p.machine.Close())
	}
	n.programs = nil
	return err
}

// mostPrograms bounds a network's cache, since each machine has its own activations and its
// own copy of the weights.
const mostPrograms = 4

// A detection is all that decides a graph beyond the backbone.
type detection struct {
	head        Head
	iou         float64
	suppression ops.Suppression
	soft        bool
}

// A program is a graph with its machine.
type program struct {
	purpose *detection // nil for just the backbone
	input   []float32  // the memory of the prepared picture
	machine *machine.Machine
	results []G.Value
}

// run returns results that last until the next run.
func (n *Network) run(img image.Image, mirror bool, d *detection) ([]G.Value, imageview.Frame, error) {
	const grey = 127.5 // of Darknet's bars
	p, err := n.programFor(d)
	if err != nil {
		return nil, imageview.Frame{}, err
	}
	frame, err := imageview.Prepare(kernels.ViewOf(p.input, 1, 3, Side, Side), img, imageview.Preparation{Letterbox: n.Letterbox, Fill: grey})
	if err != nil {
		return nil, frame, err
	}
	if mirror {
		for row := range slices.Chunk(p.input, Side) {
			slices.Reverse(row)
		}
	}
	frame.Picture = frame.Picture.Sub(frame.Picture.Min) // as a canvas has it
	return p.results, frame, p.machine.RunAll()
}

// programFor finds or builds a program, and moves it to the end of the cache.
func (n *Network) programFor(want *detection) (*program, error) {
	if i := slices.IndexFunc(n.programs, func(p *program) bool { return reflect.DeepEqual(p.purpose, want) }); i >= 0 {
		p := n.programs[i]
		n.programs = append(slices.Delete(n.programs, i, i+1), p)
		return p, nil
	}
	if len(n.programs) == mostPrograms {
		err := n.programs[0].machine.Close()
		if n.programs = slices.Delete(n.programs, 0, 1); err != nil {
			return nil, err
		}
	}
	p, err := n.newProgram(want)
	if err == nil {
		n.programs = append(n.programs, p)
	}
	return p, err
}

func (n *Network) newProgram(want *detection) (*program, error) {
	g, p := G.NewGraph(), &program{purpose: want, input: make([]float32, 3*Side*Side)}
	prepared := G.NodeFromAny(g, tensor.New(tensor.WithShape(1, 3, Side, Side), tensor.WithBacking(p.input)), G.WithName("picture"))
	results, err := n.features(prepared)
	if err == nil && want != nil {
		results, err = want.attach(results)
	}
	if err != nil {
		return nil, err
	}
	p.results = make([]G.Value, len(results))
	for i, node := range results {
		G.Read(node, &p.results[i])
	}
	if p.machine, err = machine.New(g, n.Device); err != nil {
		return nil, err
	}
	constant := slices.DeleteFunc(g.Inputs(), func(input *G.Node) bool { return input == prepared })
	if err := p.machine.Keep(constant...); err != nil {
		return nil, errors.Join(err, p.machine.Close())
	}
	return p, nil
}

// attach adds the head, the NMS and any refiner. It returns the boxes, scores, classes and count,
// and for a refiner the count before it.
func (d *detection) attach(features G.Nodes) (G.Nodes, error) {
	head, err := d.head.attach(features)
	if err != nil {
		return nil, err
	}
	s := d.suppression
	var found ops.Detections
	iou := d.iou
	if d.soft {
		found, err = ops.SoftNMS(head.Boxes, head.Scores, nil, ops.Decay{Sigma: 0.5}, s)
		iou = 1 // so that a refiner drops none of them
	} else {
		found, err = head.Detect(iou, s)
	}
	if err != nil || !d.head.Refines() {
		return G.Nodes{found.Boxes, found.Scores, found.Classes, found.Count}, err
	}
	refined, err := d.head.refine(features, found, iou)
	return G.Nodes{refined.Boxes, refined.Scores, refined.Classes, refined.Count, found.Count}, err
}
