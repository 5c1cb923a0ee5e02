package plan

import (
	"slices"

	"context"
	"time"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
)

func (p *Plan) run(ctx context.Context, into []op.Tensor) error {
	for _, in := range p.inputs {
		if err := in.load(p.workspace); err != nil {
			return err
		}
	}
	p.placeResults(into)
	for _, stage := range p.stages {
		run := p.runOnHost
		if stage.onDevice {
			run = p.runOnDevice
		}
		if err := run(ctx, stage); err != nil {
			return err
		}
	}
	if p.updates {
		p.storeState()
	}
	for i, v := range p.results {
		if &v.host[0] != &into[i].Raw[0] {
			into[i].UnpackFrom(v.host)
		}
	}
	return nil
}

func (p *Plan) storeState() {
	for _, in := range p.inputs {
		if in.state && !in.Private {
			in.store()
		}
	}
}

// placeResults lets a result be made right where it is wanted, unless that memory also
// serves something else, as when the last result is bound to an input.
func (p *Plan) placeResults(into []op.Tensor) {
	p.memories = append(p.memories[:0], into...)
	for _, in := range p.inputs {
		p.memories = append(p.memories, in.bound)
	}
	shares := op.Overlapping(p.memories)
	for _, v := range p.results {
		v.host = nil
	}
	for i, v := range p.results {
		switch {
		case v.host != nil:
		case into[i].IsRowMajor() && !shares[i]:
			v.host = into[i].Raw[:v.bytes]
		default:
			if v.own == nil {
				v.own = op.Allocate(v.bytes)
			}
			v.host = v.own
		}
	}
}

func (p *Plan) runOnHost(ctx context.Context, stage *stage) error {
	for _, s := range stage.steps {
		if err := ctx.Err(); err != nil && !s.update {
			return err
		}
		if err := p.timed(s.name, s.run); err != nil {
			return err
		}
	}
	return nil
}

func (p *Plan) timed(name string, run func() error) error {
	if p.options.Timed != nil {
		defer func(start time.Time) { p.options.Timed(name, time.Since(start)) }(time.Now())
	}
	return run()
}

func (p *Plan) runOnDevice(ctx context.Context, stage *stage) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	for _, b := range stage.uploads {
		if err := p.workspace.Upload(b.ptr, b.memory()); err != nil {
			return err
		}
	}
	results := make([][]byte, len(stage.downloads))
	for i, b := range stage.downloads {
		results[i] = b.memory()
	}
	if slices.ContainsFunc(stage.steps, func(s *step) bool { return s.update }) {
		for _, in := range p.inputs {
			in.ahead = in.state && in.Private
		}
	}
	err := p.timed("the device", func() error { return stage.program.Run(results) })
	if err == nil {
		stage.parcel.unpack()
	}
	return err
}
