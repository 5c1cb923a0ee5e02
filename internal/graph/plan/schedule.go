package plan

import (
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
)

// A stage is steps that run in one place. Stages alternate, starting on the host. One on
// the device starts with its uploads, and ends with its downloads and one wait.
type stage struct {
	onDevice           bool
	steps              []*step
	uploads, downloads []*buffer
	parcel             parcel
	program            device.Program
}

func (p *Plan) runsOnDevice(s *step) bool {
	_, launches := s.kernel.(op.DeviceKernel)
	return p.workspace != nil && launches && !s.needs.OnHost && !s.isSnapshot() &&
		!slices.ContainsFunc(slices.Concat(s.in, s.out), func(v value) bool { return !v.Absent() && v.Elem() == 0 })
}

// takeSnapshots adds steps that copy inputs and constants which are results, so that each result has a maker.
func (p *Plan) takeSnapshots(steps []*step) []*step {
	var snapshots []*step
	for i, v := range p.results {
		if v.maker == nil {
			s := &step{name: "Copy", kernel: op.Copy{}, in: []value{v}, out: make([]value, 1)}
			snapshots, p.results[i] = append(snapshots, s), s.output(0, v.Form)
		}
	}
	return append(snapshots, steps...)
}

// addChecks adds a step on the host for each check of a step on the device.
func (p *Plan) addChecks(steps []*step) (all []*step) {
	for _, s := range steps {
		if all = append(all, s); s.needs.Check == nil || !p.runsOnDevice(s) {
			continue
		}
		check, values := &step{name: s.name, kernel: checker{check: s.needs.Check}}, s.in
		if s.needs.AfterLaunch {
			values = s.out
		}
		for _, i := range s.needs.Checked {
			check.in = append(check.in, values[i])
		}
		all = append(all, check)
	}
	return all
}

type checker struct {
	op.NoDerivative
	check func(in []op.Tensor) error
}

func (k checker) Run(c op.Args) error { return k.check(c.In) }

// schedule puts each step in the earliest stage that it can have, which makes the fewest
// waits. Updates come last, after every check.
func (p *Plan) schedule(steps []*step) {
	for _, s := range p.addChecks(p.takeSnapshots(steps)) {
		for _, v := range s.in {
			if v.maker != nil {
				s.stage = max(s.stage, v.maker.stage)
			}
		}
		if s.update {
			s.stage = max(s.stage, len(p.stages)-1)
		}
		if p.runsOnDevice(s) != (s.stage%2 == 1) {
			s.stage++
		}
		for len(p.stages) <= s.stage {
			p.stages = append(p.stages, &stage{onDevice: len(p.stages)%2 == 1})
		}
		p.stages[s.stage].steps = append(p.stages[s.stage].steps, s)
	}
	p.planCopies()
}

// planCopies moves each buffer that is read on the other side from where it is made, once.
func (p *Plan) planCopies() {
	copied := map[*buffer]bool{}
	need := func(b *buffer, reader *stage) {
		if b.maker == nil || p.stages[b.maker.stage].onDevice == reader.onDevice || copied[b] {
			return
		}
		copied[b] = true
		if reader.onDevice {
			reader.uploads = append(reader.uploads, b)
		} else {
			made := p.stages[b.maker.stage]
			made.downloads = append(made.downloads, b)
		}
	}
	for _, stage := range p.stages {
		for _, s := range stage.steps {
			for _, v := range s.in {
				need(v.buffer, stage)
				if v.input != nil && !stage.onDevice && !s.readsAnyStrides(v) {
					v.input.mustPack = true
				}
			}
			for _, v := range s.out {
				if s.update && stage.onDevice && !v.input.Private {
					stage.downloads = append(stage.downloads, v.buffer)
				}
			}
		}
	}
	for _, v := range p.results {
		need(v.buffer, new(stage))
	}
}
