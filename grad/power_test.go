package grad_test

import (
	"errors"
	"flag"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"gonum.org/v1/gonum/stat"
	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/grad"
	"github.com/gorgonia-spatial/spatial/internal/graph/gorgonia"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/testkit/graphtest"
	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/ops"
)

var seeds = flag.Uint64("seeds", 2, "of each graph in TestCheckerPower")

// A fault spoils the gradient g that passes through a node of the values x.
type fault func(g, x []float64)

func scaled(factor float64) fault {
	return func(g, _ []float64) {
		for i := range g {
			g[i] *= factor
		}
	}
}

// plant returns an identity with a faulty gradient: a kernel like our own, or else a user's op.
func plant(x *G.Node, f fault, users bool) *G.Node {
	switch {
	case !users:
		return G.Must(gorgonia.Apply("Planted", planted{fault: &f}, op.Form{Dtype: x.Dtype(), Shape: x.Shape()}, x))
	case x.Dtype() == G.Float32:
		return plantCustom[float32](x, f)
	}
	return plantCustom[float64](x, f)
}

type planted struct {
	fault    *fault
	backward bool
}

func (k planted) Run(c op.Args) error {
	values := c.Last().Floats()
	if k.backward {
		(*k.fault)(values, c.In[0].Floats())
	}
	c.Out[0].SetFloats(values)
	return nil
}

func (k planted) Derive(t *op.Term, i int, d *op.Term) *op.Term {
	return t.Backward(i, planted{k.fault, true}, d)
}

func converted[To, From kernels.Float](values []From) []To {
	result := make([]To, len(values))
	for i, v := range values {
		result[i] = To(v)
	}
	return result
}

func plantCustom[T kernels.Float](x *G.Node, f fault) *G.Node {
	return G.Must(ops.Custom[T]{
		Name: "Planted",
		Forward: func(out kernels.View[T], in []kernels.View[T]) error {
			copy(out.Data, in[0].Data)
			return nil
		},
		Backward: func(_ int, dIn kernels.View[T], in []kernels.View[T], dOut kernels.View[T]) error {
			g := converted[float64](dOut.Data)
			f(g, converted[float64](in[0].Data))
			copy(dIn.Data, converted[T](g))
			return nil
		},
	}.Apply(x.Shape(), x))
}

const side = 12

// A sampler has a guide that is random, or else one that puts every position on a whole pixel.
type sampler struct {
	guide  func(b graphtest.Builder, whole bool) *G.Node
	sample func(x, guide *G.Node, s ops.Sampling) (*G.Node, error)
}

func around(b graphtest.Builder, whole bool, reach float64, values []float64, shape ...int) *G.Node {
	for i := 0; i < len(values) && !whole; i++ {
		values[i] += reach * (2*b.Rand.Float64() - 1)
	}
	return b.Values("guide", values, shape...)
}

var samplers = map[string]sampler{
	"GridSample": {func(b graphtest.Builder, whole bool) *G.Node {
		grid := make([]float64, 2*side*side)
		for i := range grid {
			grid[i] = float64(2*b.Rand.IntN(side)+1)/side - 1
		}
		return around(b, whole, 0.1, grid, 1, side, side, 2)
	}, ops.GridSample},
	"Displace": {func(b graphtest.Builder, whole bool) *G.Node {
		return around(b, whole, 2, make([]float64, 2*side*side), 1, 2, side, side)
	}, ops.Displace},
	"Warp": {func(b graphtest.Builder, whole bool) *G.Node {
		return around(b, whole, 0.2, []float64{1, 0, 0, 0, 1, 0}, 1, 2, 3)
	}, func(x, theta *G.Node, s ops.Sampling) (*G.Node, error) {
		return ops.Warp(x, theta, []int{side, side}, s)
	}},
	"Patches": {func(b graphtest.Builder, whole bool) *G.Node {
		return around(b, whole, 2, []float64{5, 6, 5, 0, 7, 4, 5, 90}, 2, 4)
	}, func(x, keypoints *G.Node, s ops.Sampling) (*G.Node, error) { return ops.Patches(x, keypoints, 5, 1, s) }},
}

// The places of a fault.
const (
	inSource = iota
	inGuide
	inResult
)

var faults = []struct {
	name   string
	places []int
	fault  fault
}{
	{"sound", []int{inSource, inGuide, inResult}, scaled(1)},
	{"sign", []int{inSource, inGuide}, scaled(-1)},
	{"1% of scale", []int{inSource, inGuide, inResult}, scaled(1.01)},
	{"one element", []int{inSource, inGuide}, func(g, _ []float64) { g[len(g)-1] += stat.StdDev(g, nil) / 20 }},
	{"swapped axes", []int{inSource, inGuide}, func(g, _ []float64) {
		for pair := range slices.Chunk(g, 2) {
			slices.Reverse(pair)
		}
	}},
	{"dropped term", []int{inResult}, func(g, _ []float64) { clear(g[len(g)/2:]) }},
}

// TestCheckerPower plants faults in the samplers' gradients, and counts the catches and the false alarms.
func TestCheckerPower(t *testing.T) {
	for _, f := range faults {
		var trials, mismatches int
		for name, s := range samplers {
			for _, dtype := range graphtest.Floats {
				for seed := range *seeds {
					for _, place := range f.places {
						b := graphtest.New(dtype, seed*3+uint64(place))
						whole, users, scalar := seed%2 == 0, seed%4 < 2, b.Rand.IntN(2) == 0
						through := func(n *G.Node, here int) *G.Node {
							if here == place {
								return plant(n, f.fault, users)
							}
							return n
						}
						x, guide := b.Input("x", -1, 1, 1, 2, side, side), s.guide(b, whole)
						options := ops.Sampling{Mode: []ops.Mode{ops.Bilinear, ops.Bilinear, ops.Bicubic}[b.Rand.IntN(3)], Padding: ops.Padding(b.Rand.IntN(4))}
						y := through(G.Must(s.sample(through(x, inSource), through(guide, inGuide), options)), inResult)
						if scalar {
							y = sumOfSquares(y)
						}
						err := grad.Checker{Seed: seed}.Verify(y, x, guide)
						caught, which := errors.As(err, new(*grad.Mismatch)), fmt.Sprint(f.name, " in ", place, " of ", name, " ", dtype, " seed ", seed)
						if f.name == "sound" {
							assert.NoError(t, err, which)
						} else {
							assert.True(t, caught, "%s: %v", which, err)
						}
						if trials++; caught {
							mismatches++
						}
					}
				}
			}
		}
		t.Logf("%s: a mismatch in %d of %d", f.name, mismatches, trials)
	}
}
