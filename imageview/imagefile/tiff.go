package imagefile

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/color"
	"slices"

	"golang.org/x/image/tiff"
)

// What a TIFF's samples mean.
const whiteIsZero, blackIsZero, rgb, paletted, cmyk, yCbCr = 0, 1, 2, 3, 5, 6

// colourSamples is how many samples of a pixel each meaning takes. One more may be alpha.
var colourSamples = map[int]int{whiteIsZero: 1, blackIsZero: 1, rgb: 3, paletted: 1, cmyk: 4, yCbCr: 3}

// What the first extra sample means.
const noAlpha, premultipliedAlpha, straightAlpha = 0, 1, 2

// A tiffPage is the layout of a TIFF's first picture.
type tiffPage struct {
	directory
	file                         []byte
	width, height, samples, bits int
	meaning, alpha, compression  int
	planes                       int // 1, or samples if each has blocks of its own
	blockWidth, blockHeight      int // of a strip or a tile
	offsetsTag, lengthsTag       uint16
}

func decodeTIFF(data []byte) (File, error) {
	d, err := readDirectory(data)
	if err != nil {
		return File{}, err
	}
	p := newTIFFPage(d, data)
	if err := p.check(); err != nil {
		return File{}, err
	}
	f := File{Orientation: d.orientation()}
	if p.isPlain() {
		if f.Image, err = tiff.Decode(bytes.NewReader(data)); err == nil {
			return f, nil
		}
	}
	f.Image, f.Damage, err = p.decode()
	return f, err
}

func newTIFFPage(d directory, file []byte) tiffPage {
	p := tiffPage{
		directory: d, file: file, width: d.number(tagWidth, 0), height: d.number(tagHeight, 0),
		samples: d.number(tagSamples, max(d.count(tagBits), 1)), bits: d.number(tagBits, 1),
		meaning: d.number(tagPhotometric, blackIsZero), compression: d.number(tagCompression, uncompressed),
		planes: 1, offsetsTag: tagStripOffsets, lengthsTag: tagStripBytes,
	}
	if d.count(tagPhotometric) == 0 && p.samples >= 3 {
		p.meaning = rgb
	}
	if p.samples > colourSamples[p.meaning] && p.meaning != paletted {
		p.alpha = d.number(tagExtraSamples, straightAlpha) // OpenCV has written alpha without the tag
	}
	if d.number(tagPlanar, 1) == 2 {
		p.planes = p.samples
	}
	p.blockWidth, p.blockHeight = p.width, p.height
	if rows := d.number(tagRowsPerStrip, 0); rows > 0 {
		p.blockHeight = min(rows, p.height)
	}
	if d.count(tagTileOffsets) > 0 {
		p.blockWidth, p.blockHeight = d.number(tagTileWidth, 0), d.number(tagTileHeight, 0)
		p.offsetsTag, p.lengthsTag = tagTileOffsets, tagTileBytes
	}
	return p
}

func (p tiffPage) check() error {
	const mostSamples, unsigned, undefined = 8, 1, 4
	switch format := p.number(tagSampleFormat, unsigned); {
	case p.count(tagWidth) == 0 || p.count(p.offsetsTag) == 0 || p.meaning == paletted && p.count(tagColorMap) == 0:
		return errors.New("its directory is incomplete")
	case format != unsigned && format != undefined:
		return unsupported("signed or floating-point samples")
	case p.bits < 1 || p.bits > 16 || p.bits > 8 && p.meaning == paletted:
		return unsupported("%d bits a sample", p.bits)
	case colourSamples[p.meaning] == 0:
		return unsupported("colour space %d", p.meaning)
	case p.samples > mostSamples:
		return unsupported("%d samples a pixel", p.samples)
	case p.samples < colourSamples[p.meaning]:
		return fmt.Errorf("it has %d samples a pixel, too few for its colours", p.samples)
	case p.meaning == yCbCr && p.compression != jpegCoded && p.at(tagSubsampling, 0, 2)*p.at(tagSubsampling, 1, 2) != 1:
		return unsupported("subsampled colour")
	case p.compression == fax3 && p.number(tagT4Options, 0) != 0:
		return unsupported("Group 3 fax coding with options")
	case pixelsPerByte[p.compression] == 0:
		return unsupported("compression %d", p.compression)
	}
	density := pixelsPerByte[p.compression]
	if p.compression != jpegCoded {
		density *= 4 / float64(p.samples*p.bits) // a quarter of a file is enough to go on
	}
	if err := checkSize(p.width, p.height, p.file, density); err != nil {
		return err
	}
	const usualTile = 1024 // a small picture may lie in a larger tile
	if min(p.blockWidth, p.blockHeight) > 0 && max(p.blockWidth, p.blockHeight) <= usualTile {
		return nil
	}
	return checkSize(p.blockWidth, p.blockHeight, p.file, density)
}

// isPlain leaves out what x/image would misread and not refuse.
func (p tiffPage) isPlain() bool {
	return p.planes == 1 && p.samples == max(p.count(tagBits), 1) && p.meaning != paletted &&
		p.number(tagFillOrder, 1) == 1 && p.count(tagPhotometric) > 0 && p.compression != fax3 && p.compression != fax4 &&
		(p.count(tagPredictor) == 0 || p.takesPredictor())
}

// decode reads the strips or tiles one by one, and goes on after a damaged one.
func (p tiffPage) decode() (img image.Image, damage string, err error) {
	across, down := (p.width-1)/p.blockWidth+1, (p.height-1)/p.blockHeight+1
	if p.count(p.offsetsTag) < across*down*p.planes {
		return nil, "", errors.New("it lists too few strips or tiles")
	}
	img, set := p.canvas()
	blocks, sound := make([]tiffBlock, p.planes), false
	pixel, perPlane := make([]uint16, p.samples), p.samples/p.planes
	for i := range across * down {
		left, top := i%across*p.blockWidth, i/across*p.blockHeight
		w, h := min(p.blockWidth, p.width-left), min(p.blockHeight, p.height-top)
		for plane := range blocks {
			if blocks[plane], err = p.block(plane*across*down+i, h); err != nil {
				damage = fmt.Sprintf("the pixels from row %d are damaged: %v", top, err)
			}
			sound = sound || blocks[plane].filled > 0
		}
		for y := range h {
			for x := range w {
				for s := range pixel {
					pixel[s] = blocks[s/perPlane].sample(y, x*perPlane+s%perPlane)
				}
				set(left+x, top+y, pixel)
			}
		}
	}
	if !sound {
		return nil, "", errors.New(damage)
	}
	return img, damage, nil
}

// canvas returns an empty picture, and the function that stores a pixel's samples in it.
func (p tiffPage) canvas() (image.Image, func(x, y int, pixel []uint16)) {
	if p.meaning == paletted {
		img := image.NewPaletted(image.Rect(0, 0, p.width, p.height), p.palette())
		return img, func(x, y int, pixel []uint16) { img.SetColorIndex(x, y, uint8(pixel[0])) }
	}
	channels := min(colourSamples[p.meaning], 3)
	if p.alpha != noAlpha {
		channels = 4
	}
	r := newRaster(p.width, p.height, channels, p.bits > 8)
	return r.Image, func(x, y int, pixel []uint16) { r.set(x, y, p.levels(pixel)) }
}

// levels turns a pixel's samples into red, green, blue and straight alpha.
func (p tiffPage) levels(pixel []uint16) [4]uint16 {
	level := func(s int) uint16 {
		if p.bits > 8 {
			return pixel[s] << (16 - p.bits) // as OpenCV widens 10, 12 and 14 bits
		}
		return stretch(uint32(pixel[s]), 1<<p.bits-1)
	}
	out, colours := [4]uint16{3: full}, 3
	for c := range 3 {
		switch p.meaning {
		case whiteIsZero:
			out[c], colours = full-level(0), 1
		case blackIsZero:
			out[c], colours = level(0), 1
		case cmyk:
			out[c], colours = uint16(uint32(full-level(c))*uint32(full-level(3))/full), 4
		default:
			out[c] = level(c)
		}
	}
	if p.meaning == yCbCr {
		r, g, b := color.YCbCrToRGB(uint8(out[0]>>8), uint8(out[1]>>8), uint8(out[2]>>8))
		out = [4]uint16{257 * uint16(r), 257 * uint16(g), 257 * uint16(b), full}
	}
	if p.alpha != noAlpha {
		out[3] = level(colours)
	}
	if p.alpha == premultipliedAlpha && out[3] > 0 {
		for c := range 3 {
			out[c] = stretch(uint32(out[c]), uint32(out[3]))
		}
	}
	return out
}

func (p tiffPage) palette() color.Palette {
	palette := blackPalette(1 << p.bits)
	n := p.count(tagColorMap) / 3
	levels := make([]int, 3*len(palette))
	for i := range min(n, len(palette)) {
		for c := range 3 {
			levels[3*i+c] = p.at(tagColorMap, c*n+i, 0)
		}
	}
	shift := 8
	if slices.Max(levels) < 256 { // some writers store bytes
		shift = 0
	}
	for i := range palette {
		palette[i] = color.RGBA{R: uint8(levels[3*i] >> shift), G: uint8(levels[3*i+1] >> shift), B: uint8(levels[3*i+2] >> shift), A: 255}
	}
	return palette
}
