package main

import (
	"slices"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/ops"
	"github.com/gorgonia-spatial/spatial/ops/machine"
	"github.com/gorgonia-spatial/spatial/ops/nn"
)

// A layer is Linear if its weights are a matrix, and else Conv.
type layer struct {
	x, w      []int
	window    nn.Window
	gradients bool // of the input and the weights, as well as the result
}

func layers() []workload {
	same := nn.Window{Pad: []int{1, 1}}
	row := func(name string, l layer) workload { return workload{name, "multiply-add", l.prepare} }
	return []workload{
		row("Linear, 64 rows, 320 to 128", layer{x: []int{64, 320}, w: []int{128, 320}}),
		row("Linear, 64 rows, 320 to 128, and gradients", layer{x: []int{64, 320}, w: []int{128, 320}, gradients: true}),
		row("Linear, 1 row, 1024 to 256", layer{x: []int{1, 1024}, w: []int{256, 1024}}),
		row("Conv 5×5, 8×10×12×12 to 20", layer{x: []int{8, 10, 12, 12}, w: []int{20, 10, 5, 5}}),
		row("Conv 5×5, 8×10×12×12 to 20, and gradients", layer{x: []int{8, 10, 12, 12}, w: []int{20, 10, 5, 5}, gradients: true}),
		row("Conv 3×3, 1×3×96×96 to 16", layer{x: []int{1, 3, 96, 96}, w: []int{16, 3, 3, 3}, window: same}),
		row("Conv 3×3, 1×64×26×26 to 64", layer{x: []int{1, 64, 26, 26}, w: []int{64, 64, 3, 3}, window: same}),
		row("Conv 1×1, 1×128×13×13 to 64", layer{x: []int{1, 128, 13, 13}, w: []int{64, 128, 1, 1}}),
	}
}

// prepare plans a graph of the layer, whose units are the multiply-adds of its definition.
func (l layer) prepare() (func() error, int) {
	g := G.NewGraph()
	input := func(name string, shape ...int) *G.Node {
		value := tensor.New(tensor.WithShape(shape...), tensor.WithBacking(array[float32](shape...).Data))
		return G.NodeFromAny(g, value, G.WithName(name))
	}
	x, w, bias := input("x", l.x...), input("w", l.w...), input("bias", l.w[0])
	var y *G.Node
	if len(l.w) == 2 {
		y = must(nn.Linear(x, w, bias))
	} else {
		y = must(nn.Conv(x, w, bias, l.window))
	}
	products := product(slices.Concat(y.Shape(), l.w[1:]))
	if l.gradients {
		must(G.Grad(must(ops.Sum(y)), x, w))
		products *= 3
	}
	m := must(machine.New(g, nil))
	return func() error {
		m.Reset()
		return m.RunAll()
	}, products
}
