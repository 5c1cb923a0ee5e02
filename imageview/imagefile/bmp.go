package imagefile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"image"
	"image/color"
	"io"
	"math/bits"
	"slices"

	"golang.org/x/image/bmp"
)

// How a BMP's pixels are coded.
const bmpPlain, bmpRuns8, bmpRuns4, bmpMasks, bmpAlphaMasks = 0, 1, 2, 3, 6

type bmpFile struct {
	width, height, bits int
	topDown             bool
	coding              uint32
	masks               [4]uint32 // of red, green, blue and alpha
	palette             color.Palette
	pixels              []byte
}

func decodeBMP(data []byte) (File, error) {
	b, err := parseBMP(data)
	if err != nil {
		return File{}, err
	}
	img, err := bmp.Decode(bytes.NewReader(data))
	if err != nil {
		if img, err = b.decode(); err != nil {
			return File{}, err
		}
	}
	switch m := img.(type) {
	case *image.NRGBA:
		showIfAllHidden(m)
	case *image.Paletted:
		if isGreyRamp(m.Palette) { // BMP's only way to store grey
			img = &image.Gray{Pix: m.Pix, Stride: m.Stride, Rect: m.Rect}
		}
	}
	return File{Image: opaqueIfItIs(img)}, nil
}

func parseBMP(data []byte) (b bmpFile, err error) {
	const fileHeader, os2Header, windowsHeader, alphaHeader = 14, 12, 40, 56
	var padded [fileHeader + alphaHeader]byte
	copy(padded[:], data)
	short := func(at int) int { return int(binary.LittleEndian.Uint16(padded[at:])) }
	long := func(at int) uint32 { return binary.LittleEndian.Uint32(padded[at:]) }

	header, entryBytes, colours := long(14), 4, long(46)
	switch {
	case header == os2Header:
		b.width, b.height, b.bits, entryBytes, colours = short(18), short(20), short(24), 3, 0
	case header >= windowsHeader && int64(header) < int64(len(data)):
		b.width, b.height, b.bits, b.coding = int(int32(long(18))), int(int32(long(22))), short(28), long(30)
	default:
		return b, errors.New("it has no header")
	}
	if b.height < 0 {
		b.height, b.topDown = -b.height, true
	}
	b.pixels = from(data, uint64(long(10)))

	density := 8.0
	switch {
	case !slices.Contains([]int{1, 2, 4, 8, 16, 24, 32}, b.bits) && b.coding == bmpPlain:
		return b, errors.New("its depth is none of BMP's")
	case b.coding == bmpRuns8 && b.bits == 8, b.coding == bmpRuns4 && b.bits == 4:
		density = unbounded
	case (b.coding == bmpMasks || b.coding == bmpAlphaMasks) && (b.bits == 16 || b.bits == 32):
		b.masks = [4]uint32{long(54), long(58), long(62)}
		if header >= alphaHeader || b.coding == bmpAlphaMasks {
			b.masks[3] = long(66)
		}
	case b.coding != bmpPlain:
		return b, unsupported("compression %d at %d bits a pixel", b.coding, b.bits)
	case b.bits == 16:
		b.masks = [4]uint32{0x7c00, 0x3e0, 0x1f}
	default:
		b.masks = [4]uint32{0xff0000, 0xff00, 0xff}
	}
	if b.bits <= 8 {
		b.palette = blackPalette(1 << b.bits)
		entries := from(data, fileHeader+uint64(header))
		for i := 0; i < len(b.palette) && (colours == 0 || uint32(i) < colours) && len(entries) >= entryBytes; i++ {
			b.palette[i], entries = color.RGBA{R: entries[2], G: entries[1], B: entries[0], A: 255}, entries[entryBytes:]
		}
	}
	return b, checkSize(b.width, b.height, data, density)
}

// row returns where the stored row i is shown.
func (b bmpFile) row(i int) int {
	if b.topDown {
		return i
	}
	return b.height - 1 - i
}

// decode reads what x/image does not: runs, masks, and other headers.
func (b bmpFile) decode() (image.Image, error) {
	rect := image.Rect(0, 0, b.width, b.height)
	if b.coding == bmpRuns8 || b.coding == bmpRuns4 {
		img := image.NewPaletted(rect, b.palette)
		return img, b.decodeRuns(img)
	}
	rowBits := int64(b.width) * int64(b.bits)
	stride := (rowBits + 31) / 32 * 4
	if int64(len(b.pixels)) < stride*int64(b.height-1)+(rowBits+7)/8 {
		return nil, io.ErrUnexpectedEOF
	}
	var img image.Image
	var set func(x, y int, row []byte)
	if b.palette != nil {
		indexed := image.NewPaletted(rect, b.palette)
		img, set = indexed, func(x, y int, row []byte) { indexed.SetColorIndex(x, y, uint8(bitsAt(row, x, b.bits))) }
	} else {
		r := newRaster(b.width, b.height, 4, false)
		img, set = r.Image, func(x, y int, row []byte) { r.set(x, y, b.levels(row[x*(b.bits/8):][:b.bits/8])) }
	}
	for i := range b.height {
		for x := range b.width {
			set(x, b.row(i), b.pixels[int64(i)*stride:])
		}
	}
	return img, nil
}

func (b bmpFile) levels(pixel []byte) [4]uint16 {
	var padded [4]byte
	copy(padded[:], pixel)
	levels := [4]uint16{3: full}
	for c, mask := range b.masks {
		if shift := bits.TrailingZeros32(mask); mask != 0 {
			levels[c] = stretch(binary.LittleEndian.Uint32(padded[:])&mask>>shift, mask>>shift)
		}
	}
	return levels
}

func (b bmpFile) decodeRuns(img *image.Paletted) error {
	const endOfRow, endOfPicture, jump = 0, 1, 2
	x, y, rest := 0, 0, b.pixels
	put := func(indices []byte, i int) {
		img.SetColorIndex(x, b.row(y), uint8(bitsAt(indices, i, b.bits))) // ignores what is outside
		x = min(x+1, b.width)
	}
	for y < b.height && len(rest) >= 2 {
		count, value := int(rest[0]), rest[1:2]
		rest = rest[2:]
		switch n := int(value[0]); {
		case count > 0:
			for i := range count {
				put(value, i%(8/b.bits))
			}
		case n == endOfRow:
			x, y = 0, y+1
		case n == endOfPicture:
			return nil
		case n == jump && len(rest) >= 2:
			x, y, rest = min(x+int(rest[0]), b.width), y+int(rest[1]), rest[2:]
		case n == jump || len(rest)*8 < n*b.bits:
			return io.ErrUnexpectedEOF
		default:
			for i := range n {
				put(rest, i)
			}
			rest = from(rest, uint64(n*b.bits+15)/16*2)
		}
	}
	if y < b.height-1 || y < b.height && x < b.width {
		return io.ErrUnexpectedEOF
	}
	return nil
}

// showIfAllHidden makes img opaque if its alpha is 0 throughout: the fourth byte was only padding.
func showIfAllHidden(img *image.NRGBA) {
	for i := 3; i < len(img.Pix); i += 4 {
		if img.Pix[i] != 0 {
			return
		}
	}
	for i := 3; i < len(img.Pix); i += 4 {
		img.Pix[i] = 255
	}
}

func isGreyRamp(palette color.Palette) bool {
	for i, c := range palette {
		if c != (color.RGBA{R: uint8(i), G: uint8(i), B: uint8(i), A: 255}) {
			return false
		}
	}
	return len(palette) == 256
}
