// Package machine runs Gorgonia graphs, on the CPU or on a GPU, in place of G.NewTapeMachine.
//
// A [Machine] plans its graph once. It leaves out what nothing reads, reuses memory, and lets
// neighbouring ops share their work. Each of Gorgonia's ops runs on a kernel of ours that is held
// to PyTorch's values, or is refused with a way out. An op of your own runs on the host.
//
// A run gives these results, and only these come back from a device:
//
//   - the value of each G.Read, and the input that each G.Set assigns;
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

	"context"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/graph/gorgonia"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/vm"
)

// A Device is where a machine runs: a *gpu.Device, or nil for the CPU.
type Device interface{ device.Device }

// A Machine is a G.VM. It is for one goroutine at a time, which may be any; several
// machines may share a device.
type Machine struct{ vm *vm.Machine }

var _ G.VM = (*Machine)(nil)

// An Option changes how a machine runs.
type Option interface{ apply(*settings) }

type settings struct {
	mode    gorgonia.Mode
	threads int
}

// Threads is the [Option] that bounds the goroutines which a run keeps at work. 0 means GOMAXPROCS.
type Threads int

func (n Threads) apply(s *settings) { s.threads = int(n) }

// A Mode is the [Option] that says how dropout and batch norm behave.
//
// A machine whose graph has no gradients evaluates. One whose graph has both gradients and such a
// layer must be told: by this option, or by the SetTraining of Gorgonia's op.
type Mode int

const (
	// Training drops, normalises by the batch, and updates the running statistics.
	Training = Mode(gorgonia.Training)
	// Evaluation drops nothing, and normalises by the running statistics.
	Evaluation = Mode(gorgonia.Evaluation)
)

func (m Mode) apply(s *settings) { s.mode = gorgonia.Mode(m) }

// New plans g, as it is now, for a device or for the CPU if d is nil. It takes the memory
// that runs need, and refuses a node that it cannot vouch for.
func New(g *G.ExprGraph, d Device, options ...Option) (_ *Machine, err error) {
	defer op.Recover("machine.New", &err)
	var s settings
	for _, o := range options {
		o.apply(&s)
	}
	if s.threads < 0 {
		return nil, fmt.Errorf("machine.New: %w: Threads is %d, want 0 or more", op.ErrOption, s.threads)
	}
	m, err := vm.New(g, d, s.mode, s.threads)
	if err != nil {
		return nil, fmt.Errorf("machine.New: %w", err)
	}
	return &Machine{m}, nil
}

// RunAll runs the graph on the values now bound to its inputs. Each call is a whole new
// run: gradients are replaced, not added to. Its errors wrap those of the ops.
func (m *Machine) RunAll() error { return m.Run(context.Background()) }

// Run is [Machine.RunAll], but stops between layers once ctx is done, with an error that wraps ctx's.
// The results are then undefined, and no input or statistic has changed.
func (m *Machine) Run(ctx context.Context) (err error) {
	defer op.Recover("RunAll", &err)
	if m.vm == nil {
		return errors.New("RunAll: want a Machine from New")
	}
	return check.Named("RunAll", m.vm.RunAll(ctx))
}

// Reset does nothing, as a run leaves nothing to undo.
func (m *Machine) Reset() {}

// Keep says that inputs, such as trained weights, seldom change. The machine then leaves them on
// its device, or on the CPU keeps a convolution's weights in the form that it needs, at up to four
// times their size. Machines with equal weights share that. Constants are always kept.
//
// Each run takes a checksum of a kept input, so it notices any change.
func (m *Machine) Keep(inputs ...*G.Node) error {
	for i, n := range inputs {
		if n == nil || !n.IsVar() || m.vm == nil || !m.vm.Has(n) {
			return fmt.Errorf("Keep: %w: inputs[%d] is %v, want an input node of the machine's graph", op.ErrOption, i, n)
		}
	}
	if m.vm != nil {
		m.vm.Keep(inputs...)
	}
	return nil
}

// HostOps names the ops that a machine on a device runs on the host, in the order in which
// they run. Each stretch of them costs a download, a wait and an upload. On the CPU it is empty.
func (m *Machine) HostOps() []string {
	if m.vm == nil {
		return nil
	}
	return m.vm.HostOps()
}

// Close frees the machine's memory. Results stay valid, and the device stays open.
func (m *Machine) Close() error {
	if m.vm == nil {
		return nil
	}
	return check.Named("Close", m.vm.Close())
}
