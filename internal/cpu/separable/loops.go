package separable

import "math"

const (
	// lanes is the number of sums in a vector, and vectorBytes its size.
	lanes       = 8
	vectorBytes = 32
	// windowBytes is how much of a line the half of a term reads.
	windowBytes = 16
	// batch is the number of lines that go across at once, and so share the reading of the table.
	batch = 4
	// nothing in a term's shuffle stands for a byte of 0.
	nothing = 0x80

	// In fixed point a weight has weightBits after the point. A line holds levels
	// less midGrey with lineBits after it, which leaves room for bicubic's overshoot.
	weightBits = 14
	lineBits   = 7
	sumBits    = 6 // weightBits + lineBits - 15
	midGrey    = 128

	// A mixing loop takes at least this many bytes or floats.
	fixedStep = 64
	floatStep = 32
)

// A group is a vector of a resampled line: Start plus the next so many Terms, at least 1.
type group = struct {
	Start [lanes]uint32
	Terms int
}

// A term gives each half of a vector some elements of a window of the line. Shuffle
// has the place of each byte in its half's Window, which is an offset in elements.
// A lane of Weight, as of Start, holds the bits of a float32 or of integers.
type term = struct {
	Shuffle [vectorBytes]uint8
	Weight  [lanes]uint32
	Window  [2]uint32
}

// A loop across, but for that of pixels, resamples the lines that begin at lines[i] in src into dst[i*pitch:]. Only
// their windows need lie in src. Its twin prefetches those at ahead, which has a batch or none.
//
// A loop down sums weights[i] times ring[lines[i]:], where the ring may be a source. With
// stream, dst is whole cache lines and whole steps, and the twin writes them past the cache.

// HasAssembly reports whether this CPU has better loops than the portable ones.
var HasAssembly bool

// UsePortable puts the Go loops to use until restore is called. It is for tests
// and benchmarks, and must not race with a kernel.
func UsePortable() (restore func()) {
	old := single
	single = singles[0]
	return func() { single = old }
}

// pickAcross has a byte in each of 32 lanes, which one term at most gives. Start is 0.
func pickAcross(dst, src []uint8, lines *[batch]int, ahead []int, groups []group, terms []term, pitch int) {
	for g := range groups {
		own := terms[:groups[g].Terms]
		for lane := range vectorBytes {
			var a, b, c, d uint8
			for i := range own {
				if place := own[i].Shuffle[lane]; place != nothing {
					at := int(own[i].Window[lane/windowBytes]) + int(place)
					a, b, c, d = a|src[lines[0]+at], b|src[lines[1]+at], c|src[lines[2]+at], d|src[lines[3]+at]
				}
			}
			x := g*vectorBytes + lane
			dst[x], dst[x+pitch], dst[x+2*pitch], dst[x+3*pitch] = a, b, c, d
		}
		terms = terms[len(own):]
	}
}

// fixedAcross takes two taps a lane from each term, with a weight of 16 bits each.
func fixedAcross(dst []int16, src []uint8, lines *[batch]int, ahead []int, groups []group, terms []term, pitch int) {
	for g := range groups {
		own := terms[:groups[g].Terms]
		for lane, start := range &groups[g].Start {
			a, b, c, d := int32(start), int32(start), int32(start), int32(start)
			for i := range own {
				for tap := 0; tap < 2 && own[i].Shuffle[4*lane+2*tap] != nothing; tap++ {
					at := int(own[i].Window[lane/4]) + int(own[i].Shuffle[4*lane+2*tap])
					w := int32(int16(own[i].Weight[lane] >> (16 * tap)))
					a, b = a+w*int32(src[lines[0]+at]), b+w*int32(src[lines[1]+at])
					c, d = c+w*int32(src[lines[2]+at]), d+w*int32(src[lines[3]+at])
				}
			}
			const shift = weightBits - lineBits
			x := g*lanes + lane
			dst[x], dst[x+pitch], dst[x+2*pitch], dst[x+3*pitch] = int16(a>>shift), int16(b>>shift), int16(c>>shift), int16(d>>shift)
		}
		terms = terms[len(own):]
	}
}

// bytesAcross is weighAcross of bytes.
func bytesAcross(dst []float32, src []uint8, lines *[batch]int, ahead []int, groups []group, terms []term, pitch int) {
	weighAcross(dst, src, lines, groups, terms, pitch, 0)
}

// floatsAcross is weighAcross of floats.
func floatsAcross(dst, src []float32, lines *[batch]int, ahead []int, groups []group, terms []term, pitch int) {
	weighAcross(dst, src, lines, groups, terms, pitch, 2)
}

// weighAcross takes one tap a lane from each term. An element has 1<<sizeBits bytes.
func weighAcross[S uint8 | float32](dst []float32, src []S, lines *[batch]int, groups []group, terms []term, pitch int, sizeBits uint8) {
	for g := range groups {
		own := terms[:groups[g].Terms]
		for lane, start := range &groups[g].Start {
			a := math.Float32frombits(start)
			b, c, d := a, a, a
			for i := range own {
				if place := own[i].Shuffle[4*lane]; place != nothing {
					at, w := int(own[i].Window[lane/4])+int(place>>sizeBits), math.Float32frombits(own[i].Weight[lane])
					a, b = a+w*float32(src[lines[0]+at]), b+w*float32(src[lines[1]+at])
					c, d = c+w*float32(src[lines[2]+at]), d+w*float32(src[lines[3]+at])
				}
			}
			x := g*lanes + lane
			dst[x], dst[x+pitch], dst[x+2*pitch], dst[x+3*pitch] = a, b, c, d
		}
		terms = terms[len(own):]
	}
}

// pixelsAcross writes three planes as long as first, which is whole vectors. Each value is a weighted
// sum of taps neighbouring pixels of 4 bytes, of which the last is an alpha if they are straight.
// weights has a vector for each tap of the first vector of dst, then of the second, and so on.
func pixelsAcross(dst []float32, src []uint8, first []int, weights []float32, taps int, scale, offset *[3]float32, straight bool) {
	n := len(first)
	for x, start := range first {
		var r, g, b float32
		at := x/lanes*lanes*taps + x%lanes
		for t := range taps {
			w, p := weights[at+t*lanes], (*[4]uint8)(src[4*(start+t):])
			if straight {
				w *= float32(p[3]) * (1.0 / 255)
			}
			r, g, b = r+w*float32(p[0]), g+w*float32(p[1]), b+w*float32(p[2])
		}
		dst[x], dst[n+x], dst[2*n+x] = r*scale[0]+offset[0], g*scale[1]+offset[1], b*scale[2]+offset[2]
	}
}

// fixedDown has each weight twice in its 32 bits. It rounds halves to even.
func fixedDown(dst []uint8, ring []int16, lines []int, weights []uint32, stream bool) {
	for x := range dst {
		sum := int32(1<<(sumBits-1) - 1)
		for i, line := range lines {
			sum += (int32(ring[line+x])*int32(int16(weights[i])) + 1<<14) >> 15
		}
		dst[x] = uint8(min(max((sum+sum>>sumBits&1)>>sumBits+midGrey, 0), 255))
	}
}

// bytesDown rounds to nearest and saturates. NaN gives 0.
func bytesDown(dst []uint8, ring []float32, lines []int, weights []uint32, stream bool) {
	for x := range dst {
		var sum float32
		for i, line := range lines {
			sum += math.Float32frombits(weights[i]) * ring[line+x]
		}
		dst[x] = toByte(float64(sum))
	}
}

// floatsDown may write one of its lines, if that is whole steps long.
func floatsDown(dst, ring []float32, lines []int, weights []uint32, stream bool) {
	for x := range dst {
		var sum float32
		for i, line := range lines {
			sum += math.Float32frombits(weights[i]) * ring[line+x]
		}
		dst[x] = sum
	}
}

func toByte(x float64) uint8 {
	switch {
	case x >= 255:
		return 255
	case x > 0:
		return uint8(math.RoundToEven(x))
	}
	return 0
}
