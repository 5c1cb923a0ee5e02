package models

import (
	"fmt"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/ops"
)

// MLPConfig describes a fully connected network.
type MLPConfig struct {
	// Name starts the names of the weights: Name.0.weight, Name.0.bias and so on.
	// Networks of one name in one graph share their weights, and must have the same sizes.
	Name string

	// Hidden holds the widths of the layers that end in a ReLU.
	Hidden []int

	// Outputs is the width of a last layer without a ReLU, such as a classifier's
	// logits. With 0 there is none, which suits a localisation network.
	Outputs int

	// Seed and Name decide the initial weights, which are uniform within
	// ±1/√inputs. Biases start at 0.
	Seed uint64
}

// An MLP is a fully connected network in a graph.
type MLP struct {
	Output  *G.Node // (N, width of the last layer)
	Weights G.Nodes // for each layer, a weight (inputs, outputs) and a bias (outputs)
}

// NewMLP adds a fully connected network to x, which is float32 or float64. The first
// axis of x is the batch, and the others are flattened.
func NewMLP(x *G.Node, c MLPConfig) (*MLP, error) {
	m, err := c.build(x)
	if err != nil {
		return nil, fmt.Errorf("NewMLP: %w", err)
	}
	return m, nil
}

func (c MLPConfig) build(x *G.Node) (*MLP, error) {
	if err := checkName(c.Name); err != nil {
		return nil, err
	}
	widths := append([]int(nil), c.Hidden...)
	if c.Outputs != 0 {
		widths = append(widths, c.Outputs)
	}
	if len(widths) == 0 {
		return nil, fmt.Errorf("%w: Hidden is empty and Outputs is 0, want at least one layer", ops.ErrOption)
	}
	x, err := flatten("x", x)
	if err != nil {
		return nil, err
	}

	m := &MLP{Output: x}
	d := design{sizes: fmt.Sprintf("an MLP with Hidden %v and Outputs %d", c.Hidden, c.Outputs), inputsFirst: true}
	initial := NewInitialiser(c.Seed, c.Name)
	for i, width := range widths {
		y, weights, err := dense{
			design:  d,
			name:    fmt.Sprint(c.Name, ".", i),
			outputs: width,
			rectify: i < len(c.Hidden),
			weight:  initial.forInputs(m.Output.Shape()[1]),
			bias:    zero,
		}.apply(m.Output)
		if err != nil {
			return nil, err
		}
		m.Output, m.Weights = y, append(m.Weights, weights...)
	}
	d.claim(m.Weights)
	return m, nil
}
