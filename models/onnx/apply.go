package onnx

import (
	"context"
	"fmt"
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/graph/gorgonia"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/models/onnx/internal/file"
	"github.com/gorgonia-spatial/spatial/models/onnx/internal/lower"
)

// A Network is a model within a Gorgonia graph.
type Network struct {
	Outputs G.Nodes
	// Weights are input nodes with copies of the floating-point initializers that the outputs are computed from, in the
	// file's order and under its names. Scalars and a batch norm's statistics are constants instead.
	Weights G.Nodes
}

// Apply adds the model, as far as the named tensors or else its own outputs, to the graph of its inputs.
// Their shapes fix the free axes. A tensor whose shape depends on the data is refused: cut the model before it.
//
// Each call makes weights of its own. One whose name the graph has already gets a suffix: #2, #3 and so on.
// Whatever the mode of a run, the network computes what the file says: nothing drops out, and no statistics change.
func (m *Model) Apply(inputs G.Nodes, outputs ...string) (_ *Network, err error) {
	defer op.Recover("Apply", &err)
	n, err := m.apply(inputs, outputs)
	return n, check.Named("Apply", err)
}

func (m *Model) apply(inputs G.Nodes, outputs []string) (*Network, error) {
	w, err := m.walk(outputs)
	if err != nil {
		return nil, err
	}
	anchor, err := m.bindNodes(w, inputs)
	if err != nil {
		return nil, err
	}
	weights := m.bindWeights(w)
	results, err := lowerWhole(w)
	if err != nil {
		return nil, err
	}
	n, below := new(Network), op.Below(results...)
	for _, t := range weights {
		if slices.Contains(below, t) {
			if t.Node, err = weightNode(anchor.Node.Graph(), t); err != nil {
				return nil, err
			}
			n.Weights = append(n.Weights, t.Node)
		}
	}
	for _, t := range below {
		if t.Node == nil && t.Read() == nil { // a constant, which only an input can tie to a graph
			t.In = []*op.Term{anchor}
		}
	}
	n.Outputs, err = gorgonia.Add("adding nodes", nil, func([]*op.Term) []*op.Term { return results })
	return n, err
}

// bindNodes returns the term of an input that has a graph.
func (m *Model) bindNodes(w *lower.Walk, inputs G.Nodes) (anchor *op.Term, err error) {
	forms := make([]op.Form, len(inputs))
	for i, n := range inputs {
		if forms[i], err = op.FormOf(fmt.Sprint("input ", i), n); err != nil {
			return nil, err
		}
	}
	if err := m.checkInputs(forms); err != nil {
		return nil, err
	}
	for i, n := range inputs {
		t := gorgonia.Leaf(n)
		t.Shape = slices.Clone(t.Shape)
		if w.Bind(m.file.Inputs[i], t); anchor == nil && n.Graph() != nil {
			anchor = t
		}
	}
	if anchor == nil {
		return nil, fmt.Errorf("%w: want an input that is in a graph", op.ErrOption)
	}
	return anchor, nil
}

var errVaries = fmt.Errorf("%w: its shape depends on the data, which takes a Session; name earlier tensors as the outputs", ErrUnsupported)

// bindWeights makes inputs of the initializers that can be trained, so that they are not folded.
func (m *Model) bindWeights(w *lower.Walk) (weights []*op.Term) {
	isStatistic := map[*file.Value]bool{}
	for _, n := range w.Pending() {
		for i, v := range n.In {
			for ; n.Op == "BatchNormalization" && i >= 3 && v != nil; v = v.Maker.In[0] {
				if isStatistic[v] = true; v.Maker == nil || v.Maker.Op != "Identity" || len(v.Maker.In) == 0 {
					break
				}
			}
		}
	}
	for _, v := range m.file.Values {
		if v.Data != nil && v.Data.IsFloat() && len(v.Data.Shape) > 0 && v.Data.Size() > 0 && !isStatistic[v] {
			t := op.Fixed(v.Name, v.Data.Tensor)
			w.Bind(v, t)
			weights = append(weights, t)
		}
	}
	return weights
}

// lowerWhole returns the outputs' terms. Where a rule must see elements, such as a Resize's scales, it gets those of the file.
func lowerWhole(w *lower.Walk) (results []*op.Term, err error) {
	for {
		awaited, err := w.Advance(context.Background())
		if err != nil {
			return nil, err
		}
		if len(awaited) == 0 {
			break
		}
		var values []op.Tensor
		if slices.ContainsFunc(op.Below(awaited[0]), func(t *op.Term) bool { return t.Node != nil }) {
			err = errVaries
		} else if err = w.CheckMemory(awaited[:1], DefaultMemory); err == nil {
			values, err = op.Evaluate(awaited[0])
		}
		if err != nil {
			return nil, fmt.Errorf("%v: %w", w.Pending()[0], err)
		}
		w.Know(awaited[0], values[0])
	}
	for _, v := range w.Frontier() {
		if err := w.Term(v).Check(v.Name); err != nil {
			return nil, err
		}
		results = append(results, w.Term(v))
	}
	return results, nil
}

func weightNode(g *G.ExprGraph, t *op.Term) (*G.Node, error) {
	name := t.Name
	for n := 2; len(g.ByName(name)) > 0; n++ {
		name = fmt.Sprint(t.Name, "#", n)
	}
	value, copied := t.Reuse(nil)
	if err := op.EvaluateInto(copied, t); err != nil {
		return nil, err
	}
	return G.NodeFromAny(g, value, G.WithName(name)), nil
}
