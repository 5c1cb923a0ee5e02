package imagefile

import (
	"bytes"
	"errors"
	"io"
	"math"
)

// pnmText is the rest of a PBM, PGM or PPM file.
type pnmText struct {
	rest []byte
	err  error
}

// number reads a number of at most the given digits, after any spaces and comments.
func (t *pnmText) number(digits int) (n int) {
	for t.rest = bytes.TrimLeft(t.rest, " \t\r\n"); bytes.HasPrefix(t.rest, []byte("#")); t.rest = bytes.TrimLeft(t.rest, " \t\r\n") {
		_, t.rest, _ = bytes.Cut(t.rest, []byte("\n"))
	}
	i := 0
	for ; i < min(digits, len(t.rest)) && '0' <= t.rest[i] && t.rest[i] <= '9'; i++ {
		n = 10*n + int(t.rest[i]-'0')
	}
	if i == 0 {
		t.err = errors.New("a number is missing")
	}
	t.rest = t.rest[i:]
	return n
}

// decodePNM keeps the numbers as they are, whatever the stated maximum, so labels stay labels.
func decodePNM(data []byte) (File, error) {
	const mostDigits = 9
	kind, t := data[1]-'1', pnmText{rest: data[2:]}
	isText, isBitmap := kind < 3, kind%3 == 0
	channels, bits, digits := []int{1, 1, 3}[kind%3], 1, 1
	w, h := t.number(mostDigits), t.number(mostDigits)
	if !isBitmap {
		bits, digits = 8, mostDigits
		if t.number(mostDigits) > math.MaxUint8 {
			bits = 16
		}
	}
	if t.err != nil {
		return File{}, t.err
	}
	if err := checkSize(w, h, data, 8/float64(bits*channels)+1); err != nil {
		return File{}, err
	}
	rows, stride := from(t.rest, 1), (int64(w)*int64(channels*bits)+7)/8
	if !isText && int64(len(rows)) < int64(h)*stride {
		return File{}, io.ErrUnexpectedEOF
	}
	r, top := newRaster(w, h, channels, bits == 16), uint32(1)<<bits-1
	for y := 0; y < h && t.err == nil; y++ {
		for x := range w {
			levels := [4]uint16{3: full}
			for c := range channels {
				if isText {
					levels[c] = stretch(uint32(t.number(digits)), top)
				} else {
					levels[c] = stretch(uint32(bitsAt(rows[int64(y)*stride:], x*channels+c, bits)), top)
				}
			}
			if isBitmap { // 1 is black
				levels[0] = full - levels[0]
			}
			r.set(x, y, levels)
		}
	}
	return File{Image: r.Image}, t.err
}
