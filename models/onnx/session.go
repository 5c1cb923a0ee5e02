package onnx

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"time"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/plan"
	"github.com/gorgonia-spatial/spatial/internal/parallel"
	"github.com/gorgonia-spatial/spatial/models/onnx/internal/lower"
	"github.com/gorgonia-spatial/spatial/ops/machine"
)

// Options say how a session runs. Fields may be added, so name them in literals.
type Options struct {
	Device  machine.Device // nil is the CPU
	Threads int            // for one run; 0 means GOMAXPROCS
	Outputs []string       // any tensors of the model; nil means its own outputs

	// Memory is the most bytes that the tensors within one run may take at once. 0 means
	// [DefaultMemory]. A run that would take more is refused, with kernels.ErrSize.
	Memory int64

	// Timed, if not nil, is called by each run with the time of each step. A step bears
	// the operator and the name of one of the nodes that it computes, as in: Conv "stem".
	Timed func(step string, took time.Duration)
}

// DefaultMemory is that of [Options]: 8 GiB, or 1 GiB in a 32-bit program.
const DefaultMemory = min(8<<30, math.MaxInt/2+1)

// A Session runs a model, for any number of goroutines at once.
//
// It plans each set of input shapes when it first meets it, and keeps the latest plans. They hold one copy of the
// weights between them, and borrow their working memory for the length of a run.
type Session struct {
	model   *Model
	options Options
	start   *lower.Walk // with all folded that follows from the weights alone
	shared  plan.Shared
	cache   cache
}

// Open returns a session, or one error that lists all that the outputs need and that is not supported.
func (m *Model) Open(o Options) (_ *Session, err error) {
	defer func() { err = check.Named("Open", err) }()
	if err := check.Threads(o.Threads); err != nil {
		return nil, err
	}
	if o.Memory = cmp.Or(o.Memory, DefaultMemory); o.Memory < 0 {
		return nil, fmt.Errorf("%w: Memory is %d, want bytes, or 0 for the default", op.ErrOption, o.Memory)
	}
	o.Memory = min(o.Memory, math.MaxInt)
	if probe, err := device.Open(o.Device); err != nil {
		return nil, err
	} else if probe == nil { // for a nil pointer too
		o.Device = nil
	} else if err := probe.Close(); err != nil {
		return nil, err
	}
	start, err := m.walk(o.Outputs)
	if err != nil {
		return nil, err
	}
	if _, err := start.Advance(context.Background()); err != nil {
		return nil, err
	}
	start.MergeNorms()
	start.Forget()
	return &Session{model: m, options: o, start: start}, nil
}

// Run takes a tensor for each of [Model.Inputs], which it only reads, and returns new ones that are the caller's.
// Once ctx is done it stops before the next step, with an error that wraps ctx's.
func (s *Session) Run(ctx context.Context, inputs ...Tensor) (outputs []Tensor, err error) {
	defer op.Recover("Run", &err)
	if s.model == nil {
		return nil, fmt.Errorf("Run: %w: want a Session from Open", op.ErrOption)
	}
	in, forms := make([]op.Tensor, len(inputs)), make([]op.Form, len(inputs))
	for i, t := range inputs {
		if in[i], err = t.view(); err != nil {
			return nil, fmt.Errorf("Run: input %d: %w", i, err)
		}
		forms[i] = in[i].Form
	}
	if err := cmp.Or(s.model.checkInputs(forms), ctx.Err()); err != nil {
		return nil, fmt.Errorf("Run: %w", err)
	}
	err = parallel.Bounded(ctx, s.options.Threads, func() error {
		results, err := s.run(ctx, forms, in)
		for _, t := range results {
			outputs = append(outputs, tensorOf(t))
		}
		return err
	})
	return outputs, check.Named("Run", err)
}

// run takes the first stage from the cache, since it depends only on the shapes. Each later one is planned for its data.
func (s *Session) run(ctx context.Context, forms []op.Form, inputs []op.Tensor) ([]op.Tensor, error) {
	key := fmt.Sprint(forms)
	first, err := s.cache.take(key)
	if first == nil && err == nil {
		first, err = s.firstStage(ctx, forms)
	}
	if err != nil {
		return nil, err
	}
	results, err := first.run(ctx, inputs)
	rest, frontier := first.rest, first.frontier
	if err := cmp.Or(err, s.cache.put(key, first)); err != nil {
		return nil, err
	}
	if rest != nil {
		rest = rest.Clone()
		rest.Timed = s.options.Timed
	}
	for rest != nil {
		rest.Settle(frontier, results)
		next, err := s.nextStage(ctx, rest, nil)
		if err != nil {
			return nil, err
		}
		results, err = next.run(ctx, nil)
		if err := cmp.Or(err, next.plan.Close()); err != nil {
			return nil, err
		}
		rest, frontier = next.rest, next.frontier
	}
	return results, nil
}

// HostOps names the steps that a session on a device has run on the host so far: those that have no kernel
// for it, and all that follow a node whose shape depends on the data. On the CPU it is empty.
func (s *Session) HostOps() []string { return s.cache.hostOps() }

// Close frees the session's memory, and refuses further runs. Those in flight finish. The device stays open.
func (s *Session) Close() error {
	return check.Named("Close", s.cache.close())
}
