package plan

import (
	"slices"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/internal/graph/inspect"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
)

// A softmax makes the steps of G.SoftMax, G.LogSoftMax or the gradient of either. Gorgonia's
// own subtracts the wrong maximum along the last axis, which gives NaN for large inputs.
type softmax struct {
	*builder
	node *G.Node
	form op.Form
	axis int
	err  error
}

func (b *builder) softmax(n *G.Node, f op.Form) (value, error) {
	o := inspect.OpOf(n)
	s := softmax{builder: b, node: n, form: f, axis: softmaxAxis(o, f)}
	in, err := b.valuesOf(inspect.Inputs(n))
	if err != nil {
		return value{}, err
	}
	var result value
	if o.Kind == "softmaxOp" {
		result = s.forward(in[0], o.IsLog())
	} else {
		result = s.backward(in[1], in[2], o.IsLog())
	}
	return result, s.err
}

// softmaxAxis counts the op's axis from the start.
func softmaxAxis(o inspect.Op, f op.Form) int {
	switch axis := o.Axis(); {
	case axis == -1 && tensor.Shape(f.Shape).IsColVec():
		return 0 // as Gorgonia has it
	case axis < 0:
		return axis + len(f.Shape)
	default:
		return axis
	}
}

func (s *softmax) forward(x value, log bool) value {
	shifted := s.apply(array.Sub, x, s.spread(s.reduce(array.Max, x)))
	powers := s.apply(array.Exp, shifted)
	total := s.reduce(array.Sum, powers)
	if log {
		return s.apply(array.Sub, shifted, s.spread(s.apply(array.Log, total)))
	}
	return s.apply(array.Div, powers, s.spread(total))
}

func (s *softmax) backward(y, dY value, log bool) value {
	if log {
		return s.apply(array.Sub, dY, s.apply(array.Mul, s.apply(array.Exp, y), s.spread(s.reduce(array.Sum, dY))))
	}
	return s.apply(array.Mul, y, s.apply(array.Sub, dY, s.spread(s.reduce(array.Sum, s.apply(array.Mul, y, dY)))))
}

func (s *softmax) add(k op.Kernel, out op.Form, in ...value) value {
	made := newStep(s.node.Op().String(), s.node.ID(), k, in, out)
	s.steps = append(s.steps, made)
	return made.out[0]
}

// apply runs an elementwise kernel.
func (s *softmax) apply(k op.Kernel, in ...value) value { return s.add(k, in[0].Form, in...) }

// reduce leaves the axis with length 1.
func (s *softmax) reduce(statistic array.Statistic, x value) value {
	k, _, err := array.NewReduce(statistic, s.form.Shape, []int{s.axis})
	f := op.Form{Dtype: s.form.Dtype, Shape: slices.Clone(s.form.Shape)}
	if s.err = err; err == nil {
		f.Shape[s.axis] = 1
	}
	return s.add(k, f, x)
}

// spread repeats the result of reduce along the axis.
func (s *softmax) spread(x value) value {
	from := array.Whole(x.Shape)
	for axis, n := range x.Shape {
		if n == 1 {
			from.Strides[axis] = 0
		}
	}
	return s.add(array.Rearrange{{Shape: s.form.Shape, To: array.Whole(s.form.Shape), From: from}}, s.form, x)
}
