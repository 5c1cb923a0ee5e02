package sampling_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/cuda/gpu"
	"github.com/gorgonia-spatial/spatial/internal/graph/gorgonia"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/sampling"
	"github.com/gorgonia-spatial/spatial/internal/testkit/gputest"
	"github.com/gorgonia-spatial/spatial/internal/testkit/graphtest"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// An attention is composed as exporters do it. Each flag departs from that.
type attention struct {
	items, channels, queries int
	points                   []int // of each level
	options                  kernels.Sampling

	stacked, swapped, planar                  bool // which still fuse
	byChannel, overQueries, mean, samplesKept bool
}

const heads, width = 3, 5

func (a attention) inputs(b graphtest.Builder) G.Nodes {
	points, channels := 0, 1
	for _, n := range a.points {
		points += n
	}
	if a.byChannel {
		channels = a.channels
	}
	return G.Nodes{
		b.Input("x", -1, 1, a.items, 2*width*len(a.points), heads*a.channels),
		b.Input("grid", -1.5, 1.5, a.items, a.queries, heads, points, 2), b.Input("weights", -1, 1, a.items, a.queries, heads, channels, points),
	}
}

func (a attention) of(in []*op.Term) []*op.Term {
	var levels []*op.Term
	batch, first := a.items*heads, 0
	for i, points := range a.points {
		x := array.Transpose(array.Slice(in[0], 1, 2*width*i, 2*width*(i+1)), 0, 2, 1).Shaped(batch, a.channels, 2, width)
		if a.planar {
			x = array.Neg.Of(x)
		}
		grid := array.Transpose(array.Slice(in[1], 3, first, first+points), 0, 2, 1, 3, 4).Shaped(batch, a.queries, points, 2)
		samples := sampling.AtGrid(x, grid, a.options)
		if first += points; a.stacked {
			samples = samples.Shaped(batch, a.channels, a.queries, 1, points)
		}
		levels = append(levels, samples)
	}
	factors := []*op.Term{
		array.Concat(3, levels...).Shaped(batch, a.channels, a.queries, first),
		array.Transpose(in[2], 0, 2, 3, 1, 4).Shaped(batch, in[2].Shape[3], a.queries, first),
	}
	if a.swapped {
		slices.Reverse(factors)
	}
	switch product := array.Mul.Of(factors[0], factors[1]); {
	case a.overQueries:
		return []*op.Term{array.Sum.Of(product, 2)}
	case a.mean:
		return []*op.Term{array.Mean.Of(product, 3)}
	case a.samplesKept:
		return []*op.Term{array.Sum.Of(product, 3), levels[len(levels)-1]}
	default:
		return []*op.Term{array.Sum.Of(product, 3)}
	}
}

func TestWeighedSamplesFuseWhereTheyMay(t *testing.T) {
	fusing := map[string]func(*attention){
		"joined": func(*attention) {}, "stacked": func(a *attention) { a.points, a.stacked = []int{4, 4, 4}, true },
		"one level": func(a *attention) { a.points = []int{5} }, "one point each": func(a *attention) { a.points = []int{1, 1} },
		"swapped": func(a *attention) { a.swapped = true }, "planar": func(a *attention) { a.planar = true }, "one query": func(a *attention) { a.queries = 1 },
		"corners": func(a *attention) { a.options.AlignCorners = true }, "pixels": func(a *attention) { a.options.Pixels = true },
	}
	others := map[string]func(*attention){
		"few channels": func(a *attention) { a.channels = 3 }, "planar, and little read": func(a *attention) { a.planar, a.queries = true, 1 },
		"weights by channel": func(a *attention) { a.byChannel = true }, "over queries": func(a *attention) { a.overQueries = true },
		"mean": func(a *attention) { a.mean = true }, "samples kept": func(a *attention) { a.samplesKept = true },
		"fill": func(a *attention) { a.options.Fill = 1 }, "border": func(a *attention) { a.options.Padding = kernels.Border },
		"nearest": func(a *attention) { a.options.Mode = kernels.Nearest },
	}
	gputest.Each(t, func(t *testing.T, d *gpu.Device) {
		for i, changes := range []map[string]func(*attention){fusing, others} {
			for name, change := range changes {
				for items := 1; items <= 2-i; items++ {
					a := attention{items: items, channels: 9, queries: 8, points: []int{2, 3}}
					change(&a)
					checkFusion(t, d, name, a, i == 0)
				}
			}
		}
	})
}

func checkFusion(t *testing.T, d *gpu.Device, name string, a attention, fuses bool) {
	var results [2][][]float64
	for i := range results {
		nodes, err := gorgonia.Add(name, a.inputs(graphtest.New(graphtest.Floats[a.items-1], 1)), a.of)
		require.NoError(t, err)
		if i == 0 {
			results[i] = graphtest.RunOnCPU(t, nodes...)
		} else {
			results[i] = graphtest.RunOn(t, d, nodes...)
		}
	}
	graphtest.Close(t, results[0][0], results[1][0], 2e-6, name)

	var in []*op.Term
	for _, n := range a.inputs(graphtest.New(G.Float32, 1)) {
		in = append(in, op.NewInput(n.Name(), gorgonia.Leaf(n).Form, nil))
	}
	root := op.NewGraph(a.of(in), d != nil).Roots[0]
	if assert.Equal(t, fuses, root.Name == "WeightedSamples", name) && fuses && !a.planar {
		assert.NotNil(t, root.In[0].Input, "%s: the source is copied", name)
	}
}
