package models

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"math"
	"math/rand/v2"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/ops"
	"github.com/gorgonia-spatial/spatial/ops/nn"
)

// An Initialiser makes weights whose first values follow from a seed, and from the order of its calls.
// Those of Gorgonia's G.WithInit differ in each run.
//
// Each weight is an input node with the type of x, in the graph of x. If that has a node of the name
// already, in the same shape, it is shared.
type Initialiser struct{ source rand.PCG }

// NewInitialiser starts one. With one seed, each name of a stream gives other numbers, so that a
// change to one part of a model need not change the others.
func NewInitialiser(seed uint64, stream string) *Initialiser {
	return &Initialiser{*rand.NewPCG(seed, uint64(crc32.ChecksumIEEE([]byte(stream))))}
}

// Weight returns one for nn.Conv or nn.Linear, whose shape is (outputs, inputs, kernel...). As in
// PyTorch it is uniform within ±1/√n, where n is the number of elements for one output.
func (in *Initialiser) Weight(x *G.Node, name string, shape ...int) (*G.Node, error) {
	return newWeight(x, name, shape, in.forInputs(op.Form{Shape: shape[min(1, len(shape)):]}.Size()))
}

// Uniform returns a weight within ±bound.
func (in *Initialiser) Uniform(x *G.Node, name string, bound float64, shape ...int) (*G.Node, error) {
	if !(bound >= 0 && bound <= math.MaxFloat32) {
		return nil, fmt.Errorf("Initialiser: %w: bound is %v, want a finite number, not below 0", ops.ErrOption, bound)
	}
	return newWeight(x, name, shape, in.within(bound))
}

// Constant returns a weight whose elements all start at one value.
func (*Initialiser) Constant(x *G.Node, name string, value float64, shape ...int) (*G.Node, error) {
	return newWeight(x, name, shape, func(int) float64 { return value })
}

// BatchNorm returns the nodes of a new one for x, which is (N,C,...), under PyTorch's names:
// name.weight, name.bias, name.running_mean and name.running_var. The first two are for a trainer.
func (in *Initialiser) BatchNorm(x *G.Node, name string) (n nn.Norm, err error) {
	if x == nil || x.Dims() < 2 {
		return n, fmt.Errorf("Initialiser: %w: x is %v, want (N,C,...)", ops.ErrShape, x)
	}
	each := func(suffix string, value float64) *G.Node {
		node, failed := in.Constant(x, name+suffix, value, x.Shape()[1])
		err = cmp.Or(err, failed)
		return node
	}
	n = nn.Norm{Weight: each(".weight", 1), Bias: each(".bias", 0), Mean: each(".running_mean", 0), Variance: each(".running_var", 1)}
	return n, err
}

func (in *Initialiser) forInputs(n int) func(int) float64 {
	return in.within(1 / math.Sqrt(float64(n)))
}

func (in *Initialiser) within(bound float64) func(int) float64 {
	return func(int) float64 { return bound * (2*rand.New(&in.source).Float64() - 1) }
}

func newWeight(x *G.Node, name string, shape []int, initial func(i int) float64) (*G.Node, error) {
	_, err := op.FloatFormOf("x", x)
	if err == nil && (x.Graph() == nil || name == "") {
		err = fmt.Errorf("%w: x is a constant or the name is empty, want a node in a graph, and a name", ops.ErrOption)
	}
	if err != nil {
		return nil, fmt.Errorf("Initialiser: %w", err)
	}
	weight, err := design{}.weight(x, name, shape, initial)
	return weight, check.Named("Initialiser", err)
}
