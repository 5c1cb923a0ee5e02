// Package idx reads labelled pictures in the IDX format of MNIST and its kin.
package idx

import (
	"bufio"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
)

// MaxBytes limits the data of one file, after decompression.
const MaxBytes = 1 << 30

// The element types, by the third byte of a file. All are big-endian.
const (
	typeUint8   = 0x08
	typeInt8    = 0x09
	typeInt16   = 0x0B
	typeInt32   = 0x0C
	typeFloat32 = 0x0D
	typeFloat64 = 0x0E
)

var elementBytes = map[byte]int{typeUint8: 1, typeInt8: 1, typeInt16: 2, typeInt32: 4, typeFloat32: 4, typeFloat64: 8}

// An Array is the contents of one file, in row-major order.
type Array struct {
	Shape []int
	kind  byte
	data  []byte
}

// Len is the number of elements.
func (a *Array) Len() int { return len(a.data) / elementBytes[a.kind] }

// At returns element i.
func (a *Array) At(i int) float64 {
	switch order := binary.BigEndian; a.kind {
	case typeUint8:
		return float64(a.data[i])
	case typeInt8:
		return float64(int8(a.data[i]))
	case typeInt16:
		return float64(int16(order.Uint16(a.data[2*i:])))
	case typeInt32:
		return float64(int32(order.Uint32(a.data[4*i:])))
	case typeFloat32:
		return float64(math.Float32frombits(order.Uint32(a.data[4*i:])))
	default:
		return math.Float64frombits(order.Uint64(a.data[8*i:]))
	}
}

// Load reads the file at path. Its errors name the file.
func Load(path string) (*Array, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	a, err := Read(f)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return a, nil
}

// Read reads an array, gzipped or not. It takes memory for the bytes that arrive,
// not for those that the header claims.
func Read(r io.Reader) (*Array, error) {
	buffered := bufio.NewReader(r)
	r = buffered
	if magic, _ := buffered.Peek(2); string(magic) == "\x1f\x8b" {
		var err error
		if r, err = gzip.NewReader(buffered); err != nil {
			return nil, fmt.Errorf("broken gzip header: %w", err)
		}
	}
	a, size, err := readHeader(r)
	if err != nil {
		return nil, err
	}
	// Reading on to the end makes gzip verify its checksum.
	switch a.data, err = io.ReadAll(io.LimitReader(r, int64(size)+1)); {
	case len(a.data) < size && (err == nil || errors.Is(err, io.ErrUnexpectedEOF)):
		return nil, fmt.Errorf("truncated: the shape %v takes %d bytes, and there are %d", a.Shape, size, len(a.data))
	case err != nil:
		return nil, fmt.Errorf("reading the data: %w", err)
	case len(a.data) > size:
		return nil, fmt.Errorf("more data than the %d bytes of the shape %v", size, a.Shape)
	}
	return a, nil
}

// readHeader returns an array without data, and the bytes that its data takes.
func readHeader(r io.Reader) (*Array, int, error) {
	var magic [4]byte
	if _, err := io.ReadFull(r, magic[:]); err != nil {
		return nil, 0, fmt.Errorf("no IDX header: %w", err)
	}
	a, size := &Array{kind: magic[2]}, elementBytes[magic[2]]
	if magic[0] != 0 || magic[1] != 0 || size == 0 {
		return nil, 0, fmt.Errorf("not an IDX file: it begins % x, want 00 00 and an element type such as 08", magic)
	}
	lengths := make([]uint32, magic[3])
	if err := binary.Read(r, binary.BigEndian, lengths); err != nil {
		return nil, 0, fmt.Errorf("truncated IDX header: %w", err)
	}
	for _, n := range lengths {
		if n > uint32(MaxBytes/max(size, 1)) {
			return nil, 0, fmt.Errorf("the shape %v is too large, want at most %d bytes of data", lengths, MaxBytes)
		}
		a.Shape, size = append(a.Shape, int(n)), size*int(n)
	}
	return a, size, nil
}
