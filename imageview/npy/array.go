// Package npy reads and writes NumPy's .npy arrays and .npz archives.
//
// It reads versions 1 to 3 of the format, in either byte order and either axis
// order. A file's claims are checked before memory is taken, so a broken or
// hostile one gives an error quickly. An [Array] becomes a kernel's argument by
//
//	kernels.ViewOf(npy.Values[float32](a), a.Shape...)
package npy

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"strings"
)

// MaxBytes limits the data of one file, be it an array or a whole archive.
const MaxBytes int64 = min(8<<30, math.MaxInt)

// Number lists the element types of an Array.
type Number interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | float32 | float64
}

// Array is a row-major array. Data is a slice of one of the Number types: a
// file's bool is read as uint8, and its float16 or bfloat16 as float32.
type Array struct {
	Shape []int
	Data  any
	Bool  bool // the file's type is bool; Data is []uint8
}

// Of returns the array that holds data in the given shape, without a copy.
func Of[T Number](data []T, shape ...int) Array {
	return Array{Shape: shape, Data: data}
}

// Type returns the name of the element type, such as "int16".
func (a Array) Type() string {
	if a.Bool {
		return "bool"
	}
	return strings.TrimPrefix(fmt.Sprintf("%T", a.Data), "[]")
}

// Values returns the elements of a as T: a.Data itself if it has that type, and
// otherwise a copy. Integers are rounded to nearest and saturate; NaN becomes 0.
// If a.Data is no slice of a Number type, the result is nil.
func Values[T Number](a Array) []T {
	switch data := a.Data.(type) {
	case []int8:
		return convert[T](data)
	case []int16:
		return convert[T](data)
	case []int32:
		return convert[T](data)
	case []int64:
		return convert[T](data)
	case []uint8:
		return convert[T](data)
	case []uint16:
		return convert[T](data)
	case []uint32:
		return convert[T](data)
	case []uint64:
		return convert[T](data)
	case []float32:
		return convert[T](data)
	case []float64:
		return convert[T](data)
	}
	return nil
}

// Floats is [Values] for a float type, but a finite value that T cannot hold is an error.
func Floats[T float32 | float64](a Array) ([]T, error) {
	values := Values[T](a)
	wide, _ := a.Data.([]float64) // no other type reaches past float32
	for i, v := range wide {
		if math.IsInf(float64(values[i]), 0) && !math.IsInf(v, 0) {
			return nil, fmt.Errorf("element %d is %v, which overflows %T", i, v, values[i])
		}
	}
	return values, nil
}

// As returns a with the element type of like, converted as by Values.
func (a Array) As(like Array) (Array, error) {
	_, bad := typeOf(a)
	t, err := typeOf(like)
	if err := cmp.Or(bad, err); err != nil {
		return Array{}, err
	}
	out := Array{Shape: a.Shape, Data: t.values(a), Bool: like.Bool}
	if like.Bool {
		truths := make([]uint8, len(out.Data.([]uint8)))
		for i, v := range out.Data.([]uint8) {
			truths[i] = min(v, 1)
		}
		out.Data = truths
	}
	return out, nil
}

func convert[T, S Number](from []S) []T {
	if same, ok := any(from).([]T); ok {
		return same
	}
	to := make([]T, len(from))
	if isFloat := T(1)/2 != 0; isFloat {
		for i, v := range from {
			to[i] = T(v)
		}
		return to
	}
	lowest, highest := limits[T]()
	for i, v := range from {
		switch r := math.RoundToEven(float64(v)); {
		case S(1)/2 == 0 && S(T(v)) == v && (T(v) < 0) == (v < 0): // an integer that fits, though a float may not hold it
			to[i] = T(v)
		case r <= float64(lowest):
			to[i] = lowest
		case r >= float64(highest):
			to[i] = highest
		case !math.IsNaN(r):
			to[i] = T(r)
		}
	}
	return to
}

// limits returns the range of an integer type.
func limits[T Number]() (lowest, highest T) {
	for highest*2+1 > highest {
		highest = highest*2 + 1
	}
	return highest + 1, highest // the sum wraps round
}

// elementType ties one of NumPy's type codes to the Go type that holds it.
type elementType struct {
	code   string // without the byte order
	size   int    // in the file
	holds  func(data any) bool
	values func(Array) any
	read   func(body) (any, error)
}

func typeFor[T Number](code string) elementType {
	return elementType{
		code:   code,
		size:   int(reflect.TypeFor[T]().Size()),
		holds:  func(data any) bool { _, ok := data.([]T); return ok },
		values: func(a Array) any { return Values[T](a) },
		read:   func(b body) (any, error) { return readElements[T](b) },
	}
}

const boolCode = "b1"

var elementTypes = []elementType{
	typeFor[int8]("i1"), typeFor[int16]("i2"), typeFor[int32]("i4"), typeFor[int64]("i8"),
	typeFor[uint8]("u1"), typeFor[uint16]("u2"), typeFor[uint32]("u4"), typeFor[uint64]("u8"),
	typeFor[float32]("f4"), typeFor[float64]("f8"),
	typeFor[uint8](boolCode),
	// These are only read. NumPy has no bfloat16, and saves that of ml_dtypes as two raw bytes.
	{code: "f2", size: 2, holds: func(any) bool { return false }, read: readHalves(widenFloat16)},
	{code: "V2", size: 2, holds: func(any) bool { return false }, read: readHalves(widenBFloat16)},
}

func typeOf(a Array) (elementType, error) {
	for _, t := range elementTypes {
		if t.holds(a.Data) && a.Bool == (t.code == boolCode) {
			return t, nil
		}
	}
	return elementType{}, fmt.Errorf("data is %T, want a slice of sized integers or floats", a.Data)
}
