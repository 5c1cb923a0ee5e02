package array

import (
	"reflect"

	"gorgonia.org/tensor"

	cpu "github.com/gorgonia-spatial/spatial/internal/cpu/array"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
)

// Convert returns x with elements of another type. Floats become integers by rounding toward 0.
func Convert(x *op.Term, to tensor.Dtype) *op.Term {
	if x.Dtype == to {
		return x
	}
	return op.Call("Convert", conversion{}, op.Form{Dtype: to, Shape: x.Shape}, x)
}

// IsNumeric reports whether the kernels of this package know a type.
func IsNumeric(t tensor.Dtype) bool {
	return t.Kind() >= reflect.Bool && t.Kind() <= reflect.Float64 && t.Kind() != reflect.Uintptr
}

type conversion struct{}

func (conversion) Run(c op.Args) error {
	if c.In[0].IsFloat() {
		store(c.Out[0], load[float64](c.In[0]))
	} else {
		store(c.Out[0], load[int64](c.In[0]))
	}
	return nil
}

func (conversion) Derive(t *op.Term, _ int, d *op.Term) *op.Term { return Convert(d, t.In[0].Dtype) }

// inIntegers runs a kernel on integers of any type, or booleans, as int64.
func inIntegers(c op.Args, run func(out []int64, in [][]int64)) error {
	out, in := make([]int64, c.Out[0].Size()), make([][]int64, len(c.In))
	for i, t := range c.In {
		in[i] = load[int64](t)
	}
	run(out, in)
	store(c.Out[0], out)
	return nil
}

// wide is the types that hold any other's values.
type wide interface{ float64 | int64 }

func load[W wide](t op.Tensor) []W {
	values := make([]W, t.Size())
	transfers[W]()[t.Dtype.Kind()](t, values, false)
	return values
}

func store[W wide](t op.Tensor, values []W) {
	if t.Dtype == tensor.Bool {
		cpu.NonZero(op.Flat[bool](t), values)
		return
	}
	transfers[W]()[t.Dtype.Kind()](t, values, true)
}

func transfers[W wide]() [reflect.Float64 + 1]func(t op.Tensor, values []W, store bool) {
	return [...]func(op.Tensor, []W, bool){
		reflect.Bool: transfer[uint8, W], reflect.Float32: transfer[float32, W], reflect.Float64: transfer[float64, W],
		reflect.Int: transfer[int, W], reflect.Int8: transfer[int8, W], reflect.Int16: transfer[int16, W],
		reflect.Int32: transfer[int32, W], reflect.Int64: transfer[int64, W],
		reflect.Uint: transfer[uint, W], reflect.Uint8: transfer[uint8, W], reflect.Uint16: transfer[uint16, W],
		reflect.Uint32: transfer[uint32, W], reflect.Uint64: transfer[uint64, W],
	}
}

func transfer[E cpu.Number, W wide](t op.Tensor, values []W, store bool) {
	if elements := op.Bits[E](t)[:len(values)]; store {
		cpu.Convert(elements, values)
	} else {
		cpu.Convert(values, elements)
	}
}
