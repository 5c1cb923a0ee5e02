package gorgonia

import (
	"cmp"
	"fmt"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
)

// A Replica is a new graph with copies of some nodes and of all that they depend on. The copies have
// no gradients yet, so G.Grad is right on them whatever came before.
//
// It has no modes and no state, so each run gives the same, and none touches the user's graph. A node that
// has either is rebuilt from its terms in one mode, with its statistics and random keys as they are now.
type Replica struct {
	Graph  *G.ExprGraph
	Copies map[*G.Node]*G.Node // by their originals
	Inputs G.Nodes             // the originals whose copies are inputs, which have no values yet

	// Rederive also rebuilds the gradients that G.Grad has made, by our own reverse pass.
	Rederive bool

	originals *Lowering
	built     map[*op.Term]*G.Node
	taken     map[*G.Node]bool
}

// NewReplica starts an empty one. If mode is untold, each of Gorgonia's layers keeps its own, and ours train.
func NewReplica(mode Mode, key uint64) *Replica {
	l := NewLowering(func(layer G.Op) Mode {
		if mode == Untold && layer != nil && !*trainingFlag(layer) {
			return Evaluation
		}
		return cmp.Or(mode, Training)
	})
	l.Key = func() uint64 { return key }
	return &Replica{Graph: G.NewGraph(), Copies: map[*G.Node]*G.Node{}, originals: l, built: map[*op.Term]*G.Node{}, taken: map[*G.Node]bool{}}
}

// Add returns the copy of n, making it if need be.
func (r *Replica) Add(n *G.Node) (made *G.Node, err error) {
	if made := r.Copies[n]; made != nil {
		return made, nil
	}
	switch _, constant := n.Op().(G.Valuer); {
	case constant:
		made = r.Graph.AddNode(n.Clone().(*G.Node))
		withHashOf(n)(made)
	case dependsOnTheRun(n) || r.Rederive && r.originals.asGradient(n) != nil:
		made, err = r.build(r.originals.Term(n))
	default:
		made, err = r.clone(n)
	}
	r.Copies[n] = made
	return made, err
}

func dependsOnTheRun(n *G.Node) bool {
	if o := operatorOf(n); o != nil {
		_, formula := o.kernel.(Formula)
		return formula
	}
	_, moded := n.Op().(G.TrainModeOp)
	return moded || KindOf(n) == "randomOp"
}

func (r *Replica) clone(n *G.Node) (_ *G.Node, err error) {
	inputs := make(G.Nodes, len(Inputs(n)))
	for i, input := range Inputs(n) {
		if inputs[i], err = r.Add(input); err != nil {
			return nil, err
		}
	}
	options := []G.NodeConsOpt{G.In(r.Graph), G.WithType(n.Type()), G.WithShape(n.Shape()...), G.WithGroupName(*nodeGroup(n))}
	if n.IsVar() { // With their names, nodes keep their hashes, and so stay apart as they were.
		options, r.Inputs = append(options, G.WithName(n.Name())), append(r.Inputs, n)
	} else {
		options = append(options, G.WithOp(n.Op()), G.WithChildren(inputs), withHashOf(n))
	}
	made := G.NewUniqueNode(options...)
	if r.taken[made] {
		return nil, fmt.Errorf("in a copy of the graph, Gorgonia takes %v for another node; give an input another name", n)
	}
	r.taken[made] = true
	return made, nil
}

// withHashOf keeps a copy apart from other nodes, as its original is.
func withHashOf(original *G.Node) G.NodeConsOpt {
	return func(n *G.Node) { *nodeHash(n), *nodeHashed(n) = original.Hashcode(), true }
}

// build gives a node to a term of the originals, without its effects.
func (r *Replica) build(t *op.Term) (_ *G.Node, err error) {
	if k, refused := t.Kernel.(op.Refusal); refused {
		return nil, fmt.Errorf("%s: %w", t.Name, k.Err)
	}
	if r.built[t] != nil {
		return r.built[t], nil
	}
	if t.Input != nil {
		now, err := t.Input.Value()
		if err != nil {
			return nil, err
		}
		value, frozen := t.Reuse(nil)
		now.PackInto(frozen.Raw)
		r.built[t] = G.NodeFromAny(r.Graph, value, G.WithName(fmt.Sprint(t.Name, " #", len(r.Graph.AllNodes()))))
		return r.built[t], nil
	}
	inputs := make(G.Nodes, len(t.In))
	for i, in := range t.In {
		if in.Node != nil {
			inputs[i], err = r.Add(in.Node)
		} else {
			inputs[i], err = r.build(in)
		}
		if err != nil {
			return nil, err
		}
	}
	r.built[t], err = maker{}.node(t, inputs)
	return r.built[t], err
}
