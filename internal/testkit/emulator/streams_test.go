//go:build emulator

package emulator_test

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gorgonia-spatial/spatial/internal/testkit/emulator"
)

func TestLaunchCountsArgumentsInGoMemory(t *testing.T) {
	s := open(t)
	for _, n := range []int{0, 1, 3, 4} {
		assert.Equal(t, "INVALID_VALUE", s.launch(s.stream, make([]uintptr, n)...), "%d arguments", n)
	}
	s.set(s.stream, 2)
	assert.Equal(t, [4]uint32{2: 1}, s.read(s.stream))
}

// What malloc left after package cu's pointers may point at the next words.
func TestLaunchIgnoresWhatFollowsUnmarkedArguments(t *testing.T) {
	s := open(t)
	for stale := range 4 {
		assert.Empty(t, s.launchUnmarked(s.stream, append([]uintptr{s.words, uintptr(stale)}, make([]uintptr, stale)...)...))
	}
	assert.Equal(t, [4]uint32{1, 1, 1, 1}, s.read(s.stream))
}

func TestPinnedMemoryIsTouchedWhenTheWorkRuns(t *testing.T) {
	s := open(t)
	counts := emulator.Count(func() {
		s.do("cuMemcpyHtoDAsync_v2", s.words, s.pinned, 4, s.stream)
		s.do("cuMemsetD32Async", s.words+4, 9, 1, s.stream)
		s.do("cuMemsetD8Async", s.words+8, 1, 2, s.stream)
		s.do("cuMemcpyDtoDAsync_v2", s.words+12, s.words, 4, s.stream)
		s.do("cuMemcpyDtoHAsync_v2", s.pinned, s.words, 16, s.stream)
		s.pinned[0] = 7
		assert.Equal(t, [4]uint32{7}, *s.pinned)
		s.do("cuStreamSynchronize", s.stream)
	})
	assert.Equal(t, [4]uint32{7, 9, 0x101, 7}, *s.pinned)
	assert.Equal(t, emulator.Counts{Uploads: 1, Memsets: 2, DeviceCopies: 1, Downloads: 1, Waits: 1}, counts)
	s.fails("INVALID_VALUE", "cuMemcpyHtoDAsync_v2", s.words, &s.pinned[1], 16, s.stream)
	s.fails("INVALID_VALUE", "cuMemsetD32Async", s.words+2, 0, 1, s.stream)
	s.fails("INVALID_VALUE", "cuMemsetD32Async", s.words, 0, 5, s.stream)
}

func TestPageableMemoryIsReadLateAndWrittenAtOnce(t *testing.T) {
	s := open(t)
	var counts emulator.Counts
	up, down := emulator.Traffic(func() {
		counts = emulator.Count(func() {
			host := []uint32{5, 6}
			s.do("cuMemcpyHtoDAsync_v2", s.words, host, 8, s.stream)
			host[0] = 7
			assert.Equal(t, [4]uint32{7, 6}, s.read(s.stream))
			runtime.KeepAlive(host)
		})
	})
	assert.Equal(t, emulator.Counts{Uploads: 1, Downloads: 1, Waits: 1}, counts)
	assert.Equal(t, []int{8, 16}, []int{up, down})

	s.do("cuMemcpyHtoD_v2", s.words, []uint32{1}, 4)
	assert.Equal(t, [4]uint32{7, 6}, s.read(s.stream), "the copy is only staged")
	assert.Equal(t, [4]uint32{1, 6}, s.read(legacy))
}

func TestStreamsAreOrderedOnlyAsPromised(t *testing.T) {
	s := open(t)
	other, event := s.create("cuStreamCreate", 1), s.create("cuEventCreate", 0)
	s.set(s.stream, 0)
	s.do("cuEventRecord", event, s.stream)
	s.set(s.stream, 1)
	assert.Zero(t, s.read(other))
	assert.Zero(t, s.read(legacy))
	s.do("cuStreamWaitEvent", other, event, 0)
	assert.Equal(t, [4]uint32{1}, s.read(other))

	s.set(perThread, 2)
	assert.Empty(t, s.elsewhere("cuStreamSynchronize", perThread))
	assert.Equal(t, [4]uint32{1}, s.read(other))
	assert.Equal(t, [4]uint32{1, 0, 1}, s.read(0))

	s.fails("NOT_READY", "cuStreamQuery", s.stream)
	s.do("cuStreamQuery", s.stream)
	assert.Equal(t, [4]uint32{1, 1, 1}, s.read(other))
}

func TestEventsKeepTime(t *testing.T) {
	s := open(t)
	start, end, untimed := s.create("cuEventCreate", 0), s.create("cuEventCreate", 0), s.create("cuEventCreate", 2)
	var ms float32
	s.fails("INVALID_HANDLE", "cuEventElapsedTime", &ms, start, end)
	s.do("cuEventRecord", start, s.stream)
	s.do("cuEventRecord", untimed, s.stream)
	s.set(s.stream, 0)
	s.do("cuEventRecord", end, s.stream)
	s.fails("NOT_READY", "cuEventElapsedTime_v2", &ms, start, end)
	s.do("cuEventSynchronize", end)
	s.do("cuEventElapsedTime_v2", &ms, start, end)
	assert.Positive(t, ms)
	s.fails("INVALID_HANDLE", "cuEventElapsedTime", &ms, start, untimed)
}

func (s *session) endCapture() (graph, executable uintptr) {
	s.Helper()
	s.do("cuStreamEndCapture", s.stream, &graph)
	return graph, s.create("cuGraphInstantiateWithFlags", graph, 0)
}

func TestGraphKeepsArgumentsAndAddresses(t *testing.T) {
	s := open(t)
	held := emulator.Held()
	assert.Zero(t, emulator.Count(func() {
		s.do("cuStreamBeginCapture_v2", s.stream, global)
		s.do("cuMemsetD32Async", s.words, 0, 4, s.stream)
		s.do("cuMemcpyHtoDAsync_v2", s.words+4, s.pinned, 4, s.stream)
		s.set(s.stream, 3)
		s.do("cuMemcpyDtoHAsync_v2", s.pinned, s.words, 16, s.stream)
	}))
	graph, executable := s.endCapture()
	assert.Equal(t, held.Graphs+2, emulator.Held().Graphs)
	s.do("cuGraphDestroy", graph)
	assert.Zero(t, s.read(s.stream))
	for i := range uint32(2) {
		s.pinned[0] = 5 + i
		assert.Equal(t, emulator.Counts{GraphLaunches: 1, Memsets: 1, Uploads: 1, Launches: 1, Downloads: 1},
			emulator.Count(func() { s.do("cuGraphLaunch", executable, s.stream) }))
		s.do("cuStreamSynchronize", s.stream)
		assert.Equal(t, [4]uint32{0, 5 + i, 0, 1}, *s.pinned)
	}

	s.do("cuMemFreeHost", s.pinned)
	s.do("cuGraphLaunch", executable, s.stream)
	s.fails("ILLEGAL_ADDRESS", "cuStreamSynchronize", s.stream)
	s.do("cuGraphExecDestroy", executable)
	held.PinnedBytes -= 16
	assert.Equal(t, held, emulator.Held())
}

func TestCaptureModesForbidUnsafeCalls(t *testing.T) {
	const forbidden = "STREAM_CAPTURE_UNSUPPORTED"
	for mode, want := range map[int][2]string{global: {forbidden, forbidden}, threadLocal: {forbidden, ""}, relaxed: {"", ""}} {
		s := open(t)
		for i, on := range []func(string, ...any) string{call, s.elsewhere} {
			s.do("cuStreamBeginCapture_v2", s.stream, mode)
			assert.Equal(t, want[i], on("cuMemAlloc_v2", new(uintptr), 4), "mode %d, thread %d", mode, i)
			var status int32
			s.do("cuStreamIsCapturing", s.stream, &status)
			if want[i] == "" {
				assert.EqualValues(t, 1, status)
				s.endCapture()
				continue
			}
			assert.EqualValues(t, 2, status)
			assert.Equal(t, "STREAM_CAPTURE_INVALIDATED", s.launch(s.stream, s.words, 0))
			s.fails("STREAM_CAPTURE_INVALIDATED", "cuStreamEndCapture", s.stream, new(uintptr))
		}
	}
}

func TestCaptureRefusesWhatConflictsInAnyMode(t *testing.T) {
	s := open(t)
	stream, inside, outside := s.create("cuStreamCreate", 0), s.create("cuEventCreate", 0), s.create("cuEventCreate", 0)
	s.do("cuEventRecord", outside, stream)
	for _, c := range []struct {
		want, name string
		args       []any
	}{
		{"STREAM_CAPTURE_UNSUPPORTED", "cuStreamSynchronize", []any{stream}},
		{"STREAM_CAPTURE_UNSUPPORTED", "cuStreamQuery", []any{stream}},
		{"STREAM_CAPTURE_UNSUPPORTED", "cuCtxSynchronize", nil},
		{"STREAM_CAPTURE_IMPLICIT", "cuMemcpyDtoH_v2", []any{s.pinned, s.words, 4}},
		{"STREAM_CAPTURE_ISOLATION", "cuStreamWaitEvent", []any{stream, outside, 0}},
		{"CAPTURED_EVENT", "cuEventSynchronize", []any{inside}},
	} {
		s.do("cuStreamBeginCapture_v2", stream, relaxed)
		s.do("cuEventRecord", inside, stream)
		s.fails(c.want, c.name, c.args...)
		s.fails("STREAM_CAPTURE_INVALIDATED", "cuStreamEndCapture", stream, new(uintptr))
	}
	s.fails("STREAM_CAPTURE_UNSUPPORTED", "cuStreamBeginCapture_v2", legacy, relaxed)
	s.do("cuStreamBeginCapture_v2", stream, threadLocal)
	s.fails("ILLEGAL_STATE", "cuStreamBeginCapture_v2", stream, threadLocal)
	assert.Equal(t, "STREAM_CAPTURE_WRONG_THREAD", s.elsewhere("cuStreamEndCapture", stream, new(uintptr)))
}

func TestCaptureForksAndJoins(t *testing.T) {
	s := open(t)
	other, event := s.create("cuStreamCreate", 1), s.create("cuEventCreate", 0)
	fork := func() {
		s.do("cuStreamBeginCapture_v2", s.stream, global)
		s.do("cuEventRecord", event, s.stream)
		s.do("cuStreamWaitEvent", other, event, 0)
		s.set(other, 1)
	}
	fork()
	s.fails("STREAM_CAPTURE_UNJOINED", "cuStreamEndCapture", s.stream, new(uintptr))
	fork()
	s.do("cuEventRecord", event, other)
	s.do("cuStreamWaitEvent", s.stream, event, 0)
	_, executable := s.endCapture()
	s.do("cuGraphLaunch", executable, s.stream)
	assert.Equal(t, [4]uint32{1: 1}, s.read(s.stream))
	s.do("cuModuleUnload", s.module)
	s.fails("INVALID_HANDLE", "cuGraphLaunch", executable, s.stream)
}
