package ops

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// Gather picks rows of each item of a batch, such as the masks or keypoints of
// the boxes that [NMS] keeps:
//
//	out[b, k, ...] = x[b, indices[b, k], ...]
//
// x is (B,N,...) of float32, float64, tensor.Int or uint8, and indices is (B,K)
// of tensor.Int or tensor.Int64. The result is (B,K,...). An index of -1 gives
// zeros; any other outside 0 to N-1 is an error when the graph runs. The gradient
// of a row that is picked more than once is the sum.
func Gather(x, indices *G.Node) (*G.Node, error) {
	from, errX := op.FormOf("x", x)
	picks, errIndices := integerForm("indices", indices)
	err := errors.Join(errX, errIndices)
	switch {
	case err != nil:
	case gatherers[from.Dtype] == nil:
		err = fmt.Errorf("%w: x is %v, want float32, float64, int or uint8", ErrType, from.Dtype)
	case len(from.Shape) < 2:
		err = fmt.Errorf("%w: x is %v, want (B,N,...)", ErrShape, from.Shape)
	case len(picks.Shape) != 2 || picks.Shape[0] != from.Shape[0]:
		err = fmt.Errorf("%w: indices is %v, want (B,K) for x %v", ErrShape, picks.Shape, from.Shape)
	}
	if err != nil {
		return nil, fmt.Errorf("Gather: %w", err)
	}
	out := op.Form{Dtype: from.Dtype, Shape: slices.Concat(picks.Shape, from.Shape[2:])}
	return op.Apply("Gather", gather{}, out, x, indices)
}

// gather is the kernel from x and indices to the picked rows. The rows are as
// long as the result's, so it can also pick single elements of a (B,N,C).
type gather struct {
	// Columns picks the tops of columns of a (B,·,N) instead.
	Columns bool
}

var gatherers = map[tensor.Dtype]func(k gather, out, x, indices op.Tensor) error{
	tensor.Float32: gatherRows[float32],
	tensor.Float64: gatherRows[float64],
	tensor.Int:     gatherRows[int],
	tensor.Uint8:   gatherRows[uint8],
}

func (k gather) Run(out op.Tensor, in []op.Tensor) error {
	return gatherers[out.Dtype](k, out, in[0], in[1])
}

func (gather) ReadsAnyStrides() {}
func (gather) Skims()           {}

func (k gather) Backward(int) op.Kernel { return scatter{k} }

func (gather) CheckIndices(indices op.Tensor, in []op.Form) error {
	for at, i := range integers(indices) {
		if err := checkIndex(at, indices.Shape[1], i, in[0].Shape[1]); err != nil {
			return err
		}
	}
	return nil
}

func (k gather) Launch(q device.Queue, out op.Tensor, in []op.Tensor) error {
	picked, rows := k.asRows(out, in[0], in[1])
	return q.Gather(picked, rows, in[1].Arg())
}

// asRows returns out as (B,K,L) and x as (B,N,L), were they row-major.
func (k gather) asRows(out, x, indices op.Tensor) (picked, rows device.Arg) {
	batch, length := indices.Shape[0], out.Size()/indices.Size()
	picked, rows = out.Arg().As(batch, indices.Shape[1], length), x.Arg()
	if !k.Columns {
		return picked, rows.As(batch, x.Size()/batch/length, length)
	}
	rows.Array, _ = rows.Transposed(0, length)
	return picked, rows
}

func gatherRows[E any](k gather, out, x, indices op.Tensor) error {
	clear(out.Raw)
	data, rowMajor := op.Data[E](x), x.IsRowMajor()
	return pairRows(k, out, x, indices, func(picked []E, first, step int) {
		if rowMajor && step <= 1 {
			copy(picked, data[first:])
			return
		}
		for i := range picked {
			picked[i] = data[offsetOf(x, first+i*step)]
		}
	})
}

// offsetOf returns where an element lies, from its place in row-major order.
func offsetOf(t op.Tensor, place int) (offset int) {
	for axis, n := range slices.Backward(t.Shape) {
		offset, place = offset+place%n*t.Strides[axis], place/n
	}
	return offset
}

// scatter is the kernel from x, indices and the gradient of the picked rows to
// the gradient of x.
type scatter struct{ of gather }

func (k scatter) Run(dX op.Tensor, in []op.Tensor) error {
	return op.ByType(dX, scatterRows[float32], scatterRows[float64])(k.of, dX, in[1], in[2])
}

func (k scatter) Launch(q device.Queue, dX op.Tensor, in []op.Tensor) error {
	if k.of.Columns { // which leave out the rest of x
		if err := q.Zero(dX.Elem(), dX.Ptr, dX.Size()); err != nil {
			return err
		}
	}
	picked, rows := k.of.asRows(in[2], dX, in[1])
	return q.GatherGrad(rows, picked, in[1].Arg())
}

// Derive implements [op.Deriver].
func (k scatter) Derive(t *op.Term, i int, d *op.Term) *op.Term {
	if i == 0 {
		return nil
	}
	return op.Call("Gather", k.of, t.In[i].Form, d, t.In[1])
}

func scatterRows[T kernels.Float](k gather, dX, indices, dOut op.Tensor) error {
	clear(dX.Raw)
	sums := op.Data[T](dX)
	return pairRows(k, dOut, dX, indices, func(picked []T, first, step int) {
		for i, v := range picked {
			sums[first+i*step] += v
		}
	})
}

// pairRows visits, in order, each row of out with the places in x, in row-major order, that it comes from.
func pairRows[E any](k gather, out, x, indices op.Tensor, visit func(picked []E, first, step int)) error {
	_, rows := k.asRows(out, x, indices)
	picked, each, length := op.Flat[E](out), indices.Shape[1], rows.Shape[2]
	batchStep, rowStep, step := rows.Stride(0), rows.Stride(1), rows.Stride(2)
	for at, i := range integers(indices) {
		if err := checkIndex(at, each, i, rows.Shape[1]); err != nil {
			return err
		}
		if i >= 0 {
			visit(picked[at*length:][:length], at/each*batchStep+i*rowStep, step)
		}
	}
	return nil
}

// checkIndex checks the index i, found at a place in rows of k, against n rows.
func checkIndex(at, k, i, n int) error {
	if i < -1 || i >= n {
		return fmt.Errorf("Gather: %w: indices[%d,%d] is %d, want -1 to %d", ErrOption, at/k, at%k, i, n-1)
	}
	return nil
}

// integerForm is op.FormOf for a node of indices or labels.
func integerForm(name string, n *G.Node) (op.Form, error) {
	f, err := op.FormOf(name, n)
	if err == nil && f.Dtype != tensor.Int && f.Dtype != tensor.Int64 {
		err = fmt.Errorf("%w: %s is %v, want tensor.Int or tensor.Int64", ErrType, name, f.Dtype)
	}
	return f, err
}

// integers returns the value of such a node, in row-major order.
func integers(t op.Tensor) []int {
	if t.Dtype == tensor.Int {
		return op.Flat[int](t)
	}
	if bits.UintSize == 64 && t.IsRowMajor() {
		return op.Bits[int](t)[:t.Size()]
	}
	values := make([]int, t.Size())
	for i, v := range op.Flat[int64](t) {
		values[i] = int(v)
	}
	return values
}
