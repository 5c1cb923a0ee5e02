package gorgonia

import (
	"errors"
	"fmt"
	"slices"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/internal/cpu/window"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/layer"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/norm"
)

// axis counts the op's axis from the start.
func (c call) axis() (int, error) {
	rank := len(c.out.Shape)
	switch axis := c.int("axis"); {
	case axis < -rank || axis >= rank:
		return 0, fmt.Errorf("%w: the axis is %d, want one of %v", op.ErrShape, axis, c.out.Shape)
	case axis == -1 && c.kind == "softmaxOp" && tensor.Shape(c.out.Shape).IsColVec():
		return 0, c.floats() // as Gorgonia has it
	default:
		return (axis + rank) % rank, c.floats()
	}
}

func (c call) softmax() (*op.Term, error) {
	axis, err := c.axis()
	if c.flag("isLog") {
		return array.LogSoftmax(c.in(0), axis), err
	}
	return array.Softmax(c.in(0), axis), err
}

func (c call) sparsemax() (*op.Term, error) {
	axis, err := c.axis()
	return op.Call("Sparsemax", layer.Sparsemax{Axis: axis}, c.out, c.in(0)), err
}

func (c call) ctcLoss() (*op.Term, error) {
	in := c.l.Terms(Inputs(c.node))
	x, targets := in[0], in[1]
	if len(x.Shape) != 3 || len(targets.Shape) > 2 || in[2].Size() != x.Shape[1] || in[3].Size() != x.Shape[1] || len(targets.Shape) == 2 && targets.Shape[0] != x.Shape[1] {
		return nil, fmt.Errorf("%w: the inputs are %v, %v, %v and %v, want (T,N,C), (N,S) or (S), (N) and (N)", op.ErrShape, x.Shape, targets.Shape, in[2].Shape, in[3].Shape)
	}
	return op.Call("CTCLoss", layer.CTC{Mean: G.Reduction(c.int("reduction")) == G.ReductionMean}, c.out, in...), c.floats()
}

// geometry returns that of a window over x, by the names that Gorgonia gives its pads.
func (p params) geometry(x op.Form, out []int, padH, padW string) window.Geometry {
	g := window.Pointwise(x.Shape[0], x.Shape[1], x.Shape[1])
	g.In, g.Out = [3]int{1, x.Shape[2], x.Shape[3]}, [3]int{1, out[0], out[1]}
	g.Size, g.Stride, g.Pad = [3]int{1, p.int("h"), p.int("w")}, [3]int{1, p.int("strideH"), p.int("strideW")}, [3]int{0, p.int(padH), p.int(padW)}
	return g
}

func (c call) maxPool() (*op.Term, error) {
	g := c.geometry(c.in(0).Form, c.out.Shape[2:], "padNorth", "padWest")
	switch {
	case g.Pad[1] != c.int("padSouth") || g.Pad[2] != c.int("padEast"):
		return nil, errors.New("G.MaxPool2D puts unequal pads on the wrong sides; use nn.MaxPool, with Pad and PadEnd")
	case g.Pad[1] >= g.Size[1] || g.Pad[2] >= g.Size[2]:
		return nil, fmt.Errorf("%w: the pads are %v, want less than the window %v", op.ErrOption, g.Pad[1:], g.Size[1:])
	case g.Size[1] == 1 && g.Size[2] > 1 && *nodeGroup(c.node) != maxima:
		return nil, errors.New("G.AveragePool1D takes the maximum; use nn.AvgPool, or nn.MaxPool")
	}
	return op.Call("MaxPool", layer.MaxPool{Geometry: g, Slope: layer.Identity}, c.out, c.in(0)), c.floats()
}

// columns is G.Im2Col: (N, H', W', C·h·w), by a move for each tap.
func (c call) columns() (*op.Term, error) {
	x := c.in(0)
	g := c.geometry(x.Form, c.out.Shape[1:], "padH", "padW")
	shape := []int{g.Items, g.Inputs, g.In[1] + 2*g.Pad[1], g.In[2] + 2*g.Pad[2]}
	s := op.RowMajor(shape)
	padded := array.Move{Shape: x.Shape, To: array.Window{Offset: g.Pad[1]*s[2] + g.Pad[2], Strides: s}, From: array.Whole(x.Shape)}.Of(x, shape...)
	taps, each := g.Size[1]*g.Size[2], []int{g.Items, g.Out[1], g.Out[2], g.Inputs}
	to, from := op.RowMajor(append(each, taps))[:4], []int{s[0], g.Stride[1] * s[2], g.Stride[2], s[1]}
	moves := make(array.Rearrange, taps)
	for tap := range moves {
		first := tap/g.Size[2]*c.int("dilationH")*s[2] + tap%g.Size[2]*c.int("dilationW")
		moves[tap] = array.Move{Shape: each, To: array.Window{Offset: tap, Strides: to}, From: array.Window{Offset: first, Strides: from}}
	}
	return op.Call("Im2Col", moves, c.out, slices.Repeat([]*op.Term{padded}, taps)...), c.checkFits(g)
}

// checkFits refuses a window that is larger than its input, for which Gorgonia rounds toward 0.
func (p params) checkFits(g window.Geometry) error {
	if p.int("dilationH")*(g.Size[1]-1) >= g.In[1]+2*g.Pad[1] || p.int("dilationW")*(g.Size[2]-1) >= g.In[2]+2*g.Pad[2] {
		return fmt.Errorf("%w: the window is %v, want one that fits in %v with its pads and dilation", op.ErrShape, g.Size[1:], g.In[1:])
	}
	return nil
}

// dilationHasAlias reports whether another dilation, which the hash leaves out, may give the same shape.
func (c call) dilationHasAlias() bool {
	in := Inputs(c.node)[0].Shape()
	for axis, names := range [][4]string{{"h", "padH", "strideH", "dilationH"}, {"w", "padW", "strideW", "dilationW"}} {
		gaps, stride, dilation := c.int(names[0])-1, c.int(names[2]), c.int(names[3])
		spare := (in[2+axis] + 2*c.int(names[1]) - gaps*dilation - 1) % stride // pixels past the last window
		if gaps > 0 && (gaps <= spare || dilation > 1 && spare+gaps < stride) {
			return true
		}
	}
	return false
}

// convolution returns our own for the last of G.Conv2d's nodes, or nil.
func (c call) convolution() *op.Term {
	factors := through(Inputs(c.node), "reshapeOp", "matrix")
	if factors == nil || through(factors, "reshapeOp", "im2colOp") == nil || !slices.Equal(c.ints("pattern"), []int{0, 3, 1, 2}) {
		return nil
	}
	node, product := Inputs(factors[0])[0], paramsOf(Inputs(Inputs(c.node)[0])[0].Op())
	columns := call{paramsOf(node.Op()), c.l, node, formOf(node)}
	g := columns.geometry(columns.in(0).Form, columns.out.Shape[1:], "padH", "padW")
	g.Outputs, g.Dilation = c.out.Shape[1], [3]int{1, columns.int("dilationH"), columns.int("dilationW")}
	if product.flag("transA") || !product.flag("transB") || !c.out.IsFloat() ||
		!slices.Equal(c.out.Shape, []int{g.Items, g.Outputs, g.Out[1], g.Out[2]}) || columns.checkMerges() != nil || columns.checkFits(g) != nil {
		return nil
	}
	filter := factors[1]
	if KindOf(filter) == "reshapeOp" { // so that a plan sees an input, which it can pack
		filter = Inputs(filter)[0]
	}
	weights := c.l.Term(filter).Shaped(g.Outputs, g.Inputs, g.Size[1], g.Size[2])
	return op.Call("Conv", layer.Conv{Geometry: g, Slope: layer.Identity}, c.out, columns.in(0), weights)
}

func (c call) groupNorm() (*op.Term, error) {
	x, groups := c.in(0), c.int("numGroups")
	if groups < 1 || x.Shape[1]%groups != 0 {
		return nil, fmt.Errorf("%w: there are %d groups, want a divisor of the channels of %v", op.ErrOption, groups, x.Shape)
	}
	return norm.Group(x, groups, nil, nil, c.float("epsilon")), c.floats()
}

func (c call) batchNorm() (*op.Term, error) {
	x, state, epsilon := c.in(0), batchNorm{c.node}, c.float("epsilon")
	c.l.State = append(c.l.State, state)
	return c.l.ByMode(c.Op, func() *op.Term { return norm.Batch(x, nil, nil, epsilon, state.blend) }, func() *op.Term {
		both := c.l.expand(op.Call("Statistics", stored{norm: state}, op.Form{Dtype: x.Dtype, Shape: []int{2, x.Shape[1]}}, op.Number(0, x)))
		return norm.Frozen(x, nil, nil, array.Slice(both, 0, 0, 1), array.Slice(both, 0, 1, 2), epsilon)
	}), c.floats()
}

// yolo decodes (B, A·F, S, S) to (B, S·S·A, F): the centre, the size and the probabilities.
func (c call) yolo() (*op.Term, error) {
	x, masks, anchors := c.in(0), c.ints("masks"), *writable[[]float32](c.params, "anchors")
	side, fields := x.Shape[2], 5+c.int("numClasses")
	sizes := make([]float64, 2*len(masks))
	for i := range sizes {
		if c.flag("trainMode") || masks[i/2] != i/2 || x.Shape[3] != side || x.Shape[1] != len(masks)*fields {
			return nil, errors.New("G.YOLOv3 is right only without targets, on a square map, with the masks 0, 1, 2 and so on; use models.NewDetector")
		}
		sizes[i] = float64(anchors[i])
	}
	raw := array.Transpose(x, 0, 2, 3, 1).Shaped(x.Shape[0], side, side, len(masks), fields)
	field := func(from, to int) *op.Term { return array.Slice(raw, 4, from, to) }
	centre := func(i int, cells ...int) *op.Term {
		shift := array.Sigmoid.Of(field(i, i+1))
		return array.Mul.With(array.Add.Of(shift, array.Spread(op.Range(side, x).Shaped(cells...), shift.Shape)), float64(c.int("dimensions")/side))
	}
	size := array.Mul.Of(array.Exp.Of(field(2, 4)), array.Spread(op.Numbers(sizes, x).Shaped(1, 1, 1, len(masks), 2), field(2, 4).Shape))
	return array.Concat(4, centre(0, 1, 1, side, 1, 1), centre(1, 1, side, 1, 1, 1), size, array.Sigmoid.Of(field(4, fields))), c.floats()
}
