package plan

import (
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
)

func (p *program) run(into []op.Tensor, kept map[*G.Node]bool) error {
	for _, in := range p.inputs {
		if err := in.load(kept[in.node]); err != nil {
			return err
		}
	}
	p.placeResults(into)
	for _, stage := range p.stages {
		run := p.runOnHost
		if stage.onDevice {
			run = p.runOnDevice
		}
		if err := run(stage); err != nil {
			return err
		}
	}
	for i, v := range p.results {
		if &v.host[0] != &into[i].Raw[0] {
			into[i].UnpackFrom(v.host)
		}
	}
	return nil
}

// placeResults lets a result be made right where it is wanted, unless that memory also
// serves something else, as when the last result is bound to an input.
func (p *program) placeResults(into []op.Tensor) {
	for _, v := range p.results {
		v.host = nil
	}
	for i, v := range p.results {
		if v.host != nil {
			continue
		}
		shares := func(t op.Tensor) bool { return op.Overlap(t.Raw, into[i].Raw) }
		if into[i].IsRowMajor() && !slices.ContainsFunc(into[:i], shares) && !slices.ContainsFunc(into[i+1:], shares) &&
			!slices.ContainsFunc(p.inputs, func(in *input) bool { return shares(in.bound) }) {
			v.host = into[i].Raw[:v.bytes]
			continue
		}
		if v.own == nil {
			v.own = op.Allocate(v.bytes)
		}
		v.host = v.own
	}
}

func (p *program) runOnHost(stage *stage) error {
	for _, s := range stage.steps {
		if err := s.run(); err != nil {
			return err
		}
	}
	return nil
}

func (p *program) runOnDevice(stage *stage) error {
	for _, s := range stage.steps {
		if err := s.checkInputs(stage); err != nil {
			return err
		}
	}
	for _, b := range stage.uploads {
		if err := p.workspace.Upload(b.ptr, b.host); err != nil {
			return err
		}
	}
	results := make([][]byte, len(stage.downloads))
	for i, b := range stage.downloads {
		results[i] = b.host
	}
	for _, s := range stage.steps {
		for i := 0; s.update && i < len(s.out); i++ {
			s.out[i].input.ahead = true
		}
	}
	return stage.program.Run(results)
}

// checkInputs lets a kernel refuse those of its inputs that come from the host.
func (s *step) checkInputs(stage *stage) error {
	fromHost := func() []op.Tensor {
		in := make([]op.Tensor, len(s.in))
		for i, v := range s.in {
			if v.maker == nil && !v.isState() || slices.Contains(stage.uploads, v.buffer) {
				in[i] = v.In(v.host)
			}
		}
		return in
	}
	switch k := s.kernel.(type) {
	case op.InputChecker:
		return k.CheckInputs(fromHost())
	case op.IndexUser:
		if indices := fromHost()[1]; !indices.Absent() {
			return k.CheckIndices(indices, formsOf(s.in))
		}
	}
	return nil
}
