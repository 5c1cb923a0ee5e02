//go:build cuda && emulator

package emulator_test

import (
	"math"
	"math/bits"
	"slices"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorgonia.org/cu"

	"github.com/gorgonia-spatial/spatial/internal/testkit/cudatest"
	"github.com/gorgonia-spatial/spatial/internal/testkit/emulator"
)

var probes string

// load finds a kernel of testdata/probes.cu.
func load(t *testing.T, name string) cu.Function {
	t.Helper()
	if probes == "" {
		probes = cudatest.Compile(t, "testdata/probes.cu")
	}
	module, err := cu.LoadData(probes)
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

func TestOrderIsShuffledByTheSeed(t *testing.T) {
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

func TestOrderedAccessesDoNotRace(t *testing.T) {
	assert.Equal(t, []uint32{1024}, result(t, "add_atomically", 4, 256, 1, 0))
	assert.Equal(t, []uint32{0x01010101}, result(t, "own_byte", 4, 1, 1, 1))
	assert.Equal(t, []uint32{2, 10, 5, 5}, result(t, "last_sums", 2, 1, 4, 1))
	assert.Equal(t, []uint32{1, 0, 3, 2}, result(t, "swap_in_warp", 1, 4, 4, 1))
}

func TestLanesProgressIndependently(t *testing.T) {
	assert.Equal(t, []uint32{40}, result(t, "take_turns", 1, 40, 1, 0))
}

func bitsOf(x float64) int { return int(math.Float32bits(float32(x))) }

func TestAtomicsFlushSubnormalsInGlobalMemoryAlone(t *testing.T) {
	const subnormal, normal = 0x007fffff, 0x00800000
	assert.Equal(t, []uint32{0, subnormal}, result(t, "add_subnormals", 1, 1, 2, subnormal))
	assert.Equal(t, []uint32{normal, normal}, result(t, "add_subnormals", 1, 1, 2, normal))
}

// The results are an int32 toward 0, the nearest uint32, the top of an int64 below, a half, and a float in [0,1].
func TestConversionsSaturate(t *testing.T) {
	const one, minus = 0x3f800000, 0xffffffff
	for x, want := range map[float64][]uint32{
		2.5:   {2, 2, 0, 0x4100, one},
		-1.5:  {minus, 0, minus, 0xbe00, 0},
		3e9:   {math.MaxInt32, 3e9, 0, 0x7c00, one},
		-1e30: {1 << 31, 0, 1 << 31, 0xfc00, 0},
		1e30:  {math.MaxInt32, math.MaxUint32, math.MaxInt32, 0x7c00, one},
	} {
		assert.Equal(t, want, result(t, "convert", 1, 1, 5, bitsOf(x)), x)
	}
	ofNaN := result(t, "convert", 1, 1, 5, bitsOf(math.NaN()))
	assert.Equal(t, []uint32{0, 0, 1 << 31, 0}, slices.Delete(ofNaN, 3, 4))
}

func TestIntegerInstructionsEqualGos(t *testing.T) {
	var a, b uint32 = 0xfedcbaff, 0x01230045
	n := uint64(b)<<32 | uint64(a)
	high, _ := bits.Mul64(n, n)
	assert.Equal(t, []uint32{
		uint32(uint64(a) * uint64(b) >> 32), uint32(int64(int32(a)) * int64(b) >> 32), uint32(high), bits.Reverse32(a), 7,
		0x45fedcba, 0x1230045f, 0xffffffaf, uint32(int16(a) / int16(b)), math.Float32bits(0xfedcba00),
	}, result(t, "integers", 1, 1, 10, int(n)))
}

func TestMathsLibraryEqualsGos(t *testing.T) {
	for _, x := range []float64{0.3125, 1.75, 6} {
		far := x * 0x1p40
		want := []float64{math.Erf(x), 1 / math.Sqrt(x), math.Exp2(x), math.Log2(x), math.Tanh(x), math.Pow(x, x), math.Log1p(x),
			math.Sin(far), math.Cos(far), math.Erf(x), 1 / math.Sqrt(x), math.Sin(far), math.Pow(x, 0.3)}
		for i, got := range result(t, "functions", 1, 1, len(want), bitsOf(x)) {
			assert.InEpsilon(t, want[i], math.Float32frombits(got), 1e-6, "result %d for %v", i, x)
		}
	}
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

func TestBarrierOrdersSharedMemory(t *testing.T) {
	assert.Equal(t, []uint32{3, 2, 1, 0}, result(t, "reverse", 1, 4, 4, 1))
	assert.Equal(t, []uint32{35, 0}, result(t, "count_at_barrier", 1, 70, 2, 0))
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
		{"swap_in_warp", 1, 4, 0, cu.LaunchFailed, "race in shared memory"},
		{"add_plainly", 1, 2, 0, cu.LaunchFailed, "race in global memory"},
		{"add_plainly", 2, 1, 0, cu.LaunchFailed, "race between blocks"},
		{"hand_over", 2, 1, 0, cu.LaunchFailed, "race between blocks"},
		{"clear_and_add", 2, 1, 0, cu.LaunchFailed, "race between blocks"},
		{"own_byte", 2, 1, 0, cu.LaunchFailed, "race between blocks"},
		{"last_sums", 2, 1, 0, cu.LaunchFailed, "race between blocks"},
		{"two_barriers", 1, 64, 0, cu.LaunchFailed, "others wait at the __syncthreads of line"},
		{"stray_lane", 1, 2, 0, cu.LaunchFailed, "leaves out the calling lane"},
		{"overrun_shared", 1, 1, 4, cu.IllegalAddress, "first of 16"},
		{"overrun_local", 1, 1, 8, cu.IllegalAddress, "outside local memory of 32"},
		{"read_vector_at", 1, 1, 1, cu.MisalignedAddress, "misaligned read of 8 bytes"},
		{"one_warp", 1, 33, 0, cu.InvalidValue, "at most 32 threads"},
		{"unknown", 1, 1, 0, cu.InvalidPtx, "unknown instruction pmevent"},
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
		for seed := range uint64(4) { // in any order
			emulator.Seed(seed)
			_, err := run(t, c.kernel, c.blocks, c.threads, 4, c.n)
			assert.ErrorIs(t, err, c.code, c.kernel)
			assert.Contains(t, emulator.LastFault(), c.text, c.kernel)
		}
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

	_, err = cu.LoadData(".version 8.0")
	refused("the PTX has no kernel", err)
	module, err := cu.LoadData(".entry narrow(.param .u32 a) { ret; }")
	require.NoError(t, err)
	_, err = module.Function("write_at")
	refused("write_at is not in the PTX", err)
	f, err = module.Function("narrow")
	require.NoError(t, err)
	refused("a parameter must have 8 bytes", launch(0))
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
