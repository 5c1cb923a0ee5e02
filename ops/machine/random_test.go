// Under the tag the TapeMachine is on the device, and its faults would be the measure.
//go:build !cuda

package machine_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/cuda/gpu"
	"github.com/gorgonia-spatial/spatial/internal/graph/gorgonia"
	"github.com/gorgonia-spatial/spatial/internal/testkit/gputest"
	"github.com/gorgonia-spatial/spatial/internal/testkit/graphtest"
	"github.com/gorgonia-spatial/spatial/ops"
)

// A model is a random graph on batches of pictures.
type model struct {
	graphtest.Builder
	data, cost *G.Node
	pool       G.Nodes
	weights    G.Nodes
	reads      []G.Value
}

func (m *model) weight(low, high float64, shape ...int) *G.Node {
	m.weights = append(m.weights, m.Input(fmt.Sprint("w", len(m.weights)), low, high, shape...))
	return m.weights[len(m.weights)-1]
}

func (m *model) number(v float64) *G.Node {
	if m.Dtype == G.Float32 {
		return G.NewConstant(float32(v))
	}
	return G.NewConstant(v)
}

// like returns a node of x's shape: one from the pool if there is one, so that values have several users.
func (m *model) like(x *G.Node) *G.Node {
	for _, i := range m.Rand.Perm(len(m.pool)) {
		if other := m.pool[i]; other != x && other.Shape().Eq(x.Shape()) {
			return other
		}
	}
	return m.weight(-1, 1, x.Shape()...)
}

func (m *model) sampling() ops.Sampling {
	return ops.Sampling{Mode: []ops.Mode{ops.Bilinear, ops.Bicubic}[m.Rand.IntN(2)], Padding: ops.Padding(m.Rand.IntN(4)), AlignCorners: m.Rand.IntN(2) == 0}
}

func (m *model) size() []int { return []int{3 + m.Rand.IntN(3), 3 + m.Rand.IntN(3)} }

func pick[T any](m *model, choices ...T) T { return choices[m.Rand.IntN(len(choices))] }

var layers = []func(m *model, x *G.Node, s tensor.Shape) (*G.Node, error){
	func(m *model, x *G.Node, _ tensor.Shape) (*G.Node, error) {
		return pick(m, G.Tanh, G.Sigmoid, G.Sin, G.Cos, G.Neg, G.Softplus, G.Rectify)(x)
	},
	func(m *model, x *G.Node, _ tensor.Shape) (*G.Node, error) {
		positive := G.Must(G.Add(G.Must(G.Sigmoid(x)), m.number(0.5)))
		return pick(m, G.Log, G.Log1p, G.Sqrt, G.Inverse, G.Exp, G.Expm1, G.Cube, G.Square, G.Abs)(positive)
	},
	func(m *model, x *G.Node, _ tensor.Shape) (*G.Node, error) {
		return pick(m, G.Add, G.Sub, G.HadamardProd)(x, m.like(x))
	},
	func(m *model, x *G.Node, _ tensor.Shape) (*G.Node, error) {
		return G.HadamardDiv(x, G.Must(G.Add(m.number(1), G.Must(G.Square(m.like(x))))))
	},
	func(m *model, x *G.Node, _ tensor.Shape) (*G.Node, error) {
		return G.Sub(G.Must(pick(m, ops.Mean, ops.Max)(G.Must(G.Add(x, m.weight(-1, 1, x.Shape()...))))), x)
	},
	func(m *model, x *G.Node, s tensor.Shape) (*G.Node, error) {
		return ops.Warp(x, m.weight(-1, 1, pick(m, 1, s[0]), 2, 3), m.size(), m.sampling())
	},
	func(m *model, x *G.Node, s tensor.Shape) (*G.Node, error) {
		options := m.sampling()
		grid := G.Must(ops.AffineGrid(m.weight(-1, 1, s[0], 2, 3), m.size(), options))
		switch m.Rand.IntN(5) {
		case 0:
			options.AlignCorners = !options.AlignCorners
		case 1:
			grid = G.Must(G.Add(m.weight(-0.1, 0.1, grid.Shape()...), grid))
		case 2:
			return G.Add(G.Must(ops.GridSample(x, grid, options)), G.Must(ops.GridSample(m.like(x), grid, options)))
		}
		return ops.GridSample(x, grid, options)
	},
	func(m *model, x *G.Node, s tensor.Shape) (*G.Node, error) {
		return ops.Patches(x, m.weight(1, 3, s[0], 4), 4, 2, m.sampling())
	},
	func(m *model, x *G.Node, s tensor.Shape) (*G.Node, error) {
		rows := G.Must(ops.Reshape(x, s[0]*s[1]*s[2], s[3]))
		return ops.Reshape(G.Must(G.Mul(rows, m.weight(-0.5, 0.5, s[3], 4))), s[0], s[1], s[2], 4)
	},
	func(m *model, x *G.Node, s tensor.Shape) (*G.Node, error) {
		flat := G.Must(ops.Reshape(x, s[0], s.TotalSize()/s[0]))
		return ops.Reshape(G.Must(G.BroadcastAdd(flat, m.weight(-1, 1, 1, flat.Shape()[1]), nil, []byte{0})), s...)
	},
	func(m *model, x *G.Node, _ tensor.Shape) (*G.Node, error) {
		return G.Transpose(x, pick(m, []int{0, 1, 3, 2}, []int{0, 2, 3, 1}, []int{0, 3, 2, 1})...)
	},
	func(m *model, x *G.Node, _ tensor.Shape) (*G.Node, error) {
		return G.Concat(1+m.Rand.IntN(3), x, m.like(x))
	},
	func(_ *model, x *G.Node, s tensor.Shape) (*G.Node, error) {
		if s[2] < 3 {
			return x, nil
		}
		return G.Slice(x, nil, nil, G.S(1, s[2]))
	},
	func(m *model, x *G.Node, s tensor.Shape) (*G.Node, error) {
		return G.Conv2d(x, m.weight(-0.3, 0.3, 2, s[1], 3, 3), tensor.Shape{3, 3}, []int{1, 1}, []int{1, 1}, []int{1, 1})
	},
	func(m *model, x *G.Node, s tensor.Shape) (*G.Node, error) {
		// The noise keeps maxima apart.
		return G.MaxPool2D(G.Must(G.Add(m.weight(-1, 1, s...), x)), tensor.Shape{2, 2}, []int{1, 1}, []int{1, 1})
	},
}

func newModel(t *testing.T, dtype tensor.Dtype, seed uint64) *model {
	m := &model{Builder: graphtest.New(dtype, seed)}
	m.data = m.Input("data", -1, 1, 2, 2, 4, 5)
	m.pool = G.Nodes{G.Must(G.HadamardProd(m.data, m.weight(0.5, 1.5, 2, 2, 4, 5)))}
	for range 3 + m.Rand.IntN(6) {
		x := m.pool[max(0, len(m.pool)-1-m.Rand.IntN(2))]
		m.pool = append(m.pool, G.Must(pick(m, layers...)(m, x, x.Shape())))
	}
	var terms G.Nodes
	m.reads = make([]G.Value, len(m.pool))
	for i, x := range m.pool {
		if len(gorgonia.Users(x)) == 0 {
			terms = append(terms, G.Must(G.Mean(G.Must(G.Square(x)))))
			G.Read(x, &m.reads[i])
		}
	}
	m.cost = G.Must(G.ReduceAdd(terms))
	_, err := G.Grad(m.cost, m.weights...)
	require.NoError(t, err)
	return m
}

// train takes three steps on new data, and returns all that they gave.
func (m *model) train(t *testing.T, vm G.VM, solver G.Solver) (results [][]float64) {
	for range 3 {
		batch := graphtest.Builder{Graph: G.NewGraph(), Dtype: m.Dtype, Rand: m.Rand}.Input("data", -1, 1, m.data.Shape()...)
		require.NoError(t, G.Let(m.data, batch.Value()))
		require.NoError(t, vm.RunAll())
		for _, v := range m.reads {
			if v != nil {
				results = append(results, graphtest.Elements(t, v))
			}
		}
		for _, w := range m.weights {
			gradient, err := w.Grad()
			require.NoError(t, err)
			results = append(results, graphtest.Elements(t, gradient))
		}
		require.NoError(t, solver.Step(G.NodesToValueGrads(m.weights)))
		vm.Reset()
	}
	return results
}

func TestMachineEqualsTapeOnRandomGraphs(t *testing.T) {
	gputest.Each(t, func(t *testing.T, d *gpu.Device) {
		seeds := uint64(200)
		if d != nil && testing.Short() {
			seeds = 40
		}
		for seed := range seeds {
			dtype, tol := G.Float64, 1e-9
			solver := func() G.Solver { return G.NewAdamSolver(G.WithLearnRate(0.01), G.WithEps(1e-3)) }
			if seed%4 == 0 {
				dtype, tol = G.Float32, 5e-4
				solver = func() G.Solver { return G.NewVanillaSolver(G.WithLearnRate(0.001)) }
			}
			theirs, ours := newModel(t, dtype, seed), newModel(t, dtype, seed)
			tape, m := G.NewTapeMachine(theirs.Graph, G.BindDualValues(theirs.weights...)), graphtest.Machine(t, ours.Graph, d)
			want, got := theirs.train(t, tape, solver()), ours.train(t, m, solver())
			require.Len(t, got, len(want))
			for i := range want {
				graphtest.Close(t, want[i], got[i], tol, "seed %d, result %d", seed, i)
			}
			require.NoError(t, errors.Join(m.Close(), tape.Close()))
		}
	})
}
