package gorgonia

import (
	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
)

// A Composition makes several terms of an op's inputs. Its fields are compared as a kernel's are.
type Composition interface {
	Compose(in []*op.Term) *op.Term
}

// Compose is [Apply] for a composition. Unlike [Add] it makes one node, so G.Grad sends no zeros through
// terms that take no gradient.
func Compose(name string, c Composition, out op.Form, inputs ...*G.Node) (*G.Node, error) {
	return Apply(name, composite{of: c}, out, inputs...)
}

type composite struct {
	Expanded
	of Composition
}

func (k composite) Expand(_ *Lowering, t *op.Term) *op.Term { return k.of.Compose(t.In) }
