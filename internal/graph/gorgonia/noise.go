package gorgonia

import (
	"fmt"
	"math/rand/v2"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/layer"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/norm"
)

// keyOf returns the int64 from which an owner, such as a node, draws in each run. Owners get their
// streams in the order in which they first ask, so that a graph that is built again draws the same.
func (l *Lowering) keyOf(owner any) *op.Term {
	if l.keys == nil {
		l.keys = map[any]*op.Term{}
	}
	if l.keys[owner] == nil {
		key, stream := op.Form{Dtype: tensor.Int64}.Allocate(), uint64(len(l.keys))
		l.keys[owner] = op.NewInput("a random key", key.Form, func() (op.Tensor, error) {
			op.Data[int64](key)[0] = int64(rand.NewPCG(l.Key(), stream).Uint64())
			return key, nil
		})
	}
	return l.keys[owner]
}

// Draws reports whether the terms so far use random numbers.
func (l *Lowering) Draws() bool { return l.keys != nil }

func (c call) random() (*op.Term, error) {
	if !c.out.IsFloat() {
		return nil, fmt.Errorf("%w: it is %v, want float32 or float64", op.ErrType, c.out.Dtype)
	}
	kinds := [...]layer.Distribution{layer.Uniform, layer.Gaussian, layer.Binomial}
	return op.Call("Noise", layer.Noise{Distribution: kinds[c.int("which")], A: c.float("a"), B: c.float("b")}, c.out, c.l.keyOf(c.node)), nil
}

func (c call) dropout() (*op.Term, error) {
	if chance := c.float("probability"); !(chance >= 0 && chance <= 1) {
		return nil, fmt.Errorf("%w: the chance to drop is %v, want 0 to 1", op.ErrOption, chance)
	}
	return c.l.expand(op.Call("Dropout", dropout{node: c.node}, c.out, c.in(0))), c.floats()
}

// dropout is a node of G.Dropout, or its gradient, which takes the result too.
type dropout struct {
	Expanded
	node *G.Node
}

func (k dropout) Expand(l *Lowering, t *op.Term) *op.Term {
	x, chance := t.In[0], paramsOf(k.node.Op()).float("probability")
	switch {
	case chance == 0:
		return x.Alias()
	case l.modeOf == nil:
		return nil
	}
	return l.ByMode(k.node.Op(), func() *op.Term {
		if l.onTheirs && chance < 1 { // which keep no mask, so a result of 0 counts as dropped
			return array.Mul.Of(x, array.Div.With(array.NotEqual.With(t.In[1], 0), 1-chance))
		}
		return norm.Dropout(x, l.keyOf(k.node), chance)
	}, x.Alias)
}

func (k dropout) Derive(t *op.Term, i int, d *op.Term) *op.Term {
	switch {
	case i > 0:
		return nil
	case len(t.In) > 1:
		t = t.In[1]
	}
	return op.Call("DropoutGrad", k, t.Form, d, t)
}
