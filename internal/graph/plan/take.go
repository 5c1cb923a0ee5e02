package plan

import (
	"fmt"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// take is G.ByIndices on the host, as NumPy's take. Gorgonia's own is wrong on most axes.
// It takes x and the indices.
type take struct{ length, inner int } // of the axis, and of all that follow it

func (c call) newTake() take {
	shape := c.in[0].Shape
	return take{shape[c.Axis()], sizeOf(shape[c.Axis()+1:])}
}

// pairs visits the start of each run of the result, with that of the run of x that it is.
func (k take) pairs(picked, indices op.Tensor, visit func(picked, source int)) error {
	picks := op.Flat[int](indices)
	for run := range picked.Size() / k.inner {
		i := picks[run%len(picks)]
		if i < 0 || i >= k.length {
			return fmt.Errorf("ByIndices: %w: indices[%d] is %d, want 0 to %d", kernels.ErrOption, run%len(picks), i, k.length-1)
		}
		visit(run*k.inner, (run/len(picks)*k.length+i)*k.inner)
	}
	return nil
}

func (k take) Run(out op.Tensor, in []op.Tensor) error {
	size, x := int(out.Dtype.Size()), in[0].Packed()
	return k.pairs(out, in[1], func(to, from int) { copy(out.Raw[to*size:][:k.inner*size], x.Raw[from*size:]) })
}

// takeGrad takes x, the result's gradient and the indices.
type takeGrad struct{ take }

func (k takeGrad) Run(out op.Tensor, in []op.Tensor) error {
	clear(out.Raw)
	return op.ByType(out, addRuns[float32], addRuns[float64])(k.take, out, in[1], in[2])
}

func addRuns[T kernels.Float](k take, out, picked, indices op.Tensor) error {
	dX, dY := op.Data[T](out), op.Flat[T](picked)
	return k.pairs(picked, indices, func(from, to int) {
		for i, v := range dY[from:][:k.inner] {
			dX[to+i] += v
		}
	})
}
