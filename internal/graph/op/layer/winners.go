package layer

import (
	"github.com/gorgonia-spatial/spatial/internal/cpu/layers"
	"github.com/gorgonia-spatial/spatial/internal/cpu/window"
	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// atWinners takes x and an array of its shape, and reads that where x wins each window of a
// pool. It is the transpose of the pool's gradient.
type atWinners struct{ window.Geometry }

func (k atWinners) Run(out op.Tensor, in []op.Tensor) error {
	op.ByType(out, readWinners[float32], readWinners[float64])(k.Geometry, out, in)
	return nil
}

func readWinners[T kernels.Float](g window.Geometry, out op.Tensor, in []op.Tensor) {
	layers.AtWinners(g, op.Flat[T](out), op.Flat[T](in[0]), op.Flat[T](in[1]))
}

// The scratch memory holds each window's winner, in 32 bits.
func (k atWinners) ScratchBytes([]op.Form) (int, error) {
	return 4 * k.Items * k.Inputs * window.Count(k.Out), nil
}

func (k atWinners) Launch(q device.Queue, out op.Tensor, in []op.Tensor) error {
	winners := out.At(in[2].Ptr)
	if err := launchPool(q, winners, "pool_winners", k.Geometry, in[0].Ptr); err != nil {
		return err
	}
	return q.Each(out.Elem().Kernel("at_winners"), out.Size(), out.Size(), window.Count(k.Out), window.Count(k.In), out.Ptr, in[1].Ptr, winners.Ptr)
}
