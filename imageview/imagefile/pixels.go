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

// opaqueIfItIs drops an alpha channel that hides nothing, which some decoders add to
// every picture. Outside a picture with alpha, a warp is transparent and not black.
func opaqueIfItIs(img image.Image) image.Image {
	if m, ok := img.(*image.NRGBA); ok && m.Opaque() {
		return (*image.RGBA)(m)
	}
	return img
}
