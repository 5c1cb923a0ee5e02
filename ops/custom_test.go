package ops_test

import (
	"errors"
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/cuda/gpu"
	"github.com/gorgonia-spatial/spatial/grad"
	"github.com/gorgonia-spatial/spatial/internal/testkit/gputest"
	"github.com/gorgonia-spatial/spatial/internal/testkit/graphtest"
	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/ops"
	"github.com/gorgonia-spatial/spatial/ops/machine"
)

// printer stands in for a test's *testing.T.
type printer struct{}

func (printer) Helper()                           {}
func (printer) Errorf(format string, args ...any) { fmt.Printf(format+"\n", args...) }

func ExampleCustom() {
	type view = kernels.View[float64]
	hypot := ops.Custom[float64]{
		Name: "Hypot",
		Forward: func(out view, in []view) error {
			for j := range out.Data {
				out.Data[j] = math.Hypot(in[0].Data[j], in[1].Data[j])
			}
			return nil
		},
		Backward: func(i int, dIn view, in []view, dOut view) error {
			for j, d := range dOut.Data {
				dIn.Data[j] = d * in[i].Data[j] / math.Hypot(in[0].Data[j], in[1].Data[j])
			}
			return nil
		},
	}

	g := G.NewGraph()
	x := G.NodeFromAny(g, tensor.New(tensor.WithBacking([]float64{3, 5})), G.WithName("x"))
	y := G.NodeFromAny(g, tensor.New(tensor.WithBacking([]float64{4, 12})), G.WithName("y"))
	length := G.Must(hypot.Apply(x.Shape(), x, y))
	fmt.Println("right gradients:", grad.Check(printer{}, length, x, y))

	var result G.Value
	G.Read(length, &result)
	m, err := machine.New(g, nil)
	if err == nil {
		defer m.Close()
		err = m.RunAll()
	}
	fmt.Println(result, err)
	// Output:
	// right gradients: true
	// [ 5  13] <nil>
}

// weighedSum is an op that gives factor times the sum of x's elements, each times its place.
func weighedSum[T kernels.Float](factor T) ops.Custom[T] {
	return ops.Custom[T]{
		Name: "WeighedSum",
		Forward: func(out kernels.View[T], in []kernels.View[T]) error {
			for j, v := range in[0].Data {
				out.Data[0] += factor * T(j) * v
			}
			return nil
		},
		Backward: func(_ int, dIn kernels.View[T], _ []kernels.View[T], dOut kernels.View[T]) error {
			for j := range dIn.Data {
				dIn.Data[j] += factor * T(j) * dOut.Data[0]
			}
			return nil
		},
	}
}

func TestCustomOpsStayApartAndStartFromZeros(t *testing.T) {
	gputest.Each(t, func(t *testing.T, d *gpu.Device) {
		turned := tensor.New(tensor.WithShape(2, 2), tensor.WithBacking([]float32{1, 3, 2, 4}))
		require.NoError(t, turned.T())
		x := G.NodeFromAny(G.NewGraph(), turned, G.WithName("x"))
		var values [3]G.Value
		for i, input := range []*G.Node{x, x, G.Must(G.Neg(x))} {
			G.Read(G.Must(weighedSum(float32(i+1)).Apply(nil, input)), &values[i])
		}
		m := graphtest.Machine(t, x.Graph(), d)
		for range 2 {
			require.NoError(t, m.RunAll())
			assert.Equal(t, "[20 40 -60]", fmt.Sprint(values))
		}
		if d != nil {
			assert.Equal(t, []string{"WeighedSum", "WeighedSum", "WeighedSum"}, m.HostOps())
		}
	})
}

func TestCustomOpsHaveGradientsOnEveryMachine(t *testing.T) {
	gputest.Each(t, func(t *testing.T, d *gpu.Device) {
		for _, checker := range []grad.Checker{{}, {Lisp: true}, {Machine: true, Device: d}} {
			x := graphtest.New(G.Float64, 1).Input("x", -1, 1, 2, 3)
			squares := G.Must(G.Square(x))
			checker.Check(t, G.Must(G.Mul(G.Must(weighedSum(2.0).Apply(nil, squares)), G.Must(weighedSum(3.0).Apply(nil, squares)))), x)
		}
	})
}

func TestCustomOpsReportErrorsAndPanics(t *testing.T) {
	type view = kernels.View[float32]
	failure := errors.New("no good")
	for text, forward := range map[string]func(view, []view) error{
		"Mine: no good": func(view, []view) error { return failure },
		"Mine: runtime error: index out of range": func(out view, _ []view) error { out.Data[2] = 1; return nil },
	} {
		x := graphtest.New(G.Float32, 1).Input("x", 0, 1, 2)
		G.Must(ops.Custom[float32]{Name: "Mine", Forward: forward}.Apply(x.Shape(), x))
		assert.ErrorContains(t, graphtest.Machine(t, x.Graph(), nil).RunAll(), text)
		tape := graphtest.Tape(t, x.Graph())
		assert.ErrorContains(t, tape.RunAll(), text)
		require.NoError(t, tape.Close())
	}
}

func TestCustomOpsRefuseBadInput(t *testing.T) {
	x, good := graphtest.New(G.Float32, 1).Input("x", 0, 1, 2), weighedSum[float32](1)
	errorOf := func(_ *G.Node, err error) error { return err }
	assert.ErrorContains(t, errorOf(ops.Custom[float32]{Forward: good.Forward}.Apply(nil, x)), "Name is empty")
	assert.ErrorContains(t, errorOf(ops.Custom[float32]{Name: "Mine"}.Apply(nil, x)), "Forward is nil")
	assert.ErrorContains(t, errorOf(weighedSum(1.0).Apply(nil, x)), "inputs[0] is float32, want float64")
	assert.ErrorIs(t, errorOf(good.Apply(nil)), ops.ErrShape)
	assert.ErrorIs(t, errorOf(good.Apply(nil, x, nil)), ops.ErrShape)
	assert.ErrorIs(t, errorOf(good.Apply([]int{2, 0}, x)), ops.ErrShape)

	good.Backward = nil
	_, err := G.Grad(G.Must(good.Apply(nil, x)), x)
	assert.Error(t, err, "there is no gradient")
}
