package npy

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	magic     = "\x93NUMPY"
	maxHeader = 1 << 16
	maxRank   = 64 // NumPy's own limit
)

// The header is a Python dictionary, whose keys may come in any order.
var (
	descrField = regexp.MustCompile(`['"]descr['"]\s*:\s*(?:['"]([<>|=]?)([^'"]*)['"]|\[)`)
	orderField = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	shapeField = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([^()]*)\)`)
)

type header struct {
	element     elementType
	order       binary.ByteOrder
	columnMajor bool
	shape       []int
}

func readHeader(r io.Reader) (header, error) {
	var start [len(magic) + 2]byte
	if _, err := io.ReadFull(r, start[:]); err != nil || string(start[:len(magic)]) != magic {
		return header{}, errors.New("not a .npy array")
	}
	var field [4]byte
	var width int
	switch version := start[len(magic)]; version {
	case 1:
		width = 2
	case 2, 3:
		width = 4
	default:
		return header{}, fmt.Errorf(".npy version is %d, want 1, 2 or 3", version)
	}
	if _, err := io.ReadFull(r, field[:width]); err != nil {
		return header{}, fmt.Errorf("header is truncated: %w", err)
	}
	length := binary.LittleEndian.Uint32(field[:])
	if length > maxHeader {
		return header{}, fmt.Errorf("header claims %d bytes, want at most %d", length, maxHeader)
	}
	text := make([]byte, length)
	if _, err := io.ReadFull(r, text); err != nil {
		return header{}, fmt.Errorf("header is truncated: %w", err)
	}
	return parseHeader(string(text))
}

func parseHeader(text string) (header, error) {
	descr, order, shape := descrField.FindStringSubmatch(text), orderField.FindStringSubmatch(text), shapeField.FindStringSubmatch(text)
	if descr == nil || order == nil || shape == nil {
		return header{}, fmt.Errorf("header is %.100q, want descr, fortran_order and shape", strings.TrimSpace(text))
	}
	index := slices.IndexFunc(elementTypes, func(t elementType) bool { return t.code == descr[2] })
	switch {
	case descr[2] == "":
		return header{}, errors.New("elements are records, want bool, integers or floats")
	case index < 0:
		return header{}, fmt.Errorf("element type is %.20q, want bool, integers or floats of at most 64 bits", descr[1]+descr[2])
	}
	h := header{element: elementTypes[index], order: binary.LittleEndian, columnMajor: order[1] == "True"}
	if descr[1] == ">" {
		h.order = binary.BigEndian
	}
	for _, word := range strings.Fields(strings.ReplaceAll(shape[1], ",", " ")) {
		n, err := strconv.Atoi(strings.TrimSuffix(word, "L")) // Python 2 wrote 3L
		if err != nil || n < 0 || len(h.shape) == maxRank {
			return header{}, fmt.Errorf("shape is %.100q, want at most %d lengths that fit an int", shape[1], maxRank)
		}
		h.shape = append(h.shape, n)
	}
	return h, nil
}

// count returns the number of elements. It fails if they would take more than
// MaxBytes, leaving empty axes out so that no product of the lengths overflows.
func (h header) count() (int, error) {
	n := 1
	for _, length := range h.shape {
		if int64(length) > MaxBytes/int64(h.element.size)/int64(n) {
			return 0, fmt.Errorf("shape %v is over the limit of %d MiB", h.shape, MaxBytes>>20)
		}
		n *= max(length, 1)
	}
	if slices.Contains(h.shape, 0) {
		return 0, nil
	}
	return n, nil
}

// encode returns the version 1 header of a little-endian, row-major array.
func (h header) encode() []byte {
	var shape strings.Builder
	for _, n := range h.shape {
		shape.WriteString(strconv.Itoa(n) + ", ")
	}
	text := fmt.Sprintf("{'descr': '<%s', 'fortran_order': False, 'shape': (%s), }", h.element.code, shape.String())
	const prefix, alignment = len(magic) + 4, 64
	text += strings.Repeat(" ", alignment-1-(prefix+len(text))%alignment) + "\n"
	return append(binary.LittleEndian.AppendUint16([]byte(magic+"\x01\x00"), uint16(len(text))), text...)
}
