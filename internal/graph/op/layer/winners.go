package layer

import (
	"github.com/gorgonia-spatial/spatial/internal/cpu/layers"
	"github.com/gorgonia-spatial/spatial/internal/cpu/window"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// atWinners takes x and an array of its shape, and reads that where x wins each window of a
// pool. It is the transpose of the pool's gradient.
type atWinners struct{ window.Geometry }

func (k atWinners) Run(c op.Args) error {
	op.ByType(c.Out[0], readWinners[float32], readWinners[float64])(k.Geometry, c.Out[0], c.In)
	return nil
}

func readWinners[T kernels.Float](g window.Geometry, out op.Tensor, in []op.Tensor) {
	layers.AtWinners(g, op.Flat[T](out), op.Flat[T](in[0]), op.Flat[T](in[1]))
}

// The scratch memory holds each window's winner, in 32 bits.
func (k atWinners) Needs([]op.Form) op.Needs {
	return op.Needs{Scratch: 4 * k.Items * k.Inputs * window.Count(k.Out)}
}

func (k atWinners) Launch(c op.Args) error {
	winners := c.Out[0].At(c.Scratch.Ptr)
	if err := launchPool(c.Queue, winners, "pool_winners", k.Geometry, c.In[0].Ptr); err != nil {
		return err
	}
	return c.Queue.Each(c.Out[0].Elem().Kernel("at_winners"), c.Out[0].Size(), c.Out[0].Size(), window.Count(k.Out), window.Count(k.In), c.Out[0].Ptr, c.In[1].Ptr, winners.Ptr)
}
