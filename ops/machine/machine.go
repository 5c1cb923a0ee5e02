// Package machine runs Gorgonia graphs, on the CPU or on a GPU, in place of G.NewTapeMachine.
//
// A [Machine] plans its graph once. It leaves out what nothing reads, reuses memory,
// computes a sampler's two gradients together, and turns AffineGrid followed by GridSample
// into a Warp. No op overwrites a value that another still needs. Gorgonia's elementwise
// ops, products, sums, maxima, slices and the like run on our own kernels, on every core or
// on the device. Any other op runs through its own Do, on the host.
//
// A run gives these results, and only these come back from a device:
//
//   - the value of each G.Read;
//   - the gradient of each input that G.Grad was asked for, as its Node.Grad;
//   - the cost of G.Grad or grad.Of, and each gradient that grad.Of has returned, as its Node.Value;
//   - if the graph has no G.Read, the Node.Value of each node that nothing else uses.
//
// The next run overwrites them, so copy what you keep. Other nodes get no value.
package machine

import (
	"errors"
	"fmt"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/plan"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// A Device is where a machine runs: a *gpu.Device, or nil for the CPU.
type Device interface{ device.Device }

// A Machine is a G.VM. It is for one goroutine at a time, which may be any; several
// machines may share a device.
type Machine struct {
	graph   *G.ExprGraph
	plan    *plan.Plan
	results []*result
}

var _ G.VM = (*Machine)(nil)

// New plans g, as it is now, for a device or for the CPU if d is nil. It takes the memory
// that runs need, and refuses an op of Gorgonia's that it knows would give a wrong result.
//
// Unlike G.NewTapeMachine, it leaves BatchNorm and Dropout in the mode that they are in,
// which is training until their SetTraining is called.
func New(g *G.ExprGraph, d Device) (_ *Machine, err error) {
	defer op.Recover("machine.New", &err)
	if g == nil || len(g.AllNodes()) == 0 {
		return nil, fmt.Errorf("machine.New: %w: g is nil or empty, want a graph with nodes", kernels.ErrOption)
	}
	m := &Machine{graph: g}
	if m.results, err = resultsOf(g); err == nil {
		var goal plan.Goal
		for _, r := range m.results {
			goal.Results = append(goal.Results, r.node)
		}
		m.plan, err = plan.New(goal, d)
	}
	if err != nil {
		return nil, fmt.Errorf("machine.New: %w", err)
	}
	return m, nil
}

// RunAll runs the graph on the values now bound to its inputs. Each call is a whole new
// run: gradients are replaced, not added to. Its errors wrap those of the ops.
func (m *Machine) RunAll() (err error) {
	defer op.Recover("RunAll", &err)
	if m.plan == nil {
		return errors.New("RunAll: want a Machine from New")
	}
	into := make([]op.Tensor, len(m.results))
	for i, r := range m.results {
		into[i] = r.destination()
	}
	err = m.plan.Run(into)
	for i := 0; i < len(m.results) && err == nil; i++ {
		err = m.results[i].publish()
	}
	return check.Named("RunAll", err)
}

// Reset does nothing, as a run leaves nothing to undo.
func (m *Machine) Reset() {}

// Keep promises that the elements of inputs, such as trained weights, stay as they are. The
// machine then leaves them on its device, or on the CPU keeps a convolution's weights in
// the form that it needs, at up to four times their size. By default every input is read
// on every run, since a machine cannot tell whether its memory has been changed.
//
// The next run reads a kept input, and later ones may not, unless G.Let has bound another
// tensor to it. So call Keep again after changing its elements, as a solver or a trainer
// does. Constants are always kept.
func (m *Machine) Keep(inputs ...*G.Node) error {
	for i, n := range inputs {
		if n == nil || !n.IsVar() || m.plan == nil || !m.graph.AllNodes().Contains(n) {
			return fmt.Errorf("Keep: %w: inputs[%d] is %v, want an input node of the machine's graph", kernels.ErrOption, i, n)
		}
	}
	for _, n := range inputs {
		m.plan.Keep(n)
	}
	return nil
}

// HostOps names the ops that a machine on a device runs on the host, in the order in which
// they run. Each stretch of them costs a download, a wait and an upload. On the CPU it is empty.
func (m *Machine) HostOps() []string {
	if m.plan == nil {
		return nil
	}
	return m.plan.HostOps()
}

// Close frees the machine's memory. Results stay valid, and the device stays open.
func (m *Machine) Close() error {
	if m.plan == nil {
		return nil
	}
	return check.Named("Close", m.plan.Close())
}
