package gpu

import (
	"cmp"
	"fmt"
	"reflect"
	"unsafe"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// A View is a [kernels.View] of device memory: Len elements from the address Ptr on take
// the place of its slice. A zero View skips a result. An int has 64 bits.
type View[T any] struct {
	Ptr            uintptr
	Len            int
	Shape, Strides []int
}

// ViewOf returns a row-major view of device memory that holds the whole shape, such as
// another library's CUdeviceptr.
func ViewOf[T any](ptr uintptr, shape ...int) View[T] {
	v := View[T]{Ptr: ptr, Len: 1, Shape: shape}
	for _, n := range shape {
		v.Len *= n
	}
	return v
}

func (v View[T]) arg() device.Arg {
	return device.ArgOf(reflect.TypeFor[T](), device.Ptr(v.Ptr), v.Len, v.Shape, v.Strides)
}

// Alloc returns a row-major view of new device memory, which holds garbage. It lasts until
// [Device.Free] or [Device.Close]. If the device is full the error wraps [ErrOutOfMemory].
func Alloc[T kernels.Element | int](d *Device, shape ...int) (View[T], error) {
	if err := check.Shape("shape", shape...).Readable(); err != nil {
		return View[T]{}, check.Named("Alloc", err)
	}
	if d == nil || d.own == nil {
		return View[T]{}, check.Named("Alloc", ErrClosed)
	}
	v := ViewOf[T](0, shape...)
	if v.Len > 0 {
		ptr, err := d.own.Alloc(v.Len * v.arg().Size)
		if err != nil {
			return View[T]{}, check.Named("Alloc", err)
		}
		v.Ptr = uintptr(ptr)
	}
	return v, nil
}

// Free waits for the device's own queue, and frees memory by the Ptr that [Alloc] gave.
// A ptr of 0 does nothing.
func (d *Device) Free(ptr uintptr) error {
	if ptr == 0 {
		return nil
	}
	return check.Named("Free", d.do(func() error {
		if _, ours := d.own.allocations.LoadAndDelete(device.Ptr(ptr)); !ours {
			return fmt.Errorf("%w: ptr is %#x, want one from this device's Alloc that has not been freed", kernels.ErrOption, ptr)
		}
		err := d.own.wait()
		if failed := cu.memFree(device.Ptr(ptr)).of("freeing memory"); err == nil {
			err = failed
		}
		return err
	}))
}

// Upload copies src to the Len elements of dst, as they lie, after the queue's work so
// far, and waits for that. The first 32 MiB cross the bus while that work still runs.
func Upload[T kernels.Element | int](q Queue, dst View[T], src []T) error {
	bytes, err := bytesFor("src", src, "dst", dst)
	if err == nil {
		err = q.device.do(func() error {
			return cmp.Or(q.device.own.uploads.send(q.stream, device.Ptr(dst.Ptr), bytes), q.wait())
		})
	}
	return check.Named("Upload", err)
}

// Download waits for the queue's work, and copies the Len elements of src to dst, as they lie.
func Download[T kernels.Element | int](q Queue, dst []T, src View[T]) error {
	bytes, err := bytesFor("dst", dst, "src", src)
	if err == nil {
		err = q.download(bytes, device.Ptr(src.Ptr))
	}
	return check.Named("Download", err)
}

// Copy puts on the queue a copy of the Len elements of src to dst, as they lie.
func Copy[T kernels.Element | int](q Queue, dst, src View[T]) error {
	err := cmp.Or(device.Addressable("dst", dst.arg()), device.Addressable("src", src.arg()))
	bytes := src.Len * src.arg().Size
	switch {
	case err != nil:
	case dst.Len != src.Len:
		err = fmt.Errorf("%w: dst has Len %d, want src's %d", kernels.ErrShape, dst.Len, src.Len)
	case max(dst.Ptr, src.Ptr)-min(dst.Ptr, src.Ptr) < uintptr(bytes):
		err = fmt.Errorf("%w: dst shares memory with src", kernels.ErrOverlap)
	case bytes > 0:
		err = q.device.do(func() error {
			return cu.copy(device.Ptr(dst.Ptr), device.Ptr(src.Ptr), bytes, q.stream).of("copying on the device")
		})
	}
	return check.Named("Copy", err)
}

// bytesFor returns the memory of a slice that is to be copied to or from a view.
func bytesFor[T any](name string, data []T, viewName string, v View[T]) ([]byte, error) {
	if len(data) != v.Len {
		return nil, fmt.Errorf("%w: %s has length %d, want %s's Len of %d", kernels.ErrShape, name, len(data), viewName, v.Len)
	}
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(data))), v.Len*v.arg().Size), device.Addressable(viewName, v.arg())
}
