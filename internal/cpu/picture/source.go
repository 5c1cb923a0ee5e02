package picture

import (
	"bytes"
	"image"
	"image/color"

	"github.com/gorgonia-spatial/spatial/internal/cpu/scratch"
	"github.com/gorgonia-spatial/spatial/internal/cpu/separable"
)

// colours returns those of a picture, from 0 to 255 and as if on black, at positions that count
// from the corner of its bounds. A picture of an unknown type may not expect concurrent readers.
func colours(img image.Image) (c separable.Colours, concurrent bool) {
	corner, width := img.Bounds().Min, img.Bounds().Dx()
	switch m := img.(type) {
	case *image.RGBA:
		c.Line = linesInPlace(m.Pix, m.Stride, width)
	case *image.NRGBA:
		c.Line, c.Straight = linesInPlace(m.Pix, m.Stride, width), true
	case *image.YCbCr:
		c.Line = ycbcrLines(m, nil, 0)
	case *image.NYCbCrA:
		c.Line, c.Straight = ycbcrLines(&m.YCbCr, m.A, m.AStride), true
	case *image.Gray:
		c.Line = greyLines(m.Pix, m.Stride, width)
	case *image.Alpha:
		c.Line = greyLines(m.Pix, m.Stride, width)
	case *image.Paletted:
		var palette [256][3]float32 // an index past the picture's is black
		for i, entry := range m.Palette[:min(len(m.Palette), len(palette))] {
			palette[i] = levelsOf(entry)
		}
		c.At = func(x, y int) [3]float32 { return palette[m.Pix[y*m.Stride+x]] }
	case *image.NRGBA64:
		c.At = func(x, y int) [3]float32 {
			p := m.NRGBA64At(corner.X+x, corner.Y+y)
			share := float32(p.A) * (1.0 / 257 / 0xffff)
			return [3]float32{float32(p.R) * share, float32(p.G) * share, float32(p.B) * share}
		}
	case *image.RGBA64, *image.Gray16, *image.Alpha16, *image.CMYK:
		deep := img.(image.RGBA64Image)
		c.At = func(x, y int) [3]float32 {
			p := deep.RGBA64At(corner.X+x, corner.Y+y)
			return levels(uint32(p.R), uint32(p.G), uint32(p.B))
		}
	default:
		c.At = func(x, y int) [3]float32 { return levelsOf(img.At(corner.X+x, corner.Y+y)) }
		return c, false
	}
	return c, true
}

type lines = func(y int, memory *[]uint8) []uint8

func linesInPlace(pix []uint8, stride, width int) lines {
	return func(y int, _ *[]uint8) []uint8 { return pix[y*stride:][:4*width] }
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

// ycbcrLines takes a plane of alphas, or nil.
func ycbcrLines(m *image.YCbCr, alphas []uint8, alphaStride int) lines {
	left, width, shift := m.Rect.Min.X, m.Rect.Dx(), chromaShift(m.SubsampleRatio)
	// The loop starts where a chroma sample does. Left of 0 there is no such place, as
	// package image rounds towards 0.
	start := min(-left&(1<<shift-1), width)
	if left < 0 {
		start = -max(left, -width)
	}
	end := start + (width-start)/lanes*lanes
	return func(y int, memory *[]uint8) []uint8 {
		*memory = scratch.Resized(*memory, 4*width)
		row, luma, alpha, y := *memory, m.Y[y*m.YStride:][:width], alphas[y*alphaStride:], m.Rect.Min.Y+y
		if end > start {
			from, to := m.COffset(left+start, y), m.COffset(left+end-1, y)+1
			single.ConvertYCbCr(row[4*start:], luma[start:end], m.Cb[from:to], m.Cr[from:to], alpha[min(start, len(alpha)):], shift)
		}
		for _, rest := range [][2]int{{0, start}, {end, width}} {
			for x := rest[0]; x < rest[1]; x++ {
				at := m.COffset(left+x, y)
				convertYCbCr(row[4*x:], luma[x:x+1], m.Cb[at:], m.Cr[at:], alpha[min(x, len(alpha)):], 0)
			}
		}
		return row
	}
}

// greyLines reads grey as luma without chroma, which converts exactly.
func greyLines(pix []uint8, stride, width int) lines {
	const shift = 2
	neutral, end := bytes.Repeat([]uint8{128}, width>>shift+1), width/lanes*lanes
	return func(y int, memory *[]uint8) []uint8 {
		*memory = scratch.Resized(*memory, 4*width)
		row, luma := *memory, pix[y*stride:][:width]
		if end > 0 {
			single.ConvertYCbCr(row, luma[:end], neutral, neutral, nil, shift)
		}
		convertYCbCr(row[4*end:], luma[end:], neutral, neutral, nil, shift)
		return row
	}
}
