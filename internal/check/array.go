// Package check holds the rules for arguments, so that the reference, the CPU
// kernels, the CUDA launchers and the graph ops refuse the same things in the
// same words.
package check

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"unsafe"
)

// The kinds of error. Package kernels exports and documents them.
var (
	ErrShape   = errors.New("bad shape")
	ErrOption  = errors.New("bad option")
	ErrType    = errors.New("bad element type")
	ErrOverlap = errors.New("overlapping memory")
	ErrSize    = errors.New("too large")
)

const (
	// MaxAxis is the greatest length of one axis.
	MaxAxis = math.MaxInt32
	// MaxElements keeps the size of any array, in bytes, within an int.
	MaxElements = math.MaxInt / 8
)

// An Array describes an argument without its element type.
type Array struct {
	Name           string
	Shape, Strides []int   // nil Strides mean row-major
	Base           uintptr // address of the first element
	Len            int     // elements that may be addressed from Base
	Size           int     // bytes an element; 0 when only the shape is known
}

// Of describes an array in a slice.
func Of[T any](name string, data []T, shape, strides []int) Array {
	var element T
	base := uintptr(unsafe.Pointer(unsafe.SliceData(data)))
	return Array{name, shape, strides, base, len(data), int(unsafe.Sizeof(element))}
}

// Shape describes an array that has no memory yet, such as a graph node.
func Shape(name string, shape ...int) Array { return Array{Name: name, Shape: shape} }

// Absent reports whether a is a zero view, which stands for a skipped gradient.
func (a Array) Absent() bool { return a.Len == 0 && len(a.Shape) == 0 && len(a.Strides) == 0 }

// Stride returns the stride of an axis. It is 0 on an axis of length 1, which
// can thus be repeated.
func (a Array) Stride(axis int) int {
	if a.Shape[axis] == 1 {
		return 0
	}
	if a.Strides != nil {
		return a.Strides[axis]
	}
	stride := 1
	for _, n := range a.Shape[axis+1:] {
		stride *= n
	}
	return stride
}

func (a Array) empty() bool { return slices.Contains(a.Shape, 0) }

// extent counts the elements from the first to the last of a readable array.
func (a Array) extent() int {
	last := 0
	for axis, n := range a.Shape {
		last += (n - 1) * a.Stride(axis)
	}
	return last + 1
}

// Readable checks that a's sizes are within the limits and that every element
// lies in its memory.
func (a Array) Readable() error {
	count := 1
	for _, n := range a.Shape {
		switch {
		case n < 0:
			return a.wrongShape("no negative length")
		case n > MaxAxis:
			return fmt.Errorf("%w: %s is %v, want at most %d along an axis", ErrSize, a.Name, a.Shape, MaxAxis)
		case n > MaxElements/count:
			return fmt.Errorf("%w: %s is %v, want at most %d elements", ErrSize, a.Name, a.Shape, MaxElements)
		}
		count *= max(n, 1)
	}
	switch {
	case a.Strides != nil && len(a.Strides) != len(a.Shape):
		return a.wrongStrides(ErrShape, "one stride for each axis")
	case a.Size == 0 || a.empty():
		return nil
	case a.Strides == nil && count > a.Len:
		return fmt.Errorf("%w: %s is %v with data of length %d, want %d elements", ErrShape, a.Name, a.Shape, a.Len, count)
	}
	room := a.Len - 1
	for axis, n := range a.Shape {
		stride := a.Stride(axis)
		if stride < 0 {
			return a.wrongStrides(ErrShape, "no negative stride")
		}
		if room < 0 || stride > room/max(n-1, 1) {
			return a.wrongStrides(ErrShape, fmt.Sprintf("every element within its data of length %d", a.Len))
		}
		room -= (n - 1) * stride
	}
	return nil
}

func (a Array) wrongShape(format string, args ...any) error {
	return fmt.Errorf("%w: %s is %v, want %s", ErrShape, a.Name, a.Shape, fmt.Sprintf(format, args...))
}

func (a Array) wrongStrides(kind error, want string) error {
	return fmt.Errorf("%w: %s is %v with strides %v, want %s", kind, a.Name, a.Shape, a.Strides, want)
}

// Named returns the first of errs that is not nil, with the name of the op.
func Named(op string, errs ...error) error {
	if err := cmp.Or(errs...); err != nil {
		return fmt.Errorf("%s: %w", op, err)
	}
	return nil
}

// Threads checks a bound on the goroutines of a call.
func Threads(n int) error {
	if n < 0 {
		return fmt.Errorf("%w: Threads is %d, want at least 1, or 0 for GOMAXPROCS", ErrOption, n)
	}
	return nil
}
