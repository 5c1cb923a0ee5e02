// Package plan turns terms into steps with their memory, once, and runs them any number of times.
//
//	build.go     makes a step for each kernel that the results need
//	views.go     spares NMS the slices and transposes of its inputs
//	places.go    spares slices and concatenations their copies
//	schedule.go  puts each step on the host or the device, and in a stage
//	memory.go    gives buffers memory, which they share if their lifetimes allow
//	arena.go     lends that memory to each run
//	parcel.go    brings a training step's small weights back in one download
//	input.go     reads the inputs, and notices when one that was kept has changed
//	run.go       runs the stages
//
// Every buffer is row-major and is written by one step, so no step changes what
// another reads. An update, which changes inputs, comes after all other steps.
package plan

import (
	"cmp"
	"errors"

	"context"
	"time"

	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/parallel"
)

// A Goal is what a run is for.
type Goal struct {
	Results []*op.Term // whose values are wanted on the host
	Updates []Update
}

// An Update changes inputs in place at the end of each run. Their memory on the host is up to date
// after the run, unless they are private: those stay on a device until [Plan.Sync].
type Update struct {
	Name   string
	Kernel op.Kernel  // whose outputs are the state, which it also reads
	State  []*op.Term // inputs
	Reads  []*op.Term // which are not state
}

// Options say where and how a plan runs.
type Options struct {
	Device  device.Device // nil is the CPU
	Threads int           // that a run keeps at work on the host; 0 means GOMAXPROCS
	Shared  *Shared       // if nil, the plan keeps its working memory

	// Timed, if not nil, is told how long each step on the host has taken, and each stretch of steps on a device.
	Timed func(name string, took time.Duration)
}

// A Plan is for one goroutine at a time.
type Plan struct {
	options   Options
	workspace device.Workspace // nil on the CPU
	arena     *buffer          // holds all that steps on the host pass to one another
	inputs    []*input
	results   []value
	stages    []*stage
	updates   bool
	memories  []op.Tensor // room for those of a run
	closed    bool
}

// New plans a goal.
func New(goal Goal, o Options) (_ *Plan, err error) {
	p := &Plan{options: o, arena: new(buffer), updates: len(goal.Updates) > 0}
	if p.workspace, err = device.Open(o.Device); err != nil {
		return nil, err
	}
	if err := p.compile(goal); err != nil {
		_ = p.Close() // err says more
		return nil, err
	}
	return p, nil
}

func (p *Plan) compile(goal Goal) (err error) {
	defer op.Recover("planning", &err)
	steps, err := p.build(goal)
	if err != nil {
		return err
	}
	p.schedule(p.placeWithinOthers(p.readThroughMoves(steps)))
	if err := p.allocate(); err != nil {
		return err
	}
	return p.prepareLaunches()
}

// Run runs the steps on the inputs' present values. It writes each result into the tensor of
// the same place in into, which has as many elements and any strides. Once ctx is done it stops
// before the next step, unless it has begun to change state.
func (p *Plan) Run(ctx context.Context, into []op.Tensor) error {
	if p.closed {
		return errors.New("it has been closed")
	}
	if shared := p.options.Shared; shared != nil {
		p.arena.host = shared.borrow(p.arena.bytes)
		defer shared.giveBack(p.arena.host)
		defer p.forget()
	}
	return parallel.Bounded(ctx, p.options.Threads, func() error { return p.run(ctx, into) })
}

// Bytes is the working memory of a run on the host.
func (p *Plan) Bytes() int { return p.arena.bytes }

// Sync brings private state to the host, where it may then be changed.
func (p *Plan) Sync() (err error) {
	for _, in := range p.inputs {
		if in.ahead && err == nil {
			err = p.workspace.Download(in.host, in.ptr)
			in.ahead = err != nil
		}
	}
	return err
}

// HostOps names the steps of a plan for a device that run on the host.
func (p *Plan) HostOps() (names []string) {
	for _, stage := range p.stages {
		for _, s := range stage.steps {
			if p.workspace != nil && !stage.onDevice && !s.isSnapshot() && len(s.out) > 0 {
				names = append(names, s.name)
			}
		}
	}
	return names
}

// Close brings private state back to the host, and frees everything.
func (p *Plan) Close() (err error) {
	if p.workspace != nil && !p.closed {
		err = cmp.Or(p.Sync(), p.workspace.Close())
	}
	p.closed, p.stages, p.results, p.arena.host = true, nil, nil, nil
	return err
}
