package nn

import (
	"fmt"
	"math"

	G "gorgonia.org/gorgonia"

	"slices"

	"github.com/gorgonia-spatial/spatial/internal/graph/gorgonia"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/layer"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// ReLU is max(x, 0) of each element. NaN stays NaN, and the gradient at 0 is 0.
func ReLU(x *G.Node) (*G.Node, error) { return activate("ReLU", x, 0) }

// LeakyReLU multiplies the negative elements of x by slope, which is also the gradient at 0.
func LeakyReLU(x *G.Node, slope float64) (*G.Node, error) { return activate("LeakyReLU", x, slope) }

func activate(name string, x *G.Node, slope float64) (*G.Node, error) {
	f, err := op.FloatFormOf("x", x)
	if err == nil && !(math.Abs(slope) <= math.MaxFloat32) {
		err = fmt.Errorf("%w: slope is %v, want a finite number", kernels.ErrOption, slope)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return gorgonia.Apply(name, layer.Activate{Slope: slope}, f, x)
}

// PReLU is [LeakyReLU] with slopes that can be learned: one for each channel of x (N,C,...), or one for all.
func PReLU(x, slopes *G.Node) (*G.Node, error) {
	return compose("PReLU", G.Nodes{x, slopes}, func(in []*op.Term) (*op.Term, error) {
		x, slopes := in[0], in[1]
		shape := slices.Repeat([]int{1}, len(x.Shape))
		if len(shape) > 1 && slopes.Size() > 1 {
			shape[1] = x.Shape[1]
		}
		if len(slopes.Shape) > 1 || slopes.Size() != (op.Form{Shape: shape}).Size() {
			return nil, fmt.Errorf("%w: slopes is %v for an x of %v, want (C) or one number", kernels.ErrShape, slopes.Shape, x.Shape)
		}
		return array.PReLU.Of(x, slopes.Shaped(shape...)), nil
	})
}

// SiLU is x·sigmoid(x), which is also called swish.
func SiLU(x *G.Node) (*G.Node, error) { return each("SiLU", array.SiLU, x) }

// GELU is x times the normal distribution's share below x. It is the exact form, not the one by tanh.
func GELU(x *G.Node) (*G.Node, error) { return each("GELU", array.GELU, x) }

// HardSwish is x·(x+3)/6 from -3 to 3, 0 below and x above.
func HardSwish(x *G.Node) (*G.Node, error) { return each("HardSwish", array.HardSwish, x) }

func each(name string, f array.Unary, x *G.Node) (*G.Node, error) {
	return compose(name, G.Nodes{x}, func(in []*op.Term) (*op.Term, error) { return f.Of(in[0]), nil })
}

// Clamp keeps each element from low to high, of which either may be infinite. NaN stays
// NaN, and the gradient at a bound is 1. ReLU6 is Clamp(x, 0, 6).
func Clamp(x *G.Node, low, high float64) (*G.Node, error) {
	return compose("Clamp", G.Nodes{x}, func(in []*op.Term) (*op.Term, error) {
		if !(low <= high) {
			return nil, fmt.Errorf("%w: low is %v and high is %v, want numbers in that order", kernels.ErrOption, low, high)
		}
		return array.Clamp(in[0], op.Number(low, in[0]), op.Number(high, in[0])), nil
	})
}

// Softmax turns x into shares that sum to 1 along an axis, which counts from the end if it is negative.
func Softmax(x *G.Node, axis int) (*G.Node, error) {
	return compose("Softmax", G.Nodes{x}, func(in []*op.Term) (*op.Term, error) {
		_, axis, err := alongAxis("x", x, axis)
		return array.Softmax(in[0], axis), err
	})
}

// compose is addLayer for floating-point inputs.
func compose(name string, inputs G.Nodes, build func(in []*op.Term) (*op.Term, error)) (*G.Node, error) {
	_, err := op.FloatFormOf("x", inputs[0])
	return addLayer(name, err, inputs, build)
}

// AddBias adds a number to each channel: x is (N,C,...), and bias is (C). [Conv] and
// [Linear] add their own; this is for other layers, such as a G.Mul.
func AddBias(x, bias *G.Node) (*G.Node, error) {
	f, err := op.FloatFormOf("x", x)
	switch {
	case err != nil:
	case len(f.Shape) < 2:
		err = fmt.Errorf("%w: x is %v, want (N,C,...)", kernels.ErrShape, f.Shape)
	case bias == nil:
		return x, nil
	default:
		err = checkBias(f, bias, f.Shape[1])
	}
	if err != nil {
		return nil, fmt.Errorf("AddBias: %w", err)
	}
	return gorgonia.Apply("AddBias", layer.Activate{Slope: layer.Identity}, f, x, bias)
}
