//go:build !cuda

package grad_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/cuda/gpu"
	"github.com/gorgonia-spatial/spatial/grad"
	"github.com/gorgonia-spatial/spatial/internal/graph/gorgonia"
	"github.com/gorgonia-spatial/spatial/internal/testkit/gputest"
	"github.com/gorgonia-spatial/spatial/internal/testkit/graphtest"
	"github.com/gorgonia-spatial/spatial/ops"
	"github.com/gorgonia-spatial/spatial/ops/nn"
)

// A composer chains random steps. Each makes images of (2,2,4,4) from any two earlier ones.
type composer struct {
	graphtest.Builder
	inputs G.Nodes
}

func (c *composer) input(shape ...int) *G.Node {
	c.inputs = append(c.inputs, c.Input(fmt.Sprint("in", len(c.inputs)), -1, 1, shape...))
	return c.inputs[len(c.inputs)-1]
}

func (c *composer) sampling() ops.Sampling {
	return ops.Sampling{Mode: ops.Mode(2 * c.Rand.IntN(2)), Padding: ops.Padding(c.Rand.IntN(4)), AlignCorners: c.Rand.IntN(2) == 0, Fill: 0.5}
}

func reshaped(x *G.Node, shape ...int) *G.Node { return G.Must(ops.Reshape(x, shape...)) }
func images(x *G.Node, err error) *G.Node      { return reshaped(G.Must(x, err), 2, 2, 4, 4) }
func positive(x *G.Node) *G.Node               { return G.Must(G.Add(G.Must(G.Square(x)), G.NewConstant(0.5))) }

var composerSteps = []func(c *composer, a, b *G.Node) (*G.Node, error){
	func(c *composer, a, _ *G.Node) (*G.Node, error) {
		all := []func(*G.Node) (*G.Node, error){G.Tanh, G.Sigmoid, G.Sin, G.Cos, G.Abs, G.Softplus, G.Expm1, G.Rectify, G.Mish, nn.ReLU}
		return all[c.Rand.IntN(len(all))](a)
	},
	func(c *composer, a, _ *G.Node) (*G.Node, error) {
		all := []func(*G.Node) (*G.Node, error){G.Sqrt, G.Log, G.Log2, G.Log1p, G.Inverse, G.InverseSqrt}
		return all[c.Rand.IntN(len(all))](positive(a))
	},
	func(c *composer, a, b *G.Node) (*G.Node, error) {
		return []func(a, b *G.Node) (*G.Node, error){G.Add, G.HadamardProd, G.MaxBetween, G.Pow}[c.Rand.IntN(4)](positive(a), b)
	},
	func(_ *composer, a, b *G.Node) (*G.Node, error) { return G.HadamardDiv(a, positive(b)) },
	func(_ *composer, a, b *G.Node) (*G.Node, error) { return G.Sub(a, G.Must(G.Mean(b))) },
	func(c *composer, a, b *G.Node) (*G.Node, error) {
		axis := c.Rand.IntN(4)
		reduced := G.Must([]func(*G.Node, ...int) (*G.Node, error){ops.Mean, ops.Max}[c.Rand.IntN(2)](b, axis))
		return G.BroadcastHadamardProd(a, reduced, nil, []byte{byte(axis)})
	},
	func(_ *composer, a, b *G.Node) (*G.Node, error) {
		return images(G.Mul(reshaped(a, 8, 8), G.Must(G.Transpose(reshaped(b, 8, 8))))), nil
	},
	func(_ *composer, a, b *G.Node) (*G.Node, error) {
		flat := G.Must(G.Reshape(a, tensor.Shape{4, 4, 4}))
		return images(G.BatchedMatMul(flat, reshaped(b, 4, 4, 4))), nil
	},
	func(c *composer, a, _ *G.Node) (*G.Node, error) {
		return nn.LeakyReLU(G.Must(nn.Conv(a, c.input(2, 2, 3, 3), c.input(2), nn.Window{Pad: []int{1, 1}})), 0.2)
	},
	func(c *composer, a, _ *G.Node) (*G.Node, error) {
		pooled := G.Must(nn.MaxPool(G.Must(nn.ReLU(G.Must(nn.AddBias(a, c.input(2))))), []int{2, 2}, nn.Window{}))
		return nn.Upsample(pooled, []int{2, 2})
	},
	func(c *composer, a, _ *G.Node) (*G.Node, error) { return nn.Linear(a, c.input(4, 4), c.input(4)) },
	func(_ *composer, a, b *G.Node) (*G.Node, error) { return nn.Slice(G.Must(nn.Concat(2, a, b)), 2, 1, 5) },
	func(c *composer, a, b *G.Node) (*G.Node, error) {
		return ops.GridSample(a, reshaped(b, 2, 4, 4, 2), c.sampling())
	},
	func(c *composer, a, b *G.Node) (*G.Node, error) { return ops.Displace(a, b, c.sampling()) },
	func(c *composer, a, b *G.Node) (*G.Node, error) {
		theta := reshaped(G.Must(nn.Linear(G.Must(ops.Mean(b, 1, 2)), c.input(6, 4), c.input(6))), 2, 2, 3)
		s := c.sampling()
		if c.Rand.IntN(2) == 0 {
			return ops.Warp(a, theta, []int{4, 4}, s)
		}
		return ops.GridSample(a, G.Must(ops.AffineGrid(theta, []int{4, 4}, s)), s)
	},
}

func TestOfGivesSecondDerivativesOfRandomCompositions(t *testing.T) {
	gputest.Each(t, func(t *testing.T, d *gpu.Device) {
		for seed := range map[bool]uint64{true: 90, false: 12}[d == nil] {
			c := &composer{Builder: graphtest.New(G.Float64, seed)}
			made := G.Nodes{c.input(2, 2, 4, 4), c.input(2, 2, 4, 4)}
			for range 4 {
				step := composerSteps[c.Rand.IntN(len(composerSteps))]
				made = append(made, G.Must(step(c, made[len(made)-1], made[c.Rand.IntN(len(made))])))
			}
			out := made[len(made)-1]
			inputs := slices.DeleteFunc(c.inputs, func(n *G.Node) bool { return !slices.Contains(gorgonia.Below(out), n) })
			checker := grad.Checker{Order: 2, Samples: 2, Seed: seed, Machine: seed%3 > 0}
			if d != nil {
				checker.Device = d
			}
			assert.NoError(t, checker.Verify(out, inputs[0], inputs[len(inputs)-1]), "seed %d", seed)
		}
	})
}
