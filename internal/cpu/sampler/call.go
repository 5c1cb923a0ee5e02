package sampler

import (
	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/parallel"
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
	case isDouble[D]() || isDouble[S]() || g.needsDouble || c.NeedsDouble():
		forward(imageOf[float64](dst), newSampler[S, float64](src, g, c))
	default:
		forward(imageOf[float32](dst), newSampler[S, float32](src, g, c))
	}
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
