package gorgonia

import (
	"fmt"
	"slices"

	G "gorgonia.org/gorgonia"
)

// A Replica is a new graph with copies of some nodes and of all that they depend on. The
// copies have no gradients yet, so G.Grad is right on them whatever came before, and the
// user's graph is left as it was.
type Replica struct {
	Graph  *G.ExprGraph
	Copies map[*G.Node]*G.Node // by their originals
	Inputs G.Nodes             // the originals whose copies are inputs, which have no values yet

	// FreezeRandom makes an input of each random node too.
	FreezeRandom bool

	taken map[*G.Node]bool
}

// NewReplica starts an empty one.
func NewReplica() *Replica {
	return &Replica{Graph: G.NewGraph(), Copies: map[*G.Node]*G.Node{}, taken: map[*G.Node]bool{}}
}

// Add returns the copy of n, making it if need be.
func (r *Replica) Add(n *G.Node) (*G.Node, error) {
	if made := r.Copies[n]; made != nil {
		return made, nil
	}
	if _, constant := n.Op().(G.Valuer); constant {
		r.Copies[n] = r.Graph.AddNode(n.Clone().(*G.Node))
		return r.Copies[n], nil
	}
	inputs := slices.Clone(Inputs(n))
	for i, input := range inputs {
		var err error
		if inputs[i], err = r.Add(input); err != nil {
			return nil, err
		}
	}
	options := []G.NodeConsOpt{G.In(r.Graph), G.WithType(n.Type()), G.WithShape(n.Shape()...)}
	switch {
	case n.IsVar():
		// With their names, nodes keep their hashes, and so stay apart as they were.
		options, r.Inputs = append(options, G.WithName(n.Name())), append(r.Inputs, n)
	case len(inputs) == 0 && r.FreezeRandom:
		options, r.Inputs = append(options, G.WithName(fmt.Sprint(n.Name(), "#", n.ID()))), append(r.Inputs, n)
	case len(inputs) == 0:
		options = append(options, G.WithOp(n.Op()), G.WithName(fmt.Sprint(n.Name(), "#", n.ID())))
	default:
		options = append(options, G.WithOp(n.Op()), G.WithChildren(inputs))
	}
	options = append(options, G.WithGroupName(*nodeGroup(n)))
	made := G.NewUniqueNode(options...)
	if r.taken[made] {
		return nil, fmt.Errorf("in a copy of the graph, Gorgonia takes %v for another node; give an input another name", n)
	}
	r.Copies[n], r.taken[made] = made, true
	return made, nil
}
