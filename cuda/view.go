//go:build cuda

package cuda

import (
	"fmt"
	"slices"
	"unsafe"

	"gorgonia.org/cu"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/launch"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// A View is a [kernels.View] of device memory: Len elements from Ptr on take the
// place of its slice. A zero View skips a result.
type View[T any] struct {
	Ptr            cu.DevicePtr
	Len            int
	Shape, Strides []int
}

// ViewOf returns a row-major view of memory that holds the whole shape.
func ViewOf[T any](ptr cu.DevicePtr, shape ...int) View[T] {
	v := View[T]{Ptr: ptr, Len: 1, Shape: shape}
	for _, n := range shape {
		v.Len *= n
	}
	return v
}

func sizeOf[T any]() int { return int(unsafe.Sizeof(*new(T))) }

func (v View[T]) describe(name string) check.Array {
	return check.Array{Name: name, Shape: v.Shape, Strides: v.Strides, Base: uintptr(v.Ptr), Len: v.Len, Size: sizeOf[T]()}
}

// pointers checks what is true of every slice but not of every View. A kernel
// would find it out at the cost of the whole context.
func pointers(arrays ...check.Array) error {
	for _, a := range arrays {
		switch {
		case a.Len < 0 || a.Len > check.MaxElements:
			return fmt.Errorf("%w: %s has Len %d, want 0 to %d", kernels.ErrSize, a.Name, a.Len, check.MaxElements)
		case a.Len > 0 && (a.Base == 0 || a.Base%uintptr(a.Size) != 0):
			return fmt.Errorf("%w: %s has Ptr %#x, want a multiple of %d other than 0", kernels.ErrShape, a.Name, a.Base, a.Size)
		}
	}
	return nil
}

// An array is a checked argument as the kernels take it. It is zero if the
// argument is absent or has no elements.
type array struct {
	launch.Array
	launch.Extent
}

// arrayOf names the axes of a with a letter each, from n, c, z, y and x.
// Letters past its rank are ignored.
func arrayOf(a check.Array, axes string) (out array) {
	if a.Absent() || slices.Contains(a.Shape, 0) {
		return out
	}
	out.Array = launch.Array{Ptr: cu.DevicePtr(a.Base), Size: a.Size}
	out.Extent = launch.Extent{Batch: 1, Channels: 1, Length: [3]int{1, 1, 1}}
	for axis, n := range a.Shape {
		switch letter := axes[axis]; letter {
		case 'n':
			out.Batch, out.N = n, a.Stride(axis)
		case 'c':
			out.Channels, out.C = n, a.Stride(axis)
		default:
			out.Length[letter-'x'], out.Step[letter-'x'] = n, a.Stride(axis)
		}
	}
	return out
}

// The axes of the samplers' arguments, by their rank.
var (
	imageAxes = [...]string{4: "ncyx", 5: "nczyx"}
	guideAxes = [...]string{2: "nx", 3: "nyx", 4: "nyxc", 5: "nzyxc"} // keypoints, theta and grids
)

func imageOf(a check.Array) array { return arrayOf(a, imageAxes[len(a.Shape)]) }
func guideOf(a check.Array) array { return arrayOf(a, guideAxes[len(a.Shape)]) }

// rowsOf takes (B), (B,K) or (B,K,L).
func rowsOf(a check.Array) array { return arrayOf(a, "nyx") }
