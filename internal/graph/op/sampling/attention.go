package sampling

import (
	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/cpu/weighted"
	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
	"github.com/gorgonia-spatial/spatial/internal/graph/reverse"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// Attention is the kernel of DeformAttention. It takes the source, the positions and the weights.
type Attention check.Attention

func (k Attention) sum() weighted.Sum { return weighted.Attention(check.Attention(k)) }

func arraysOf[T kernels.Float](t []op.Tensor) weighted.Arrays[T] {
	return weighted.Arrays[T]{Source: op.FlatOrNil[T](t[0]), Positions: op.FlatOrNil[T](t[1]), Weights: op.FlatOrNil[T](t[2])}
}

func samplesOf(t []op.Tensor) device.Samples {
	return device.Samples{Source: t[0].Arg(), Positions: t[1].Arg(), Weights: t[2].Arg()}
}

// Run implements [op.Kernel].
func (k Attention) Run(c op.Args) error {
	op.ByType(c.Out[0], attend[float32], attend[float64])(k.sum(), c)
	return nil
}

func attend[T kernels.Float](s weighted.Sum, c op.Args) {
	weighted.Forward(s, op.Flat[T](c.Out[0]), arraysOf[T](c.In).ForEach(s))
}

// Launch implements [op.DeviceKernel].
func (k Attention) Launch(c op.Args) error {
	return c.Queue.Weigh(device.Weighing{Sum: k.sum()}, c.Out[0].Arg(), samplesOf(c.In))
}

// Derive implements [op.Kernel].
func (k Attention) Derive(t *op.Term, i int, d *op.Term) *op.Term {
	return t.JointBackward(i, attentionGrad{k}, d)
}

// composed is the same function in plainer terms.
func (k Attention) composed(in []*op.Term) (sum *op.Term) {
	batch, first := k.Items*k.Heads, 0
	x := in[0].Shaped(k.Items, k.Pixels, k.Heads*k.Channels)
	for i, size := range k.Levels {
		level := func(t *op.Term) *op.Term {
			t = t.Shaped(k.Items, k.Queries, k.Heads, len(k.Levels), t.Size()/(batch*k.Queries*len(k.Levels)))
			return array.Transpose(array.Slice(t, 3, i, i+1), 0, 2, 1, 3, 4)
		}
		image := array.Transpose(array.Slice(x, 1, first, first+size[0]*size[1]), 0, 2, 1).Shaped(batch, k.Channels, size[1], size[0])
		grid := array.Sub.With(array.Mul.With(level(in[1]), 2), 1).Shaped(batch, k.Queries, k.Points, 2)
		samples := AtGrid(image, grid, kernels.Sampling{})
		part := array.Sum.Of(array.Mul.Of(samples, array.Spread(level(in[2]).Shaped(batch, 1, k.Queries, k.Points), samples.Shape)), 3)
		if first += size[0] * size[1]; sum != nil {
			part = array.Add.Of(sum, part)
		}
		sum = part
	}
	return array.Transpose(sum.Shaped(k.Items, k.Heads*k.Channels, k.Queries), 0, 2, 1)
}

// AtGrid returns the GridSample of images and as many grids.
func AtGrid(x, grid *op.Term, s kernels.Sampling) *op.Term {
	out := op.Form{Dtype: x.Dtype, Shape: []int{x.Shape[0], x.Shape[1], grid.Shape[1], grid.Shape[2]}}
	return op.Call("GridSample", Sample(device.GridSample(s)), out, x, grid)
}

// attentionGrad takes the inputs and the result's gradient, and gives the inputs' gradients. Any may be absent.
type attentionGrad struct{ of Attention }

func (k attentionGrad) Run(c op.Args) error {
	op.ByType(c.Last(), attendBackward[float32], attendBackward[float64])(k.of.sum(), c)
	return nil
}

func attendBackward[T kernels.Float](s weighted.Sum, c op.Args) {
	weighted.Backward(s, arraysOf[T](c.Out), op.Flat[T](c.Last()), arraysOf[T](c.In))
}

func (k attentionGrad) Launch(c op.Args) error {
	return c.Queue.WeighGrad(device.Weighing{Sum: k.of.sum()}, samplesOf(c.Out), c.Last().Arg(), samplesOf(c.In))
}

func (k attentionGrad) Derive(t *op.Term, i int, d *op.Term) *op.Term {
	return reverse.Second(t, i, d, k.of.composed)
}
