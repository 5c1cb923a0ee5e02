package ops

import (
	"cmp"
	"fmt"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/graph/gorgonia"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	kernel "github.com/gorgonia-spatial/spatial/internal/graph/op/boxes"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// Pooling holds the options of [RoIAlign]. See [kernels.Pooling].
type Pooling = kernels.Pooling

// RoIAlign pools the features under each box into a fixed number of bins, by the rules of
// [kernels.RoIAlign]. Gradients reach both x and the boxes.
//
// x is (N,C,H,W) and size is (H', W'); for volumes they are (N,C,D,H,W) and (D', H', W').
// boxes has the type of x, float32 or float64, and comes in one of two forms:
//
//   - (K,·), with items (K) of tensor.Int or tensor.Int64, which says in which item of x each
//     box lies. An item of -1 gives zeros. The result is (K,C,size...).
//   - (N,K,·), as [Detections] has them, with nil items. The result is (N·K,C,size...), item
//     by item. A row of padding is pooled like any other box of no size, so go by Count.
func RoIAlign(x, boxes, items *G.Node, size []int, p Pooling) (*G.Node, error) {
	out, err := pooledForm(x, boxes, items, size, p)
	if err != nil {
		return nil, fmt.Errorf("RoIAlign: %w", err)
	}
	inputs := G.Nodes{x, boxes}
	if items != nil {
		inputs = append(inputs, items)
	}
	return gorgonia.Apply("RoIAlign", kernel.RoIAlign{Options: p}, out, inputs...)
}

// pooledForm checks the arguments and returns the form of the result.
func pooledForm(x, boxes, items *G.Node, size []int, p Pooling) (op.Form, error) {
	src, errX := op.FloatFormOf("x", x)
	f, errBoxes := op.FloatFormOf("boxes", boxes)
	if err := cmp.Or(p.Validate(), errX, errBoxes); err != nil {
		return op.Form{}, err
	}
	if f.Dtype != src.Dtype {
		return op.Form{}, fmt.Errorf("%w: boxes is %v, want %v like x", ErrType, f.Dtype, src.Dtype)
	}
	listed := check.Items(nil)
	if items != nil {
		form, err := integerForm("items", items)
		if err != nil {
			return op.Form{}, err
		}
		if len(form.Shape) == 0 {
			return op.Form{}, fmt.Errorf("%w: items is a scalar, want (K)", ErrShape)
		}
		listed = check.Shape("items", form.Shape...)
	}
	shape, err := check.RoIAlignShape(check.BoxNumbers(p.Format), check.Shape("x", src.Shape...), check.Shape("boxes", f.Shape...), listed, size)
	return op.Form{Dtype: src.Dtype, Shape: shape}, err
}
