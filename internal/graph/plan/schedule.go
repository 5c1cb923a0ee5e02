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
	program            device.Program
}

func (p *program) runsOnDevice(s *step) bool {
	_, single := s.kernel.(op.DeviceKernel)
	_, multi := s.kernel.(op.MultiKernel)
	return p.workspace != nil && (single || multi) && (!s.isSnapshot() || s.in[0].isState()) &&
		!slices.ContainsFunc(slices.Concat(s.in, s.out), func(v value) bool { return v.Elem() == 0 })
}

func (b *buffer) isState() bool { return b.input != nil && b.input.state }

// takeSnapshots adds steps that copy an input: for a result, so that each has a maker, and
// for a step on the host, if the input is state that lives on the device.
func (p *program) takeSnapshots(steps []*step) []*step {
	var snapshots []*step
	taken := map[*buffer]*step{}
	replace := func(v *value) {
		if taken[v.buffer] == nil {
			taken[v.buffer] = newStep("Copy", -1, op.Copy{}, []value{*v}, v.Form)
			snapshots = append(snapshots, taken[v.buffer])
		}
		v.buffer = taken[v.buffer].out[0].buffer
	}
	for i, v := range p.results {
		if v.maker == nil {
			replace(&p.results[i])
		}
	}
	for _, s := range steps {
		for i, v := range s.in {
			// An update must not read what an earlier one has changed.
			if v.isState() && (s.update || p.workspace != nil && !p.runsOnDevice(s)) {
				replace(&s.in[i])
			}
		}
	}
	return append(snapshots, steps...)
}

// schedule puts each step in the earliest stage that it can have, which makes the fewest
// waits. Gorgonia's own ops keep their order, as some have a state.
func (p *program) schedule(steps []*step) {
	steps = p.takeSnapshots(steps)
	lastForeign := 0
	for _, s := range steps {
		for _, v := range s.in {
			if v.maker != nil {
				s.stage = max(s.stage, v.maker.stage)
			}
		}
		if s.isForeign() {
			s.stage = max(s.stage, lastForeign)
		}
		if s.update {
			s.stage = max(s.stage, len(p.stages)-1)
		}
		if p.runsOnDevice(s) != (s.stage%2 == 1) {
			s.stage++
		}
		if s.isForeign() {
			lastForeign = s.stage
		}
		for len(p.stages) <= s.stage {
			p.stages = append(p.stages, &stage{onDevice: len(p.stages)%2 == 1})
		}
		p.stages[s.stage].steps = append(p.stages[s.stage].steps, s)
	}
	p.planCopies()
}

// planCopies moves each buffer that is read on the other side from where it is made, once.
func (p *program) planCopies() {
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
		}
	}
	for _, v := range p.results {
		need(v.buffer, new(stage))
	}
}
