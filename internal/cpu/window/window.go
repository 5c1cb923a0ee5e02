// Package window describes a filter or a pool that moves over a batch of volumes.
package window

// A Geometry is all the lengths of a convolution or a pool. The arrays go z, y, x, and an
// image is a volume of depth 1. Position i of the output reads Size elements of the input,
// from i*Stride-Pad on.
type Geometry struct {
	Items, Inputs, Outputs     int // the last two count channels
	In, Out, Size, Stride, Pad [3]int
}

// Pointwise returns the geometry of one pixel.
func Pointwise(items, inputs, outputs int) Geometry {
	ones := [3]int{1, 1, 1}
	return Geometry{Items: items, Inputs: inputs, Outputs: outputs, In: ones, Out: ones, Size: ones, Stride: ones}
}

// Count multiplies three lengths.
func Count(lengths [3]int) int { return lengths[0] * lengths[1] * lengths[2] }

// Taps is the number of weights that one output channel has.
func (g *Geometry) Taps() int { return g.Inputs * Count(g.Size) }

// Reach returns the part of the input that position i of the output reads along an axis.
func (g *Geometry) Reach(axis, i int) (start, end int) {
	start = i*g.Stride[axis] - g.Pad[axis]
	return max(start, 0), min(start+g.Size[axis], g.In[axis])
}

// Reads returns the element of a plane of the input that a tap reads for a position of the
// output, or false if that is padding.
func (g *Geometry) Reads(out, tap [3]int) (element int, ok bool) {
	for axis, length := range g.In {
		i := out[axis]*g.Stride[axis] - g.Pad[axis] + tap[axis]
		if i < 0 || i >= length {
			return 0, false
		}
		element = element*length + i
	}
	return element, true
}

// ReadBy returns the element of a plane of the output for which a tap reads a position of the
// input, or false if there is none.
func (g *Geometry) ReadBy(in, tap [3]int) (element int, ok bool) {
	for axis, length := range g.Out {
		i, stride := in[axis]+g.Pad[axis]-tap[axis], g.Stride[axis]
		if i < 0 || i%stride != 0 || i/stride >= length {
			return 0, false
		}
		element = element*length + i/stride
	}
	return element, true
}
