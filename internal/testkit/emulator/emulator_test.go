//go:build cuda && emulator

package emulator_test

import (
	"fmt"
	"slices"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorgonia.org/cu"

	"github.com/gorgonia-spatial/spatial/internal/testkit/cudatest"
	"github.com/gorgonia-spatial/spatial/internal/testkit/emulator"
)

// load finds a kernel of cuda/emulator/selftest.cu.
func load(t *testing.T, name string) cu.Function {
	t.Helper()
	module, err := cu.LoadData(fmt.Sprintf(".entry %s(.param .u64 out, .param .u64 n)", name))
	require.NoError(t, err)
	function, err := module.Function(name)
	require.NoError(t, err)
	return function
}

func arguments(words ...uintptr) []unsafe.Pointer {
	pointers := make([]unsafe.Pointer, len(words))
	for i := range words {
		pointers[i] = unsafe.Pointer(&words[i])
	}
	return pointers
}

// run launches a kernel on so many zeroed words, and returns them.
func run(t *testing.T, name string, blocks, threads, words, n int) ([]uint32, error) {
	t.Helper()
	d := cudatest.Open(t)
	out := cudatest.Of(d, make([]uint32, words), words)
	if err := load(t, name).LaunchAndSync(blocks, 1, 1, threads, 1, 1, 0, cu.NoStream, arguments(out.Ptr.Uintptr(), uintptr(n))); err != nil {
		return nil, err
	}
	return cudatest.Download(d, out), nil
}

func result(t *testing.T, name string, blocks, threads, words, n int) []uint32 {
	t.Helper()
	out, err := run(t, name, blocks, threads, words, n)
	require.NoError(t, err)
	return out
}

func TestTheOrderIsShuffledByTheSeed(t *testing.T) {
	order := func(seed uint64, blocks, threads int) []uint32 {
		emulator.Seed(seed)
		return result(t, "order", blocks, threads, 1+blocks*threads, 0)[1:]
	}
	for _, c := range [][2]int{{1, 64}, {64, 1}} {
		first := order(1, c[0], c[1])
		assert.Len(t, slices.Compact(slices.Sorted(slices.Values(first))), 64)
		assert.Equal(t, first, order(1, c[0], c[1]))
		assert.NotEqual(t, first, order(2, c[0], c[1]))
	}
}

func TestOnlyAtomicsLoseNoUpdates(t *testing.T) {
	assert.EqualValues(t, 1024, result(t, "add_atomically", 4, 256, 1, 0)[0])
	assert.Less(t, result(t, "add_plainly", 4, 256, 1, 0)[0], uint32(1024))
}

func TestWarpsExchangeValues(t *testing.T) {
	out := result(t, "exchange", 1, 64, 5*64, 0)
	for thread, want := range map[int][]uint32{
		1:  {3, 5, 1, 0, 0xaa},
		30: {3, 30, 26, 31, 0x55555555},
		33: {35, 37, 33, 32, 0},
	} {
		assert.Equal(t, want, out[5*thread:][:5], "thread %d", thread)
	}
}

func TestABarrierOrdersSharedMemory(t *testing.T) {
	assert.Equal(t, []uint32{3, 2, 1, 0}, result(t, "reverse", 1, 4, 4, 1))
}

func TestFaultsAreCaught(t *testing.T) {
	for _, c := range []struct {
		kernel             string
		blocks, threads, n int
		code               error
		text               string
	}{
		{"reverse", 1, 4, 0, cu.LaunchFailed, "race in shared memory"},
		{"stale_shared", 2, 1, 0, cu.LaunchFailed, "this block has not written"},
		{"partial_barrier", 1, 64, 63, cu.LaunchFailed, "deadlock at a __syncthreads"},
		{"partial_vote", 1, 32, 0, cu.LaunchFailed, "deadlock"},
		{"read_at", 1, 1, 16, cu.IllegalAddress, "read of 4 bytes at offset 16, outside an allocation of 16"},
		{"read_at", 1, 1, -4, cu.IllegalAddress, "at offset -4"},
		{"read_at", 1, 1, 1 << 44, cu.IllegalAddress, "not device memory"},
		{"read_at", 1, 1, 2, cu.MisalignedAddress, "misaligned read"},
		{"write_at", 1, 1, 4, cu.IllegalAddress, "write of 4 bytes at offset 16"},
		{"write_at", 1, 1025, 0, cu.InvalidValue, "the block is empty or too large"},
		{"write_at", 0, 1, 0, cu.InvalidValue, "the grid is empty or too large"},
	} {
		_, err := run(t, c.kernel, c.blocks, c.threads, 4, c.n)
		assert.ErrorIs(t, err, c.code, c.text)
		assert.Contains(t, emulator.LastFault(), c.text)
	}
}

func TestLaunchesAreChecked(t *testing.T) {
	d := cudatest.Open(t)
	f, out, host := load(t, "write_at"), d.Alloc(4).Uintptr(), new(uint32)
	freed, err := cu.MemAlloc(4)
	require.NoError(t, err)
	require.NoError(t, cu.MemFree(freed))
	refused := func(text string, err error) {
		t.Helper()
		assert.Error(t, err, text)
		assert.Contains(t, emulator.LastFault(), text)
	}
	launch := func(words ...uintptr) error { return f.Launch(1, 1, 1, 1, 1, 1, 0, cu.NoStream, arguments(words...)) }
	refused("argument 0 of write_at is not device memory", launch(uintptr(unsafe.Pointer(host)), 0))
	refused("takes 2 arguments and got 1", launch(out))
	refused("argument 0 of write_at is not device memory", launch(freed.Uintptr(), 0))
	refused("the grid is empty or too large", f.Launch(1, 65536, 1, 1, 1, 1, 0, cu.NoStream, arguments(out, 0)))
	refused("too much shared memory", f.Launch(1, 1, 1, 1, 1, 1, 49<<10, cu.NoStream, arguments(out, 0)))
	refused("outside an allocation of 4", cu.MemcpyHtoD(cu.DevicePtr(out), unsafe.Pointer(new(uint64)), 8))

	for ptx, text := range map[string]string{
		".entry unknown(.param .u64 a)":                 "unknown is in the PTX and not in the source",
		".entry write_at(.param .u64 a)":                "has 1 parameters in the PTX and 2 in the source",
		".entry write_at(.param .u64 a, .param .f64 b)": "parameter 1 of write_at is .f64 in the PTX",
	} {
		_, err := cu.LoadData(ptx)
		refused(text, err)
	}
	_, err = d.Module.Function("write_at")
	refused("write_at is not in the PTX", err)
}

func TestFreshMemoryHoldsGarbage(t *testing.T) {
	d := cudatest.Open(t)
	assert.NotContains(t, cudatest.Download(d, cudatest.Fresh[uint32](d, 100)), uint32(0))
}

func TestWorkIsDoneOnlyWhenItIsWaitedFor(t *testing.T) {
	cudatest.Open(t)
	ptr, err := cu.MemAllocManaged(4, cu.AttachGlobal)
	require.NoError(t, err)
	word := *(**uint32)(unsafe.Pointer(&ptr))
	counts := emulator.Count(func() {
		require.NoError(t, load(t, "write_at").Launch(1, 1, 1, 1, 1, 1, 0, cu.NoStream, arguments(ptr.Uintptr(), 0)))
		assert.NotEqualValues(t, 1, *word)
		require.NoError(t, cu.Synchronize())
		assert.EqualValues(t, 1, *word)
	})
	assert.Equal(t, emulator.Counts{Launches: 1, Waits: 1}, counts)
}
