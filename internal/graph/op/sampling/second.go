package sampling

import (
	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/cpu/coord"
	"github.com/gorgonia-spatial/spatial/internal/cpu/sampler"
	"github.com/gorgonia-spatial/spatial/internal/cpu/second"
	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// Seconds differentiates the gradient of a grid or a flow. It takes the inputs of [Gradients] and
// then that gradient's own, and gives the gradients of those three inputs. Any may be absent.
type Seconds device.Sampler

// Run implements [op.Kernel].
func (k Seconds) Run(c op.Args) error {
	return check.Named(k.Op, op.ByType(c.In[1], seconds[float32], seconds[float64])(k, c.Out, c.In))
}

func seconds[T kernels.Float](k Seconds, out, in []op.Tensor) error {
	shapeOf := func(name string, t op.Tensor) check.Array { return check.Shape(name, t.Shape...) }
	sizes, err := check.Sample(k.Guide, shapeOf("the incoming gradient", in[2]), shapeOf("x", in[0]), shapeOf(k.Guide.String(), in[1]))
	if err != nil {
		return err
	}
	s := k.Options
	c := second.Call[T]{Sizes: sizes, Flow: k.Guide == check.Flow, Options: sampler.Options{
		Mode: sampler.Mode(s.Mode), Padding: coord.Padding(s.Padding), Fill: s.Fill, Fills: s.Fills.Values(),
		Units: coord.Units{Pixels: s.Pixels, AlignCorners: s.AlignCorners}, Threads: s.Threads,
	}}
	c.Guide, c.Incoming, c.Direction = op.Flat[T](in[1]), op.Flat[T](in[2]), op.Flat[T](in[3])
	if !in[0].IsFloat() {
		src, giveBack := floatView[T](in[0])
		defer giveBack()
		c.Source = src.Data
	} else {
		c.Source = op.Flat[T](in[0])
	}
	for i, to := range []*[]T{&c.DSource, &c.DGuide, &c.DIncoming} {
		if !out[i].Absent() {
			*to = op.Flat[T](out[i])
		}
	}
	return c.Run()
}

// Launch implements [op.DeviceKernel].
func (k Seconds) Launch(c op.Args) error {
	return c.Queue.SampleGradGrad(device.Sampler(k), c.Out[0].Arg(), c.Out[1].Arg(), c.Out[2].Arg(), c.In[3].Arg(), c.In[2].Arg(), c.In[0].Arg(), c.In[1].Arg())
}

// Derive implements [op.Kernel].
func (Seconds) Derive(t *op.Term, i int, _ *op.Term) *op.Term { return t.LacksDerivative(i) }

// positions takes theta, and gives the positions at which a Warp reads a source of the given lengths.
type positions struct {
	Options kernels.Sampling
	Source  []int
}

func (k positions) Run(c op.Args) error {
	return op.ByType(c.Out[0], warpPositions[float32], warpPositions[float64])(k, c.Out[0], c.In[0])
}

func warpPositions[T kernels.Float](k positions, out, theta op.Tensor) error {
	return kernels.WarpPositions(op.View[T](out), op.View[T](theta), k.Source, k.Options)
}

func (k positions) Launch(c op.Args) error {
	return c.Queue.WarpPositions(c.Out[0].Arg(), c.In[0].Arg(), k.Source, k.Options)
}
