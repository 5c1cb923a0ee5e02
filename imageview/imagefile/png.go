package imagefile

import (
	"bytes"
	"compress/flate"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/adler32"
	"hash/crc32"
	"image/png"
	"io"
)

const pngSignature = "\x89PNG\r\n\x1a\n"

type pngChunk struct {
	name string
	data []byte
	raw  []byte // the name, the data and their checksum
}

func (c pngChunk) isSound() bool {
	end := len(c.raw) - 4
	return crc32.ChecksumIEEE(c.raw[:end]) == binary.BigEndian.Uint32(c.raw[end:])
}

// pngChunks yields the whole chunks of a file.
func pngChunks(file []byte) func(func(pngChunk) bool) {
	return func(yield func(pngChunk) bool) {
		const frame = 12 // length, name and checksum
		for rest := file[len(pngSignature):]; len(rest) >= frame; {
			length := int64(binary.BigEndian.Uint32(rest))
			if length > int64(len(rest)-frame) || string(rest[4:8]) == "IEND" ||
				!yield(pngChunk{string(rest[4:8]), rest[8 : 8+length], rest[4 : frame+length]}) {
				return
			}
			rest = rest[frame+length:]
		}
	}
}

func decodePNG(data []byte) (f File, err error) {
	var header []byte
	for c := range pngChunks(data) {
		switch {
		case c.name == "CgBI":
			return f, unsupported("Apple's CgBI variant")
		case c.name == "IHDR" && header == nil:
			header = c.data
		case c.name == "eXIf" && f.Orientation == 0:
			f.Orientation = exifOrientation(c.data)
		}
	}
	if len(header) != 13 {
		return f, errors.New("it has no header")
	}
	w, h := int(int32(binary.BigEndian.Uint32(header))), int(int32(binary.BigEndian.Uint32(header[4:])))
	if err := checkSize(w, h, data, 8*deflateRatio); err != nil {
		return f, err
	}
	if f.Image, err = png.Decode(bytes.NewReader(data)); err == nil {
		return f, nil
	}
	var mended []byte
	if mended, f.Damage, err = mendPNG(data, header, w, h); err == nil {
		f.Image, err = png.Decode(bytes.NewReader(mended))
	}
	return f, err
}

// mendPNG writes a file again with only what its pixels need. That drops damaged or
// misplaced metadata, and whatever follows the last row.
func mendPNG(data, header []byte, w, h int) (mended []byte, damage string, err error) {
	const grey, colour, indexed = 0, 2, 3
	var palette, transparency []byte
	var stream []io.Reader
	for c := range pngChunks(data) {
		switch isCritical := c.name[0] < 'a'; {
		case isCritical && !c.isSound():
			return nil, "", fmt.Errorf("the checksum of a chunk %q is wrong", c.name)
		case c.name == "IDAT":
			stream = append(stream, bytes.NewReader(c.data))
		case c.name == "PLTE" && palette == nil:
			palette = c.data
		case c.name == "tRNS" && transparency == nil && stream == nil && c.isSound():
			transparency = c.data
		}
	}
	rows, damage, err := repackRows(io.MultiReader(stream...), pngRowsBytes(header, w, h))
	if err != nil {
		return nil, "", err
	}
	mended = appendChunk([]byte(pngSignature), "IHDR", header)
	kind, n := header[9], len(transparency)
	if kind == indexed {
		palette = upTo(palette, 3<<min(header[8], 8))
		mended = appendChunk(mended, "PLTE", palette)
	}
	if kind == grey && n == 2 || kind == colour && n == 6 || kind == indexed && n > 0 && n <= len(palette)/3 {
		mended = appendChunk(mended, "tRNS", transparency)
	}
	return appendChunk(appendChunk(mended, "IDAT", rows), "IEND", nil), damage, nil
}

// repackRows returns a sound zlib stream of the first n bytes in stream.
func repackRows(stream io.Reader, n int64) (packed []byte, damage string, err error) {
	all, err := io.ReadAll(stream)
	if err != nil {
		return nil, "", err
	}
	var out bytes.Buffer
	rest, sum := bytes.NewReader(from(all, 2)), adler32.New() // past zlib's header
	inflated := flate.NewReader(rest)
	w, _ := zlib.NewWriterLevel(&out, zlib.BestSpeed) // the level is valid
	if _, err := io.CopyN(io.MultiWriter(w, sum), inflated, n); err != nil {
		return nil, "", fmt.Errorf("not enough pixel data: %w", err)
	}
	var stated uint32
	if extra, err := io.CopyN(io.Discard, inflated, 1); extra == 0 && errors.Is(err, io.EOF) &&
		binary.Read(rest, binary.BigEndian, &stated) == nil && stated != sum.Sum32() {
		damage = "the checksum of its pixels is wrong"
	}
	err = w.Close()
	return out.Bytes(), damage, err
}

// pngRowsBytes returns the length of all rows, each with its filter byte.
func pngRowsBytes(header []byte, w, h int) (n int64) {
	pixelBits := int64(header[8]) * map[byte]int64{0: 1, 2: 3, 3: 1, 4: 2, 6: 4}[header[9]]
	passes := [][4]int{{0, 0, 1, 1}} // the first column and row, and their steps
	if interlaced := header[12] == 1; interlaced {
		passes = [][4]int{{0, 0, 8, 8}, {4, 0, 8, 8}, {0, 4, 4, 8}, {2, 0, 4, 4}, {0, 2, 2, 4}, {1, 0, 2, 2}, {0, 1, 1, 2}}
	}
	for _, p := range passes {
		if columns, rows := (w-p[0]+p[2]-1)/p[2], (h-p[1]+p[3]-1)/p[3]; columns > 0 {
			n += int64(rows) * (1 + (int64(columns)*pixelBits+7)/8)
		}
	}
	return n
}

func appendChunk(file []byte, name string, data []byte) []byte {
	file = binary.BigEndian.AppendUint32(file, uint32(len(data)))
	start := len(file)
	file = append(append(file, name...), data...)
	return binary.BigEndian.AppendUint32(file, crc32.ChecksumIEEE(file[start:]))
}
