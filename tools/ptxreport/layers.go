//go:build emulator

package main

import (
	"fmt"
	"slices"
	"strings"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/models/train"
	"github.com/gorgonia-spatial/spatial/ops"
	"github.com/gorgonia-spatial/spatial/ops/nn"
)

// A recorder is a device that runs nothing, and adds the launches of a plan to a job.
type recorder struct{ *job }

func (r recorder) Alloc(bytes int) (device.Ptr, error) { return r.reserve(bytes, nil), nil }
func (recorder) Upload(device.Ptr, []byte) error       { return nil }
func (recorder) Download([]byte, device.Ptr) error     { return nil }
func (recorder) Run([][]byte) error                    { return nil }
func (recorder) Close() error                          { return nil }
func (r recorder) open() (device.Workspace, error)     { return r, nil }

func (r recorder) Prepare(plan func(device.Queue) error, _ []device.Span) (device.Program, error) {
	return r, plan(r.queue())
}

// A model is a graph whose weights are zeros.
type model struct {
	graph   *G.ExprGraph
	weights G.Nodes
}

func (m *model) input(t tensor.Dtype, shape ...int) *G.Node {
	value := tensor.New(tensor.Of(t), tensor.WithShape(shape...))
	return G.NewTensor(m.graph, t, len(shape), G.WithName(fmt.Sprint(len(m.graph.AllNodes()))), G.WithValue(value))
}

func (m *model) weight(shape ...int) *G.Node {
	m.weights = append(m.weights, m.input(G.Float32, shape...))
	return m.weights[len(m.weights)-1]
}

// trainingJob is one step of training on a loss.
func trainingJob(loss func(*model) (*G.Node, error)) (j *job) {
	j = &job{}
	defer op.Recover("the model", &j.err)
	m := &model{graph: G.NewGraph()}
	goal := G.Must(loss(m))
	var t *train.Trainer
	if t, j.err = train.New(goal, device.Source(recorder{j}.open), train.Group{Weights: m.weights, Rate: 1}); j.err == nil {
		_, j.err = t.Step(1)
	}
	return j
}

func convolution(x, filters []int) func(*model) (*G.Node, error) {
	return func(m *model) (*G.Node, error) {
		return ops.Sum(G.Must(nn.Conv(m.weight(x...), m.weight(filters...), nil, nn.Window{Pad: slices.Repeat([]int{1}, len(x)-2)})))
	}
}

func matrixProduct(m *model) (*G.Node, error) {
	return ops.Sum(G.Must(G.Mul(m.weight(1024, 1024), m.weight(1024, 1024))))
}

// transformer is the model of examples/tutorial.
func transformer(m *model) (*G.Node, error) {
	const batch, side = 64, 28
	linear := func(x *G.Node, units int) *G.Node {
		return G.Must(nn.Linear(x, m.weight(units, x.Shape()[1]), m.weight(units)))
	}
	network := func(x *G.Node, hidden, units int, filters ...[2]int) *G.Node {
		for _, f := range filters {
			x = G.Must(nn.Conv(x, m.weight(f[0], x.Shape()[1], f[1], f[1]), m.weight(f[0]), nn.Window{}))
			x = G.Must(nn.ReLU(G.Must(nn.MaxPool(x, []int{2, 2}, nn.Window{}))))
		}
		return linear(G.Must(nn.ReLU(linear(G.Must(nn.Flatten(x)), hidden))), units)
	}
	x := m.input(G.Float32, batch, 1, side, side)
	theta := G.Must(G.Reshape(network(x, 32, 6, [2]int{8, 7}, [2]int{10, 5}), tensor.Shape{batch, 2, 3}))
	x = G.Must(ops.Warp(x, theta, []int{side, side}, ops.Sampling{}))
	return nn.CrossEntropy(network(x, 50, 10, [2]int{10, 5}, [2]int{20, 5}), m.input(G.Int, batch))
}

// products keeps the launches of convolutions and matrix products.
func (j *job) products() *job {
	j.Launches = slices.DeleteFunc(j.Launches, func(l device.Launch) bool { return !strings.HasPrefix(l.Kernel, "product") })
	return j
}

// sides reads them from the parameters PRODUCT of product.cuh.
func sides(l device.Launch) string {
	return dimensions([]int{int(l.Args[0]), int(l.Args[1]), int(l.Args[8])})
}

func (r *report) layers() {
	const half = 50
	r.table("Convolution and the matrix product, with their gradients",
		"Row", "Workload", "Rows×columns×terms", "Kernel", "Registers", "Spills", "Blocks", "Multiply-adds, %", "Longest warp", "Thousands of instructions")
	for _, w := range []struct {
		name, title string
		loss        func(*model) (*G.Node, error)
		least       float64
	}{
		{"conv-images", "128@3×3 on 16×128×52×52", convolution([]int{16, 128, 52, 52}, []int{128, 128, 3, 3}), half},
		{"conv-volumes", "64@3×3×3 on 1×64×16×32×32", convolution([]int{1, 64, 16, 32, 32}, []int{64, 64, 3, 3, 3}), half},
		{"product", "1024×1024 by 1024×1024", matrixProduct, half},
		{"step-layers", "The transformer's", transformer, 0},
	} {
		r.steps(w.name, func() *job { return trainingJob(w.loss).products() }, oneBlock, func(s step) []any {
			least := w.least
			if strings.HasPrefix(s.Kernel, "product_sums") { // which only adds up the parts
				least = 0
			}
			share := r.atLeast(100*float64(s.MultiplyAdds)/float64(s.Instructions), least)
			return []any{w.title, sides(s.Launch), s.Kernel, r.atMost(float64(s.registers), 128), r.spills(s), blocks(s.Launch), share, s.LongestWarp, int(s.issued / 1000)}
		})
	}
	r.table("A step of the convolutional transformer, 64×1×28×28", "Row", "Launches", "Blocks")
	r.row("step", func() ([]any, error) {
		j := trainingJob(transformer)
		return []any{len(j.Launches), j.blocks()}, j.close()
	})
}
