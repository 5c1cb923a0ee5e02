package norm

import (
	"github.com/gorgonia-spatial/spatial/internal/cpu/norms"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
	"github.com/gorgonia-spatial/spatial/internal/graph/reverse"
	"github.com/gorgonia-spatial/spatial/kernels"
)

type (
	// measure takes x, and gives its norms.Moments as a matrix.
	measure struct {
		norms.Layout
		epsilon float64
	}
	// normalize takes x, the weight, the bias and x's moments.
	normalize measure
	// normalizeGrad takes those and the result's gradient, and has an output for each of the first three.
	normalizeGrad measure
)

func (k measure) Run(c op.Args) error {
	op.ByType(c.In[0], runMeasure[float32], runMeasure[float64])(k, c)
	return nil
}

func runMeasure[T kernels.Float](k measure, c op.Args) {
	norms.Measure(k.Layout, momentsIn[T](c.Out[0]), op.Flat[T](c.In[0]), k.epsilon)
}

func momentsIn[T kernels.Float](t op.Tensor) norms.Moments[T] { return norms.MomentsIn(op.Flat[T](t)) }

// The gradient that would pass through the moments is part of normalize's.
func (measure) Derive(*op.Term, int, *op.Term) *op.Term { return nil }

func (k normalize) Run(c op.Args) error {
	op.ByType(c.In[0], runNormalize[float32], runNormalize[float64])(k, c)
	return nil
}

func runNormalize[T kernels.Float](k normalize, c op.Args) {
	norms.Normalize(k.Layout, op.Flat[T](c.Out[0]), op.Flat[T](c.In[0]), op.Flat[T](c.In[1]), op.Flat[T](c.In[2]), momentsIn[T](c.In[3]))
}

func (k normalize) Derive(t *op.Term, i int, d *op.Term) *op.Term {
	if i == 3 {
		return nil
	}
	return t.JointBackward(i, normalizeGrad(k), d)
}

func (k normalizeGrad) Run(c op.Args) error {
	op.ByType(c.In[0], runGrad[float32], runGrad[float64])(k, c)
	return nil
}

func runGrad[T kernels.Float](k normalizeGrad, c op.Args) {
	var out [3][]T
	for i := range out {
		if !c.Out[i].Absent() {
			out[i] = op.Flat[T](c.Out[i])
		}
	}
	d := norms.Gradients[T]{X: out[0], Weight: out[1], Bias: out[2]}
	norms.NormalizeGrad(k.Layout, d, op.Flat[T](c.In[0]), op.Flat[T](c.In[1]), op.Flat[T](c.Last()), momentsIn[T](c.In[3]))
}

func (k normalizeGrad) Derive(t *op.Term, i int, d *op.Term) *op.Term {
	if i == 2 || i == 3 {
		return nil
	}
	return reverse.Through(t.In, i, d, func(in []*op.Term) *op.Term {
		return reverse.Through(in[:4], t.Output, in[4], normalize(k).formula)
	})
}

// formula is the kernel in plain terms, for the higher derivatives. Of the moments it takes only the centre.
func (k normalize) formula(in []*op.Term) *op.Term {
	shape, sets, axes := []int{k.Items, k.Channels, k.Pixels}, []int{1, k.Channels, 1}, []int{0, 2}
	bySet := shape
	if k.Groups > 0 {
		bySet, sets, axes = []int{k.Sets(), k.Count()}, []int{k.Sets(), 1}, []int{1}
	}
	x := array.Sub.Of(in[0].Shaped(bySet...), array.Spread(array.Slice(in[3], 0, 0, 1).Shaped(sets...), bySet))
	x = array.Sub.Of(x, array.Spread(array.Mean.Of(x, axes...), bySet))
	scale := array.InverseSqrt.Of(array.Add.With(array.Mean.Of(array.Square.Of(x), axes...), k.epsilon))
	h := array.Mul.Of(x, array.Spread(scale, bySet)).Shaped(shape...)
	byChannel := func(t *op.Term) *op.Term { return array.Spread(t.Shaped(1, k.Channels, 1), shape) }
	return array.Add.Of(array.Mul.Of(h, byChannel(in[1])), byChannel(in[2]))
}
