package ops_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/cuda/gpu"
	"github.com/gorgonia-spatial/spatial/grad"
	"github.com/gorgonia-spatial/spatial/internal/testkit/gputest"
	"github.com/gorgonia-spatial/spatial/internal/testkit/graphtest"
	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/kernels/ref"
	"github.com/gorgonia-spatial/spatial/ops"
	"github.com/gorgonia-spatial/spatial/ops/machine"
)

func TestSmoothnessPenaltyEqualsTheReference(t *testing.T) {
	gputest.Each(t, func(t *testing.T, d *gpu.Device) {
		for _, shape := range [][]int{{1, 1, 1, 1}, {2, 2, 5, 7}, {1, 3, 4, 1, 6}, {2, 3, 5, 17, 23}} {
			for i, dtype := range graphtest.Floats {
				b, tolerance := graphtest.New(dtype, 1), []float64{1e-6, 1e-13}[i]
				field := b.Input("field", -50, 50, shape...)
				penalty := G.Must(ops.SmoothnessPenalty(field))
				gradients, err := G.Grad(G.Must(G.Square(penalty)), field)
				require.NoError(t, err)
				got := graphtest.RunOn(t, d, field, penalty, gradients[0])

				values, dField := kernels.ViewOf(got[0], shape...), kernels.ViewOf(make([]float64, len(got[0])), shape...)
				want, err := ref.SmoothnessPenalty(values)
				require.NoError(t, err)
				require.NoError(t, ref.SmoothnessPenaltyGrad(dField, 2*want, values))
				graphtest.Close(t, []float64{want}, got[1], tolerance, shape)
				graphtest.Close(t, dField.Data, got[2], tolerance, shape)
			}
		}
	})
}

func TestSmoothnessPenaltyGradients(t *testing.T) {
	for i, shape := range [][]int{{2, 2, 3, 4}, {1, 3, 2, 3, 4}} {
		field := graphtest.New(G.Float64, 1).Input("field", -1, 1, shape...)
		grad.Checker{Lisp: i == 0}.Check(t, G.Must(ops.SmoothnessPenalty(field)), field)
	}
}

func TestSmoothnessPenaltyRefusesBadInput(t *testing.T) {
	b := graphtest.New(G.Float32, 1)
	_, err := ops.SmoothnessPenalty(b.Input("field", 0, 1, 2, 3, 4))
	require.EqualError(t, err, "SmoothnessPenalty: bad shape: field is [2 3 4], want (N,C,H,W) or (N,C,D,H,W)")
	_, err = ops.SmoothnessPenalty(G.NewTensor(b.Graph, G.Int, 4, G.WithName("ids"), G.WithShape(1, 2, 3, 4)))
	require.ErrorIs(t, err, ops.ErrType)
	_, err = ops.SmoothnessPenalty(nil)
	require.Error(t, err)
}

func TestDisplaceStepStaysOnTheDevice(t *testing.T) {
	b := graphtest.New(G.Float32, 1)
	flow := b.Input("flow", -1, 1, 1, 3, 3, 4, 5)
	moved := G.Must(ops.Displace(b.Input("moving", 0, 1, 1, 1, 3, 4, 5), flow, ops.Sampling{}))
	mismatch := G.Must(ops.Mean(G.Must(G.Square(G.Must(G.Sub(moved, b.Input("fixed", 0, 1, 1, 1, 3, 4, 5)))))))
	penalty := G.Must(G.Mul(G.Must(ops.SmoothnessPenalty(flow)), G.NewConstant(float32(0.1))))
	_, err := G.Grad(G.Must(G.Add(mismatch, penalty)), flow)
	require.NoError(t, err)
	require.Empty(t, graphtest.Machine(t, b.Graph, gputest.Open(t)).HostOps())
}

func ExampleDisplace() {
	g := G.NewGraph()
	x := G.NodeFromAny(g, tensor.New(tensor.WithShape(1, 1, 1, 4), tensor.WithBacking([]float32{10, 20, 30, 40})), G.WithName("x"))
	// The flow along x, and then along y.
	flow := G.NodeFromAny(g, tensor.New(tensor.WithShape(1, 2, 1, 4), tensor.WithBacking([]float32{1, 0.5, 0, -3, 0, 0, 0, 0})), G.WithName("flow"))
	moved := G.Must(ops.Displace(x, flow, ops.Sampling{}))
	m, err := machine.New(g, nil)
	if err == nil {
		defer m.Close()
		err = m.RunAll()
	}
	fmt.Println(moved.Value().Data(), err)
	// Output: [20 25 30 10] <nil>
}

func ExampleSmoothnessPenalty() {
	// The steps are 1 along x and 2 along y.
	field := G.NodeFromAny(G.NewGraph(), tensor.New(tensor.WithShape(1, 1, 2, 3), tensor.WithBacking([]float32{0, 1, 2, 2, 3, 4})), G.WithName("field"))
	penalty := G.Must(ops.SmoothnessPenalty(field))
	m, err := machine.New(field.Graph(), nil)
	if err == nil {
		defer m.Close()
		err = m.RunAll()
	}
	fmt.Println(penalty.Value(), err)
	// Output: 5 <nil>
}
