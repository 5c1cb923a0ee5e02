package imageview

import (
	"math"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/cpu/picture"
	"github.com/gorgonia-spatial/spatial/internal/element"
	"github.com/gorgonia-spatial/spatial/internal/parallel"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// A word is a uint16. Pictures store its high byte first, so a view cannot share them.

const opaque = math.MaxUint16

// words returns a copy of p, interleaved and premultiplied.
func (p pixels) words() kernels.View[uint16] {
	w, h := p.rect.Dx(), p.rect.Dy()
	length := w * p.channels
	v := kernels.ViewOf(make([]uint16, h*length), 1, p.channels, h, w)
	if p.channels > 1 {
		v.Strides = []int{h * length, 1, length, p.channels}
	}
	p.eachRow(func(y int) {
		row := v.Data[y*length:][:length]
		if p.deep {
			picture.Reorder(element.As[uint8](row), p.row(y))
		} else {
			for i, level := range p.row(y) {
				row[i] = 257 * uint16(level)
			}
		}
		if p.straight {
			premultiply(row)
		}
	})
	return v
}

// setWords gives a deep p new memory, with the pixels of one item of a.
func (p *pixels) setWords(item []uint16, a check.Array) {
	w, channels, length := p.rect.Dx(), a.Shape[1], p.stride/2
	channel, down, right := a.Stride(1), a.Stride(2), a.Stride(3)
	words := make([]uint16, p.rect.Dy()*length)
	p.pix = element.As[uint8](words)
	p.eachRow(func(y int) {
		from, row := item[y*down:], words[y*length:][:length]
		switch {
		case channels == 1 && right == 1:
			picture.Reorder(p.row(y), element.As[uint8](from[:length]))
			return
		case channels == 4 && channel == 1 && right == 4:
			copy(row, from)
		case channels == 1:
			for x := range row {
				row[x] = from[x*right]
			}
		default:
			for x := range w {
				at := x * right
				pixel := (*[4]uint16)(row[4*x:])
				pixel[0], pixel[1], pixel[2], pixel[alpha] = from[at], from[at+channel], from[at+2*channel], opaque
				if channels == 4 {
					pixel[alpha] = from[at+alpha*channel]
				}
			}
		}
		if channels == 4 {
			settleColours(row, p.straight)
		}
		picture.Reorder(p.row(y), p.row(y))
	})
}

// eachRow shares the rows among goroutines.
func (p pixels) eachRow(do func(y int)) {
	const rowsEach = 16
	if p.rect.Empty() {
		return
	}
	h := p.rect.Dy()
	parallel.Run(parallel.Workers(float64(h)*float64(p.rect.Dx()*p.channels)/4), (h+rowsEach-1)/rowsEach, func(q *parallel.Queue) {
		for job := range q.Jobs {
			for y := job * rowsEach; y < min(h, (job+1)*rowsEach); y++ {
				do(y)
			}
		}
	})
}

func premultiply(row []uint16) {
	for ; len(row) >= 4; row = row[4:] {
		if a := uint32(row[alpha]); a != opaque {
			weigh := func(level uint16) uint16 { return uint16((uint32(level)*a + opaque/2) / opaque) }
			row[0], row[1], row[2] = weigh(row[0]), weigh(row[1]), weigh(row[2])
		}
	}
}

// settleColours keeps premultiplied colours within their alpha, which Bicubic overshoots, and may divide them by it.
func settleColours(row []uint16, divide bool) {
	for ; len(row) >= 4; row = row[4:] {
		a := row[alpha]
		if a == opaque {
			continue
		}
		row[0], row[1], row[2] = min(row[0], a), min(row[1], a), min(row[2], a)
		if divide && a > 0 {
			scale := opaque / float64(a)
			straight := func(level uint16) uint16 { return uint16(float64(level)*scale + 0.5) }
			row[0], row[1], row[2] = straight(row[0]), straight(row[1]), straight(row[2])
		}
	}
}
