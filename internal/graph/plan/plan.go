// Package plan turns a Gorgonia graph into steps with their memory, once, and runs them
// any number of times. Packages machine and train are its two public faces.
//
//	build.go     walks down from the results, and makes a step for each op that they need
//	lower.go     finds a kernel of ours for one of Gorgonia's ops; faults.go refuses
//	             those that are wrong, and fallback.go runs the rest
//	derive.go    gives those ops their rules for a reverse pass
//	fuse.go      makes one step of a sampler's several; absorb.go does so for layers
//	views.go     spares NMS the slices and transposes of its inputs
//	schedule.go  puts each step on the host or the device, and in a stage
//	memory.go    gives buffers memory, which they share if their lifetimes allow
//	input.go     reads bound values, and keeps track of those that stay on the device
//	run.go       runs the stages
//
// Every buffer is row-major and is written by one step, so no step changes what
// another reads. Updates, which change inputs, come after all other steps.
package plan

import (
	"cmp"
	"errors"
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
)

// A Goal is what a run is for.
type Goal struct {
	Results G.Nodes // whose values are wanted on the host
	Updates []Update
}

// An Update changes inputs in place at the end of each run. On a device they then stay
// there, until op.Fetch asks for them.
type Update struct {
	Name   string
	Kernel op.MultiKernel // whose outputs are the state, which it also reads
	State  G.Nodes        // input nodes with row-major values
	Reads  G.Nodes
}

// A Plan is for one goroutine at a time.
type Plan struct {
	goal   Goal
	device device.Device
	kept   map[*G.Node]bool
	closed bool

	*program // nil after a failure to plan again
}

// A program is a plan for the graph's slices as they were when it was made.
type program struct {
	workspace device.Workspace // nil on the CPU
	inputs    []*input
	results   []value
	stages    []*stage
	slices    []sliceBounds
}

// New plans a goal, on the CPU if d is nil.
func New(goal Goal, d device.Device) (*Plan, error) {
	p := &Plan{goal: goal, device: d, kept: map[*G.Node]bool{}}
	if err := p.compile(); err != nil {
		return nil, err
	}
	return p, nil
}

func (p *Plan) compile() (err error) {
	made := new(program)
	if made.workspace, err = device.Open(p.device); err != nil {
		return err
	}
	defer func() {
		if err != nil {
			_ = made.close() // err says more
		}
	}()
	defer op.Recover("planning", &err)
	steps, err := made.build(p.goal)
	if err != nil {
		return err
	}
	made.schedule(made.readThroughMoves(absorb(fuse(steps, made.results), made.results, made.workspace != nil)))
	if err := made.allocate(); err != nil {
		return err
	}
	if err := made.prepareLaunches(); err != nil {
		return err
	}
	p.program = made
	return nil
}

// Run runs the steps on the values now bound. It writes each result into the tensor of
// the same place in into, which has as many elements and any strides.
func (p *Plan) Run(into []op.Tensor) error {
	if p.closed {
		return errors.New("it has been closed")
	}
	// G.UnsafeLet can move a slice between runs.
	if p.program == nil || slices.ContainsFunc(p.slices, sliceBounds.moved) {
		if err := cmp.Or(p.discard(), p.compile()); err != nil {
			return err
		}
	}
	return p.run(into, p.kept)
}

// Keep makes the next run upload or pack n, and later ones only if another value is bound.
func (p *Plan) Keep(n *G.Node) {
	if p.kept[n] = true; p.program == nil {
		return
	}
	for _, in := range p.inputs {
		if in.node == n {
			in.uploaded = nil
		}
	}
}

// HostOps names the steps of a plan for a device that run on the host.
func (p *Plan) HostOps() (names []string) {
	if p.program == nil || p.workspace == nil {
		return nil
	}
	for _, stage := range p.stages {
		for _, s := range stage.steps {
			if !stage.onDevice && !s.isSnapshot() {
				names = append(names, s.name)
			}
		}
	}
	return names
}

// Close brings the state back to the host, and frees everything.
func (p *Plan) Close() error {
	p.closed = true
	return p.discard()
}

func (p *Plan) discard() error {
	old := p.program
	if p.program = nil; old == nil {
		return nil
	}
	return old.close()
}

func (p *program) close() (err error) {
	for _, in := range p.inputs {
		err = cmp.Or(err, in.letGo())
	}
	if p.workspace != nil {
		err = cmp.Or(err, p.workspace.Close())
	}
	return err
}
