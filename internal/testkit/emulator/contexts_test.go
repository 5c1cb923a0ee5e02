//go:build emulator

package emulator_test

import (
	"runtime"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"

	"github.com/gorgonia-spatial/spatial/internal/testkit/emulator"
)

func TestContextsFormAStackOnEachThread(t *testing.T) {
	s := open(t)
	a := s.create("cuCtxCreate_v2", 0, 0)
	b := s.create("cuCtxCreate_v2", 0, 0)
	assert.Equal(t, b, s.create("cuCtxGetCurrent"))
	s.fails("INVALID_HANDLE", "cuStreamSynchronize", s.stream)
	s.do("cuCtxSetCurrent", 0)
	assert.Equal(t, a, s.create("cuCtxGetCurrent"), "a null pops")
	s.do("cuCtxSetCurrent", b)
	s.do("cuCtxDestroy_v2", b)
	assert.Equal(t, s.context, s.create("cuCtxGetCurrent"), "b replaced a, and was popped")

	s.do("cuCtxPushCurrent_v2", a)
	assert.Empty(t, s.elsewhere("cuCtxDestroy_v2", a))
	s.fails("CONTEXT_IS_DESTROYED", "cuMemAlloc_v2", new(uintptr), 4)
	assert.Equal(t, a, s.create("cuCtxPopCurrent_v2"))
	s.fails("INVALID_CONTEXT", "cuCtxPushCurrent_v2", a)
	s.fails("INVALID_CONTEXT", "cuCtxDestroy_v2", s.context)
}

func TestPrimaryContextIsResetAtTheLastRelease(t *testing.T) {
	before := emulator.Held()
	s := open(t)
	held := emulator.Held()
	assert.Equal(t, emulator.Resources{
		Bytes: before.Bytes + 16, PinnedBytes: 16, Modules: before.Modules + 1, Streams: 1,
		Graphs: before.Graphs, Contexts: before.Contexts + 1,
	}, held)
	assert.Equal(t, s.context, s.create("cuDevicePrimaryCtxRetain", 0))
	s.do("cuDevicePrimaryCtxRelease_v2", 0)
	assert.Equal(t, held, emulator.Held())
	var start, size uintptr
	s.do("cuMemGetAddressRange_v2", &start, &size, s.words+15)
	assert.Equal(t, []uintptr{s.words, 16}, []uintptr{start, size})
	s.fails("NOT_FOUND", "cuMemGetAddressRange_v2", &start, &size, s.words+16)

	s.do("cuDevicePrimaryCtxRelease_v2", 0)
	assert.Equal(t, before, emulator.Held())
	active := int32(1)
	s.do("cuDevicePrimaryCtxGetState", 0, new(uint32), &active)
	assert.Zero(t, active)
	s.fails("CONTEXT_IS_DESTROYED", "cuCtxSynchronize")
	s.fails("INVALID_CONTEXT", "cuDevicePrimaryCtxRelease_v2", 0)
	s.create("cuDevicePrimaryCtxRetain", 0)
	s.fails("INVALID_HANDLE", "cuStreamSynchronize", s.stream)
}

func TestSettingsChangeTheDevice(t *testing.T) {
	s := open(t)
	ptx := []byte(".version 8.5\n.target sm_60\n.entry write_at(.param .u64 out, .param .u64 n)\x00")
	refused := func(want, text string) {
		const errorLog, errorLogSize = 5, 6
		log := make([]byte, 200)
		var pinner runtime.Pinner
		pinner.Pin(&log[0])
		defer pinner.Unpin()
		values := []uintptr{uintptr(unsafe.Pointer(&log[0])), uintptr(len(log))}
		s.fails(want, "cuModuleLoadDataEx", new(uintptr), ptx, 2, []int32{errorLog, errorLogSize}, values)
		assert.Contains(t, string(log[:values[1]]), text)
	}
	s.create("cuModuleLoadData", ptx)

	t.Setenv("SPATIAL_EMULATOR_CAPABILITY", "52")
	assert.EqualValues(t, 5, s.create("cuDeviceGetAttribute", 75, 0))
	assert.EqualValues(t, 2, s.create("cuDeviceGetAttribute", 76, 0))
	refused("INVALID_PTX", "the device is sm_52")

	t.Setenv("SPATIAL_EMULATOR_VERSION", "11080")
	assert.EqualValues(t, 11080, s.create("cuDriverGetVersion"))
	refused("UNSUPPORTED_PTX_VERSION", "knows up to 7.8")

	t.Setenv("SPATIAL_EMULATOR_MEMORY", "1000")
	assert.EqualValues(t, 1000, s.create("cuDeviceTotalMem_v2", 0))
	s.fails("OUT_OF_MEMORY", "cuMemAlloc_v2", new(uintptr), 990)

	t.Run("no device", func(t *testing.T) {
		t.Setenv("SPATIAL_EMULATOR_DEVICES", "0")
		assert.Equal(t, "NO_DEVICE", call("cuInit", 0))
	})
}

func TestFailedLaunchSpoilsTheContext(t *testing.T) {
	s := open(t)
	t.Setenv("SPATIAL_EMULATOR_FAIL_LAUNCH", "2")
	s.set(s.stream, 0)
	assert.Equal(t, [4]uint32{1}, s.read(s.stream))
	s.set(s.stream, 1)
	s.fails("LAUNCH_FAILED", "cuStreamSynchronize", s.stream)
	s.fails("LAUNCH_FAILED", "cuMemAlloc_v2", new(uintptr), 4)
}

// Gorgonia makes these calls without keeping to the thread that made the context.
func TestContextIsNotCurrentOnOtherThreads(t *testing.T) {
	s := open(t)
	context := s.create("cuCtxCreate_v2", 0, 0)
	memory := s.create("cuMemAlloc_v2", 4)
	assert.Equal(t, "INVALID_VALUE", s.elsewhere("cuMemFree_v2", memory))
	s.fails("INVALID_HANDLE", "cuModuleUnload", s.module)
	for s.create("cuCtxGetCurrent") != 0 { // ours, and what other tests left on this thread
		s.do("cuCtxPopCurrent_v2", 0)
	}
	s.fails("INVALID_CONTEXT", "cuMemGetInfo_v2", new(uintptr), new(uintptr))
	s.fails("INVALID_CONTEXT", "cuMemAllocManaged", new(uintptr), 4, 1)
	s.fails("INVALID_CONTEXT", "cuModuleLoadData", new(uintptr), []byte(".entry write_at(.param .u64 a, .param .u64 n)\x00"))
	s.do("cuCtxDestroy_v2", context)
	s.do("cuCtxPushCurrent_v2", s.context)
}
