package separable

import "slices"

// Where each output pixel is the mean of its own 2×2 pixels, as in a pyramid, there is so
// little to compute that the table and the ring cost more than reading the source. Such
// filters go from the source to the output in one loop.

// halvingStep is the fewest elements that a halving loop may be asked for. They must be whole pixels.
const halvingStep = 32

// halves reports whether the pixels that do not read only the fill are the means of one pair after another.
func (f *Filter) halves() bool {
	first, end := f.inside()
	for pixel := first; pixel < end; pixel++ {
		left := f.of(first)[0].Pixel + 2*int32(pixel-first)
		if left == Outside || !slices.Equal(f.of(pixel), []Tap{{left, 0.5}, {left + 1, 0.5}}) {
			return false
		}
	}
	return true
}

// canHalve reports whether the halving loops serve the geometry and the filters.
func (r *Resizer) canHalve() bool {
	runs, channels := r.runs()
	first, end := r.Filters[0].inside()
	return r.Src.Bytes == r.Dst.Bytes && runs == 1 && r.isDense() && channels <= 4 &&
		(end-first)*channels >= halvingStep && r.Filters[0].halves() && r.Filters[1].halves() && slices.Equal(r.Filters[2].taps, []Tap{{0, 1}})
}

// drawHalves is draw for filters that canHalve.
func drawHalves[E any](r *Resizer, dst, src []E, b Band, out *output[E], halve func(dst, upper, lower []E, channels int, prefetch bool)) {
	_, channels := r.runs()
	width, left, right := r.Out[0]*channels, r.table.first*channels, r.table.end*channels
	src = src[int(r.Filters[0].of(r.table.first)[0].Pixel)*channels:]
	for y := b.Y; y < b.End; y++ {
		line, upper := dst[(y-b.Y)*r.Dst.Pixel[1]:][:width], int(r.Filters[1].of(y)[0].Pixel)
		if upper == Outside {
			copy(line, out.bars)
			continue
		}
		halve(line[left:right], src[upper*r.Src.Pixel[1]:], src[(upper+1)*r.Src.Pixel[1]:], channels, r.prefetches)
		copy(line[:left], out.bars)
		copy(line[right:], out.bars)
	}
}

// halveBytes writes the means of 2×2 pixels of up to 4 channels. It rounds halves to even.
func halveBytes(dst, upper, lower []uint8, channels int, prefetch bool) {
	for x := range dst {
		at := 2*x - x%channels
		sum := int(upper[at]) + int(upper[at+channels]) + int(lower[at]) + int(lower[at+channels])
		dst[x] = uint8((sum + 1 + sum>>2&1) >> 2)
	}
}

// halveFloats is halveBytes for floats. It divides first, so that no sum overflows.
func halveFloats(dst, upper, lower []float32, channels int, prefetch bool) {
	for x := range dst {
		at := 2*x - x%channels
		dst[x] = (upper[at]/4 + lower[at]/4) + (upper[at+channels]/4 + lower[at+channels]/4)
	}
}
