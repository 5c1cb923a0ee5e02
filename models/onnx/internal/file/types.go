package file

import (
	"fmt"
	"math"

	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/kernels"
)

// A Type is one of TensorProto.DataType, where 0 is none, or stands for what is no plain tensor.
type Type int64

const (
	sparse Type = -1 - iota
	container
)

var (
	typeNames = map[Type]string{
		0: "undefined", 8: "string", 10: "float16", 13: "uint64", 14: "complex64", 15: "complex128", 16: "bfloat16",
		17: "float8e4m3fn", 18: "float8e4m3fnuz", 19: "float8e5m2", 20: "float8e5m2fnuz", 21: "uint4", 22: "int4",
		23: "float4e2m1", 24: "float8e8m0", 25: "uint2", 26: "int2", sparse: "sparse tensor", container: "sequence, map or optional",
	}
	dtypes = map[Type]tensor.Dtype{
		1: tensor.Float32, 2: tensor.Uint8, 3: tensor.Int8, 4: tensor.Uint16, 5: tensor.Int16, 6: tensor.Int32,
		7: tensor.Int64, 9: tensor.Bool, 11: tensor.Float64, 12: tensor.Uint32,
	}
)

// Dtype returns the type of the elements, if the kernels know it.
func (t Type) Dtype() (d tensor.Dtype, ok bool) {
	d, ok = dtypes[t]
	return d, ok
}

func (t Type) String() string {
	if d, ok := t.Dtype(); ok {
		return d.String()
	}
	if name, ok := typeNames[t]; ok {
		return name
	}
	return fmt.Sprint("number ", int64(t))
}

// valueInfo reads a ValueInfoProto.
func valueInfo(message []byte) (name string, t Type, shape []int) {
	for number, f := range fields(message) {
		switch number {
		case 1:
			name = f.text()
		case 2:
			t, shape = typeOf(f.bytes())
		}
	}
	return name, t, shape
}

// typeOf reads a TypeProto.
func typeOf(message []byte) (t Type, shape []int) {
	for kind, f := range fields(message) {
		switch kind {
		case 1:
			for number, f := range fields(f.bytes()) {
				switch number {
				case 1:
					t = Type(f.int())
				case 2:
					shape = shapeOf(f.bytes())
				}
			}
		case 4, 5, 9:
			t = container
		case 8:
			t = sparse
		}
	}
	return t, shape
}

// shapeOf reads a TensorShapeProto.
func shapeOf(message []byte) []int {
	shape := []int{}
	for number, f := range fields(message) {
		if number != 1 {
			continue
		}
		length := int64(-1)
		for number, f := range fields(f.bytes()) {
			if number == 1 {
				length = max(f.int(), -1)
			}
		}
		shape = appendAxis(shape, length)
	}
	return shape
}

func appendAxis(shape []int, length int64) []int {
	if len(shape) == MaxRank || length > math.MaxInt32 {
		fail(kernels.ErrSize, "a shape starts %v and goes on with %d, want at most %d axes, each below 2³¹", shape, length, MaxRank)
	}
	return append(shape, int(length))
}
