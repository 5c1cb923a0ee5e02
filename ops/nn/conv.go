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

// Conv is PyTorch's conv2d and conv3d. w is (out, in/Groups, H, W), or (out, in/Groups, D, H, W)
// for volumes, and bias is (out) or nil. Zeros pad x. On images, with one group and no dilation,
//
//	y[n,o,i,j] = bias[o] + Σ w[o,c,a,b] * x[n, c, i*Stride[0]+a-Pad[0], j*Stride[1]+b-Pad[1]]
//
// A NaN or an infinity reaches only the sums that it is a term of.
func Conv(x, w, bias *G.Node, win Window) (*G.Node, error) {
	_, err := imageForm(x)
	return weighted("Conv", err, x, w, bias, func(x, w, bias *op.Term) (*op.Term, error) {
		return layer.ConvOf(x, w, bias, layer.Window(win))
	})
}

// ConvTranspose is PyTorch's conv_transpose2d and conv_transpose3d: each pixel of x adds the
// filter, times itself, to the result. w is (in, out/Groups, H, W), or (in, out/Groups, D, H, W)
// for volumes, and bias is (out) or nil. Along an axis, the result's length is
//
//	(length-1)*Stride + (size-1)*Dilation + 1 - Pad - PadEnd + OutputPad.
func ConvTranspose(x, w, bias *G.Node, win Window) (*G.Node, error) {
	_, err := imageForm(x)
	if err == nil && slices.Min(slices.Concat(win.Pad, win.PadEnd, []int{0})) < 0 {
		err = fmt.Errorf("%w: Pad is %v and PadEnd %v, want none negative", kernels.ErrOption, win.Pad, win.PadEnd)
	}
	return weighted("ConvTranspose", err, x, w, bias, func(x, w, bias *op.Term) (*op.Term, error) {
		return layer.TransposedOf(x, w, bias, layer.Window(win))
	})
}

// Linear is x·wᵀ + bias, as PyTorch's linear. x is (..., in), w is (out, in), and bias is
// (out) or nil. The result is (..., out).
func Linear(x, w, bias *G.Node) (*G.Node, error) {
	_, err := op.FloatFormOf("x", x)
	return weighted("Linear", err, x, w, bias, layer.LinearOf)
}

// weighted adds a layer that has a weight and perhaps a bias, unless there is an error already.
func weighted(name string, err error, x, w, bias *G.Node, build func(x, w, bias *op.Term) (*op.Term, error)) (*G.Node, error) {
	inputs := present(x, w, bias)
	for i := 1; i < len(inputs) && err == nil; i++ {
		_, err = op.FormOf([]string{"x", "w", "bias"}[i], inputs[i])
	}
	return addLayer(name, err, inputs, func(in []*op.Term) (*op.Term, error) { return build(in[0], in[1], append(in, nil)[2]) })
}

// addLayer adds the term that build makes of the inputs, unless there is an error already.
func addLayer(name string, err error, inputs G.Nodes, build func(in []*op.Term) (*op.Term, error)) (*G.Node, error) {
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	nodes, err := gorgonia.Add(name, inputs, func(in []*op.Term) []*op.Term {
		t, err := build(in)
		if err != nil {
			t = op.Call(name, op.Refusal{Err: err}, in[0].Form, in...)
		}
		return []*op.Term{t}
	})
	if err != nil {
		return nil, err
	}
	return nodes[0], nil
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
