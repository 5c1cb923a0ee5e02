package main

import (
	"fmt"
	"hash/crc32"
	"math"
	"math/rand/v2"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/ops"
	"github.com/gorgonia-spatial/spatial/ops/nn"
)

// A convolution is a layer of square filters, then a pool of the given side, then a ReLU.
type convolution struct{ filters, side, pool int }

// localiserConvolutions are the paper's. They see the picture at half its size, but at 21×21 or more.
func localiserConvolutions(x *G.Node, name string, seed uint64) (*G.Node, G.Nodes, error) {
	return convolve(x, max(21, x.Shape()[2]/2), name, seed, convolution{20, 5, 2}, convolution{20, 5, 1})
}

// classifierConvolutions have a first pool that grows with the picture, so that the layers
// after it see as much of a large picture as of a small one.
func classifierConvolutions(x *G.Node, name string, seed uint64) (*G.Node, G.Nodes, error) {
	side := max(12, x.Shape()[2])
	return convolve(x, side, name, seed, convolution{24, 5, max(2, side/14)}, convolution{48, 3, 2})
}

// convolve resizes x to side×side and adds the layers. It returns their output and weights.
func convolve(x *G.Node, side int, name string, seed uint64, layers ...convolution) (_ *G.Node, weights G.Nodes, err error) {
	g, rng := x.Graph(), rand.New(rand.NewPCG(seed, uint64(crc32.ChecksumIEEE([]byte(name+".conv")))))
	input := func(suffix string, values []float32, shape ...int) *G.Node {
		return G.NodeFromAny(g, tensor.New(tensor.WithShape(shape...), tensor.WithBacking(values)), G.WithName(name+suffix))
	}
	if side != x.Shape()[2] {
		// In coordinates from -1 to 1, resizing is the identity. Halving averages 2×2 pixels.
		identity := input(".resize", []float32{1, 0, 0, 0, 1, 0}, 1, 2, 3)
		if x, err = ops.Warp(x, identity, []int{side, side}, ops.Sampling{Padding: ops.Border}); err != nil {
			return nil, nil, err
		}
	}
	for i, l := range layers {
		channels := x.Shape()[1]
		taps := channels * l.side * l.side
		values := make([]float32, l.filters*taps)
		for k := range values {
			values[k] = float32((2*rng.Float64() - 1) / math.Sqrt(float64(taps)))
		}
		w := input(fmt.Sprint(".conv", i, ".weight"), values, l.filters, channels, l.side, l.side)
		bias := input(fmt.Sprint(".conv", i, ".bias"), make([]float32, l.filters), l.filters)
		weights = append(weights, w, bias)

		x, err = nn.Conv(x, w, bias, nn.Window{})
		if err == nil && l.pool > 1 {
			x, err = nn.MaxPool(x, []int{l.pool, l.pool}, nn.Window{})
		}
		if err == nil {
			x, err = nn.ReLU(x)
		}
		if err != nil {
			return nil, nil, err
		}
	}
	return x, weights, nil
}
