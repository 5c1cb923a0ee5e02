package plan

import (
	"sync"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
)

// Shared lends working memory on the host to the runs of several plans. It holds as much as
// the most runs at one time have needed. Its zero value is ready, for any number of goroutines.
type Shared struct {
	lock sync.Mutex
	idle [][]byte
}

func (s *Shared) borrow(bytes int) (memory []byte) {
	s.lock.Lock()
	if last := len(s.idle) - 1; last >= 0 {
		memory, s.idle[last] = s.idle[last], nil
		s.idle = s.idle[:last]
	}
	s.lock.Unlock()
	if len(memory) < bytes {
		return op.Allocate(bytes)
	}
	return memory
}

func (s *Shared) giveBack(memory []byte) {
	s.lock.Lock()
	defer s.lock.Unlock()
	s.idle = append(s.idle, memory)
}

// forget drops the plan's hold on the memory of a run, so that an idle plan is small.
func (p *Plan) forget() {
	p.arena.host = nil
	for _, v := range p.results {
		v.host, v.own = nil, nil
	}
	for _, in := range p.inputs {
		if !in.state {
			in.bound, in.host = op.Tensor{}, nil
		}
	}
	clear(p.memories)
	for _, stage := range p.stages {
		for _, s := range stage.steps {
			for _, tensors := range [][]op.Tensor{s.onHost.In, s.onHost.Out} {
				for i := range tensors {
					tensors[i].Raw = nil
				}
			}
		}
	}
}
