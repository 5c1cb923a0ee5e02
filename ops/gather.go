package ops

import (
	"errors"
	"fmt"
	"slices"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/internal/graph/gorgonia"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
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
	case from.Elem() == 0 && from.Dtype != tensor.Int:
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
	return gorgonia.Apply("Gather", array.Gather{Rows: from.Shape[1], Least: -1}, out, x, indices)
}

// integerForm is op.FormOf for a node of indices or labels.
func integerForm(name string, n *G.Node) (op.Form, error) {
	f, err := op.FormOf(name, n)
	if err == nil && f.Dtype != tensor.Int && f.Dtype != tensor.Int64 {
		err = fmt.Errorf("%w: %s is %v, want tensor.Int or tensor.Int64", ErrType, name, f.Dtype)
	}
	return f, err
}
