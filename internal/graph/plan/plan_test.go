package plan_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/layer"
	"github.com/gorgonia-spatial/spatial/internal/graph/plan"
	"github.com/gorgonia-spatial/spatial/internal/graph/reverse"
	"github.com/gorgonia-spatial/spatial/internal/testkit/gputest"
	"github.com/gorgonia-spatial/spatial/internal/testkit/nearly"
)

// A drawing makes terms of one shape, (N,C,H,W), from earlier ones.
type drawing struct {
	*rand.Rand
	form  op.Form
	terms []*op.Term
}

func (d *drawing) input(shape ...int) *op.Term {
	t := op.Form{Dtype: d.form.Dtype, Shape: shape}.Allocate()
	values := make([]float64, t.Size())
	for i := range values {
		values[i] = 2*d.Float64() - 1
	}
	t.SetFloats(values)
	return op.Fixed("x", t)
}

func (d *drawing) earlier() *op.Term { return d.terms[len(d.terms)-1-d.IntN(min(3, len(d.terms)))] }

func (d *drawing) next() *op.Term {
	x, shape := d.earlier(), slices.Clone(d.form.Shape)
	axis := d.IntN(len(shape))
	pair := []array.Binary{array.Add, array.Sub, array.Mul, array.Greatest, array.PReLU}[d.IntN(5)]
	switch d.IntN(12) {
	case 0, 1:
		return []array.Unary{array.Sigmoid, array.Tanh, array.SiLU, array.GELU, array.Sin, array.Softplus}[d.IntN(6)].Of(x)
	case 2, 3:
		return pair.Of(x, d.earlier())
	case 4:
		return pair.With(x, d.Float64())
	case 5, 6:
		shape[axis], shape[d.IntN(len(shape))] = 1, 1
		return pair.Of(d.input(shape...), x)
	case 7:
		start := d.IntN(shape[axis] + 1)
		return array.Slice(array.Concat(axis, x, d.earlier()), axis, start, start+shape[axis])
	case 8:
		if half := shape[axis] / 2; half > 0 {
			first, rest := array.Slice(x, axis, 0, half), array.Slice(x, axis, half, shape[axis])
			return array.Slice(array.Concat(axis, first, rest, array.Tanh.Of(rest)), axis, 1, 1+shape[axis])
		}
	case 9:
		return array.Neg.Of(array.Transpose(x, 0, 2, 3, 1).Shaped(x.Size())).As(x.Form)
	case 10:
		y, _ := layer.ConvOf(x, array.Div.With(d.input(shape[1], shape[1], 3, 3), 16), nil, layer.Window{Pad: []int{1, 1}})
		return y
	}
	return op.Call("ReLU", layer.Activate{Slope: float64(d.IntN(2)) / 8}, x.Form, x)
}

// draw returns some values of a random graph, and a gradient.
func draw(seed uint64, longest int) []*op.Term {
	d := &drawing{Rand: rand.New(rand.NewPCG(seed, 0))}
	d.form = op.Form{Dtype: []tensor.Dtype{G.Float32, G.Float64}[seed%2], Shape: []int{1 + d.IntN(3)/2, 1 + d.IntN(6), 1 + d.IntN(longest), 1 + d.IntN(longest)}}
	d.terms = []*op.Term{d.input(d.form.Shape...)}
	for range 1 + d.IntN(30) {
		d.terms = append(d.terms, d.next())
	}
	last := d.terms[len(d.terms)-1]
	results := []*op.Term{last, d.terms[d.IntN(len(d.terms))]}
	if seed%3 == 0 {
		loss := array.Mean.Of(last)
		results = append(results, reverse.Gradients(loss, op.Number(1, loss), d.terms[:1])...)
	}
	return results
}

func run(t *testing.T, results []*op.Term, o plan.Options) (into []op.Tensor) {
	p, err := plan.New(plan.Goal{Results: results}, o)
	require.NoError(t, err)
	for _, r := range results {
		into = append(into, r.Allocate())
	}
	for range 2 { // the second run finds the first one's garbage
		require.NoError(t, p.Run(t.Context(), into))
	}
	require.NoError(t, p.Close())
	return into
}

func TestFusedPlansEqualTheirTermsOneByOne(t *testing.T) {
	check := func(t *testing.T, seeds uint64, longest int, o plan.Options, tolerance float64) {
		for seed := range seeds {
			results := draw(seed, longest)
			want, err := op.Evaluate(results...)
			require.NoError(t, err)
			for i, got := range run(t, results, o) {
				nearly.Equal(t, want[i].Floats(), got.Floats(), tolerance, fmt.Sprint("seed ", seed, ", result ", i))
			}
		}
	}
	t.Run("CPU", func(t *testing.T) { check(t, 150, 50, plan.Options{Shared: new(plan.Shared)}, 0) })
	t.Run("device", func(t *testing.T) { check(t, 24, 6, plan.Options{Device: gputest.Open(t)}, 1e-5) })
}

func stepsOf(t *testing.T, result *op.Term) (names []string) {
	run(t, []*op.Term{result}, plan.Options{Timed: func(name string, _ time.Duration) { names = append(names, name) }})
	return names[:len(names)/2]
}

func TestChainsSlicesAndConcatenationsTakeNoStepsOfTheirOwn(t *testing.T) {
	d := &drawing{Rand: rand.New(rand.NewPCG(1, 0)), form: op.Form{Dtype: G.Float32}}
	x := d.input(1, 4, 9, 9)
	assert.Len(t, stepsOf(t, array.Add.Of(array.SiLU.Of(array.Mul.Of(x, d.input(4, 1, 1))), array.Square.Of(x))), 1)

	convolve := func(x *op.Term, outputs int) *op.Term {
		y, err := layer.ConvOf(x, d.input(outputs, x.Shape[1], 1, 1), nil, layer.Window{})
		require.NoError(t, err)
		return y
	}
	y := convolve(x, 6)
	a, b := array.Slice(y, 1, 0, 3), array.Slice(y, 1, 3, 6)
	assert.Len(t, stepsOf(t, convolve(array.Concat(1, a, b, convolve(b, 3)), 2)), 3)
}

func TestRunStopsBetweenSteps(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	x, steps := (&drawing{Rand: rand.New(rand.NewPCG(1, 0)), form: op.Form{Dtype: G.Float32}}).input(3, 4), 0
	y := array.Softmax(array.Softmax(x, 0), 1)
	p, err := plan.New(plan.Goal{Results: []*op.Term{y}}, plan.Options{Timed: func(string, time.Duration) { steps++; cancel() }})
	require.NoError(t, err)
	assert.ErrorIs(t, p.Run(ctx, []op.Tensor{y.Allocate()}), context.Canceled)
	assert.Equal(t, 1, steps)
	assert.NoError(t, p.Run(t.Context(), []op.Tensor{y.Allocate()}))
}

func TestConvolutionsOnADeviceTakeInTheirActivations(t *testing.T) {
	o := plan.Options{Device: gputest.Open(t)}
	for i, f := range []array.Unary{array.Sigmoid, array.SiLU, array.HardSwish, array.GELU} {
		d := &drawing{Rand: rand.New(rand.NewPCG(1, 0)), form: op.Form{Dtype: []tensor.Dtype{G.Float32, G.Float64}[i%2]}}
		x := d.input(2, 6, 4, 5)
		y, err := layer.ConvOf(x, d.input(6, 3, 3, 3), d.input(6), layer.Window{Pad: []int{1, 1}, Groups: 2})
		require.NoError(t, err)
		for _, end := range []*op.Term{f.Of(y), array.Add.Of(x, f.Of(y))} {
			g := op.NewGraph([]*op.Term{end}, true)
			array.FuseChains(g)
			assert.Len(t, op.Below(g.Roots...), 4, "%s: want three inputs and one step", f)
			want, err := op.Evaluate(end)
			require.NoError(t, err)
			nearly.Equal(t, want[0].Floats(), run(t, []*op.Term{end}, o)[0].Floats(), 1e-6, f)
		}
	}
}
