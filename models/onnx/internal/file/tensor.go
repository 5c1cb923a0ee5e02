package file

import (
	"encoding/binary"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// ParseTensor reads a file that holds a TensorProto alone, as those of ONNX's tests do.
func ParseTensor(data []byte) (_ *Tensor, err error) {
	r := &reader{Model: new(Model)}
	defer r.finish(&err)
	_, t := r.tensor(data)
	return t, nil
}

// tensor reads a TensorProto. It takes memory only for elements that are there.
func (r *reader) tensor(message []byte) (name string, t *Tensor) {
	t = new(Tensor)
	var raw []byte
	var isExternal bool
	place := map[string]string{}
	for number, f := range fields(message) {
		switch number {
		case 1:
			for length := range f.each(protowire.VarintType) {
				t.Shape = appendAxis(t.Shape, max(length.int(), -1))
			}
		case 2:
			t.Type = Type(f.int())
		case 8:
			name = f.text()
		case 9:
			raw = f.bytes()
		case 13:
			r.count()
			key, value := entry(f.bytes())
			place[key] = value
		case 14:
			isExternal = f.int() == 1
		}
	}
	var known bool
	if t.Dtype, known = t.Type.Dtype(); !known {
		return name, t
	}
	bytes := r.reserve(name, t.Form)
	if isExternal {
		t.Tensor = t.In(r.external(name, place, bytes))
	} else {
		if len(raw) == 0 {
			raw = listed(message, t.Dtype, bytes)
		}
		if len(raw) != bytes {
			fail(ErrFormat, "the tensor %q is %v, but has %d bytes, want %d", name, t.Form, len(raw), bytes)
		}
		t.Tensor = t.Allocate()
		copy(t.Raw, raw)
	}
	makeNative(t.Tensor)
	return name, t
}

// reserve counts a tensor's bytes toward the limit, and returns them.
func (r *reader) reserve(name string, f op.Form) int {
	bytes := float64(f.Dtype.Size())
	for _, n := range f.Shape {
		if bytes *= float64(n); n < 0 {
			fail(ErrFormat, "the tensor %q has an axis of negative length", name)
		}
	}
	if bytes > float64(MaxWeightBytes-r.WeightBytes) {
		fail(kernels.ErrSize, "the tensor %q is %v, want at most %d bytes of weights in all", name, f, int64(MaxWeightBytes))
	}
	r.WeightBytes += int64(bytes)
	return int(bytes)
}

// listed returns, as raw data, the elements of a tensor that lists them as numbers. It stops once there are too many.
func listed(message []byte, d tensor.Dtype, bytes int) (raw []byte) {
	list, kind := protowire.Number(5), protowire.VarintType
	switch d {
	case tensor.Float32:
		list, kind = 4, protowire.Fixed32Type
	case tensor.Int64:
		list = 7
	case tensor.Float64:
		list, kind = 10, protowire.Fixed64Type
	case tensor.Uint32:
		list = 11
	}
	for number, f := range fields(message) {
		if number != list {
			continue
		}
		for element := range f.each(kind) {
			if raw = binary.LittleEndian.AppendUint64(raw, element.number)[:len(raw)+int(d.Size())]; len(raw) > bytes {
				return raw
			}
		}
	}
	return raw
}

// makeNative turns the file's little-endian elements into Go's.
func makeNative(t op.Tensor) {
	if t.Dtype == tensor.Bool {
		for i, b := range t.Raw {
			t.Raw[i] = min(b, 1)
		}
	}
	if binary.NativeEndian.Uint16([]byte{1, 0}) != 1 {
		for element := range slices.Chunk(t.Raw, int(t.Dtype.Size())) {
			slices.Reverse(element)
		}
	}
}

// sparseName returns that of a SparseTensorProto, which its values bear.
func sparseName(message []byte) (name string) {
	for number, values := range fields(message) {
		if number != 1 {
			continue
		}
		for number, f := range fields(values.bytes()) {
			if number == 8 {
				name = f.text()
			}
		}
	}
	return name
}
