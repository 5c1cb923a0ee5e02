//go:build cuda

// Package cudatest gives a test a context and device memory, on a GPU or on the
// emulated driver.
package cudatest

import (
	"runtime"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"
	"gorgonia.org/cu"

	"github.com/gorgonia-spatial/spatial/cuda"
	_ "github.com/gorgonia-spatial/spatial/internal/testkit/launchlog" // for the kit
	"github.com/gorgonia-spatial/spatial/kernels"
)

// A Device is a context with the kernels loaded, and the memory taken in it.
type Device struct {
	cuda.Queue
	t       testing.TB
	context cu.CUContext
	held    []cu.DevicePtr
}

// Open makes a context that is current for the calling goroutine until t ends.
func Open(t testing.TB) *Device {
	t.Helper()
	runtime.LockOSThread()
	t.Cleanup(runtime.UnlockOSThread)
	context, err := cu.Device(0).MakeContext(cu.SchedAuto)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, context.Destroy()) })
	stream, err := cu.MakeStream(cu.DefaultStream)
	require.NoError(t, err)
	q, err := cuda.Open(stream)
	require.NoError(t, err)
	return &Device{Queue: q, t: t, context: context}
}

// Enter makes the context current for another goroutine, such as a subtest's,
// until that calls the result.
func (d *Device) Enter() (leave func()) {
	require.NoError(d.t, d.context.Lock())
	return runtime.UnlockOSThread
}

// Alloc returns fresh memory, or 0 for no bytes.
func (d *Device) Alloc(bytes int) cu.DevicePtr {
	if bytes == 0 {
		return 0
	}
	ptr, err := cu.MemAlloc(int64(bytes))
	require.NoError(d.t, err)
	d.held = append(d.held, ptr)
	return ptr
}

// Free frees all the memory taken so far.
func (d *Device) Free() {
	for _, ptr := range d.held {
		require.NoError(d.t, cu.MemFree(ptr))
	}
	d.held = nil
}

func bytesOf[T any](n int) int { return n * int(unsafe.Sizeof(*new(T))) }

// Fresh returns a row-major view of memory that nothing has written.
func Fresh[T any](d *Device, shape ...int) cuda.View[T] {
	v := cuda.ViewOf[T](0, shape...)
	v.Ptr = d.Alloc(bytesOf[T](v.Len))
	return v
}

// Upload copies all of a view's data to an allocation of just that size.
func Upload[T any](d *Device, v kernels.View[T]) cuda.View[T] {
	bytes := bytesOf[T](len(v.Data))
	ptr := d.Alloc(bytes)
	if bytes > 0 {
		require.NoError(d.t, cu.MemcpyHtoD(ptr, unsafe.Pointer(&v.Data[0]), int64(bytes)))
	}
	return cuda.View[T]{Ptr: ptr, Len: len(v.Data), Shape: v.Shape, Strides: v.Strides}
}

// Of uploads row-major data.
func Of[T any](d *Device, data []T, shape ...int) cuda.View[T] {
	return Upload(d, kernels.ViewOf(data, shape...))
}

// Download waits for the queue and returns all of a view's data.
func Download[T any](d *Device, v cuda.View[T]) []T {
	require.NoError(d.t, d.Stream.Synchronize())
	data := make([]T, v.Len)
	if v.Len > 0 {
		require.NoError(d.t, cu.MemcpyDtoH(unsafe.Pointer(&data[0]), v.Ptr, int64(bytesOf[T](v.Len))))
	}
	return data
}
