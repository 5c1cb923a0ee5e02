package weightfile

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/nlpodyssey/safetensors"
	"github.com/x448/float16"

	"github.com/gorgonia-spatial/spatial/imageview/npy"
)

// A .safetensors file is the length of its header, the header in JSON, and the arrays'
// little-endian elements with no gaps. The library's reader wants all of it in memory, so
// only its header's parser is used.
const (
	lengthBytes = 8
	maxHeader   = 16 << 20 // enough for 100,000 arrays
	metadataKey = "__metadata__"
)

func isSafetensors(start []byte) bool { return len(start) > lengthBytes && start[lengthBytes] == '{' }

func openSafetensors(r io.ReaderAt, size int64) (File, error) {
	header, begin, err := readHeader(r, size)
	if err != nil {
		return File{}, err
	}
	infos, format := header.Tensors(), header.Metadata()["format"]
	names := slices.Sorted(maps.Keys(infos))
	slices.SortStableFunc(names, func(a, b string) int { return slices.Compare(infos[a].DataOffsets[:], infos[b].DataOffsets[:]) })
	shapes, end := map[string][]int{}, uint64(0)
	for _, name := range names {
		info := infos[name]
		shape, length, err := measure(info)
		if err != nil {
			return File{}, fmt.Errorf("array %q: %w", name, err)
		}
		if want := [2]uint64{end, end + length}; info.DataOffsets != want {
			return File{}, fmt.Errorf("array %q has the offsets %v, want %v for %v of %v", name, info.DataOffsets, want, shape, info.DType)
		}
		shapes[name], end = shape, end+length
	}
	switch held := uint64(size - begin); {
	case end > held:
		return File{}, fmt.Errorf("truncated: its arrays need %d bytes, and %d follow the header", end, held)
	case end < held:
		return File{}, fmt.Errorf("%d bytes follow its last array", held-end)
	}
	read := func(name string) (npy.Array, error) {
		data, err := readElements(r, begin, infos[name])
		if err != nil {
			return npy.Array{}, fmt.Errorf("array %q: %w", name, err)
		}
		return npy.Array{Shape: shapes[name], Data: data}, nil
	}
	pytorch := format != "tf" && format != "flax" // as Hugging Face marks those of Keras and JAX
	return File{PyTorch: pytorch, Shapes: shapes, Read: read, Ours: func(string) bool { return format == "pt" }}, nil
}

// readHeader also returns where the data begins.
func readHeader(r io.ReaderAt, size int64) (*safetensors.Metadata, int64, error) {
	var field [lengthBytes]byte
	if _, err := r.ReadAt(field[:], 0); err != nil {
		return nil, 0, err
	}
	length := binary.LittleEndian.Uint64(field[:])
	switch {
	case length > maxHeader:
		return nil, 0, fmt.Errorf("its header claims %d bytes, want at most %d", length, maxHeader)
	case int64(length) > size-lengthBytes:
		return nil, 0, fmt.Errorf("truncated in its header of %d bytes", length)
	}
	text := make([]byte, length)
	if _, err := r.ReadAt(text, lengthBytes); err != nil {
		return nil, 0, err
	}
	var header safetensors.Metadata
	if err := json.Unmarshal(text, &header); err != nil {
		return nil, 0, fmt.Errorf("its header is broken, or has a type that is not read: %.300s", err.Error())
	}
	return &header, lengthBytes + int64(length), nil
}

// measure returns an array's shape and its length in bytes.
func measure(info *safetensors.TensorInfo) (shape []int, bytes uint64, err error) {
	bytes = info.DType.Size()
	for _, length := range info.Shape {
		if length > uint64(npy.MaxBytes)/bytes || length > math.MaxInt {
			return nil, 0, fmt.Errorf("shape %v is over the limit of %d MiB", info.Shape[:min(len(info.Shape), 16)], npy.MaxBytes>>20)
		}
		shape, bytes = append(shape, int(length)), bytes*cmp.Or(length, 1)
	}
	if slices.Contains(shape, 0) {
		bytes = 0
	}
	return shape, bytes, nil
}

// readElements refuses integers: those are counters, or quantised weights that need their scales.
func readElements(r io.ReaderAt, begin int64, info *safetensors.TensorInfo) (any, error) {
	data := io.NewSectionReader(r, begin+int64(info.DataOffsets[0]), int64(info.DataOffsets[1]-info.DataOffsets[0]))
	switch order := binary.LittleEndian; info.DType {
	case safetensors.F16:
		return decode(data, 2, func(b []byte) float32 { return float16.Frombits(order.Uint16(b)).Float32() })
	case safetensors.BF16:
		return decode(data, 2, func(b []byte) float32 { return math.Float32frombits(uint32(order.Uint16(b)) << 16) })
	case safetensors.F32:
		return decode(data, 4, func(b []byte) float32 { return math.Float32frombits(order.Uint32(b)) })
	case safetensors.F64:
		return decode(data, 8, func(b []byte) float64 { return math.Float64frombits(order.Uint64(b)) })
	}
	return nil, fmt.Errorf("its type is %v, want F16, BF16, F32 or F64: undo any quantisation, and save it as F32", info.DType)
}

func decode[T any](r *io.SectionReader, width int, element func([]byte) T) ([]T, error) {
	const chunk = 1 << 14
	values := make([]T, r.Size()/int64(width))
	buffer := make([]byte, min(len(values), chunk)*width)
	for part := range slices.Chunk(values, chunk) {
		if _, err := io.ReadFull(r, buffer[:len(part)*width]); err != nil {
			return nil, err
		}
		for i := range part {
			part[i] = element(buffer[i*width:])
		}
	}
	return values, nil
}

func writeSafetensors(w io.Writer, arrays map[string]npy.Array) error {
	views, total := map[string]view{}, uint64(0)
	for name, a := range arrays {
		if name == metadataKey || !utf8.ValidString(name) {
			return fmt.Errorf("an array is named %q, want UTF-8 other than %s", name, metadataKey)
		}
		views[name] = view{a}
		if total += views[name].DataLen(); total > uint64(npy.MaxBytes) {
			return fmt.Errorf("the arrays are over the limit of %d MiB", npy.MaxBytes>>20)
		}
	}
	return safetensors.SerializeToWriter(views, map[string]string{"format": "pt"}, w)
}

// A view is an array of float32 or float64 as the library's writer takes it. Its own
// TensorView refuses a scalar.
type view struct{ array npy.Array }

func (v view) DType() safetensors.DType {
	if _, wide := v.array.Data.([]float64); wide {
		return safetensors.F64
	}
	return safetensors.F32
}

func (v view) Shape() []uint64 {
	shape := make([]uint64, len(v.array.Shape))
	for i, length := range v.array.Shape {
		shape[i] = uint64(length)
	}
	return shape
}

func (v view) DataLen() uint64 { return uint64(binary.Size(v.array.Data)) }

func (v view) Data() []byte {
	data, _ := binary.Append(nil, binary.LittleEndian, v.array.Data) // floats cannot fail
	return data
}
