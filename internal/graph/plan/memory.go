package plan

import (
	"fmt"
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/ints"
)

// lifetimes records when each buffer is first and last used, on the host or on the device.
type lifetimes struct {
	buffers     []*buffer // in the order of their first use
	first, last map[*buffer]int
}

func (l *lifetimes) use(b *buffer, now int) {
	if l.first == nil {
		l.first, l.last = map[*buffer]int{}, map[*buffer]int{}
	}
	if _, seen := l.first[b]; !seen {
		l.buffers, l.first[b] = append(l.buffers, b), now
	}
	l.last[b] = now
}

// A slot is memory that buffers take in turn.
type slot struct {
	bytes   int
	buffers []*buffer
}

// slots gives each buffer the free slot that is nearest to its size, or else a new one.
// Those that share returns false for keep a slot to themselves.
func (l *lifetimes) slots(share func(*buffer) bool) (shared, single []*slot) {
	var free []*slot // by size
	place := func(bytes int) int {
		i, _ := slices.BinarySearchFunc(free, bytes, func(s *slot, bytes int) int { return s.bytes - bytes })
		return i
	}
	busy, now := map[int][]*slot{}, 0 // by their last use
	for _, b := range l.buffers {
		if !share(b) {
			single = append(single, &slot{bytes: b.bytes, buffers: []*buffer{b}})
			continue
		}
		for ; now < l.first[b]; now++ {
			for _, s := range busy[now] {
				free = slices.Insert(free, place(s.bytes), s)
			}
		}
		if len(free) == 0 {
			free = append(free, new(slot))
			shared = append(shared, free[0])
		}
		i := place(b.bytes)
		if i == len(free) || i > 0 && b.bytes-free[i-1].bytes < free[i].bytes-b.bytes {
			i--
		}
		s := free[i]
		s.bytes, s.buffers = max(s.bytes, b.bytes), append(s.buffers, b)
		free, busy[l.last[b]] = slices.Delete(free, i, i+1), append(busy[l.last[b]], s)
	}
	return shared, single
}

func (p *Plan) lifetimes() (host, dev *lifetimes, err error) {
	host, dev = new(lifetimes), new(lifetimes)
	now := 0
	copying := func(buffers []*buffer) {
		now++
		for _, b := range buffers {
			host.use(b, now)
			dev.use(b, now)
		}
	}
	for _, stage := range p.stages {
		copying(stage.uploads)
		for _, s := range stage.steps {
			side := host
			if stage.onDevice {
				side = dev
				if s.needs.Err != nil {
					return nil, nil, fmt.Errorf("%s: %w", s.name, s.needs.Err)
				}
				if bytes := s.needs.Scratch; bytes > 0 {
					s.scratch = []value{{op.Bytes(bytes), &buffer{bytes: bytes, maker: s}}}
				}
			}
			now++
			for _, values := range [][]value{s.in, s.out, s.scratch} {
				for _, v := range values {
					if !v.Absent() {
						root, _ := v.root()
						side.use(root, now)
					}
				}
			}
		}
		copying(stage.downloads)
	}
	return host, dev, nil
}

// allocate gives memory to all but the inputs and results on the host, which have theirs
// anew in each run.
func (p *Plan) allocate() error {
	host, dev, err := p.lifetimes()
	if err != nil {
		return err
	}
	for _, stage := range p.stages {
		if err := stage.pack(p.workspace); err != nil {
			return err
		}
	}
	dev.buffers = slices.DeleteFunc(dev.buffers, func(b *buffer) bool { return b.ptr != 0 })
	shared, single := dev.slots(func(b *buffer) bool { return b.maker != nil })
	for _, s := range append(shared, single...) {
		ptr, err := p.workspace.Alloc(s.bytes)
		if err != nil {
			return err
		}
		for _, b := range s.buffers {
			b.ptr = ptr
		}
		if b := s.buffers[0]; b.constant {
			if err := p.workspace.Upload(ptr, b.host); err != nil {
				return err
			}
		}
	}

	isResult := p.resultBuffers()
	shared, _ = host.slots(func(b *buffer) bool { return b.maker != nil && !isResult[b] })
	for _, s := range shared {
		const cacheLine = 64
		for _, b := range s.buffers {
			b.within, b.offset = p.arena, p.arena.bytes
		}
		p.arena.bytes += ints.RoundUp(s.bytes, cacheLine)
	}
	if p.options.Shared == nil {
		p.arena.host = op.Allocate(p.arena.bytes)
	}
	return nil
}

// prepareLaunches makes a program of each stage's launches, now that buffers have addresses.
func (p *Plan) prepareLaunches() (err error) {
	for _, stage := range p.stages {
		if !stage.onDevice {
			continue
		}
		spans := make([]device.Span, len(stage.downloads))
		for i, b := range stage.downloads {
			spans[i] = device.Span{Ptr: b.ptr, Bytes: b.bytes}
		}
		if stage.program, err = p.workspace.Prepare(stage.launch, spans); err != nil {
			return err
		}
	}
	return nil
}

func (stage *stage) launch(q device.Queue) error {
	for _, s := range stage.steps {
		if err := s.launch(q); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
	}
	return nil
}
