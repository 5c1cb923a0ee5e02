package imagefile

import (
	"image"
	"image/color"
	"image/draw"
)

// standard returns img as one of the types that a [File] holds.
func standard(img image.Image) image.Image {
	switch m := img.(type) {
	case *image.YCbCr, *image.CMYK:
		return copyTo(image.NewRGBA(m.Bounds()), m)
	case *image.RGBA:
		if !m.Opaque() {
			return copyTo(image.NewNRGBA(m.Rect), m)
		}
	case *image.RGBA64:
		if !m.Opaque() {
			return copyTo(image.NewNRGBA64(m.Rect), m)
		}
	case *image.Paletted:
		m.Palette = eightBit(m.Palette)
	}
	return img
}

func copyTo(dst draw.Image, src image.Image) image.Image {
	draw.Draw(dst, src.Bounds(), src, src.Bounds().Min, draw.Src)
	return dst
}

func eightBit(palette color.Palette) color.Palette {
	out := make(color.Palette, len(palette))
	for i, c := range palette {
		out[i] = color.NRGBAModel.Convert(c)
	}
	return out
}

// blackPalette returns n black entries, so that an index past a file's own colours has one too.
func blackPalette(n int) color.Palette {
	palette := make(color.Palette, n)
	for i := range palette {
		palette[i] = color.Black
	}
	return palette
}

// opaqueIfItIs drops an alpha channel that hides nothing, which some decoders add to
// every picture. Outside a picture with alpha, a warp is transparent and not black.
func opaqueIfItIs(img image.Image) image.Image {
	if m, ok := img.(*image.NRGBA); ok && m.Opaque() {
		return (*image.RGBA)(m)
	}
	return img
}

// A raster is a picture that a decoder fills with 16-bit levels.
type raster struct {
	image.Image
	pix             []uint8
	width           int
	channels, depth int // depth is in bytes
}

// newRaster takes 1 channel for grey, 3 for colour, and 4 for colour with alpha.
func newRaster(w, h, channels int, deep bool) raster {
	r := raster{width: w, channels: 4, depth: 1}
	if channels == 1 {
		r.channels = 1
	}
	if deep {
		r.depth = 2
	}
	stride, rect := w*r.channels*r.depth, image.Rect(0, 0, w, h)
	r.pix = make([]uint8, h*stride)
	switch {
	case channels == 1 && deep:
		r.Image = &image.Gray16{Pix: r.pix, Stride: stride, Rect: rect}
	case channels == 1:
		r.Image = &image.Gray{Pix: r.pix, Stride: stride, Rect: rect}
	case channels == 3 && deep:
		r.Image = &image.RGBA64{Pix: r.pix, Stride: stride, Rect: rect}
	case channels == 3:
		r.Image = &image.RGBA{Pix: r.pix, Stride: stride, Rect: rect}
	case deep:
		r.Image = &image.NRGBA64{Pix: r.pix, Stride: stride, Rect: rect}
	default:
		r.Image = &image.NRGBA{Pix: r.pix, Stride: stride, Rect: rect}
	}
	return r
}

// set stores red or grey, green, blue and alpha.
func (r raster) set(x, y int, levels [4]uint16) {
	at := r.pix[(y*r.width+x)*r.channels*r.depth:]
	for c, level := range levels[:r.channels] {
		at[c*r.depth] = uint8(level >> 8)
		if r.depth == 2 {
			at[2*c+1] = uint8(level)
		}
	}
}

const full = 0xffff

// stretch returns the 16-bit level of v, where top is white.
func stretch(v, top uint32) uint16 { return uint16(uint64(min(v, top)) * full / uint64(top)) }
