package device

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// An Elem is an element type that the kernels know. It is Element in common.cuh.
type Elem int

// The element types. The zero Elem stands for every other.
const (
	Uint8 Elem = iota + 1
	Float32
	Float64
	Int64

	// The sums of sums.cuh that stand for floats, in their first pass and in their second.
	measured32
	measured64
	added32
	added64

	// Kernels only move these, or sample them.
	Uint16
	Int16
	Float16
	float16Bits // a half that a nearest mode takes as a whole number, to keep the bits of -0 and of each NaN
)

// elems describes each Elem. The sums have no Go type.
var elems = [...]struct {
	name   string
	size   int
	goType reflect.Type
}{
	{name: "unknown"},
	Uint8:       {"u8", 1, reflect.TypeFor[uint8]()},
	Uint16:      {"u16", 2, reflect.TypeFor[uint16]()},
	Int16:       {"i16", 2, reflect.TypeFor[int16]()},
	Int64:       {"i64", 8, reflect.TypeFor[int64]()},
	Float16:     {"f16", 2, reflect.TypeFor[kernels.Float16]()},
	Float32:     {"f32", 4, reflect.TypeFor[float32]()},
	Float64:     {"f64", 8, reflect.TypeFor[float64]()},
	float16Bits: {size: 2},
	measured32:  {size: 16},
	measured64:  {size: 24},
	added32:     {size: 16},
	added64:     {size: 24},
}

// ElemOf returns the Elem of a Go type.
func ElemOf(t reflect.Type) Elem {
	if t.Kind() == reflect.Int && t.Size() == 8 {
		return Int64
	}
	for e, known := range elems {
		if known.goType != nil && known.goType.Kind() == t.Kind() && (t == elems[Float16].goType) == (Elem(e) == Float16) {
			return Elem(e)
		}
	}
	return 0
}

// Size is an element's length in bytes.
func (e Elem) Size() int { return elems[e].size }

// String is the type as the kernels' names have it.
func (e Elem) String() string { return elems[e].name }

// Kernel returns the name of a kernel's instance for this type.
func (e Elem) Kernel(name string) string { return name + "_" + e.String() }

// mover is Kernel for one that only moves elements, and so goes by their size.
func (e Elem) mover(name string) string { return fmt.Sprint(name, "_", 8*e.Size()) }

// An Arg is an op's argument in device memory. One without shape or length is absent.
type Arg struct {
	check.Array
	Elem Elem
}

// ArgOf describes length elements of type t from ptr on. Nil strides mean row-major.
func ArgOf(t reflect.Type, ptr Ptr, length int, shape, strides []int) Arg {
	return Arg{check.Array{Shape: shape, Strides: strides, Base: uintptr(ptr), Len: length, Size: int(t.Size())}, ElemOf(t)}
}

// Ptr is the address of the first element.
func (a Arg) Ptr() Ptr { return Ptr(a.Base) }

// As gives a row-major argument another shape.
func (a Arg) As(shape ...int) Arg {
	a.Shape, a.Strides = shape, nil
	return a
}

// named gives a the name by which errors call it.
func (a Arg) named(name string) Arg {
	a.Name = name
	return a
}

func described(args ...Arg) []check.Array {
	arrays := make([]check.Array, len(args))
	for i, a := range args {
		arrays[i] = a.Array
	}
	return arrays
}

// Addressable checks what is true of every slice but not of every view of device
// memory. A kernel would find it out at the cost of the whole context.
func Addressable(name string, a Arg) error { return addressable(a.named(name)) }

func addressable(args ...Arg) error {
	for _, a := range args {
		switch {
		case a.Len < 0 || a.Len > check.MaxElements:
			return fmt.Errorf("%w: %s has Len %d, want 0 to %d", kernels.ErrSize, a.Name, a.Len, check.MaxElements)
		case a.Len > 0 && (a.Base == 0 || a.Base%uintptr(a.Size) != 0):
			return fmt.Errorf("%w: %s has Ptr %#x, want a multiple of %d other than 0", kernels.ErrShape, a.Name, a.Base, a.Size)
		}
	}
	return nil
}

func wrongShape(a Arg, want any) error {
	return fmt.Errorf("%w: %s is %v, want %v", kernels.ErrShape, a.Name, a.Shape, want)
}

// A layout is a checked argument as the kernels take it. It is zero if the
// argument is absent or has no elements.
type layout struct {
	Array
	Extent
}

// layoutOf names the axes of a with a letter each, from n, c, z, y and x.
// Letters past its rank are ignored.
func layoutOf(a Arg, axes string) (out layout) {
	if a.Absent() || slices.Contains(a.Shape, 0) {
		return out
	}
	out.Array = Array{Ptr: a.Ptr(), Elem: a.Elem}
	out.Extent = Extent{Batch: 1, Channels: 1, Length: [3]int{1, 1, 1}}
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

func imageOf(a Arg) layout { return layoutOf(a, imageAxes[len(a.Shape)]) }
func guideOf(a Arg) layout { return layoutOf(a, guideAxes[len(a.Shape)]) }

// rowsOf takes (B), (B,K) or (B,K,L).
func rowsOf(a Arg) layout { return layoutOf(a, "nyx") }
