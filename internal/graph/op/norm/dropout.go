package norm

import (
	"github.com/gorgonia-spatial/spatial/internal/cpu/norms"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// Dropout zeroes each element of any x with a chance, and divides the others by 1 - chance.
// Which ones it zeroes follows from key, an int64 scalar.
func Dropout(x, key *op.Term, chance float64) *op.Term {
	return op.Call("Dropout", dropout(norms.NewDropout(chance)), x.Form, x, key)
}

type dropout norms.Dropout

func (k dropout) Run(c op.Args) error {
	op.ByType(c.Out[0], drop[float32], drop[float64])(k, c)
	return nil
}

func drop[T kernels.Float](k dropout, c op.Args) {
	norms.Drop(norms.Dropout(k), op.Flat[T](c.Out[0]), op.Flat[T](c.In[0]), uint64(op.Data[int64](c.In[1])[0]))
}

func (k dropout) Launch(c op.Args) error {
	y := c.Out[0]
	return c.Queue.Each(y.Elem().Kernel("dropout"), y.Size(), y.Size(), y.Ptr, c.In[0].Ptr, c.In[1].Ptr, k.Threshold, k.Factor)
}

func (k dropout) Derive(t *op.Term, _ int, d *op.Term) *op.Term {
	return op.Call("DropoutGrad", k, t.Form, d, t.In[1])
}
