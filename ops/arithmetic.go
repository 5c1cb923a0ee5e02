package ops

import (
	"fmt"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/graph/gorgonia"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
)

// Add adds a and b, element by element, with NumPy's broadcasting: the shapes are lined up at their
// last axes, and an axis that is missing or has length 1 repeats. So (N,C,H,W) takes a (C,1,1).
//
// Both have one type of number. Our machines never write the repeated operand out.
func Add(a, b *G.Node) (*G.Node, error) { return pairs("Add", array.Add, a, b) }

// Sub is like [Add], for a - b.
func Sub(a, b *G.Node) (*G.Node, error) { return pairs("Sub", array.Sub, a, b) }

// Mul is like [Add], for the product of each pair. G.Mul multiplies matrices.
func Mul(a, b *G.Node) (*G.Node, error) { return pairs("Mul", array.Mul, a, b) }

// Div is like [Add], for a / b. A quotient of integers is rounded toward 0.
func Div(a, b *G.Node) (*G.Node, error) { return pairs("Div", array.Div, a, b) }

func pairs(name string, f array.Binary, a, b *G.Node) (*G.Node, error) {
	nodes, err := gorgonia.Add(name, G.Nodes{a, b}, func(in []*op.Term) []*op.Term {
		t := f.Of(in[0], in[1])
		if t.Name = name; !array.IsNumeric(t.Dtype) || t.Dtype == G.Bool {
			t = t.Refuse(t.Form, fmt.Errorf("%w: the operands are %v, want numbers", op.ErrType, t.Dtype))
		}
		return []*op.Term{t}
	})
	if err != nil {
		return nil, err
	}
	return nodes[0], nil
}
