package grad

import (
	"fmt"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/internal/graph/gorgonia"
)

// A replica is a copy of the graph whose runs all see the same random numbers.
type replica struct {
	*gorgonia.Replica
	draws map[*G.Node]G.Value // by the random nodes
}

func replicate(out *G.Node, draws map[*G.Node]G.Value) (replica, error) {
	r := replica{gorgonia.NewReplica(), draws}
	r.FreezeRandom = true
	_, err := r.Add(out)
	return r, err
}

// valueOf returns the value of an input, or the one draw of a random node.
func (r replica) valueOf(n *G.Node) (v G.Value, err error) {
	switch {
	case !n.IsVar() && r.draws[n] == nil:
		r.draws[n], err = n.Op().Do()
		return r.draws[n], err
	case !n.IsVar():
		return r.draws[n], nil
	case n.Value() == nil:
		return nil, fmt.Errorf("%v has no value; bind one with G.Let", n)
	}
	return n.Value(), nil
}

// refresh binds copies of the values, because Gorgonia's ops can write into them.
func (r replica) refresh() error {
	for _, n := range r.Inputs {
		v, err := r.valueOf(n)
		if err != nil {
			return err
		}
		// A slice's clone would keep its gaps but forget that it is a slice.
		if t, ok := v.(*tensor.Dense); ok && t.IsView() {
			v = t.Materialize()
		} else if v, err = G.CloneValue(v); err != nil {
			return err
		}
		if err := G.Let(r.Copies[n], v); err != nil {
			return err
		}
	}
	return nil
}
