package gpu

import (
	"cmp"
	"fmt"
	"unsafe"

	"github.com/gorgonia-spatial/spatial/internal/device"
)

// mostPinned is the largest result that comes back through pinned memory. Such a copy
// does not block, and can be part of a graph. A larger one goes straight to its place.
const mostPinned = 4 << 20

// A program makes its launches one by one on its first run. On its second it records
// them as a CUDA graph, and from then on it replays that. It starts again when
// the device has been switched to or from deterministic sums.
type program struct {
	*workspace
	plan    func(device.Queue) error
	results []device.Span

	launches      device.Launches
	deterministic bool       // what they were listed for
	lent          device.Ptr // the memory of their sums, if they have any

	pinned *byte
	staged [][]byte // for each result its part of that, or nil
	runs   int
	graph  handle
}

func (w *workspace) Prepare(plan func(device.Queue) error, results []device.Span) (device.Program, error) {
	p := &program{workspace: w, plan: plan, results: results, staged: make([][]byte, len(results))}
	if err := p.list(w.device.deterministic.Load()); err != nil {
		return nil, err
	}
	total := 0
	for _, r := range results {
		if r.Bytes <= mostPinned {
			total += r.Bytes
		}
	}
	return p, w.device.do(func() error {
		w.programs = append(w.programs, p)
		if total == 0 {
			return nil
		}
		if err := cu.memHostAlloc(&p.pinned, total, 0).of("pinning memory on the host"); err != nil {
			return err
		}
		rest := unsafe.Slice(p.pinned, total)
		for i, r := range results {
			if r.Bytes <= mostPinned {
				p.staged[i], rest = rest[:r.Bytes], rest[r.Bytes:]
			}
		}
		return nil
	})
}

// list lists the launches, and drops any recording of earlier ones.
func (p *program) list(deterministic bool) error {
	var launches device.Launches
	var needed int
	q := device.Queue{Launcher: &launches}
	if deterministic {
		q.Lend = func(bytes int, use func(device.Ptr) error) error {
			if needed = max(needed, bytes); bytes > p.sums.bytes {
				return nil
			}
			return use(p.sums.ptr)
		}
	}
	if err := p.plan(q); err != nil {
		return err
	}
	if needed > p.sums.bytes {
		if err := p.device.do(func() error { return p.sums.grow(needed) }); err != nil {
			return err
		}
		return p.list(deterministic)
	}
	p.launches, p.deterministic, p.lent, p.runs = launches, deterministic, 0, 0
	if needed > 0 {
		p.lent = p.sums.ptr
	}
	return p.device.do(p.dropGraph)
}

func (p *program) Run(results [][]byte) error {
	// Another program of the workspace may have moved the sums, to make room for its own.
	if now := p.device.deterministic.Load(); now != p.deterministic || p.lent != 0 && p.lent != p.sums.ptr {
		if err := p.list(now); err != nil {
			return err
		}
	}
	if p.runs++; p.runs == 2 {
		// Another library can spoil a recording. The launches then stay single.
		_ = p.device.doAlone(p.record)
	}
	return p.device.do(func() error {
		if err := p.start(); err != nil {
			return err
		}
		for i, r := range p.results {
			if p.staged[i] == nil {
				if err := p.startDownload(results[i], r.Ptr); err != nil {
					return err
				}
			}
		}
		if err := p.wait(); err != nil {
			return err
		}
		for i, staged := range p.staged {
			copy(results[i], staged)
		}
		return nil
	})
}

// start puts the launches and the small downloads on the stream.
func (p *program) start() error {
	if p.graph != 0 {
		return cu.graphLaunch(p.graph, p.stream).of("replaying the launches")
	}
	for _, l := range p.launches {
		if err := p.launch(l); err != nil {
			return fmt.Errorf("launching %s: %w", l.Kernel, err)
		}
	}
	for i, staged := range p.staged {
		if err := p.startDownload(staged, p.results[i].Ptr); err != nil {
			return err
		}
	}
	return nil
}

func (p *program) record() error {
	if err := cu.beginCapture(p.stream, relaxedCapture).of("recording"); err != nil {
		return err
	}
	var recording, graph handle
	err := cmp.Or(p.start(), cu.endCapture(p.stream, &recording).of("recording"))
	if recording != 0 {
		defer cu.graphDestroy(recording)
	}
	if err == nil {
		err = cu.graphInstantiate(&graph, recording, 0).of("recording")
	}
	if err == nil {
		p.graph = graph
	}
	return err
}

func (p *program) dropGraph() error {
	graph := p.graph
	if p.graph = 0; graph == 0 {
		return nil
	}
	return cu.graphExecDestroy(graph).of("destroying a graph")
}

func (p *program) release() error {
	err := p.dropGraph()
	if p.pinned != nil {
		err = cmp.Or(err, cu.memFreeHost(p.pinned).of("freeing pinned memory"))
	}
	return err
}
