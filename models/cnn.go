package models

import (
	"fmt"
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/ops"
	"github.com/gorgonia-spatial/spatial/ops/nn"
)

// CNNConfig describes a stack of convolutions, such as the start of a localisation network.
type CNNConfig struct {
	// Name starts the names of the weights: Name.conv0.weight, Name.conv0.bias and so on.
	// Networks of one name in one graph share their weights, and must have the same filters.
	Name string

	Layers []CNNLayer

	// Seed and Name decide the initial weights, which are uniform within
	// ±1/√inputs. Biases start at 0.
	Seed uint64
}

// A CNNLayer is a convolution, a maximum pool and a ReLU. Lengths hold along every axis.
type CNNLayer struct {
	Filters, Size int
	Pad           int // zeros on each side of the input
	Pool          int // the pool's size and stride; 0 or 1 means no pool
}

// A CNN is a stack of convolutions in a graph.
type CNN struct {
	Output  *G.Node // (N, the last layer's filters, ...)
	Weights G.Nodes // for each layer, a weight and a bias in PyTorch's layouts
}

// NewCNN adds convolutions to x, which is (N,C,H,W) or (N,C,D,H,W), and float32 or float64.
func NewCNN(x *G.Node, c CNNConfig) (*CNN, error) {
	if err := c.check(x); err != nil {
		return nil, fmt.Errorf("NewCNN: %w", err)
	}
	n, d := &CNN{Output: x}, c.design()
	initial := NewInitialiser(c.Seed, c.Name+".conv")
	for i, layer := range c.Layers {
		y, weights, err := layer.apply(d, n.Output, fmt.Sprint(c.Name, ".conv", i), initial)
		if err != nil {
			return nil, fmt.Errorf("NewCNN: Layers[%d]: %w", i, err)
		}
		n.Output, n.Weights = y, append(n.Weights, weights...)
	}
	d.claim(n.Weights)
	return n, nil
}

// design leaves out pads and pools, which have no weights.
func (c CNNConfig) design() design {
	var filters []string
	for _, l := range c.Layers {
		filters = append(filters, fmt.Sprint(l.Filters, "@", l.Size))
	}
	return design{sizes: fmt.Sprint("a CNN with the filters ", filters)}
}

func (c CNNConfig) check(x *G.Node) error {
	f, err := op.FloatFormOf("x", x)
	switch {
	case err != nil:
		return err
	case len(f.Shape) != 4 && len(f.Shape) != 5:
		return fmt.Errorf("%w: x is %v, want (N,C,H,W) or (N,C,D,H,W)", ops.ErrShape, f.Shape)
	case x.Graph() == nil:
		return fmt.Errorf("%w: x is a constant, want a node in a graph", ops.ErrOption)
	case len(c.Layers) == 0:
		return fmt.Errorf("%w: Layers is empty, want at least one", ops.ErrOption)
	}
	for i, l := range c.Layers {
		if min(l.Filters, l.Size) < 1 || min(l.Pad, l.Pool) < 0 {
			return fmt.Errorf("%w: Layers[%d] is %+v, want Filters and Size of at least 1, and nothing negative", ops.ErrOption, i, l)
		}
	}
	return checkName(c.Name)
}

func (l CNNLayer) apply(d design, x *G.Node, name string, initial *Initialiser) (*G.Node, G.Nodes, error) {
	y, weights, err := convolution{outputs: l.Filters, side: l.Size, pad: l.Pad, bias: zero}.apply(d, x, name, initial)
	if err == nil && l.Pool > 1 {
		y, err = nn.MaxPool(y, alongEachAxis(x, l.Pool), nn.Window{})
	}
	if err == nil {
		y, err = nn.ReLU(y)
	}
	return y, weights, err
}

// A convolution is a layer whose weights start uniform within ±1/√inputs.
type convolution struct {
	outputs, side, pad int
	leaky              bool // a leaky ReLU follows
	bias               func(i int) float64
}

func (c convolution) apply(d design, x *G.Node, name string, initial *Initialiser) (*G.Node, G.Nodes, error) {
	shape := append([]int{c.outputs, x.Shape()[1]}, alongEachAxis(x, c.side)...)
	weight, err := d.weight(x, name+".weight", shape, initial.forInputs(op.Form{Shape: shape[1:]}.Size()))
	if err != nil {
		return nil, nil, err
	}
	bias, err := d.weight(x, name+".bias", []int{c.outputs}, c.bias)
	if err != nil {
		return nil, nil, err
	}
	y, err := nn.Conv(x, weight, bias, nn.Window{Pad: alongEachAxis(x, c.pad)})
	if err == nil && c.leaky {
		y, err = nn.LeakyReLU(y, 0.1)
	}
	return y, G.Nodes{weight, bias}, err
}

func alongEachAxis(x *G.Node, length int) []int { return slices.Repeat([]int{length}, x.Dims()-2) }
