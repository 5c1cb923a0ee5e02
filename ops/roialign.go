package ops

import (
	"cmp"
	"fmt"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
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
	if items == nil {
		return op.Apply("RoIAlign", roiAlign{Options: p}, out, x, boxes)
	}
	return op.Apply("RoIAlign", roiAlign{Options: p, HasItems: true}, out, x, items, boxes)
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

// roiAlign is the kernel from x, perhaps items, and boxes. Items come second, as
// op.IndexUser wants.
type roiAlign struct {
	Options  Pooling
	HasItems bool
}

// split names the inputs. Those of a gradient are followed by the result's.
func (k roiAlign) split(in []op.Tensor) (x, boxes, items, last op.Tensor) {
	if k.HasItems {
		return in[0], in[2], in[1], in[len(in)-1]
	}
	return in[0], in[1], op.Tensor{}, in[len(in)-1]
}

func itemsOf(items op.Tensor) []int {
	if items.Absent() {
		return nil
	}
	return integers(items)
}

func (k roiAlign) Run(out op.Tensor, in []op.Tensor) error {
	return op.ByType(out, runRoIAlign[float32], runRoIAlign[float64])(k, out, in)
}

func runRoIAlign[T kernels.Float](k roiAlign, out op.Tensor, in []op.Tensor) error {
	x, boxes, items, _ := k.split(in)
	return kernels.RoIAlign(op.View[T](out), op.View[T](x), op.View[T](boxes), itemsOf(items), k.Options)
}

func (k roiAlign) Launch(q device.Queue, out op.Tensor, in []op.Tensor) error {
	x, boxes, items, _ := k.split(in)
	return q.RoIAlign(out.Arg(), x.Arg(), boxes.Arg(), items.Arg(), k.Options)
}

func (k roiAlign) CheckIndices(items op.Tensor, in []op.Form) error {
	if !k.HasItems {
		return nil
	}
	return check.Named("RoIAlign", check.ItemsWithin(integers(items), in[0].Shape[0]))
}

func (roiAlign) ReadsAnyStrides() {}

func (k roiAlign) Backward(i int) op.Kernel { return roiAlignGrad{k, i > 0} }

// roiAlignGrad is the gradient of x or of the boxes. The two share no arithmetic, so there
// is nothing to gain from one kernel for both.
type roiAlignGrad struct {
	Forward roiAlign
	OfBoxes bool
}

func (k roiAlignGrad) outputs(out op.Tensor) (dX, dBoxes op.Tensor) {
	if k.OfBoxes {
		return op.Tensor{}, out
	}
	return out, op.Tensor{}
}

func (k roiAlignGrad) Run(out op.Tensor, in []op.Tensor) error {
	return op.ByType(out, runRoIAlignGrad[float32], runRoIAlignGrad[float64])(k, out, in)
}

func runRoIAlignGrad[T kernels.Float](k roiAlignGrad, out op.Tensor, in []op.Tensor) error {
	x, boxes, items, dOut := k.Forward.split(in)
	dX, dBoxes := k.outputs(out)
	return kernels.RoIAlignGrad(op.View[T](dX), op.View[T](dBoxes), op.View[T](dOut), op.View[T](x), op.View[T](boxes), itemsOf(items), k.Forward.Options)
}

func (k roiAlignGrad) Launch(q device.Queue, out op.Tensor, in []op.Tensor) error {
	x, boxes, items, dOut := k.Forward.split(in)
	dX, dBoxes := k.outputs(out)
	return q.RoIAlignGrad(dX.Arg(), dBoxes.Arg(), dOut.Arg(), x.Arg(), boxes.Arg(), items.Arg(), k.Forward.Options)
}

func (roiAlignGrad) ReadsAnyStrides() {}

// Derive implements [op.Deriver] for the gradient of x, in which the op is linear.
func (k roiAlignGrad) Derive(t *op.Term, i int, d *op.Term) *op.Term {
	last := len(t.In) - 1
	y := op.Call("RoIAlign", k.Forward, t.In[last].Form, append([]*op.Term{d}, t.In[1:last]...)...)
	switch {
	case k.OfBoxes:
		return t.Refuse(t.In[i].Form, op.ErrNoDerivative)
	case i == 0:
		return nil
	case i == last:
		return y
	}
	return y.Gradient(i, t.In[last])
}
