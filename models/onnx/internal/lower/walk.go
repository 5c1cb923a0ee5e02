// Package lower turns a model's nodes into terms, as far as what is known allows.
//
// A [Walk] begins with the initializers, and folds what follows from them. Given terms for the inputs, it
// goes on until the only nodes left are those that must see data, as NonZero must, and those after them. Its
// user computes the frontier and gives the values back, and so on in stages until no node is left.
package lower

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/models/onnx/internal/file"
	"github.com/gorgonia-spatial/spatial/models/onnx/internal/rules"
)

// A Walk is for one goroutine, but any number may clone one that no longer changes.
type Walk struct {
	// Timed, if not nil, is told how long each node has taken.
	Timed func(name string, took time.Duration)

	model   *file.Model
	outputs []*file.Value
	terms   []*op.Term // by the values' IDs
	known   map[*op.Term]op.Tensor
	pending []*file.Node
	room    int64 // bytes that folding may still take
}

// New begins a walk to some values, unless the model lacks what they need.
func New(m *file.Model, outputs []*file.Value) (*Walk, error) {
	w := &Walk{model: m, outputs: outputs, terms: make([]*op.Term, len(m.Values)), known: map[*op.Term]op.Tensor{},
		pending: m.Needed(outputs), room: 64<<20 + 2*m.WeightBytes}
	if err := rules.Lacking(m, w.pending, outputs); err != nil {
		return nil, err
	}
	for _, v := range m.Values {
		if v.Data != nil {
			w.terms[v.ID] = op.Literal(v.Data.Tensor)
		}
	}
	return w, nil
}

// Clone returns a walk that goes on from the same place.
func (w *Walk) Clone() *Walk {
	other := *w
	other.terms, other.known = slices.Clone(w.terms), maps.Clone(w.known)
	return &other
}

// Term returns that of a value, or nil.
func (w *Walk) Term(v *file.Value) *op.Term { return w.terms[v.ID] }

// Bind gives a value its term.
func (w *Walk) Bind(v *file.Value, t *op.Term) { w.terms[v.ID] = t }

// Know lets rules see a term's elements. Nothing is folded by them.
func (w *Walk) Know(t *op.Term, elements op.Tensor) { w.known[t] = elements }

// Pending returns the nodes that are left.
func (w *Walk) Pending() []*file.Node { return w.pending }

// Advance lowers every node that it can, and returns the terms whose elements the others wait for.
func (w *Walk) Advance(ctx context.Context) (awaited []*op.Term, err error) {
	nodes := w.pending
	w.pending = nil
	err = w.advance(ctx, nodes, &awaited)
	return awaited, err
}

func (w *Walk) advance(ctx context.Context, nodes []*file.Node, awaited *[]*op.Term) error {
	for _, n := range nodes {
		if err := ctx.Err(); err != nil {
			return err
		}
		if slices.ContainsFunc(n.Reads, func(v *file.Value) bool { return w.terms[v.ID] == nil }) {
			w.pending = append(w.pending, n)
			continue
		}
		instead, err := w.lower(n)
		if wait, waits := errors.AsType[rules.Wait](err); waits {
			w.pending, *awaited = append(w.pending, n), append(*awaited, wait.For)
		} else if err != nil {
			return fmt.Errorf("%v: %w", n, err)
		} else if err := w.advance(ctx, instead, awaited); err != nil {
			return err
		}
	}
	return nil
}

// lower gives n's outputs their terms, or returns other nodes that will.
func (w *Walk) lower(n *file.Node) (instead []*file.Node, err error) {
	if w.Timed != nil {
		defer func(start time.Time) { w.Timed(n.String(), time.Since(start)) }(time.Now())
	}
	c := w.call(n)
	if n.Op == "If" {
		return branch(c)
	}
	out, err := c.Apply()
	for i, v := range n.Out {
		if v != nil && err == nil {
			w.terms[v.ID], err = w.finish(c, out[i])
		}
	}
	return nil, err
}

func (w *Walk) call(n *file.Node) *rules.Call {
	c := &rules.Call{Model: w.model, Node: n, In: make([]*op.Term, len(n.In)), Known: w.known}
	for i, v := range n.In {
		if v != nil {
			c.In[i] = w.terms[v.ID]
		}
	}
	return c
}

// branch returns the nodes of the branch that an If takes, and then those that pass its results on.
func branch(c *rules.Call) ([]*file.Node, error) {
	if len(c.In) != 1 || c.In[0] == nil || c.In[0].Dtype != tensor.Bool || c.In[0].Size() != 1 {
		return nil, fmt.Errorf("%w: want one bool as the condition", op.ErrType)
	}
	condition, err := c.Value(0)
	if err != nil {
		return nil, err
	}
	name := map[bool]string{true: "then_branch", false: "else_branch"}[op.Flat[bool](condition)[0]]
	g, ok := c.Node.Attribute(name).(*file.Graph)
	if !ok || len(g.Inputs) > 0 || len(g.Outputs) != len(c.Node.Out) {
		return nil, fmt.Errorf("%w: want a %s with no inputs and %d outputs", file.ErrFormat, name, len(c.Node.Out))
	}
	nodes := g.Needed(g.Outputs)
	for i := range g.Outputs {
		from := g.Outputs[i : i+1]
		nodes = append(nodes, &file.Node{Op: "Identity", Name: c.Node.Name, In: from, Reads: from, Out: c.Node.Out[i : i+1]})
	}
	return nodes, nil
}
