package main

import (
	"image"
	"image/color"
	"slices"

	"github.com/gorgonia-spatial/spatial/kernels"
)

const white = 0xffff

// A raster is the memory of a picture without a palette, as imagefile decodes it.
type raster struct {
	image.Image
	pix                   []uint8
	width, height, stride int
	channels, depth       int // of a pixel in memory; depth is in bytes, the high one first
}

func rasterOf(img image.Image) raster {
	r := raster{Image: img, width: img.Bounds().Dx(), height: img.Bounds().Dy()}
	switch m := img.(type) {
	case *image.Gray:
		r.pix, r.stride, r.channels, r.depth = m.Pix, m.Stride, 1, 1
	case *image.Gray16:
		r.pix, r.stride, r.channels, r.depth = m.Pix, m.Stride, 1, 2
	case *image.RGBA:
		r.pix, r.stride, r.channels, r.depth = m.Pix, m.Stride, 4, 1
	case *image.NRGBA:
		r.pix, r.stride, r.channels, r.depth = m.Pix, m.Stride, 4, 1
	case *image.RGBA64:
		r.pix, r.stride, r.channels, r.depth = m.Pix, m.Stride, 4, 2
	case *image.NRGBA64:
		r.pix, r.stride, r.channels, r.depth = m.Pix, m.Stride, 4, 2
	}
	return r
}

// blank returns an opaque picture of r's type.
func (r raster) blank(w, h int) (out raster) {
	switch rect := image.Rect(0, 0, w, h); r.Image.(type) {
	case *image.Gray:
		out = rasterOf(image.NewGray(rect))
	case *image.Gray16:
		out = rasterOf(image.NewGray16(rect))
	case *image.RGBA:
		out = rasterOf(image.NewRGBA(rect))
	case *image.NRGBA:
		out = rasterOf(image.NewNRGBA(rect))
	case *image.RGBA64:
		out = rasterOf(image.NewRGBA64(rect))
	case *image.NRGBA64:
		out = rasterOf(image.NewNRGBA64(rect))
	}
	for i := range out.pix {
		out.pix[i] = 255
	}
	return out
}

func (r raster) hasAlpha() bool {
	return r.ColorModel() == color.NRGBAModel || r.ColorModel() == color.NRGBA64Model
}

// warped is how many channels are warped. An opaque picture's alpha is not, so that it stays opaque.
func (r raster) warped() int {
	if r.hasAlpha() {
		return r.channels
	}
	return min(r.channels, 3)
}

// view shows n bytes of each pixel as channels, step bytes apart.
func (r raster) view(pix []uint8, n, step int) kernels.View[uint8] {
	return kernels.View[uint8]{Data: pix, Shape: []int{1, n, r.height, r.width}, Strides: []int{0, step, r.stride, r.channels * r.depth}}
}

// bytes shows each byte as a channel of its own.
func (r raster) bytes() kernels.View[uint8] { return r.view(r.pix, r.warped()*r.depth, 1) }

// halves returns the high and low bytes of r's 16-bit levels. It multiplies the
// colours by alpha, in place, or those of hidden pixels would bleed into the edges.
func (r raster) halves() (high, low kernels.View[uint8]) {
	highs, lows := r.pix, r.pix[1:]
	if r.depth == 1 {
		lows = slices.Clone(r.pix) // v is 257v in 16 bits
	}
	if r.hasAlpha() {
		level := func(at int) uint32 { return uint32(highs[at])<<8 | uint32(lows[at]) }
		for pixel := 0; pixel < len(r.pix); pixel += 4 * r.depth {
			last := pixel + 3*r.depth
			for at := pixel; at < last; at += r.depth {
				product := (level(at)*level(last) + white/2) / white
				highs[at], lows[at] = uint8(product>>8), uint8(product)
			}
		}
	}
	return r.view(highs, r.warped(), r.depth), r.view(lows, r.warped(), r.depth)
}

// set gives pixel i of a blank picture the 16-bit levels that came from [raster.halves].
func (r raster) set(i int, levels [4]float32) {
	if r.hasAlpha() {
		alpha := min(levels[3], white) // Bicubic overshoots
		for c := range 3 {
			if levels[c] *= white / alpha; !(alpha >= 0.5) {
				levels[c] = 0
			}
		}
	}
	pixel := r.pix[i*r.channels*r.depth:]
	for c, level := range levels[:r.warped()] {
		var whole uint32
		if level > 0 {
			whole = uint32(min(level, white) + 0.5)
		}
		if r.depth == 1 {
			pixel[c] = uint8((whole + 128) / 257)
		} else {
			pixel[2*c], pixel[2*c+1] = uint8(whole>>8), uint8(whole)
		}
	}
}
