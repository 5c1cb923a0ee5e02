package sampling

import (
	G "gorgonia.org/gorgonia"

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

// RunAll implements [op.MultiKernel].
func (k Seconds) RunAll(out, in []op.Tensor) error {
	return check.Named(k.Op, op.ByType(in[1], seconds[float32], seconds[float64])(k, out, in))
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
	if in[0].Dtype == G.Byte {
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

// LaunchAll implements [op.MultiKernel].
func (k Seconds) LaunchAll(q device.Queue, out, in []op.Tensor) error {
	return q.SampleGradGrad(device.Sampler(k), out[0].Arg(), out[1].Arg(), out[2].Arg(), in[3].Arg(), in[2].Arg(), in[0].Arg(), in[1].Arg())
}

// Second is one of [Seconds], as a graph has a node for each.
type Second struct {
	All   Seconds
	Input int
}

// Joint implements [op.Joiner].
func (k Second) Joint() (all op.MultiKernel, output, outputs int) { return k.All, k.Input, 3 }

// Run implements [op.Kernel].
func (k Second) Run(out op.Tensor, in []op.Tensor) error { return k.All.RunAll(op.Alone(k, out), in) }

// Launch implements [op.DeviceKernel].
func (k Second) Launch(q device.Queue, out op.Tensor, in []op.Tensor) error {
	return k.All.LaunchAll(q, op.Alone(k, out), in)
}

// positions takes theta, and gives the positions at which a Warp reads a source of the given lengths.
type positions struct {
	Options kernels.Sampling
	Source  []int
}

func (k positions) Run(out op.Tensor, in []op.Tensor) error {
	return op.ByType(out, warpPositions[float32], warpPositions[float64])(k, out, in[0])
}

func warpPositions[T kernels.Float](k positions, out, theta op.Tensor) error {
	return kernels.WarpPositions(op.View[T](out), op.View[T](theta), k.Source, k.Options)
}

func (k positions) Launch(q device.Queue, out op.Tensor, in []op.Tensor) error {
	return q.WarpPositions(out.Arg(), in[0].Arg(), k.Source, k.Options)
}
