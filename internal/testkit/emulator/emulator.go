//go:build emulator

// Package emulator lets tests question the emulated driver in cuda/emulator.
// The build tag emulator marks the tests that do, which a GPU could not run.
// It needs neither cgo nor the tag cuda, only the driver in LD_LIBRARY_PATH.
package emulator

import (
	"bytes"
	"fmt"
	"sync"

	"github.com/ebitengine/purego"
)

// Counts are calls to the driver. A captured call is not counted until its graph is
// launched, and is then counted at every launch.
type Counts struct {
	Launches, GraphLaunches                   int
	Uploads, Downloads, DeviceCopies, Memsets int
	// Waits are the synchronisations, the frees, and the asynchronous downloads to
	// pageable memory. A copy that blocks by its name is not counted again here.
	Waits       int
	Allocations int // of device or pinned memory
}

// Resources are what a program has taken from the driver and not given back.
type Resources struct {
	Bytes, PinnedBytes                         int
	Modules, Streams, Events, Graphs, Contexts int // a graph and its executable form are two
}

// state is emulator_counts of counts.h.
type state struct {
	launches, graphLaunches, uploads, downloads, deviceCopies, memsets, waits, allocations int
	uploadedBytes, downloadedBytes                                                         int
	bytes, modules, pinnedBytes, streams, events, graphs, contexts                         int
}

type probes struct {
	readCounts func(*state)
	readFault  func(message *byte, size uintptr)
	seed       func(uint64)

	startProfile func(mostBlocks int)
	endProfile   func(*Profile)
}

// driver finds the library that the program has loaded or will load.
var driver = sync.OnceValue(func() (p probes) {
	library, err := purego.Dlopen("libcuda.so.1", purego.RTLD_LAZY)
	if err == nil {
		_, err = purego.Dlsym(library, "emulator_read_counts")
	}
	if err != nil {
		panic(fmt.Sprintf("the tag emulator needs `make emulator`, and out/emulator in LD_LIBRARY_PATH: %v", err))
	}
	purego.RegisterLibFunc(&p.readCounts, library, "emulator_read_counts")
	purego.RegisterLibFunc(&p.readFault, library, "emulator_read_fault")
	purego.RegisterLibFunc(&p.seed, library, "emulator_seed")
	purego.RegisterLibFunc(&p.startProfile, library, "emulator_start_profile")
	purego.RegisterLibFunc(&p.endProfile, library, "emulator_end_profile")
	return p
})

func read() (s state) {
	driver().readCounts(&s)
	return s
}

// Count returns the calls that are made while f runs.
func Count(f func()) Counts {
	a := read()
	f()
	b := read()
	return Counts{
		Launches: b.launches - a.launches, GraphLaunches: b.graphLaunches - a.graphLaunches,
		Uploads: b.uploads - a.uploads, Downloads: b.downloads - a.downloads,
		DeviceCopies: b.deviceCopies - a.deviceCopies, Memsets: b.memsets - a.memsets,
		Waits: b.waits - a.waits, Allocations: b.allocations - a.allocations,
	}
}

// Traffic returns the bytes that are copied to and from the device while f runs.
func Traffic(f func()) (uploaded, downloaded int) {
	a := read()
	f()
	b := read()
	return b.uploadedBytes - a.uploadedBytes, b.downloadedBytes - a.downloadedBytes
}

// Live returns the bytes that are allocated and the modules that are loaded.
func Live() (bytes, modules int) {
	s := read()
	return s.bytes, s.modules
}

// Held returns everything that can leak. Destroying a context frees all but its graphs,
// so a test for leaks keeps the context alive.
func Held() Resources {
	s := read()
	return Resources{
		Bytes: s.bytes, PinnedBytes: s.pinnedBytes,
		Modules: s.modules, Streams: s.streams, Events: s.events, Graphs: s.graphs, Contexts: s.contexts,
	}
}

// LastFault returns the reason for the driver's latest error.
func LastFault() string {
	message := make([]byte, 1024)
	driver().readFault(&message[0], uintptr(len(message)))
	return string(message[:bytes.IndexByte(message, 0)])
}

// Seed restarts the draws that order threads and blocks and fill fresh memory.
func Seed(seed uint64) { driver().seed(seed) }

// A Profile is what some blocks executed. An instruction of the PTX counts once for a warp.
// It is emulator_profile of counts.h.
type Profile struct {
	_                                            int
	Blocks, Instructions, MultiplyAdds, Barriers int
	LongestWarp                                  int
}

// Sample profiles the launches that f waits for. Of each it runs at most so many blocks,
// from the middles of equal shares.
func Sample(blocks int, f func()) (p Profile) {
	driver().startProfile(blocks)
	defer driver().endProfile(&p)
	f()
	return p
}
