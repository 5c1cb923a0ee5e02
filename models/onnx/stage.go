package onnx

import (
	"context"
	"errors"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/plan"
	"github.com/gorgonia-spatial/spatial/models/onnx/internal/file"
	"github.com/gorgonia-spatial/spatial/models/onnx/internal/lower"
	"github.com/gorgonia-spatial/spatial/ops/machine"
)

// A stage computes as much of a model as has known shapes. Most models have only one.
type stage struct {
	plan     *plan.Plan
	inputs   *[]op.Tensor // of the run in progress
	frontier []*file.Value
	forms    []op.Form   // of the frontier
	rest     *lower.Walk // nil if the frontier is the outputs
}

func (s *Session) firstStage(ctx context.Context, forms []op.Form) (*stage, error) {
	w, inputs := s.start.Clone(), new([]op.Tensor)
	for i, v := range s.model.file.Inputs {
		if forms[i].Size() == 0 {
			w.Bind(v, op.Literal(forms[i].In(nil)))
			continue
		}
		w.Bind(v, op.NewInput(v.Name, forms[i], func() (op.Tensor, error) { return (*inputs)[i], nil }))
	}
	first, err := s.nextStage(ctx, w, s.options.Device)
	if err != nil {
		return nil, err
	}
	if first.inputs = inputs; s.options.Device != nil {
		names := first.plan.HostOps()
		for _, n := range w.Pending() {
			names = append(names, n.String())
		}
		s.cache.noteHostOps(names)
	}
	return first, nil
}

func (s *Session) nextStage(ctx context.Context, w *lower.Walk, d machine.Device) (_ *stage, err error) {
	if _, err := w.Advance(ctx); err != nil {
		return nil, err
	}
	next := &stage{frontier: w.Frontier(), inputs: new([]op.Tensor)}
	var results []*op.Term
	for _, v := range next.frontier {
		t := w.Term(v)
		if next.forms = append(next.forms, t.Form); t.Size() > 0 {
			results = append(results, t)
		}
	}
	if err := w.CheckMemory(results, s.options.Memory); err != nil {
		return nil, err
	}
	if len(w.Pending()) > 0 {
		if next.rest = w; len(results) == 0 {
			return nil, errors.New("no node can go on") // Load has ruled that out
		}
		for _, v := range next.frontier {
			w.Bind(v, nil) // until it is settled, so that an idle stage holds no terms
		}
		w.Forget()
	}
	next.plan, err = plan.New(plan.Goal{Results: results}, plan.Options{Device: d, Shared: &s.shared, Timed: s.options.Timed})
	return next, err
}

// run returns the frontier's elements, in new memory.
func (s *stage) run(ctx context.Context, inputs []op.Tensor) (results []op.Tensor, err error) {
	*s.inputs = inputs
	defer func() { *s.inputs = nil }()
	var filled []op.Tensor
	for i, f := range s.forms {
		if results = append(results, f.Allocate()); f.Size() > 0 {
			filled = append(filled, results[i])
		}
	}
	return results, s.plan.Run(ctx, filled)
}
