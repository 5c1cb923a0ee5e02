package sampling

import (
	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/cpu/spline"
	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// Spline is the kernel that makes a spline's grid, and its gradients of every order. The map
// is linear, so they alternate between it and its transpose. The first input is the spline's
// table, and the second is what the map is applied to.
type Spline struct {
	Solved     *spline.Spline
	Transposed bool // it takes the grid's gradient, and not points
}

// Run implements [op.Kernel].
func (k Spline) Run(c op.Args) error {
	op.ByType(c.Out[0], runSpline[float32], runSpline[float64])(k, c.Out[0], c.In[1])
	return nil
}

func runSpline[T kernels.Float](k Spline, out, in op.Tensor) {
	array := func(t op.Tensor) spline.Array[T] {
		return spline.Array[T]{Data: op.Data[T](t), Array: check.Array{Shape: t.Shape, Strides: t.Strides}}
	}
	if !k.Transposed {
		spline.Grid(k.Solved, array(out), array(in))
	} else {
		spline.GridGrad(k.Solved, array(out), array(in))
	}
}

// Needs implements [op.Demander].
func (k Spline) Needs(in []op.Form) op.Needs {
	return op.Needs{Scratch: device.Spline{Spline: k.Solved, Items: in[1].Shape[0]}.ScratchBytes()}
}

// Launch implements [op.DeviceKernel].
func (k Spline) Launch(c op.Args) error {
	plan := device.Spline{Spline: k.Solved, Items: c.Out[0].Shape[0], Elem: c.Out[0].Elem(), Table: c.In[0].Ptr, Scratch: c.Scratch.Ptr}
	if !k.Transposed {
		return c.Queue.SplineGrid(c.Out[0].Ptr, c.In[1].Ptr, plan)
	}
	return c.Queue.SplineGridGrad(c.Out[0].Ptr, c.In[1].Ptr, plan)
}

// Derive implements [op.Kernel].
func (k Spline) Derive(t *op.Term, i int, d *op.Term) *op.Term {
	if i == 0 {
		return t.LacksDerivative(i)
	}
	k.Transposed = !k.Transposed
	return op.Call(t.Name+"Grad", k, t.In[i].Form, t.In[0], d)
}
