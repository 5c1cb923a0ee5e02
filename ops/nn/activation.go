package nn

import (
	"fmt"
	"math"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/graph/gorgonia"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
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
