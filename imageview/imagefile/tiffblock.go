package imagefile

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"math/bits"
	"slices"

	"golang.org/x/image/ccitt"
	"golang.org/x/image/tiff/lzw"

	"github.com/gorgonia-spatial/spatial/imageview/imagefile/internal/lenientjpeg"
)

// The compressions of TIFF that are read.
const uncompressed, fax3, fax4, lzwCoded, jpegCoded, deflated, packBits, oldDeflated = 1, 3, 4, 5, 7, 8, 32773, 32946

// pixelsPerByte is each compression's best, at one bit a pixel.
var pixelsPerByte = map[int]float64{
	uncompressed: 8, fax3: unbounded, fax4: unbounded, lzwCoded: 8 * 4096, jpegCoded: jpegPixelsPerByte,
	deflated: 8 * deflateRatio, packBits: 8 * 64, oldDeflated: 8 * deflateRatio,
}

// A tiffBlock is the samples of a strip or a tile.
type tiffBlock struct {
	data           []byte
	filled         int // the bytes after these could not be read, and are 0
	rowBytes, bits int
	order          binary.ByteOrder
}

func (b tiffBlock) sample(y, i int) uint16 {
	row := b.data[y*b.rowBytes:]
	if b.bits == 16 {
		return b.order.Uint16(row[2*i:])
	}
	return bitsAt(row, i, b.bits)
}

// block returns the first rows of block i. After an error it holds what could be read.
func (p tiffPage) block(i, rows int) (b tiffBlock, err error) {
	samples := p.samples / p.planes
	b = tiffBlock{rowBytes: int((int64(p.blockWidth)*int64(samples*p.bits) + 7) / 8), bits: p.bits, order: p.order}
	b.data = make([]byte, rows*b.rowBytes)
	packed := upTo(from(p.file, uint64(p.at(p.offsetsTag, i, 0))), uint64(p.at(p.lengthsTag, i, math.MaxInt32)))
	if p.number(tagFillOrder, 1) == 2 && p.compression != jpegCoded {
		packed = bytes.Clone(packed)
		for j, v := range packed {
			packed[j] = bits.Reverse8(v)
		}
	}
	r, err := p.unpacker(packed, rows)
	if r != nil {
		var readErr error
		if b.filled, readErr = io.ReadFull(r, b.data); readErr != nil {
			err = readErr
		}
	}
	const differences = 2
	if p.takesPredictor() && p.number(tagPredictor, 1) == differences {
		b.accumulate(samples)
	}
	return b, err
}

func (p tiffPage) takesPredictor() bool {
	return p.compression == lzwCoded || p.compression == deflated || p.compression == oldDeflated
}

// accumulate adds to each sample that of the pixel before it.
func (b tiffBlock) accumulate(samples int) {
	for row := range slices.Chunk(b.data, b.rowBytes) {
		switch b.bits {
		case 8:
			for i := samples; i < len(row); i++ {
				row[i] += row[i-samples]
			}
		case 16:
			for i := 2 * samples; i < len(row); i += 2 {
				b.order.PutUint16(row[i:], b.order.Uint16(row[i:])+b.order.Uint16(row[i-2*samples:]))
			}
		}
	}
}

func (p tiffPage) unpacker(packed []byte, rows int) (io.Reader, error) {
	r := bytes.NewReader(packed)
	switch p.compression {
	case fax3:
		return ccitt.NewReader(r, ccitt.MSB, ccitt.Group3, p.blockWidth, rows, &ccitt.Options{Invert: true}), nil
	case fax4:
		return ccitt.NewReader(r, ccitt.MSB, ccitt.Group4, p.blockWidth, rows, &ccitt.Options{Invert: true}), nil
	case lzwCoded:
		return lzw.NewReader(r, lzw.MSB, 8), nil
	case deflated, oldDeflated:
		return zlib.NewReader(r)
	case packBits:
		return &runReader{packed: packed}, nil
	case jpegCoded:
		return p.jpegSamples(packed, rows)
	}
	return r, nil
}

// jpegSamples decodes a block that is a JPEG, whose tables may be in the directory.
func (p tiffPage) jpegSamples(packed []byte, rows int) (io.Reader, error) {
	if tables := p.fields[tagJPEGTables].data; len(tables) > 4 {
		packed = slices.Concat(tables[:len(tables)-2], from(packed, 2)) // without the end and start markers between
	}
	frame, err := lenientjpeg.Decode(packed, func(w, h int) error {
		if w != p.blockWidth || h < rows || h > p.blockHeight {
			return errors.New("a JPEG inside it has the wrong size")
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if frame.Damage != "" {
		err = errors.New(frame.Damage)
	}
	var samples []byte
	for y := range rows {
		samples = frame.AppendRow(samples, y)
	}
	return bytes.NewReader(samples), err
}

// A runReader unpacks PackBits: a count n, then n+1 bytes or, if n is negative, one byte for 1-n.
type runReader struct{ packed, run []byte }

func (r *runReader) Read(dst []byte) (int, error) {
	for len(r.run) == 0 {
		if len(r.packed) < 2 {
			return 0, io.EOF
		}
		switch n, rest := int(int8(r.packed[0])), r.packed[1:]; {
		case n >= 0:
			r.run, r.packed = upTo(rest, uint64(n+1)), from(rest, uint64(n+1))
		case n > math.MinInt8:
			r.run, r.packed = bytes.Repeat(rest[:1], 1-n), rest[1:]
		default:
			r.packed = rest
		}
	}
	n := copy(dst, r.run)
	r.run = r.run[n:]
	return n, nil
}
