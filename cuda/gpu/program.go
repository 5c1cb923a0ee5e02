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
// them as a CUDA graph, and from then on it replays that.
type program struct {
	Queue
	launches []device.Launch
	results  []device.Span

	pinned *byte
	staged [][]byte // for each result its part of that, or nil
	runs   int
	graph  handle
}

func (w *workspace) Prepare(launches []device.Launch, results []device.Span) (device.Program, error) {
	p := &program{Queue: w.Queue, launches: launches, results: results, staged: make([][]byte, len(results))}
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

func (p *program) Run(results [][]byte) error {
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
		if err := p.device.kernels.launch(l, p.stream); err != nil {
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

func (p *program) release() (err error) {
	if p.graph != 0 {
		err = cu.graphExecDestroy(p.graph).of("destroying a graph")
	}
	if p.pinned != nil {
		err = cmp.Or(err, cu.memFreeHost(p.pinned).of("freeing pinned memory"))
	}
	return err
}
