package nn

import (
	"fmt"
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/graph/gorgonia"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/layer"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// Conv is PyTorch's conv2d and conv3d, without groups or dilation. w is (out, in, H, W), or
// (out, in, D, H, W) for volumes, and bias is (out) or nil. Zeros pad x. On images,
//
//	y[n,o,i,j] = bias[o] + Σ w[o,c,a,b] * x[n, c, i*Stride[0]+a-Pad[0], j*Stride[1]+b-Pad[1]]
//
// On the CPU, a NaN or an infinity may spread a few pixels further than that sum says.
func Conv(x, w, bias *G.Node, win Window) (*G.Node, error) {
	k, out, err := newConv(x, w, bias, win)
	if err != nil {
		return nil, fmt.Errorf("Conv: %w", err)
	}
	return gorgonia.Apply("Conv", k, out, present(x, w, bias)...)
}

func newConv(x, w, bias *G.Node, win Window) (k layer.Conv, out op.Form, err error) {
	in, err := imageForm(x)
	if err != nil {
		return k, out, err
	}
	filter, err := shapeLike(in, "w", w)
	if err != nil {
		return k, out, err
	}
	if len(filter) != len(in.Shape) || filter[1] != in.Shape[1] {
		return k, out, fmt.Errorf("%w: w is %v, want (out, %d) and %d sides for x %v", kernels.ErrShape, filter, in.Shape[1], len(in.Shape)-2, in.Shape)
	}
	if err := checkBias(in, bias, filter[0]); err != nil {
		return k, out, err
	}
	k.Slope = layer.Identity
	k.Geometry, out, err = win.withDefaults(slices.Repeat([]int{1}, len(filter)-2)).over(in, filter[0], filter[2:])
	return k, out, err
}

// Linear is x·wᵀ + bias, as PyTorch's linear. x is (..., in), w is (out, in), and bias is
// (out) or nil. The result is (..., out).
func Linear(x, w, bias *G.Node) (*G.Node, error) {
	out, err := linearForm(x, w, bias)
	if err != nil {
		return nil, fmt.Errorf("Linear: %w", err)
	}
	return gorgonia.Apply("Linear", layer.Linear{Slope: layer.Identity}, out, present(x, w, bias)...)
}

func linearForm(x, w, bias *G.Node) (op.Form, error) {
	in, err := op.FloatFormOf("x", x)
	if err != nil {
		return in, err
	}
	matrix, err := shapeLike(in, "w", w)
	last := len(in.Shape) - 1
	switch {
	case err != nil:
		return in, err
	case last < 0:
		return in, fmt.Errorf("%w: x is a scalar, want (..., in)", kernels.ErrShape)
	case len(matrix) != 2 || matrix[1] != in.Shape[last]:
		return in, fmt.Errorf("%w: w is %v, want (out, %d) for x %v", kernels.ErrShape, matrix, in.Shape[last], in.Shape)
	}
	return op.Form{Dtype: in.Dtype, Shape: slices.Concat(in.Shape[:last], matrix[:1])}, checkBias(in, bias, matrix[0])
}

// shapeLike returns the shape of a node that must have x's type.
func shapeLike(x op.Form, name string, n *G.Node) ([]int, error) {
	f, err := op.FormOf(name, n)
	if err == nil && f.Dtype != x.Dtype {
		err = fmt.Errorf("%w: %s is %v, want %v as x is", kernels.ErrType, name, f.Dtype, x.Dtype)
	}
	return f.Shape, err
}

// checkBias accepts nil.
func checkBias(x op.Form, bias *G.Node, outputs int) error {
	if bias == nil {
		return nil
	}
	shape, err := shapeLike(x, "bias", bias)
	if err == nil && !slices.Equal(shape, []int{outputs}) {
		err = fmt.Errorf("%w: bias is %v, want [%d], a number for each output channel", kernels.ErrShape, shape, outputs)
	}
	return err
}

// present leaves out a nil bias.
func present(x, w, bias *G.Node) G.Nodes {
	if bias == nil {
		return G.Nodes{x, w}
	}
	return G.Nodes{x, w, bias}
}
