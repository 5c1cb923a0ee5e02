package nn

import (
	"fmt"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// A Window says how a filter or a pool moves over its input. Each list is nil, or has a
// number of at most 2²⁴ for each of (H,W) or (D,H,W). Along an axis, the result's length is
//
//	(length + Pad + PadEnd - (size-1)*Dilation - 1) / Stride + 1, rounded down.
//
// A layer refuses an option that is not its own.
type Window struct {
	// Stride is the step from one position to the next. nil means 1, or the size in a pool.
	Stride []int

	// Pad is added before and after each axis. nil means none.
	Pad []int

	// PadEnd, unless it is nil, is added after each axis in place of Pad. With it, an
	// even size at a stride of 1 can keep the input's size.
	PadEnd []int

	// Dilation is the step from one tap to the next. nil means 1.
	Dilation []int

	// Groups cuts a convolution's input and output channels into so many parts, and joins only
	// those of the same part. 0 means 1, and a group for each channel is a depthwise convolution.
	Groups int

	// OutputPad lengthens the result of [ConvTranspose], as PyTorch's output_padding does. It is
	// less than Stride or Dilation.
	OutputPad []int

	// Ceil rounds a pool's length up, as PyTorch's ceil_mode does.
	Ceil bool

	// ExcludePad leaves the padding out of the divisor of [AvgPool]: PyTorch's count_include_pad=False.
	ExcludePad bool
}

// imageForm returns the form of a batch of images or volumes.
func imageForm(x *G.Node) (op.Form, error) {
	f, err := op.FloatFormOf("x", x)
	if err == nil && len(f.Shape) != 4 && len(f.Shape) != 5 {
		err = fmt.Errorf("%w: x is %v, want (N,C,H,W) or (N,C,D,H,W)", kernels.ErrShape, f.Shape)
	}
	return f, err
}
