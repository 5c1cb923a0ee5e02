package ops_test

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/cuda/gpu"
	"github.com/gorgonia-spatial/spatial/grad"
	"github.com/gorgonia-spatial/spatial/internal/testkit/gputest"
	"github.com/gorgonia-spatial/spatial/internal/testkit/graphtest"
	"github.com/gorgonia-spatial/spatial/ops"
)

func ExampleMean() {
	x := G.NodeFromAny(G.NewGraph(), tensor.New(tensor.WithShape(2, 2, 3, 4), tensor.WithBacking(tensor.Range(G.Float32, 0, 48))), G.WithName("x"))
	var pooled G.Value
	G.Read(G.Must(ops.Mean(x, 2, 3)), &pooled)
	machine, err := ops.NewTapeMachine(x.Graph())
	if err == nil {
		defer machine.Close()
		err = machine.RunAll()
	}
	fmt.Println(pooled.Shape(), pooled.Data(), err)
	// Output: (2, 2) [5.5 17.5 29.5 41.5] <nil>
}

type reduction = func(*G.Node, ...int) (*G.Node, error)

var reductions = map[string]reduction{"Sum": ops.Sum, "Mean": ops.Mean, "Max": ops.Max}

// plainReduction returns the result, and the gradient of the sum of its squares.
func plainReduction(name string, x []float64, shape, axes []int) (y, dX []float64) {
	groups := map[int][]int{}
	for i := range x {
		result, pitch, rest := 0, 1, i
		for axis, n := range slices.Backward(shape) {
			if len(axes) > 0 && !slices.Contains(axes, axis) {
				result, pitch = result+rest%n*pitch, pitch*n
			}
			rest /= n
		}
		groups[result] = append(groups[result], i)
	}
	y, dX = make([]float64, len(groups)), make([]float64, len(x))
	for result, members := range groups {
		sum, top := 0.0, math.Inf(-1)
		for _, i := range members {
			sum, top = sum+x[i], max(top, x[i])
		}
		share := 1 / float64(len(members))
		switch name {
		case "Sum":
			y[result], share = sum, 1
		case "Mean":
			y[result] = sum * share
		default:
			members = slices.DeleteFunc(members, func(i int) bool { return x[i] < top })
			y[result], share = top, 1/float64(len(members))
		}
		for _, i := range members {
			dX[i] = 2 * y[result] * share
		}
	}
	return y, dX
}

// checkReduction draws small whole numbers, so that maxima tie.
func checkReduction(t *testing.T, run func(...*G.Node) [][]float64, dtype tensor.Dtype, shape, axes []int) {
	for name, reduce := range reductions {
		b, values := graphtest.New(dtype, 1), make([]float64, tensor.Shape(shape).TotalSize())
		for i := range values {
			values[i] = float64(b.Rand.IntN(19) - 12)
		}
		x := b.Values("x", values, shape...)
		y := G.Must(reduce(x, axes...))
		gradients, err := G.Grad(G.Must(ops.Sum(G.Must(G.Square(y)))), x)
		require.NoError(t, err)
		got := run(y, gradients[0])
		wantY, wantDX := plainReduction(name, values, shape, axes)
		graphtest.Close(t, wantY, got[0], 1e-6, "%s of %v along %v", name, shape, axes)
		graphtest.Close(t, wantDX, got[1], 1e-6, "the gradient of %s of %v along %v", name, shape, axes)
	}
}

func everySetOfAxes(shapes ...[]int) func(func(shape, axes []int) bool) {
	return func(yield func(shape, axes []int) bool) {
		for _, shape := range shapes {
			for set := range 1 << len(shape) {
				var axes []int
				for axis := range slices.Backward(shape) {
					if set>>axis&1 == 1 {
						axes = append(axes, axis)
					}
				}
				if !yield(shape, axes) {
					return
				}
			}
		}
	}
}

func TestReductionsEqualPlainLoops(t *testing.T) {
	gputest.Each(t, func(t *testing.T, d *gpu.Device) {
		run := func(nodes ...*G.Node) [][]float64 { return graphtest.RunOn(t, d, nodes...) }
		for shape, axes := range everySetOfAxes([]int{1}, []int{5}, []int{3, 1, 4}, []int{2, 3, 4, 5}, []int{2, 3, 2, 3, 2}) {
			checkReduction(t, run, G.Float64, shape, axes)
		}
		// These have several tiles of results, or several parts of terms.
		for shape, axes := range everySetOfAxes([]int{3, 23_000}, []int{23_000, 3}, []int{9, 600, 13}) {
			checkReduction(t, run, G.Float32, shape, axes)
		}
		checkReduction(t, run, G.Float32, []int{2, 2, 2, 3, 2, 2, 2, 2}, []int{0, 2, 4, 6})
	})
}

func TestReductionsRunOnGorgoniasMachines(t *testing.T) {
	for shape, axes := range everySetOfAxes([]int{2, 3, 4}) {
		if len(axes) == 1 || len(axes) == 2 {
			checkReduction(t, func(nodes ...*G.Node) [][]float64 { return graphtest.Run(t, nodes...) }, G.Float32, shape, axes)
		}
	}
	for _, reduce := range reductions {
		x := graphtest.New(G.Float64, 1).Input("x", -1, 1, 2, 3, 4, 2)
		grad.Checker{Lisp: true}.Check(t, G.Must(reduce(x, -2, 0)), x)
	}
}

func TestReductionsPassNaNAndInfinityOn(t *testing.T) {
	gputest.Each(t, func(t *testing.T, d *gpu.Device) {
		nan, inf := math.NaN(), math.Inf(1)
		x := graphtest.New(G.Float32, 1).Values("x", []float64{1, nan, 3, -inf, -inf, -inf, inf, 0, -inf}, 3, 3)
		got := graphtest.RunOn(t, d, G.Must(ops.Max(x, 1)), G.Must(ops.Max(x, 0)), G.Must(ops.Sum(x, 1)))
		graphtest.Close(t, []float64{nan, -inf, inf, inf, nan, 3, nan, -inf, nan}, slices.Concat(got...), 0)
	})
}

func TestSumKeepsItsBitsAndItsSmallTerms(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	var sums [][][]float64
	for _, threads := range []int{1, 7} {
		runtime.GOMAXPROCS(threads)
		x := graphtest.New(G.Float64, 1).Input("x", -1, 1, 300_000, 2)
		sums = append(sums, graphtest.RunOn(t, nil, G.Must(ops.Sum(x)), G.Must(ops.Sum(x, 0))))
	}
	assert.Equal(t, sums[0], sums[1])
	x := graphtest.New(G.Float32, 1).Values("x", append([]float64{1 << 25}, slices.Repeat([]float64{1}, 1000)...), 1001)
	assert.Equal(t, float64(1<<25+1000), graphtest.RunOn(t, nil, G.Must(ops.Sum(x)))[0][0])
}

func TestReductionsRefuseBadInput(t *testing.T) {
	x := graphtest.New(G.Float32, 1).Input("x", 0, 1, 2, 3)
	for _, axes := range [][]int{{2}, {-3}, {1, -1}} {
		_, err := ops.Sum(x, axes...)
		assert.ErrorIs(t, err, ops.ErrShape)
		assert.ErrorContains(t, err, fmt.Sprint("Sum: bad shape: axes is ", axes))
	}
	_, err := ops.Max(G.NewVector(x.Graph(), G.Int, G.WithName("n"), G.WithShape(2)))
	assert.ErrorIs(t, err, ops.ErrType)
	_, err = ops.Mean(nil)
	assert.ErrorIs(t, err, ops.ErrShape)
}

func BenchmarkSum(b *testing.B) {
	for _, axes := range [][]int{nil, {0}, {3}, {0, 2, 3}} {
		for name, sum := range map[string]reduction{"ours": ops.Sum, "gorgonia": G.Sum} {
			y := G.Must(sum(graphtest.New(G.Float32, 1).Input("x", 0, 1, 16, 64, 64, 64), axes...))
			b.Run(fmt.Sprint(name, axes), func(b *testing.B) {
				machine := graphtest.Tape(b, y.Graph())
				for b.Loop() {
					machine.Reset()
					require.NoError(b, machine.RunAll())
				}
			})
		}
	}
}
