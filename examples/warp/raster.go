package main

import (
	"image"
	"image/color"

	"github.com/gorgonia-spatial/spatial/kernels"
)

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

// bytes shows each byte as a channel of its own.
func (r raster) bytes() kernels.View[uint8] {
	shape := []int{1, r.warped() * r.depth, r.height, r.width}
	return kernels.View[uint8]{Data: r.pix, Shape: shape, Strides: []int{0, 1, r.stride, r.channels * r.depth}}
}
