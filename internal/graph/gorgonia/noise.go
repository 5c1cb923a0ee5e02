package gorgonia

import (
	"fmt"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/layer"
)

// Noise returns the run's random numbers for an owner, such as a node. Owners get their streams
// in the order in which they first ask, so that a graph that is built again draws the same.
func (l *Lowering) Noise(owner any, k layer.Noise, f op.Form) *op.Term {
	if l.key == nil {
		key := op.Form{Dtype: tensor.Int64}.Allocate()
		l.noise, l.key = map[any]*op.Term{}, op.NewInput("the random key", key.Form, func() (op.Tensor, error) {
			op.Data[int64](key)[0] = int64(l.Key())
			return key, nil
		})
	}
	if l.noise[owner] == nil {
		k.Stream = len(l.noise)
		l.noise[owner] = op.Call("Noise", k, f, l.key)
	}
	return l.noise[owner]
}

// Draws reports whether the terms so far use random numbers.
func (l *Lowering) Draws() bool { return l.key != nil }

func (c call) random() (*op.Term, error) {
	if !c.out.IsFloat() {
		return nil, fmt.Errorf("%w: it is %v, want float32 or float64", op.ErrType, c.out.Dtype)
	}
	kinds := [...]layer.Distribution{layer.Uniform, layer.Gaussian, layer.Binomial}
	return c.l.Noise(c.node, layer.Noise{Distribution: kinds[c.int("which")], A: c.float("a"), B: c.float("b")}, c.out), nil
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
		if l.onTheirs { // which keep no mask, so a result of 0 counts as dropped
			return array.Mul.Of(x, array.Div.With(array.NotEqual.With(t.In[1], 0), 1-chance))
		}
		return array.Mul.Of(x, l.Noise(k.node, layer.Noise{Distribution: layer.Mask, A: chance}, x.Form))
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
