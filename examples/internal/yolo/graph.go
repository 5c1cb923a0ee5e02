package yolo

import (
	"fmt"
	"image"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/imagetensor"
	"github.com/gorgonia-spatial/spatial/ops"
	"github.com/gorgonia-spatial/spatial/ops/machine"
	"github.com/gorgonia-spatial/spatial/ops/nn"
)

// Side is the width and height to which every picture is stretched.
const Side = 416

// An Object is a box, as x1, y1, x2, y2 in its picture's pixels, and what it holds.
type Object struct {
	Class int        `json:"class"`
	Label string     `json:"label"`
	Score float64    `json:"score"`
	Box   [4]float64 `json:"box"`
}

// Detect returns the objects in a picture, best first.
func (n *Network) Detect(img *image.RGBA, iou float64, s ops.Suppression) ([]Object, error) {
	features, err := n.features(img, false)
	if err != nil {
		return nil, err
	}
	head, err := n.Head.attach(features)
	if err != nil {
		return nil, err
	}
	found, err := head.Detect(iou, s)
	if err != nil {
		return nil, err
	}
	values, err := evaluate(n.Device, found.Boxes, found.Scores, found.Classes, found.Count)
	if err != nil {
		return nil, err
	}

	boxes, scores, classes := values[0].([]float32), values[1].([]float32), values[2].([]int)
	scale := [2]float64{float64(img.Rect.Dx()) / Side, float64(img.Rect.Dy()) / Side}
	objects := make([]Object, values[3].([]int)[0])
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
	features, err := n.features(img, mirror)
	if err != nil {
		return nil, err
	}
	values, err := evaluate(n.Device, features...)
	if err != nil {
		return nil, err
	}
	return [][]float32{values[0].([]float32), values[1].([]float32)}, nil
}

// features starts a graph with the resizing and the backbone. A graph's shapes are
// fixed, so each picture gets its own; the weights are shared, not copied.
func (n *Network) features(img *image.RGBA, mirror bool) (G.Nodes, error) {
	pixels, err := imagetensor.From[uint8](img, 3)
	if err != nil {
		return nil, err
	}
	b := builder{graph: G.NewGraph(), weights: n.backbone}
	x := b.resize(G.NodeFromAny(b.graph, pixels, G.WithName("picture")), Side, mirror, ops.Bilinear)
	for layer := range 4 {
		x = b.pool(b.convolve(x, layer), 2)
	}
	fine := b.convolve(x, 4)
	x = b.pool(b.convolve(b.pool(fine, 2), 5), 1)
	coarse := b.convolve(b.convolve(x, 6), 7)
	context := b.resize(b.convolve(coarse, 8), Side/16, false, ops.Nearest)
	fine = b.add(func() (*G.Node, error) { return G.Concat(1, context, fine) })
	return G.Nodes{coarse, fine}, b.err
}

// A builder adds nodes until one fails.
type builder struct {
	graph   *G.ExprGraph
	weights weights
	err     error
}

func (b *builder) add(node func() (*G.Node, error)) (n *G.Node) {
	if b.err == nil {
		n, b.err = node()
	}
	return n
}

// resize stretches x to a square. In coordinates from -1 to 1 that is the identity.
func (b *builder) resize(x *G.Node, side int, mirror bool, mode ops.Mode) *G.Node {
	matrix := []float32{1, 0, 0, 0, 1, 0}
	if mirror {
		matrix[0] = -1
	}
	theta := G.NodeFromAny(b.graph, tensor.New(tensor.WithShape(1, 2, 3), tensor.WithBacking(matrix)), G.WithName(fmt.Sprint("theta", side)))
	return b.add(func() (*G.Node, error) {
		return ops.Warp(x, theta, []int{side, side}, ops.Sampling{Mode: mode, Padding: ops.Border})
	})
}

func (b *builder) convolve(x *G.Node, layer int) *G.Node {
	name := fmt.Sprint("backbone.", layer)
	weight, bias := b.weights.node(b.graph, name+".weight"), b.weights.node(b.graph, name+".bias")
	pad := weight.Shape()[2] / 2
	y := b.add(func() (*G.Node, error) { return nn.Conv(x, weight, bias, nn.Window{Pad: []int{pad, pad}}) })
	return b.add(func() (*G.Node, error) { return nn.LeakyReLU(y, 0.1) })
}

// pool takes the maximum of 2×2 pixels. At a stride of 1, it keeps the size by
// looking past the bottom and right edges, which Gorgonia pads when told north and west.
func (b *builder) pool(x *G.Node, stride int) *G.Node {
	return b.add(func() (*G.Node, error) {
		return G.MaxPool2D(x, tensor.Shape{2, 2}, []int{2 - stride, 0, 2 - stride, 0}, []int{stride, stride})
	})
}

func (w weights) node(g *G.ExprGraph, name string) *G.Node {
	return G.NodeFromAny(g, tensor.New(tensor.WithShape(w[name].Shape...), tensor.WithBacking(w[name].Data)), G.WithName(name))
}

// evaluate runs the nodes' graph once, and returns their data.
func evaluate(d machine.Device, nodes ...*G.Node) ([]any, error) {
	values := make([]G.Value, len(nodes))
	for i, n := range nodes {
		G.Read(n, &values[i])
	}
	m, err := machine.New(nodes[0].Graph(), d)
	if err != nil {
		return nil, err
	}
	defer m.Close()
	if err := m.RunAll(); err != nil {
		return nil, err
	}
	data := make([]any, len(values))
	for i, v := range values {
		data[i] = v.Data()
	}
	return data, nil
}
