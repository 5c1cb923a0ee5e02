package vm

import (
	"errors"
	"fmt"
	"slices"

	G "gorgonia.org/gorgonia"

	"context"

	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/graph/gorgonia"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
)

// A Machine runs a whole graph, as it was when the machine was made.
type Machine struct {
	Runner
	nodes   G.Nodes
	results []*result

	everything bool // each node gets its value, and not only the results
	untold     bool // a layer has asked for a mode that nobody has given
}

var errUntold = errors.New("the graph has gradients, and a layer that trains otherwise than it evaluates; " +
	"give machine.New the option machine.Training or machine.Evaluation")

func newMachine(g *G.ExprGraph, d device.Device) (*Machine, error) {
	if g == nil || len(g.AllNodes()) == 0 {
		return nil, fmt.Errorf("%w: g is nil or empty, want a graph with nodes", op.ErrOption)
	}
	m := &Machine{nodes: slices.Clone(g.AllNodes())}
	m.Device, m.Describe = d, m.describe
	return m, nil
}

// New returns package machine's, for a mode that may be untold.
func New(g *G.ExprGraph, d device.Device, mode gorgonia.Mode, threads int) (*Machine, error) {
	m, err := newMachine(g, d)
	if err != nil {
		return nil, err
	}
	m.Threads = threads
	if mode == gorgonia.Untold && !slices.ContainsFunc(m.nodes, isGradient) {
		mode = gorgonia.Evaluation
	}
	norms := slices.DeleteFunc(slices.Clone(m.nodes), func(n *G.Node) bool { return gorgonia.KindOf(n) != "BatchNormOp" })
	m.ModeOf = func(layer G.Op) gorgonia.Mode {
		switch {
		case mode != gorgonia.Untold:
			return mode
		case layer != nil && gorgonia.Told(layer).Mode != gorgonia.Untold:
			return gorgonia.Told(layer).Mode
		}
		// SetTraining(true) leaves no trace on a dropout, so that goes by the norms.
		m.untold = m.untold || !slices.ContainsFunc(norms, func(n *G.Node) bool { return gorgonia.Told(n.Op()).Mode == gorgonia.Training })
		return gorgonia.Training
	}
	return m, m.Plan()
}

func isGradient(n *G.Node) bool {
	return gorgonia.IsSeed(n) || len(n.DerivOf()) > 0 && n.Op() != nil && len(gorgonia.Inputs(n)) > 0
}

// Has reports whether n is a node of the machine's graph.
func (m *Machine) Has(n *G.Node) bool { return m.nodes.Contains(n) }

func (m *Machine) describe(l *gorgonia.Lowering) (job Job, err error) {
	var assignments []op.Effect
	for _, n := range m.nodes {
		if e, ok := l.Assignment(n); ok {
			assignments, job.Results = append(assignments, e), append(job.Results, e.Value)
		}
	}
	m.results = resultsOf(l, m.nodes, m.everything)
	for _, r := range m.results {
		job.Results = append(job.Results, r.term)
	}
	job.Effects = append(op.EffectsBelow(job.Results...), assignments...)
	job.Results = job.Results[len(assignments):]
	return job, nil
}

// RunAll runs the graph on the values now bound to its inputs.
func (m *Machine) RunAll(ctx context.Context) error {
	err := m.compute(ctx)
	for i := 0; i < len(m.results) && err == nil; i++ {
		err = m.results[i].publish()
	}
	return err
}

// compute gives each result its value.
func (m *Machine) compute(ctx context.Context) error {
	m.untold = false
	if err := m.Refresh(false); err != nil {
		return err
	}
	if m.untold {
		return errUntold
	}
	into := make([]op.Tensor, len(m.results))
	for i, r := range m.results {
		into[i] = r.destination()
	}
	if err := m.Run(ctx, into); err != nil {
		return err
	}
	return m.Commit()
}
