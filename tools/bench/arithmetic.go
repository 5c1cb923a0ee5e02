package main

import (
	_ "embed"
	"math/rand/v2"
	"time"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/imageview/npy"
	"github.com/gorgonia-spatial/spatial/ops"
	"github.com/gorgonia-spatial/spatial/ops/nn"
)

//go:embed arithmetic.py
var arithmeticScript []byte

func arithmeticTable() table {
	row := func(name, title string, required, goal float64, build func(x, scales *G.Node) (*G.Node, error)) workload {
		return workload{"arithmetic/" + name, title, []string{pytorch}, required, goal, formula{name, build}}
	}
	return table{title: "Arithmetic", turn: 100 * time.Millisecond, rows: []workload{
		row("sigmoid", "`G.Sigmoid`", 1, 2, func(x, _ *G.Node) (*G.Node, error) { return G.Sigmoid(x) }),
		row("exp", "`G.Exp`", 1, 2, func(x, _ *G.Node) (*G.Node, error) { return G.Exp(x) }),
		row("tanh", "`G.Tanh`", 1, 2, func(x, _ *G.Node) (*G.Node, error) { return G.Tanh(x) }),
		row("softmax", "`nn.Softmax` over the channels", 1, 2, func(x, _ *G.Node) (*G.Node, error) { return nn.Softmax(x, 1) }),
		row("broadcast", "`ops.Mul` by a (1,64,1,1)", 1, 1.5, ops.Mul),
		row("mean", "`ops.Mean` of each channel", 1, 1.5, func(x, _ *G.Node) (*G.Node, error) { return ops.Mean(x, 0, 2, 3) }),
		row("transpose", "`G.Transpose` to channels last", 1, 3, func(x, _ *G.Node) (*G.Node, error) { return G.Transpose(x, 0, 2, 3, 1) }),
		row("chain", "x·sigmoid(x) + x², from four of Gorgonia's ops", 1.5, 8, func(x, _ *G.Node) (*G.Node, error) {
			return G.Add(G.Must(G.HadamardProd(x, G.Must(G.Sigmoid(x)))), G.Must(G.Square(x)))
		}),
	}}
}

// A formula is a graph of 4×64×80×80 features, and of a scale for each channel. arithmetic.py has a function of its name.
type formula struct {
	name  string
	build func(x, scales *G.Node) (*G.Node, error)
}

func (f formula) problem() (*problem, error) {
	r, g, inputs := rand.New(rand.NewPCG(1, 0)), G.NewGraph(), map[string]npy.Array{}
	random := func(name string, shape ...int) *G.Node {
		values := make([]float32, shape[0]*shape[1]*shape[2]*shape[3])
		for i := range values {
			values[i] = float32(r.NormFloat64() + 0.5)
		}
		inputs[name] = npy.Of(values, shape...)
		return input(g, name, inputs[name])
	}
	y, err := f.build(random("x", 4, 64, 80, 80), random("scales", 1, 64, 1, 1))
	if err != nil {
		return nil, err
	}
	call, err := newGraphCall(y)
	return &problem{
		task: task{Op: f.name}, inputs: inputs, files: map[string][]byte{modelFile: arithmeticScript}, tolerance: 1e-5,
		run: call.machine.RunAll, close: call.close,
		answers: func() []npy.Array { return []npy.Array{{Shape: y.Shape(), Data: y.Value().Data()}} },
	}, err
}
