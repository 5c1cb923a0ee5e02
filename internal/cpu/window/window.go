// Package window describes a filter or a pool that moves over a batch of volumes.
package window

import "github.com/gorgonia-spatial/spatial/internal/ints"

// A Geometry is all the lengths of a convolution or a pool. The arrays go z, y, x, and an
// image is a volume of depth 1. Position i of the output reads Size elements of the input,
// Dilation apart, from i*Stride-Pad on.
type Geometry struct {
	Items, Inputs, Outputs               int // the last two count channels
	Groups                               int // each of which joins its share of the inputs to its share of the outputs
	In, Out, Size, Stride, Pad, Dilation [3]int
}

// Pointwise returns the geometry of one pixel.
func Pointwise(items, inputs, outputs int) Geometry {
	ones := [3]int{1, 1, 1}
	return Geometry{Items: items, Inputs: inputs, Outputs: outputs, Groups: 1, In: ones, Out: ones, Size: ones, Stride: ones, Dilation: ones}
}

// Count multiplies three lengths.
func Count(lengths [3]int) int { return lengths[0] * lengths[1] * lengths[2] }

// Taps is the number of weights that one output channel has.
func (g *Geometry) Taps() int { return g.Inputs / g.Groups * Count(g.Size) }

// IsDepthwise reports whether each output channel reads one input channel of its own.
func (g *Geometry) IsDepthwise() bool { return max(g.Inputs, g.Outputs) == g.Groups }

// Reach returns the first element of the input that position i of the output reads along an axis, and how many it reads.
func (g *Geometry) Reach(axis, i int) (first, taps int) {
	start, step := i*g.Stride[axis]-g.Pad[axis], g.Dilation[axis]
	skipped, end := max(0, -start), max(0, g.In[axis]-start)
	if step > 1 {
		skipped, end = ints.CeilDiv(skipped, step), ints.CeilDiv(end, step)
	}
	return start + skipped*step, max(0, min(end, g.Size[axis])-skipped)
}

// Reads returns the element of a plane of the input that a tap reads for a position of the
// output, or false if that is padding.
func (g *Geometry) Reads(out, tap [3]int) (element int, ok bool) {
	for axis, length := range g.In {
		i := out[axis]*g.Stride[axis] - g.Pad[axis] + tap[axis]*g.Dilation[axis]
		if i < 0 || i >= length {
			return 0, false
		}
		element = element*length + i
	}
	return element, true
}
