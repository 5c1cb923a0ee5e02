package gorgonia

import (
	"fmt"
	"slices"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
	"github.com/gorgonia-spatial/spatial/internal/ints"
)

func (c call) size() (*op.Term, error) {
	x, length := Inputs(c.node)[0], 1
	if shape := x.Shape(); len(shape) > 0 {
		length = shape[c.int("axis")]
	}
	beside := c.l.after
	if beside == nil {
		beside = Leaf(x)
	}
	if c.out.IsFloat() {
		return op.Call("SizeOf", op.Scalar{Value: float64(length)}, c.out, beside), nil
	}
	return array.Convert(op.Call("SizeOf", op.Scalar{Value: float64(length)}, op.Form{Dtype: G.Float64}, beside), c.out.Dtype), nil
}

// repeat repeats each element along an axis, as NumPy's repeat does.
func (c call) repeat() (*op.Term, error) {
	x := c.in(0)
	inner := sizeOf(x.Shape[min(c.int("along")+1, len(x.Shape)):])
	return array.Spread(x.Shaped(x.Size()/inner, 1, inner), []int{x.Size() / inner, c.out.Size() / x.Size(), inner}), nil
}

func (c call) transpose() (*op.Term, error) {
	if t := c.convolution(); t != nil {
		return t, nil
	}
	order := c.ints("pattern")
	if len(order) != len(c.in(0).Shape) {
		return nil, fmt.Errorf("%w: the order is %v, want one of the axes of %v", op.ErrShape, order, c.in(0).Shape)
	}
	return array.Transpose(c.in(0), order...), nil
}

func (c call) concat() (*op.Term, error) {
	parts, axis := c.l.Terms(Inputs(c.node)), c.int("axis")
	for _, t := range parts {
		if axis < 0 || t.Dtype != c.out.Dtype || len(t.Shape) != len(c.out.Shape) {
			return nil, fmt.Errorf("%w: a part is %v, want the type and the axes of %v, and an axis from 0 on; see nn.Concat", op.ErrShape, t.Form, c.out)
		}
	}
	return array.Concat(axis, parts...), nil
}

func (c call) at() (*op.Term, error) {
	x, index := c.in(0), c.ints("coordinates")
	if len(index) != len(x.Shape) {
		return nil, fmt.Errorf("%w: the index is %v, want a number for each axis of %v", op.ErrShape, index, x.Shape)
	}
	place := 0
	for axis, i := range index {
		if place = place*x.Shape[axis] + i; i < 0 || i >= x.Shape[axis] {
			return nil, fmt.Errorf("%w: the index is %v, want one inside %v", op.ErrShape, index, x.Shape)
		}
	}
	return array.Slice(x.Shaped(x.Size()), 0, place, place+1), nil
}

// byIndices is NumPy's take.
func (c call) byIndices() (*op.Term, error) {
	x, indices, axis := c.in(0), c.in(1), c.int("axis")
	items := sizeOf(x.Shape[:axis])
	indices = array.Spread(indices.Shaped(1, indices.Size()), []int{items, indices.Size()})
	return op.Call("ByIndices", array.Gather{Rows: x.Shape[axis]}, c.out, x, indices), nil
}

func (c call) diagonal() (*op.Term, error) {
	n := []int{c.in(0).Size()}
	return array.Move{Shape: n, To: array.Window{Strides: []int{n[0] + 1}}, From: array.Whole(n)}.Of(c.in(0), n[0], n[0]), nil
}

func (c call) upsample() (*op.Term, error) {
	x, factor := c.in(0), c.int("stride")+1
	rows, width := x.Size()/x.Shape[3], x.Shape[3]
	return array.Spread(x.Shaped(rows, 1, width, 1), []int{rows, factor, width, factor}), nil
}

func (c call) sliced() (*op.Term, error) {
	k := slice{node: c.node, whole: c.in(0).Shape}
	_, err := k.move(c.out)
	return c.l.expand(op.Call(c.String(), k, c.out, c.in(0))), err
}

// slice is a node of G.Slice, or its way back. G.UnsafeLet can move its bounds between runs.
type slice struct {
	Expanded
	node  *G.Node
	whole []int // the shape of what is sliced
	back  bool
}

func (k slice) bounds() (bounds [3]int) {
	if s := paramsOf(k.node.Op()).slice(); s != nil {
		bounds = [3]int{s.Start(), s.End(), s.Step()}
	}
	return bounds
}

// move returns the one that makes the part.
func (k slice) move(part op.Form) (array.Move, error) {
	p, shape, from := paramsOf(k.node.Op()), slices.Clone(k.whole), array.Whole(k.whole)
	if axis := p.int("along"); p.slice() != nil {
		start, end, step, err := tensor.SliceDetails(p.slice(), shape[axis])
		if err == nil && (step < 0 || start == end) {
			err = fmt.Errorf("%w: the slice is %d:%d:%d, want at least one element, in rising order", op.ErrShape, start, end, step)
		}
		if err != nil {
			return array.Move{}, err
		}
		step = max(step, 1)
		from.Offset, shape[axis] = start*from.Strides[axis], ints.CeilDiv(end-start, step)
		from.Strides[axis] *= step
	}
	if sizeOf(shape) != part.Size() {
		return array.Move{}, fmt.Errorf("%w: the slice's node is %v, want %d elements; give a slice a length that is a multiple of its step, and keep that length",
			op.ErrShape, part.Shape, sizeOf(shape))
	}
	return array.Move{Shape: shape, To: array.Whole(shape), From: from}, nil
}

func (k slice) Expand(l *Lowering, t *op.Term) *op.Term {
	if l.modeOf == nil {
		return nil
	}
	planned, part := k.bounds(), t.Form
	l.watches = append(l.watches, func() bool { return k.bounds() != planned })
	if k.back {
		part = t.In[0].Form
	}
	m, err := k.move(part)
	if err != nil {
		return t.In[0].Refuse(t.Form, err)
	}
	if k.back {
		m.To, m.From = m.From, m.To
	}
	return m.Of(t.In[0], t.Shape...)
}

func (k slice) Derive(t *op.Term, _ int, d *op.Term) *op.Term {
	k.back = !k.back
	return op.Call("Slice", k, t.In[0].Form, d)
}

// sliceHasAlias reports whether another slice of the axis has the same hash, which has only the low byte of each bound.
func (c call) sliceHasAlias() bool {
	s := c.slice()
	return s != nil && (s.Start() >= 256 || s.End()+256 <= Inputs(c.node)[0].Shape()[c.int("along")])
}
