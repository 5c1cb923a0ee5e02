package yolo

import (
	"errors"
	"image"
	"reflect"
	"slices"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/imagetensor"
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
func (n *Network) Detect(img *image.RGBA, iou float64, s ops.Suppression) ([]Object, error) {
	if s.MinScore != nil {
		s.MinScore = new(*s.MinScore) // the program outlives the caller's variable
	}
	values, err := n.run(img, false, &detection{n.Head, iou, s})
	if err != nil {
		return nil, err
	}
	boxes, scores, classes := values[0].Data().([]float32), values[1].Data().([]float32), values[2].Data().([]int)
	scale := [2]float64{float64(img.Rect.Dx()) / Side, float64(img.Rect.Dy()) / Side}
	objects := make([]Object, values[3].Data().([]int)[0])
	for i := range objects {
		objects[i] = Object{Class: classes[i], Label: n.Head.Labels[classes[i]], Score: float64(scores[i])}
		for j, v := range boxes[4*i:][:4] {
			objects[i].Box[j] = float64(v) * scale[j%2]
		}
	}
	return objects, nil
}

// Features returns the backbone's maps, of [FeatureShapes], for a picture or its mirror image.
func (n *Network) Features(img *image.RGBA, mirror bool) ([][]float32, error) {
	values, err := n.run(img, mirror, nil)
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

// A purpose is all that decides a graph.
type purpose struct {
	size      image.Point
	detection *detection // nil for just the backbone
}

type detection struct {
	head        Head
	iou         float64
	suppression ops.Suppression
}

// A program is a graph with its machine, for all pictures of one size.
type program struct {
	purpose
	picture *G.Node
	theta   []float32
	machine *machine.Machine
	results []G.Value
}

// run returns results that last until the next run.
func (n *Network) run(img *image.RGBA, mirror bool, d *detection) ([]G.Value, error) {
	pixels, err := imagetensor.From[uint8](img, 3)
	if err != nil {
		return nil, err
	}
	p, err := n.programFor(purpose{img.Rect.Size(), d})
	if err != nil {
		return nil, err
	}
	if p.theta[0] = 1; mirror {
		p.theta[0] = -1
	}
	if err := G.Let(p.picture, pixels); err != nil {
		return nil, err
	}
	return p.results, p.machine.RunAll()
}

// programFor finds or builds a program, and moves it to the end of the cache.
func (n *Network) programFor(want purpose) (*program, error) {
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

func (n *Network) newProgram(want purpose) (*program, error) {
	g, p := G.NewGraph(), &program{purpose: want, theta: []float32{1, 0, 0, 0, 1, 0}}
	p.picture = G.NewTensor(g, G.Byte, 4, G.WithShape(1, 3, want.size.Y, want.size.X), G.WithName("picture"))
	theta := G.NodeFromAny(g, tensor.New(tensor.WithShape(1, 2, 3), tensor.WithBacking(p.theta)), G.WithName("theta"))
	results, err := n.features(p.picture, theta)
	if err == nil && want.detection != nil {
		results, err = want.detection.attach(results)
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
	constant := slices.DeleteFunc(g.Inputs(), func(input *G.Node) bool { return input == p.picture || input == theta })
	if err := p.machine.Keep(constant...); err != nil {
		return nil, errors.Join(err, p.machine.Close())
	}
	return p, nil
}

// attach adds the head and the NMS. It returns the boxes, scores, classes and count.
func (d *detection) attach(features G.Nodes) (G.Nodes, error) {
	head, err := d.head.attach(features)
	if err != nil {
		return nil, err
	}
	found, err := head.Detect(d.iou, d.suppression)
	if err != nil {
		return nil, err
	}
	return G.Nodes{found.Boxes, found.Scores, found.Classes, found.Count}, nil
}
