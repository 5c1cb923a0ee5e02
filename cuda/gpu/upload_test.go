//go:build emulator

package gpu_test

import (
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/cuda/gpu"
	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/testkit/emulator"
	"github.com/gorgonia-spatial/spatial/internal/testkit/gputest"
)

const mebibyte = 1 << 20

func counting(n, from int) []uint8 {
	data := make([]uint8, n)
	for i := range data {
		data[i] = uint8((from + i) % 251)
	}
	return data
}

// The upload crosses on another stream, and lands only after the copy that reads the old values.
func TestUploadPassesEarlierWorkAndKeepsItsOrder(t *testing.T) {
	before := emulator.Held()
	d, err := gpu.Open(0)
	require.NoError(t, err)
	for _, pieces := range []int{2, 40} {
		n, q := pieces*mebibyte-5, d.Queue()
		old, fresh, got := counting(n, 0), counting(n, 7), make([]uint8, n)
		target, err := gpu.Alloc[uint8](d, n)
		require.NoError(t, err)
		saved, err := gpu.Alloc[uint8](d, n)
		require.NoError(t, err)
		assert.Zero(t, emulator.Count(func() { require.NoError(t, gpu.Upload(q, target, old)) }).DeviceCopies, "on an idle queue")
		for range 3 { // the emulator does one at each query
			require.NoError(t, gpu.Copy(q, saved, target))
		}
		assert.Equal(t, pieces, emulator.Count(func() { require.NoError(t, gpu.Upload(q, target, fresh)) }).DeviceCopies)
		require.NoError(t, gpu.Download(q, got, saved))
		assert.True(t, slices.Equal(old, got))
		require.NoError(t, gpu.Download(q, got, target))
		assert.True(t, slices.Equal(fresh, got))
		assert.LessOrEqual(t, emulator.Held().PinnedBytes-before.PinnedBytes, 32*mebibyte)
	}
	require.NoError(t, d.Close())
	assert.Equal(t, before, emulator.Held())
}

func TestUploadsOfAMachineNeitherWaitNorKeepTheirSource(t *testing.T) {
	const pieces, size = 100, 30_000
	w, err := device.Open(gputest.Open(t))
	require.NoError(t, err)
	defer func() { assert.NoError(t, w.Close()) }()
	to, err := w.Alloc(pieces * size)
	require.NoError(t, err)
	assert.Zero(t, emulator.Count(func() {
		for i := range pieces {
			piece := counting(size, i*size)
			require.NoError(t, w.Upload(to+device.Ptr(i*size), piece))
			clear(piece)
		}
	}).Waits)
	got := make([]uint8, pieces*size)
	require.NoError(t, w.Download(got, to))
	assert.True(t, slices.Equal(counting(len(got), 0), got))
}

func TestQueueOnThePerThreadStreamKeepsItsOrderAcrossThreads(t *testing.T) {
	const perThread = 2
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	q, src, dst := gputest.Open(t).QueueOn(perThread), arrayOf(t, []float32{3}, 1).dev, arrayOf(t, []float32{0}, 1).dev
	copied := make(chan error)
	go func() { copied <- gpu.Copy(q, dst, src) }()
	require.NoError(t, <-copied)
	got := make([]float32, 1)
	require.NoError(t, gpu.Download(q, got, dst))
	assert.Equal(t, []float32{3}, got)
}
