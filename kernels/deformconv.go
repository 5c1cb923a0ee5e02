package kernels

import (
	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/cpu/weighted"
)

// Convolution holds the options of [DeformConv]. Each list is nil, or has a number for H and one for W.
// Fields may be added, so name them in literals.
type Convolution struct {
	// Stride is the step from one position of the filter to the next, and Dilation that from
	// one of its points to the next. nil means 1.
	Stride, Dilation []int
	// Pad is added before and after each axis. PadEnd, unless it is nil, takes its place after.
	// With them, a side is at most 2²⁴.
	Pad, PadEnd []int
	// Groups cuts the input and the output channels into so many parts, and joins only those
	// of the same part. 0 means 1.
	Groups int
	// Threads is the most goroutines that a call may use, and 0 means GOMAXPROCS.
	// It changes no bit of any result.
	Threads int
}

func (c Convolution) window() check.Window {
	return check.Window{Stride: c.Stride, Pad: c.Pad, PadEnd: c.PadEnd, Dilation: c.Dilation, Groups: c.Groups}
}

// DeformInputs are those of [DeformConv], or their gradients. For a filter of K = kH*kW points,
// G offset groups and a result of (N,out,H',W'):
type DeformInputs[T Float] struct {
	Src    View[T] // (N,C,H,W)
	Offset View[T] // (N,2*G*K,H',W'): for each group and point, y and then x, in pixels
	Mask   View[T] // (N,G*K,H',W'), or a zero View for ones
	Weight View[T] // (out,C/Groups,kH,kW)
	Bias   View[T] // (out), or a zero View
}

func (in *DeformInputs[T]) arrays(names ...string) []check.Array {
	return []check.Array{in.Src.array(names[0]), in.Offset.array(names[1]), in.Mask.array(names[2]), in.Weight.array(names[3]), in.Bias.array(names[4])}
}

func (in *DeformInputs[T]) packed() weighted.ConvArrays[T] {
	return weighted.ConvArrays[T]{Source: in.Src.packed(), Offset: in.Offset.packed(), Mask: in.Mask.packed(), Weight: in.Weight.packed(), Bias: in.Bias.packed()}
}

// DeformConv is torchvision's deform_conv2d: a convolution in which each point of the filter, for
// each output pixel, is moved by an offset, read bilinearly, and multiplied by a mask.
//
//	dst[n,o,i,j] = Bias[o] + Σ Weight[o,c,a,b] * Mask[n,k,i,j] * Src[n,c] at
//	    y = i*Stride[0] - Pad[0] + a*Dilation[0] + Offset[n,2k,i,j]
//	    x = j*Stride[1] - Pad[1] + b*Dilation[1] + Offset[n,2k+1,i,j]
//
// Here k = (g*kH + a)*kW + b, and g is the offset group of c: the channels are cut into G equal parts,
// whatever Groups is. Zeros lie outside. A NaN offset gives NaN, and an infinite one is far outside.
// A view that is not row-major is copied first.
func DeformConv[T Float](dst View[T], in DeformInputs[T], c Convolution) error {
	a := in.arrays("Src", "Offset", "Mask", "Weight", "Bias")
	sizes, err := check.DeformConv(a[0], a[1], a[2], a[3], a[4], c.window())
	if err := check.Named("DeformConv", err, check.Threads(c.Threads), check.Result(dst.array("dst"), sizes.Shape(), a...)); err != nil {
		return err
	}
	return bounded(c.Threads, func() {
		conv, out := weighted.Conv[T]{Deformation: sizes, ConvArrays: in.packed()}, dst.packed()
		conv.Forward(out)
		dst.unpack(out)
	})
}

// DeformConvGrad writes the gradients of [DeformConv] to d, given that of its result in dDst.
// Each has the shape of its input, or is a zero View.
func DeformConvGrad[T Float](d DeformInputs[T], dDst View[T], in DeformInputs[T], c Convolution) error {
	a, out := in.arrays("Src", "Offset", "Mask", "Weight", "Bias"), d.arrays("d.Src", "d.Offset", "d.Mask", "d.Weight", "d.Bias")
	sizes, err := check.DeformConv(a[0], a[1], a[2], a[3], a[4], c.window())
	if err := check.Named("DeformConvGrad", err, check.Threads(c.Threads), check.Gradients(out, dDst.array("dDst"), sizes.Shape(), a...)); err != nil {
		return err
	}
	return bounded(c.Threads, func() {
		conv, gradients := weighted.Conv[T]{Deformation: sizes, ConvArrays: in.packed()}, d.packed()
		conv.Backward(gradients, dDst.packed())
		d.Src.unpack(gradients.Source)
		d.Offset.unpack(gradients.Offset)
		d.Mask.unpack(gradients.Mask)
		d.Weight.unpack(gradients.Weight)
		d.Bias.unpack(gradients.Bias)
	})
}
