// Package vm runs Gorgonia's graphs by a plan. A [Runner] serves the trainer and the checker, and a
// [Machine] on top of it is both package machine's and ops.NewTapeMachine's.
package vm

import (
	"errors"

	G "gorgonia.org/gorgonia"

	"context"

	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/graph/gorgonia"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/plan"
)

// A Job is what each run does.
type Job struct {
	plan.Goal
	Effects []op.Effect
}

// A Runner keeps a plan in step with its graph: it plans again when a mode or a slice has changed.
type Runner struct {
	Device   device.Device
	Threads  int
	ModeOf   func(layer G.Op) gorgonia.Mode
	Describe func(l *gorgonia.Lowering) (Job, error)

	Lowering *gorgonia.Lowering // of the present plan
	plan     *plan.Plan         // nil after a failure to plan again
	effects  []op.Effect
	pending  []op.Tensor // their values
	kept     G.Nodes
	closed   bool
}

// Plan makes a new plan.
func (r *Runner) Plan() (err error) {
	defer op.Recover("planning", &err)
	if err := r.discard(); err != nil {
		return err
	}
	r.Lowering = gorgonia.NewLowering(r.ModeOf)
	job, err := r.Describe(r.Lowering)
	if err != nil {
		return err
	}
	r.effects, r.pending = job.Effects, nil
	for _, e := range r.effects {
		job.Results, r.pending = append(job.Results, e.Value), append(r.pending, e.Value.Allocate())
	}
	if r.plan, err = plan.New(job.Goal, plan.Options{Device: r.Device, Threads: r.Threads}); err == nil {
		r.Keep()
	}
	return err
}

// Refresh plans again if that is needed, or if the caller says so.
func (r *Runner) Refresh(changed bool) error {
	switch {
	case r.closed:
		return errors.New("it has been closed")
	case changed || r.plan == nil || r.Lowering.Stale():
		return r.Plan()
	}
	return nil
}

// Run fills a tensor for each result. It comes after [Runner.Refresh].
func (r *Runner) Run(ctx context.Context, into []op.Tensor) error {
	return r.plan.Run(ctx, append(into, r.pending...))
}

// Commit lets the latest run have its effects.
func (r *Runner) Commit() (err error) {
	for i := 0; i < len(r.effects) && err == nil; i++ {
		err = r.effects[i].Store(r.pending[i])
	}
	return err
}

// Keep lets plans hold on to copies of inputs, for as long as those stay the same.
func (r *Runner) Keep(inputs ...*G.Node) {
	r.kept = append(r.kept, inputs...).Set()
	for _, n := range r.kept {
		if t := r.Lowering.Lowered(n); t != nil && t.Input != nil {
			t.Input.Kept = true
		}
	}
}

// Sync is [plan.Plan.Sync].
func (r *Runner) Sync() error {
	if r.plan == nil {
		return nil
	}
	return r.plan.Sync()
}

// HostOps is [plan.Plan.HostOps].
func (r *Runner) HostOps() []string {
	if r.plan == nil {
		return nil
	}
	return r.plan.HostOps()
}

// Close frees the plan's memory.
func (r *Runner) Close() error {
	r.closed = true
	return r.discard()
}

// discard keeps a plan whose state is lost, so that Sync goes on saying so.
func (r *Runner) discard() error {
	if r.plan == nil {
		return nil
	}
	err := r.plan.Close()
	if err == nil {
		r.plan = nil
	}
	return err
}
