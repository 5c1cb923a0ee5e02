package resize

import (
	"bytes"
	"image"
	"image/color"
)

// A source gives a picture's colours, from 0 to 255, at positions that count from the corner
// of its bounds. It has one of the two functions.
type source struct {
	// row returns a row with 4 bytes a pixel: the picture's own memory, or else scratch.
	row func(y int, scratch *[]uint8) []uint8
	at  func(x, y int) [3]float32
	// serial says that the picture is of an unknown type, which may not expect several readers.
	serial bool
}

func sourceOf(img image.Image) source {
	corner, width := img.Bounds().Min, img.Bounds().Dx()
	inPlace := func(pix []uint8, stride int) source {
		return source{row: func(y int, _ *[]uint8) []uint8 { return pix[y*stride:][:4*width] }}
	}
	switch m := img.(type) {
	case *image.RGBA:
		return inPlace(m.Pix, m.Stride)
	case *image.NRGBA:
		return inPlace(m.Pix, m.Stride)
	case *image.YCbCr:
		return ycbcrSource(m)
	case *image.NYCbCrA:
		return ycbcrSource(&m.YCbCr)
	case *image.Gray:
		return greySource(m.Pix, m.Stride, width)
	case *image.Alpha:
		return greySource(m.Pix, m.Stride, width)
	case *image.Paletted:
		var palette [256][3]float32 // an index past the picture's is black
		for i, c := range m.Palette[:min(len(m.Palette), len(palette))] {
			palette[i] = levelsOf(c)
		}
		return source{at: func(x, y int) [3]float32 { return palette[m.Pix[y*m.Stride+x]] }}
	case *image.NRGBA64: // read as it is stored, not premultiplied
		return sourceOf((*image.RGBA64)(m))
	case *image.RGBA64, *image.Gray16, *image.Alpha16, *image.CMYK:
		deep := img.(image.RGBA64Image)
		return source{at: func(x, y int) [3]float32 {
			c := deep.RGBA64At(corner.X+x, corner.Y+y)
			return levels(uint32(c.R), uint32(c.G), uint32(c.B))
		}}
	}
	return source{serial: true, at: func(x, y int) [3]float32 { return levelsOf(img.At(corner.X+x, corner.Y+y)) }}
}

func levels(r, g, b uint32) [3]float32 {
	return [3]float32{float32(r) / 257, float32(g) / 257, float32(b) / 257}
}

func levelsOf(c color.Color) [3]float32 {
	if c == nil {
		return [3]float32{}
	}
	r, g, b, _ := c.RGBA()
	return levels(r, g, b)
}

// chromaShift returns the power of two of the pixels of a row that share their chroma.
func chromaShift(ratio image.YCbCrSubsampleRatio) int {
	switch ratio {
	case image.YCbCrSubsampleRatio422, image.YCbCrSubsampleRatio420:
		return 1
	case image.YCbCrSubsampleRatio411, image.YCbCrSubsampleRatio410:
		return 2
	case image.YCbCrSubsampleRatio444, image.YCbCrSubsampleRatio440:
	}
	return 0
}

func ycbcrSource(m *image.YCbCr) source {
	left, width, shift := m.Rect.Min.X, m.Rect.Dx(), chromaShift(m.SubsampleRatio)
	// The loop starts where a chroma sample does. Left of 0 there is no such place, as
	// package image rounds towards 0.
	start := min(-left&(1<<shift-1), width)
	if left < 0 {
		start = -max(left, -width)
	}
	end := start + (width-start)/lanes*lanes
	return source{row: func(y int, scratch *[]uint8) []uint8 {
		*scratch = resized(*scratch, 4*width)
		row, luma, y := *scratch, m.Y[y*m.YStride:][:width], m.Rect.Min.Y+y
		if end > start {
			from, to := m.COffset(left+start, y), m.COffset(left+end-1, y)+1
			single.ConvertYCbCr(row[4*start:], luma[start:end], m.Cb[from:to], m.Cr[from:to], shift)
		}
		for _, rest := range [][2]int{{0, start}, {end, width}} {
			for x := rest[0]; x < rest[1]; x++ {
				at := m.COffset(left+x, y)
				convertYCbCr(row[4*x:], luma[x:x+1], m.Cb[at:], m.Cr[at:], 0)
			}
		}
		return row
	}}
}

// greySource reads grey as luma without chroma, which converts exactly.
func greySource(pix []uint8, stride, width int) source {
	const shift = 2
	neutral, end := bytes.Repeat([]uint8{128}, width>>shift+1), width/lanes*lanes
	return source{row: func(y int, scratch *[]uint8) []uint8 {
		*scratch = resized(*scratch, 4*width)
		row, luma := *scratch, pix[y*stride:][:width]
		if end > 0 {
			single.ConvertYCbCr(row, luma[:end], neutral, neutral, shift)
		}
		convertYCbCr(row[4*end:], luma[end:], neutral, neutral, shift)
		return row
	}}
}
