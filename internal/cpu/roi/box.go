package roi

import (
	"math"

	"github.com/gorgonia-spatial/spatial/internal/check"
)

// Options say how the numbers of a box are read.
type Options struct {
	// A box is a position and then a size, but with Corners it is two positions.
	Corners bool
	Centred bool // the position is the centre
	Rotated bool // an angle follows

	Scale     float64
	Samples   int
	Unaligned bool
	Threads   int
}

func (o *Options) numbers(rank int) int {
	if o.Rotated {
		return 5
	}
	return 2 * rank
}

// A box is in the source's pixels, whose first centre is 0.
type box struct {
	sides    [3]side
	centre   [2]float64 // of a rotated box, whose sides are relative to it
	sin, cos float64
	share    float64 // of a sample in its bin; 0 if the box reads nothing
	isNaN    bool
	precision
}

// A side is one axis of a box.
type side struct {
	start, bin float64 // where it starts, and the length of a bin
	samples    float64 // in a bin
	lengthened bool    // to one pixel, so that its size has no gradient
}

// A precision rounds each step on the way to a sample's position. The result jumps where the
// number of samples changes and where a sample leaves the source, and integer boxes hit both
// exactly. So float32 boxes take torchvision's very steps, unless they are too large for it.
type precision struct{ single bool }

func (p precision) round(x float64) float64 {
	if p.single {
		return float64(float32(x))
	}
	return float64(x) // the conversion forbids a fused multiply-add
}

func newBox(numbers []float64, single bool, sizes *check.Sizes, o *Options) (b box) {
	for _, v := range numbers[:2*sizes.Rank] {
		b.isNaN = b.isNaN || math.IsNaN(v)
		single = single && math.Abs(v*o.Scale) <= check.SingleLength
	}
	b.single = single
	if o.Rotated {
		sin, cos := sincos(numbers[4])
		b.sin, b.cos, b.isNaN = b.round(sin), b.round(cos), b.isNaN || math.IsNaN(sin)
	}
	if b.isNaN {
		return b
	}
	scale, shift, samples := b.round(o.Scale), 0.5, 1.0
	if o.Unaligned {
		shift = 0
	}
	for axis := range sizes.Rank {
		s, bins := &b.sides[axis], float64(sizes.Out[axis])
		start, size, centre := b.round(b.round(numbers[axis]*scale)-shift), b.round(numbers[sizes.Rank+axis]*scale), 0.0
		switch {
		case o.Corners:
			size = b.round(b.round(size-shift) - start)
		case o.Rotated:
			centre, start = start, -size/2
			b.centre[axis] = centre
		case o.Centred:
			start = b.round(start - size/2)
		}
		if o.Unaligned && size < 1 {
			size, s.lengthened = 1, true
		}
		s.start, s.bin, s.samples = start, b.round(size/bins), float64(o.Samples)
		if o.Samples == 0 {
			s.samples = math.Ceil(s.bin)
		}
		finite := math.Abs(centre)+math.Abs(start)+math.Abs(size) <= math.MaxFloat64
		if !finite || s.samples < 1 || s.samples*bins > check.MaxSamples {
			return b
		}
		samples *= s.samples
	}
	b.share = 1 / samples
	return b
}

// sincos is exact at multiples of 90°.
func sincos(degrees float64) (sin, cos float64) {
	sin, cos = math.Sincos(math.Mod(degrees, 360) * math.Pi / 180)
	if math.Mod(degrees, 90) == 0 {
		return math.Round(sin), math.Round(cos)
	}
	return sin, cos
}

// binStart returns where a bin starts along a side.
func (b *box) binStart(s *side, bin int) float64 {
	return b.round(s.start + b.round(float64(bin)*s.bin))
}

// sample returns where sample i lies in the bin that starts at from.
func (b *box) sample(s *side, from, i float64) float64 {
	return b.round(from + b.round(b.round(b.round(i+0.5)*s.bin)/b.round(s.samples)))
}

// fraction returns how far sample i moves as the side grows from its start.
func (s *side) fraction(bin, bins int, i float64) float64 {
	if s.lengthened {
		return 0
	}
	return (float64(bin) + (i+0.5)/s.samples) / float64(bins)
}

// A run is the samples of a bin from first to last.
type run struct{ first, last float64 }

// fewSamples are quicker to try one by one than to narrow down.
const fewSamples = 8

// within narrows r to the samples whose origin + i*step may be from low to high. It leaves
// a pixel and a sample to spare, for rounding.
func (r run) within(origin, step, low, high float64) run {
	switch {
	case r.last-r.first < fewSamples:
		return r
	case step == 0 && (origin < low-1 || origin > high+1):
		return run{0, -1}
	case step == 0:
		return r
	}
	a, b := (low-1-origin)/step, (high+1-origin)/step
	return run{max(r.first, math.Floor(min(a, b))-1), min(r.last, max(a, b)+1)}
}

// locate returns the pixel at or before x on an axis of n, the weight of the next, and that
// weight's slope. The next may be past the end, but then has neither.
func locate(x float64, n int) (pixel int, weight, slope float64, inside bool) {
	switch last := float64(n - 1); {
	case x > 0 && x < last:
		return int(x), x - float64(int(x)), 1, true
	case x <= 0:
		return 0, 0, 0, x >= -1
	}
	return n - 1, 0, 0, x <= float64(n)
}

// reads estimates how many pixels the box's bins read in all.
func (b *box) reads(sizes *check.Sizes) float64 {
	reads := 1.0
	for axis := range sizes.Rank {
		s, bins := &b.sides[axis], float64(sizes.Out[axis])
		reads *= min(2*s.samples*bins, min(math.Abs(s.bin)*bins, float64(sizes.In[axis]))+2*bins)
	}
	return reads
}
