package array_test

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/cuda/gpu"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
	"github.com/gorgonia-spatial/spatial/internal/graph/plan"
	"github.com/gorgonia-spatial/spatial/internal/testkit/gputest"
	"github.com/gorgonia-spatial/spatial/internal/testkit/nearly"
)

func input(dtype tensor.Dtype, value func(i int) float64, shape ...int) (*op.Term, []float64) {
	t := op.Form{Dtype: dtype, Shape: shape}.Allocate()
	values := make([]float64, t.Size())
	for i := range values {
		values[i] = value(i)
	}
	t.SetFloats(values)
	return op.Fixed("x", t), t.Floats()
}

func valueOf(t *testing.T, d *gpu.Device, y *op.Term) []float64 {
	y = array.Convert(y, G.Float64)
	p, err := plan.New(plan.Goal{Results: []*op.Term{y}}, plan.Options{Device: d})
	require.NoError(t, err)
	into := y.Allocate()
	require.NoError(t, cmp.Or(p.Run(t.Context(), []op.Tensor{into}), p.Close()))
	return into.Floats()
}

// eachCase calls check with seeded shapes of three axes, of which one may be long.
func eachCase(t *testing.T, check func(t *testing.T, d *gpu.Device, r *rand.Rand, dtype tensor.Dtype, shape []int)) {
	gputest.Each(t, func(t *testing.T, d *gpu.Device) {
		seeds, longest := 100, 700
		if d != nil {
			seeds, longest = 12, 70
		}
		for seed := range seeds {
			r := rand.New(rand.NewPCG(uint64(seed), 0))
			shape := []int{1 + r.IntN(3), 1 + r.IntN(longest), 1 + r.IntN(longest/16)}
			r.Shuffle(3, func(i, j int) { shape[i], shape[j] = shape[j], shape[i] })
			check(t, d, r, []tensor.Dtype{G.Float32, G.Float64}[seed%2], shape)
		}
	})
}

// alongLines is the reference for an op on each line along an axis, whose results have a given length.
func alongLines(x []float64, shape []int, axis, length int, f func(line []float64) []float64) []float64 {
	n, inner := shape[axis], op.RowMajor(shape)[axis]
	y := make([]float64, len(x)/n*length)
	for l := range len(x) / n {
		line := make([]float64, n)
		for i := range line {
			line[i] = x[(l/inner*n+i)*inner+l%inner]
		}
		for i, v := range f(line) {
			y[(l/inner*length+i)*inner+l%inner] = v
		}
	}
	return y
}

func TestSoftmaxEqualsItsDefinition(t *testing.T) {
	eachCase(t, func(t *testing.T, d *gpu.Device, r *rand.Rand, dtype tensor.Dtype, shape []int) {
		x, values := input(dtype, func(int) float64 { return 1000 + 3*r.NormFloat64() }, shape...)
		axis := r.IntN(3)
		nearly.Equal(t, alongLines(values, shape, axis, shape[axis], func(line []float64) []float64 {
			top, sum := slices.Max(line), 0.0
			for i := range line {
				line[i] = math.Exp(line[i] - top)
				sum += line[i]
			}
			for i := range line {
				line[i] /= sum
			}
			return line
		}), valueOf(t, d, array.Softmax(x, axis)), 1e-6, shape, axis)
	})
}

func TestTopKEqualsAStableSort(t *testing.T) {
	eachCase(t, func(t *testing.T, d *gpu.Device, r *rand.Rand, dtype tensor.Dtype, shape []int) {
		x, values := input(dtype, func(int) float64 { return math.Sqrt(float64(r.IntN(40) - 1)) }, shape...) // with ties and NaN
		axis, least := r.IntN(3), r.IntN(2) == 0
		k := 1 + r.IntN(shape[axis])/(1+r.IntN(9))
		_, indices := array.TopK(x, k, axis, least)
		assert.Equal(t, alongLines(values, shape, axis, k, func(line []float64) (order []float64) {
			for i := range line {
				order = append(order, float64(i))
			}
			slices.SortStableFunc(order, func(i, j float64) int {
				return map[bool]int{false: 1, true: -1}[least] * cmp.Compare(-line[int(i)], -line[int(j)])
			})
			return order[:k]
		}), valueOf(t, d, indices), "%v, %d of axis %d", shape, k, axis)
	})
}

func TestPadEqualsItsDefinition(t *testing.T) {
	eachCase(t, func(t *testing.T, d *gpu.Device, r *rand.Rand, dtype tensor.Dtype, shape []int) {
		x, want := input(dtype, func(i int) float64 { return float64(i) }, shape...)
		mode, before, after := array.PadMode(r.IntN(4)), make([]int, 3), make([]int, 3)
		shape = slices.Clone(shape)
		for axis := 1; axis < 3; axis++ {
			crop := (shape[axis] - 1) / 2
			before[axis], after[axis] = max(-crop, r.IntN(8)-2), max(-crop, r.IntN(8)-2)
			length := before[axis] + shape[axis] + after[axis]
			want = alongLines(want, shape, axis, length, func(line []float64) (padded []float64) {
				line = line[max(0, -before[axis]) : len(line)+min(0, after[axis])]
				for i := range length {
					padded = append(padded, beyond(line, i-max(0, before[axis]), mode))
				}
				return padded
			})
			shape[axis] = length
		}
		assert.Equal(t, want, valueOf(t, d, array.Pad(x, before, after, mode, op.Number(-7, x))), "%v by %v and %v, mode %d", x.Shape, before, after, mode)
	})
}

func beyond(line []float64, i int, mode array.PadMode) float64 {
	switch n := len(line); {
	case i >= 0 && i < n:
		return line[i]
	case mode == array.PadConstant:
		return -7
	case mode == array.PadEdge || n == 1:
		return line[max(0, min(i, n-1))]
	case mode == array.PadWrap:
		return line[(i%n+n)%n]
	case i < 0:
		return beyond(line, -i, mode)
	default:
		return beyond(line, 2*(n-1)-i, mode)
	}
}

func TestTransposeMovesEveryElement(t *testing.T) {
	eachCase(t, func(t *testing.T, d *gpu.Device, r *rand.Rand, dtype tensor.Dtype, shape []int) {
		x, _ := input(dtype, func(i int) float64 { return float64(i) }, shape...)
		if x.Size() < 1<<16 && r.IntN(2) == 0 {
			x = array.Convert(x, tensor.Uint16)
		}
		order, strides := r.Perm(3), op.RowMajor(shape)
		var want []float64
		for i := range shape[order[0]] {
			for j := range shape[order[1]] {
				for k := range shape[order[2]] {
					want = append(want, float64(i*strides[order[0]]+j*strides[order[1]]+k*strides[order[2]]))
				}
			}
		}
		assert.True(t, slices.Equal(want, valueOf(t, d, array.Transpose(x, order...))), "%v in the order %v", shape, order)
	})
}

func TestFunctionsOfIntegers(t *testing.T) {
	of := func(values ...float64) *op.Term {
		x, _ := input(G.Float64, func(i int) float64 { return values[i] }, len(values))
		return array.Convert(x, G.Int64)
	}
	a, b := of(-7, 7, 6, 0, 5), of(3, -3, 3, 2, 4)
	for y, want := range map[*op.Term][]float64{
		array.Mod.Of(a, b): {2, -2, 0, 0, 1}, array.FMod.Of(a, b): {-1, 1, 0, 0, 1}, array.Div.Of(a, b): {-2, -2, 2, 0, 1},
		array.Where(array.Greater.Of(a, b), a, b): {3, 7, 6, 2, 5}, array.Clamp(a, of(-1), of(5)): {-1, 5, 5, 0, 5},
		array.Abs.Of(a): {7, 7, 6, 0, 5}, array.Min.Of(a): {-7}, array.Prod.Of(b): {-216},
	} {
		assert.Equal(t, want, valueOf(t, nil, y), y.Name)
	}
}
