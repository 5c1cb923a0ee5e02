package npy

import (
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"os"
	"reflect"
	"slices"

	"github.com/x448/float16"

	"github.com/gorgonia-spatial/spatial/imageview/atomicfile"
)

// chunk is how many elements pass through encoding/binary at once, since it buffers them.
const chunk = 1 << 15

// Load reads the .npy file at path. Its errors name the file.
func Load(path string) (Array, error) {
	return load(path, func(file *os.File, size int64) (Array, error) { return Read(file, size) })
}

func load[T any](path string, read func(file *os.File, size int64) (T, error)) (T, error) {
	var none T
	info, err := os.Stat(path)
	if err != nil {
		return none, err
	}
	if !info.Mode().IsRegular() {
		return none, fmt.Errorf("%s: not a regular file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return none, err
	}
	defer func() { _ = file.Close() }()
	result, err := read(file, info.Size())
	if err != nil {
		return none, fmt.Errorf("%s: %w", path, err)
	}
	return result, nil
}

// Read reads one array from r, which holds size bytes. A header that claims
// more is refused before memory is taken.
func Read(r io.Reader, size int64) (Array, error) {
	b, err := openBody(r, size)
	if err != nil {
		return Array{}, err
	}
	data, err := b.element.read(b)
	if err != nil {
		return Array{}, fmt.Errorf("data is truncated or damaged: %w", err)
	}
	return Array{Shape: b.shape, Data: data, Bool: b.element.code == boolCode}, nil
}

// body is the n elements that follow a header.
type body struct {
	header
	r *io.LimitedReader
	n int
}

// openBody reads a header, and checks that the rest of size can hold its elements.
func openBody(r io.Reader, size int64) (b body, err error) {
	b.r = &io.LimitedReader{R: r, N: size}
	if b.header, err = readHeader(b.r); err != nil {
		return b, err
	}
	if b.n, err = b.count(); err != nil {
		return b, err
	}
	if b.bytes() > b.r.N {
		return b, fmt.Errorf("truncated: shape %v needs %d bytes, and %d follow the header", b.shape, b.bytes(), b.r.N)
	}
	return b, nil
}

func (b body) bytes() int64 { return int64(b.n) * int64(b.element.size) }

func readElements[T Number](b body) ([]T, error) {
	data := make([]T, b.n)
	for part := range slices.Chunk(data, chunk) {
		if err := binary.Read(b.r, b.order, part); err != nil {
			return nil, err
		}
	}
	if b.columnMajor {
		return toRowMajor(data, b.shape), nil
	}
	return data, nil
}

func toRowMajor[T any](data []T, shape []int) []T {
	rows := make([]T, 0, len(data))
	var walk func(axis, offset, stride int)
	walk = func(axis, offset, stride int) {
		if axis == len(shape) {
			rows = append(rows, data[offset])
			return
		}
		for i := range shape[axis] {
			walk(axis+1, offset+i*stride, stride*shape[axis])
		}
	}
	if len(data) > 0 {
		walk(0, 0, 1)
	}
	return rows
}

func widenFloat16(bits uint16) float32  { return float16.Frombits(bits).Float32() }
func widenBFloat16(bits uint16) float32 { return math.Float32frombits(uint32(bits) << 16) }

// readHalves returns the reader that widens 16-bit floats.
func readHalves(widen func(uint16) float32) func(body) (any, error) {
	return func(b body) (any, error) {
		halves, err := readElements[uint16](b)
		data := make([]float32, len(halves))
		for i, bits := range halves {
			data[i] = widen(bits)
		}
		return data, err
	}
}

// Save writes a to path as a .npy file, whole or not at all.
func Save(path string, a Array) error {
	return atomicfile.Write(path, func(w io.Writer) error { return Write(w, a) })
}

// Write writes a in the .npy format.
func Write(w io.Writer, a Array) error {
	element, err := typeOf(a)
	if err != nil {
		return err
	}
	h, data := header{element: element, shape: a.Shape}, reflect.ValueOf(a.Data)
	n, err := h.count()
	if err != nil {
		return err
	}
	if n != data.Len() || slices.ContainsFunc(a.Shape, func(length int) bool { return length < 0 }) {
		return fmt.Errorf("shape %v does not fit %d elements", a.Shape, data.Len())
	}
	_, err = w.Write(h.encode())
	for i := 0; i < n && err == nil; i += chunk {
		err = binary.Write(w, binary.LittleEndian, data.Slice(i, min(i+chunk, n)).Interface())
	}
	return err
}
