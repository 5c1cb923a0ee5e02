package train

import (
	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/cpu/linalg"
	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// ratesInGroup is the number of fields in a linalg.AdamStep.
const ratesInGroup = 3

// adamW changes a weight and its two moments. It takes the gradient, the rates of all groups,
// and a number that stops it unless it is finite.
type adamW struct {
	op.NoDerivative
	group int
}

func (k adamW) Run(c op.Args) error {
	if r := op.Data[float64](c.In[1])[k.group*ratesInGroup:]; isFinite(scalar(c.In[2])) {
		op.ByType(c.Out[0], adam[float32], adam[float64])(c.Out, c.In[0], linalg.AdamStep{Keep: r[0], Rate: r[1], Epsilon: r[2]})
	}
	return nil
}

func adam[T kernels.Float](state []op.Tensor, gradient op.Tensor, s linalg.AdamStep) {
	linalg.Adam(op.Data[T](state[0]), op.Data[T](state[1]), op.Data[T](state[2]), op.Data[T](gradient), s)
}

func (k adamW) Launch(c op.Args) error {
	w, rates := c.Out[0], c.In[1].Ptr+device.Ptr(k.group*ratesInGroup*device.Float64.Size())
	return c.Queue.Each(w.Elem().Kernel("adam"), w.Size(), w.Size(), w.Ptr, c.Out[1].Ptr, c.Out[2].Ptr, c.In[0].Ptr, rates, c.In[2].Ptr)
}

func scalar(t op.Tensor) float64 {
	if t.Dtype == G.Float32 {
		return float64(op.Data[float32](t)[0])
	}
	return op.Data[float64](t)[0]
}
