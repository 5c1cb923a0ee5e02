package sampler

import (
	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/element"
	"github.com/gorgonia-spatial/spatial/internal/parallel"
	"math"
	"slices"
)

// A Call is the sizes and the options of one checked call.
type Call struct {
	check.Sizes
	Options
}

// Forward samples src into dst.
func Forward[D, S Element](dst View[D], src View[S], g Guide, c Call) {
	switch {
	case c.Channels == 0:
	case element.IsHalf[D]() && element.IsHalf[S]() && c.Mode.picks():
		forwardHalfBits(bitsOf(dst), bitsOf(src), g, c)
	case isDouble[D]() || isDouble[S]() || g.needsDouble || c.NeedsDouble() || element.IsDeep[D]() && c.roundsPositions(&g):
		forward(imageOf[float64](dst), newSampler[S, float64](src, g, c))
	default:
		forward(imageOf[float32](dst), newSampler[S, float32](src, g, c))
	}
}

// roundsPositions reports whether float32 would move the weights. Its 10⁻⁴ of a pixel are several levels of 16 bits.
func (c *Call) roundsPositions(g *Guide) bool {
	return !c.Mode.picks() && (!g.holdsPositions || !c.Pixels || c.Padding.Rule().Repeats())
}

// forwardHalfBits picks halves as whole numbers, which keeps the bits of -0 and of each NaN.
func forwardHalfBits(dst, src View[uint16], g Guide, c Call) {
	c.Fill, c.Fills = element.HalfBits(c.Fill), slices.Clone(c.Fills)
	for i, fill := range c.Fills {
		c.Fills[i] = element.HalfBits(fill)
	}
	if g.needsDouble || c.NeedsDouble() {
		pickBits[float64](dst, src, g, c)
	} else {
		pickBits[float32](dst, src, g, c)
	}
}

func pickBits[T Float](dst, src View[uint16], g Guide, c Call) {
	s := newSampler[uint16, T](src, g, c)
	s.atNaN = element.HalfBits(math.NaN())
	s.forwardByRows(imageOf[T](dst))
}

func bitsOf[E Element](v View[E]) View[uint16] {
	return View[uint16]{element.As[uint16](v.Data), v.Shape, v.Strides}
}

// Backward writes the gradients of src and of the guide, where they are wanted.
func Backward[E Float](dSrc, dDst, src View[E], g Guide, c Call) {
	if c.Channels == 0 {
		c.Batch = 0 // no span has anything to add
	}
	if isDouble[E]() || c.NeedsDouble() {
		backward(newSampler[E, float64](src, g, c), dSrc, imageOf[float64](dDst))
	} else {
		backward(newSampler[E, float32](src, g, c), dSrc, imageOf[float32](dDst))
	}
}

// averages reports whether an output pixel may have several samples.
func (c *Call) averages() bool { return c.Antialias && !c.Mode.picks() }

// threads returns the number of goroutines that the call is worth.
func (c *Call) threads() int {
	samples := volume(c.Out)
	if c.averages() {
		samples = max(4*samples, min(volume(c.In), 1024*samples))
	}
	for range c.Rank {
		samples *= max(1, float64(c.Mode.taps())/2)
	}
	// Locating a sample costs about as much as blending one channel.
	return parallel.WorkersUpTo(c.Threads, float64(c.Batch)*float64(c.Channels+1)*samples)
}

func volume(size [3]int) float64 { return float64(size[0]) * float64(size[1]) * float64(size[2]) }

func isDouble[E Element]() bool {
	_, is := any(E(0)).(float64)
	return is
}
