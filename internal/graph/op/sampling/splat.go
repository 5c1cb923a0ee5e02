package sampling

import (
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// Splat is the gradient of a Displace's source, where x is that of its result. x stands in for
// the source too, of which only the shape counts.
func Splat(x, flow *op.Term, s kernels.Sampling) *op.Term {
	x = array.Spread(array.Convert(x, flow.Dtype), slices.Concat([]int{max(x.Shape[0], flow.Shape[0])}, x.Shape[1:]))
	return op.CallFor("Splat", Gradients(device.Displace(s)), source, 2, x.Form, x, flow, x)
}
