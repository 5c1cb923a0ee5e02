package main

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"

	"github.com/gorgonia-spatial/spatial/imageview/npy"
	"github.com/gorgonia-spatial/spatial/models/onnx"
)

// inputsFor loads an array for each port, or without files makes them up.
func inputsFor(ports []onnx.Port, files []string, free int) ([]onnx.Tensor, error) {
	if len(files) > 0 && len(files) != len(ports) {
		return nil, fmt.Errorf("got %d arrays, want one for each of the %d inputs", len(files), len(ports))
	}
	inputs := make([]onnx.Tensor, len(ports))
	for i, port := range ports {
		var a npy.Array
		var err error
		if len(files) > 0 {
			a, err = npy.Load(files[i])
		} else {
			a, err = random(port, free)
		}
		if err == nil {
			inputs[i], err = converted(a, port.Type)
		}
		if err != nil {
			return nil, fmt.Errorf("the input %s: %w", port.Name, err)
		}
	}
	return inputs, nil
}

// random returns floats from 0 to 1, and ones of any other type.
func random(port onnx.Port, free int) (npy.Array, error) {
	const most = 1 << 27
	shape, size := slices.Clone(port.Shape), 1.0
	for axis, n := range shape {
		if n < 0 && axis == 0 {
			shape[axis] = 1
		} else if n < 0 {
			shape[axis] = free
		}
		size *= float64(shape[axis])
	}
	if shape == nil || size > most {
		return npy.Array{}, fmt.Errorf("its shape %v is not stated, or has over %d elements; give an array", shape, most)
	}
	data, source := make([]float32, int(size)), rand.New(rand.NewPCG(1, 1))
	for i := range data {
		if data[i] = source.Float32(); port.Type != "float32" && port.Type != "float64" {
			data[i] = 1
		}
	}
	return npy.Of(data, shape...), nil
}

// converted gives an array the type of a port, since NumPy makes float64 and int64 unless it is told otherwise.
func converted(a npy.Array, to string) (t onnx.Tensor, err error) {
	t = onnx.Tensor{Data: a.Data, Shape: a.Shape}
	switch to {
	case a.Type():
	case "float32":
		t.Data, err = npy.Floats[float32](a)
	case "float64":
		t.Data = npy.Values[float64](a)
	case "int64":
		t.Data, err = whole[int64](a)
	case "int32":
		t.Data, err = whole[int32](a)
	case "uint8":
		t.Data, err = whole[uint8](a)
	}
	if to == "bool" {
		var flags []bool
		for _, v := range npy.Values[float64](a) {
			flags = append(flags, v != 0)
		}
		t.Data = flags
	}
	return t, err
}

func whole[T npy.Number](a npy.Array) ([]T, error) {
	values := npy.Values[T](a)
	if !slices.Equal(npy.Values[float64](npy.Of(values, a.Shape...)), npy.Values[float64](a)) {
		return nil, fmt.Errorf("the array is %s, with numbers that %T cannot hold", a.Type(), values)
	}
	return values, nil
}

// summary gives a tensor's type, its shape and its first elements.
func summary(t onnx.Tensor) string {
	const shown = 6
	data, more := reflect.ValueOf(t.Data), ""
	if data.Len() > shown {
		data, more = data.Slice(0, shown), " ..."
	}
	return fmt.Sprint(data.Type().Elem(), " ", t.Shape, " ", data.Interface(), more)
}
