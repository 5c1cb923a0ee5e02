package plan

import (
	"fmt"
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/graph/inspect"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// A call is one of Gorgonia's ops with the forms of its nodes.
type call struct {
	inspect.Op
	in  []op.Form
	out op.Form
}

// A lowering gives our kernel for a call, or nil to leave the call to Gorgonia, or an
// error if Gorgonia would get it wrong too. The kernel takes the inputs that reads picks.
type lowering struct {
	kernel func(c call) (op.Kernel, error)
	reads  func(inputs G.Nodes) G.Nodes
}

func all(inputs G.Nodes) G.Nodes   { return inputs }
func first(inputs G.Nodes) G.Nodes { return inputs[:1] }
func last(inputs G.Nodes) G.Nodes  { return inputs[len(inputs)-1:] }
func none(G.Nodes) G.Nodes         { return nil }

var lowerings = map[string]lowering{
	"elemUnaryOp": {call.unaryKernel, all},
	"elemBinOp":   {call.binaryKernel, all},
	"linAlgBinOp": {call.productKernel, all},
	"sumOp":       {func(c call) (op.Kernel, error) { return c.reduceKernel(array.Sum) }, all},
	"maxOp":       {func(c call) (op.Kernel, error) { return c.reduceKernel(array.Max) }, all},
	"sizeOp":      {call.sizeKernel, none},
	"reshapeOp":   {call.copyKernel, all},
	"Iop":         {call.copyKernel, all},
	"repeatOp":    {call.repeatKernel, first},
	"transposeOp": {call.transposeKernel, all},
	"concatOp":    {call.concatKernel, all},
	"sliceOp":     {call.sliceKernel, all},
	"sliceIncrOp": {call.sliceGradKernel, last},

	"byIndicesOp":       {func(c call) (op.Kernel, error) { return c.newTake(), nil }, all},
	"byIndicesOpDiffOp": {func(c call) (op.Kernel, error) { return takeGrad{c.newTake()}, nil }, all},
}

// lower returns the kernel for a node that is not ours, and the nodes that it takes.
func lower(n *G.Node, out op.Form) (op.Kernel, G.Nodes, error) {
	c, inputs := call{Op: inspect.OpOf(n), out: out}, inspect.Inputs(n)
	for _, input := range inputs {
		f, err := FormOf(input)
		if err != nil {
			return nil, nil, err
		}
		c.in = append(c.in, f)
	}
	if l, ok := lowerings[c.Kind]; ok {
		k, err := l.kernel(c)
		if _, moves := k.(array.Rearrange); err != nil || k != nil && (!moves || array.CanRearrange(out)) {
			return k, l.reads(inputs), err
		}
	}
	return fallback{n.Op()}, inputs, nil
}

// isArithmetic reports whether all the nodes are of one floating-point type.
func (c call) isArithmetic() bool {
	return c.out.IsFloat() && !slices.ContainsFunc(c.in, func(f op.Form) bool { return f.Dtype != c.out.Dtype })
}

// checkSize refuses a node whose shape, as Gorgonia inferred it, has no room for the result.
func (c call) checkSize(size int) error {
	if size != c.out.Size() {
		return fmt.Errorf("%w: Gorgonia gives the result of %v the shape %v, want %d elements", kernels.ErrShape, c.in, c.out.Shape, size)
	}
	return nil
}

func (c call) copyKernel() (op.Kernel, error) { return op.Copy{}, c.checkSize(c.in[0].Size()) }

func (c call) unaryKernel() (op.Kernel, error) {
	if i := slices.Index(inspect.Unary, c.Function()); i >= 0 && c.isArithmetic() {
		return array.Unary(i), c.checkSize(c.in[0].Size())
	}
	return nil, nil
}

func (c call) binaryKernel() (op.Kernel, error) {
	a, b := c.in[0].Size(), c.in[1].Size()
	if !c.isArithmetic() || a != b && min(a, b) > 1 {
		return nil, nil
	}
	return array.Binary(slices.Index(inspect.Binary, c.Function())), c.checkSize(max(a, b))
}

func (c call) productKernel() (op.Kernel, error) {
	transposeA, transposeB := c.Transposes()
	// Each operand is a batch of matrices, as it lies in memory.
	a, b := c.in[0].Shape, c.in[1].Shape
	switch c.Function() {
	case "vector":
		b = []int{c.in[1].Size(), 1}
	case "inner":
		a, b = []int{1, c.in[0].Size()}, []int{c.in[1].Size(), 1}
	case "outer":
		a, b = []int{c.in[0].Size(), 1}, []int{1, c.in[1].Size()}
	}
	if !c.isArithmetic() || len(a) < 2 || len(a) != len(b) || !slices.Equal(a[:len(a)-2], b[:len(b)-2]) {
		return nil, nil
	}
	sides := func(shape []int, transposed bool) (rows, columns int) {
		if rows, columns = shape[len(shape)-2], shape[len(shape)-1]; transposed {
			return columns, rows
		}
		return rows, columns
	}
	k := array.Product{Batch: sizeOf(a[:len(a)-2]), TransposeA: transposeA, TransposeB: transposeB}
	var inner int
	k.Rows, k.Inner = sides(a, transposeA)
	if inner, k.Columns = sides(b, transposeB); inner != k.Inner {
		return nil, fmt.Errorf("%w: the factors are %v and %v, want inner lengths that agree", kernels.ErrShape, c.in[0].Shape, c.in[1].Shape)
	}
	return k, c.checkSize(k.Batch * k.Rows * k.Columns)
}

func sizeOf(shape []int) int { return op.Form{Shape: shape}.Size() }

func (c call) reduceKernel(s array.Statistic) (op.Kernel, error) {
	k, shape, err := array.NewReduce(s, c.in[0].Shape, c.ReducedAxes())
	switch {
	case err != nil:
		return nil, err
	case c.isArithmetic():
		return k, c.checkSize(sizeOf(shape))
	case len(c.in[0].Shape) > 3 && len(shape) > 0:
		return nil, fmt.Errorf("%w: the input is %v, want floats or at most three axes, as Gorgonia reduces inner axes wrongly",
			kernels.ErrType, c.in[0])
	}
	return nil, nil
}

func (c call) sizeKernel() (op.Kernel, error) {
	switch shape := c.in[0].Shape; {
	case !c.isArithmetic():
		return nil, nil
	case len(shape) == 0:
		return number(1), nil
	default:
		return number(shape[c.Axis()]), nil
	}
}

// A number is the kernel that fills floating-point memory with a value known from the start.
type number int

func (k number) Run(out op.Tensor, _ []op.Tensor) error {
	op.ByType(out, fill[float32], fill[float64])(out, k)
	return nil
}

func fill[T kernels.Float](out op.Tensor, k number) {
	data := op.Data[T](out)
	for i := range data {
		data[i] = T(k)
	}
}
