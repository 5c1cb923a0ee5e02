package gorgonia

import (
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/norm"
)

// Dropout adds one of ours. Its key is a node, so that on any machine the gradient drops what the result did.
func Dropout(x *G.Node, chance float64) (*G.Node, error) {
	key, err := Apply("DropoutKey", randomKey{owner: new(byte)}, op.Form{Dtype: tensor.Int64}, x)
	if err != nil {
		return nil, err
	}
	return Apply("Dropout", keyedDropout{chance: chance}, formOf(x), x, key)
}

// randomKey gives its owner's key in each run.
type randomKey struct {
	Expanded
	owner *byte
}

func (randomKey) Needs([]op.Form) op.Needs { return op.Needs{Reads: op.Unread} }

func (k randomKey) Expand(l *Lowering, _ *op.Term) *op.Term {
	if l.modeOf == nil {
		return nil
	}
	return l.keyOf(k.owner)
}

// keyedDropout takes x and a key.
type keyedDropout struct {
	Expanded
	chance float64
}

func (k keyedDropout) Expand(l *Lowering, t *op.Term) *op.Term {
	switch {
	case k.chance == 0:
		return t.In[0].Alias()
	case l.modeOf == nil:
		return nil
	}
	return l.ByMode(nil, func() *op.Term { return norm.Dropout(t.In[0], t.In[1], k.chance) }, t.In[0].Alias)
}

func (k keyedDropout) Derive(t *op.Term, _ int, d *op.Term) *op.Term {
	return op.Call("DropoutGrad", k, t.Form, d, t.In[1])
}
