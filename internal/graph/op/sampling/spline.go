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
// table, and the last is what the map is applied to.
type Spline struct {
	Solved *spline.Spline
	Order  int // 0 takes points, 1 the grid's gradient, and so on
}

func (k Spline) operand() int    { return 1 + k.Order }
func (k Spline) makesGrid() bool { return k.Order%2 == 0 }

// Run implements [op.Kernel].
func (k Spline) Run(out op.Tensor, in []op.Tensor) error {
	op.ByType(out, runSpline[float32], runSpline[float64])(k, out, in[k.operand()])
	return nil
}

func runSpline[T kernels.Float](k Spline, out, in op.Tensor) {
	array := func(t op.Tensor) spline.Array[T] {
		return spline.Array[T]{Data: op.Data[T](t), Array: check.Array{Shape: t.Shape, Strides: t.Strides}}
	}
	if k.makesGrid() {
		spline.Grid(k.Solved, array(out), array(in))
	} else {
		spline.GridGrad(k.Solved, array(out), array(in))
	}
}

// ScratchBytes implements [op.ScratchUser].
func (k Spline) ScratchBytes(in []op.Form) (int, error) {
	return device.Spline{Spline: k.Solved, Items: in[1].Shape[0]}.ScratchBytes(), nil
}

// Launch implements [op.DeviceKernel].
func (k Spline) Launch(q device.Queue, out op.Tensor, in []op.Tensor) error {
	plan := device.Spline{Spline: k.Solved, Items: out.Shape[0], Elem: out.Elem(), Table: op.TableAt(in[0]), Scratch: in[len(in)-1].Ptr}
	if k.makesGrid() {
		return q.SplineGrid(out.Ptr, in[k.operand()].Ptr, plan)
	}
	return q.SplineGridGrad(out.Ptr, in[k.operand()].Ptr, plan)
}

// Backward implements [op.Differentiable].
func (k Spline) Backward(i int) op.Kernel {
	if i != k.operand() {
		return nil
	}
	return Spline{Solved: k.Solved, Order: k.Order + 1}
}
