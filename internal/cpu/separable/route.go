package separable

import "math"

// A route says how the ring holds lines, and so which loops make and mix them.
type route int

const (
	byPicks   route = iota // bytes, copied as they are
	byFixed                // bytes, in fixed point between the passes
	byFloats               // anything
	byPixels               // floats, from Colours: colours.go
	byHalves               // no ring at all: halves.go
	byWindows              // nor here: sparse.go
	byPairs                // nor here: pairs.go
)

// mostMixed is the greatest number of lines that one call of a loop down mixes. It is
// also the most taps along an axis in fixed point: the rounding of their weights and
// products then adds up to less than half a level, so a result is within 1 of exact.
const mostMixed = 16

// chooseRoute takes the most taps that a pixel has along x, or along y and z together.
func chooseRoute(g *Geometry, taps int) route {
	switch {
	case !g.Src.Bytes || !g.Dst.Bytes:
		return byFloats
	case g.Picks:
		return byPicks
	case taps > mostMixed || g.WildFill:
		return byFloats
	}
	return byFixed
}

// lanes returns the number of elements in a group.
func (r route) lanes() int {
	if r == byPicks {
		return vectorBytes
	}
	return lanes
}

// weight returns the bits of a pixel's next weight.
func (r route) weight(rounding *rounder, weight float32) uint32 {
	if r == byFixed {
		return uint32(uint16(rounding.next(weight)))
	}
	return math.Float32bits(weight)
}

// start returns the bits of a lane's sum before its first term, given the share of the fill.
func (r route) start(share float32, fill float64) uint32 {
	if r != byFixed {
		return math.Float32bits(share * float32(fill))
	}
	const rest = 1<<(weightBits-lineBits-1) - midGrey<<weightBits // so that the shift rounds
	if share == 0 {
		return rest & math.MaxUint32
	}
	return uint32(int32(math.Round(float64(new(rounder).next(share))*fill)) + rest)
}
