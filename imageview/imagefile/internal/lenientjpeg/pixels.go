package lenientjpeg

import (
	"image"
	"image/color"
	"math"
)

// zigzag holds each coefficient's horizontal and vertical frequency.
var zigzag = func() (order [64]image.Point) {
	k := 0
	for diagonal := range 15 {
		for i := max(diagonal-7, 0); i <= min(diagonal, 7); i++ {
			order[k] = image.Pt(i, diagonal-i)
			if diagonal%2 == 1 {
				order[k] = image.Pt(diagonal-i, i)
			}
			k++
		}
	}
	return order
}()

// waves[u][x] is what frequency u adds to pixel x.
var waves = func() (w [8][8]float32) {
	for x := range 8 {
		w[0][x] = math.Sqrt2 / 4
		for u := 1; u < 8; u++ {
			w[u][x] = float32(math.Cos(float64((2*x+1)*u)*math.Pi/16) / 2)
		}
	}
	return w
}()

// reconstruct turns the blocks into pixels, by the inverse cosine transform.
func (c *component) reconstruct() {
	stride := 8 * c.columns
	c.pix = make([]uint8, stride*8*c.rows)
	for i := range c.blocks {
		var rows [8][8]float32 // by vertical frequency, then by pixel
		for k, coefficient := range c.blocks[i] {
			if coefficient != 0 {
				for x, wave := range waves[zigzag[k].X] {
					rows[zigzag[k].Y][x] += float32(coefficient) * c.quant[k] * wave
				}
			}
		}
		corner := c.pix[i/c.columns*8*stride+i%c.columns*8:]
		for y := range 8 {
			for x := range 8 {
				level := float32(128.5)
				for v := range rows {
					level += rows[v][x] * waves[v][y]
				}
				corner[y*stride+x] = uint8(min(max(level, 0), 255))
			}
		}
	}
	c.blocks = nil
}

// AppendRow appends the samples of row y, pixel by pixel, in the file's own colour
// space. A subsampled component's are repeated, as in package image.
func (f *Frame) AppendRow(dst []uint8, y int) []uint8 {
	for x := range f.width {
		for _, c := range f.components {
			dst = append(dst, c.pix[y*c.down/f.down*8*c.columns+x*c.across/f.across])
		}
	}
	return dst
}

// Image returns an *image.Gray or an opaque *image.RGBA.
func (f *Frame) Image() image.Image {
	rect, n := image.Rect(0, 0, f.width, f.height), len(f.components)
	if n < 3 {
		grey := image.NewGray(rect)
		for y, row := 0, []uint8(nil); y < f.height; y++ {
			row = f.AppendRow(row[:0], y)
			for x := range f.width {
				grey.Pix[y*grey.Stride+x] = row[n*x]
			}
		}
		return grey
	}
	img, isYCbCr := image.NewRGBA(rect), f.isYCbCr()
	for y, row := 0, []uint8(nil); y < f.height; y++ {
		row = f.AppendRow(row[:0], y)
		for x := range f.width {
			s := row[n*x:][:n]
			r, g, b := s[0], s[1], s[2]
			if isYCbCr {
				r, g, b = color.YCbCrToRGB(r, g, b)
			}
			switch { // Adobe stores inks inverted, unless they went through YCbCr
			case n == 4 && isYCbCr:
				r, g, b = color.CMYKToRGB(r, g, b, 255-s[3])
			case n == 4:
				r, g, b = color.CMYKToRGB(255-r, 255-g, 255-b, 255-s[3])
			}
			img.SetRGBA(x, y, color.RGBA{R: r, G: g, B: b, A: 255})
		}
	}
	return img
}

// isYCbCr guesses the colour space, which the standard leaves open, as libjpeg does.
func (f *Frame) isYCbCr() bool {
	switch c := f.components; {
	case len(c) == 4:
		return f.transform > 0
	case f.isJFIF:
		return true
	case f.transform >= 0:
		return f.transform > 0
	default:
		return c[0].id != 'R' || c[1].id != 'G' || c[2].id != 'B'
	}
}
