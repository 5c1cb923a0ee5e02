package yolo

import (
	"fmt"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/ops/nn"
)

// Side is the width and height to which every picture is resized.
const Side = 416

// leak is the slope of Darknet's activation below 0.
const leak = 0.1

// features adds the backbone to a prepared picture, (1,3,Side,Side).
func (n *Network) features(x *G.Node) (G.Nodes, error) {
	b := builder{graph: x.Graph(), weights: n.backbone}
	for layer := range 4 {
		x = b.pool(b.convolve(x, layer), 2)
	}
	fine := b.convolve(x, 4)
	x = b.pool(b.convolve(b.pool(fine, 2), 5), 1)
	coarse := b.convolve(b.convolve(x, 6), 7)
	x = b.convolve(coarse, 8)
	context := b.add(func() (*G.Node, error) { return nn.Upsample(x, []int{2, 2}) })
	fine = b.add(func() (*G.Node, error) { return nn.Concat(1, context, fine) })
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

// convolve keeps the size of x.
func (b *builder) convolve(x *G.Node, layer int) *G.Node {
	name := fmt.Sprint("backbone.", layer)
	weight, bias := b.weights.node(b.graph, name+".weight"), b.weights.node(b.graph, name+".bias")
	pad := weight.Shape()[2] / 2
	y := b.add(func() (*G.Node, error) { return nn.Conv(x, weight, bias, nn.Window{Pad: []int{pad, pad}}) })
	return b.add(func() (*G.Node, error) { return nn.LeakyReLU(y, leak) })
}

// pool takes the maximum of 2×2 pixels. At a stride of 1, it keeps the size by
// looking past the bottom and right edges.
func (b *builder) pool(x *G.Node, stride int) *G.Node {
	return b.add(func() (*G.Node, error) {
		return nn.MaxPool(x, []int{2, 2}, nn.Window{Stride: []int{stride, stride}, PadEnd: []int{2 - stride, 2 - stride}})
	})
}

// node shares the array's memory.
func (w weights) node(g *G.ExprGraph, name string) *G.Node {
	return G.NodeFromAny(g, tensor.New(tensor.WithShape(w[name].Shape...), tensor.WithBacking(w[name].Data)), G.WithName(name))
}
