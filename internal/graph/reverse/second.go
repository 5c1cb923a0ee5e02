package reverse

import "github.com/gorgonia-spatial/spatial/internal/graph/op"

// Second is the rule of a kernel that [op.Term.JointBackward] was given, by a formula f for the forward value.
func Second(t *op.Term, i int, d *op.Term, f func(in []*op.Term) *op.Term) *op.Term {
	last := len(t.In) - 1
	return Through(t.In, i, d, func(in []*op.Term) *op.Term { return Through(in[:last], t.Output, in[last], f) })
}
