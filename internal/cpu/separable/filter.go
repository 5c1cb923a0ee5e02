package separable

import (
	"cmp"
	"math"
	"slices"
)

// Outside is the pixel of a tap that reads the fill.
const Outside = -1

// A Tap is one source pixel's share in an output pixel, along one axis.
type Tap struct {
	Pixel  int32
	Weight float32
}

// A Filter holds the taps of each output pixel along an axis. A pixel's are in
// rising order, so Outside is first, and none has weight 0.
type Filter struct {
	taps    []Tap
	starts  []int // of each pixel's taps, and the end of the last
	longest int
}

// Reset empties f. It comes before any other use.
func (f *Filter) Reset() { f.taps, f.starts, f.longest = f.taps[:0], append(f.starts[:0], 0), 0 }

// Append adds the next output pixel. Its taps may repeat and come in any order, which Append changes.
func (f *Filter) Append(taps []Tap) {
	for i := 1; i < len(taps); i++ {
		if taps[i].Pixel < taps[i-1].Pixel {
			slices.SortFunc(taps, func(a, b Tap) int { return cmp.Compare(a.Pixel, b.Pixel) })
			break
		}
	}
	sum := 0.0
	for i, t := range taps {
		sum += float64(t.Weight)
		if i+1 < len(taps) && taps[i+1].Pixel == t.Pixel {
			continue
		}
		if weight := float32(sum); weight != 0 {
			f.taps = append(f.taps, Tap{t.Pixel, weight})
		}
		sum = 0
	}
	f.endPixel()
}

// Identity makes f the filter of an axis that a picture lacks.
func (f *Filter) Identity() {
	f.Reset()
	f.Append([]Tap{{Weight: 1}})
}

// endPixel makes an output pixel of the taps that have none yet.
func (f *Filter) endPixel() {
	start := f.starts[len(f.starts)-1]
	if len(f.taps) == start+1 {
		f.taps[start].Weight = 1 // without the rounding of the sum
	}
	f.starts, f.longest = append(f.starts, len(f.taps)), max(f.longest, len(f.taps)-start)
}

func (f *Filter) of(pixel int) []Tap { return f.taps[f.starts[pixel]:f.starts[pixel+1]] }

// inside returns the range of output pixels beyond which all read only the fill.
func (f *Filter) inside() (first, end int) {
	onlyFill := func(pixel int) bool { return f.taps[f.starts[pixel+1]-1].Pixel == Outside }
	end = len(f.starts) - 1
	for end > 0 && onlyFill(end-1) {
		end--
	}
	for first < end && onlyFill(first) {
		first++
	}
	return first, end
}

// A rounder turns one pixel's weights into fixed point. It rounds their running
// sum, so that they still add up to 1.
type rounder struct {
	sum   float64
	given int32
}

func (r *rounder) next(weight float32) int16 {
	r.sum += float64(weight)
	before := r.given
	r.given = int32(math.Floor(r.sum*(1<<weightBits) + 0.5))
	return int16(r.given - before)
}
