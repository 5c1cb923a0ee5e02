package sampling

import (
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/cpu/coord"
	"github.com/gorgonia-spatial/spatial/internal/cpu/weighted"
	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// Fuse makes one step of a sum over the last points of samples times weights, which all channels share.
// The samples may be those of several GridSamples, side by side. The step reads its inputs where they lie
// before any slicing and transposing, which is where an attention's composed form spends most of its time.
func (Sample) Fuse(t *op.Term, g *op.Graph) {
	for t != nil && array.SummedRun(t) == 0 {
		if _, moves := t.Kernel.(array.Rearrange); !g.Sole(t) || !moves && !t.IsCopy() && !array.Mul.Made(t) && !isPlainGridSample(t) {
			return
		}
		t = g.Readers(t)[0]
	}
	if t == nil {
		return
	}
	product := unshaped(t.In[0], g)
	if product == nil || !array.Mul.Made(product) || product.In[0].Size() != product.In[1].Size() {
		return
	}
	for i, factor := range product.In {
		if k, in := weighingOf(samplesIn(factor, array.SummedRun(t), g), product.In[1-i], array.SummedRun(t)); in != nil {
			t.Name = "WeightedSamples"
			g.Rewrite(t, k, in...)
			return
		}
	}
}

// unshaped goes back through changes of shape. It returns nil if another term reads one on the way.
func unshaped(t *op.Term, g *op.Graph) *op.Term {
	for ; g.Sole(t); t = t.In[0] {
		if !t.IsCopy() {
			return t
		}
	}
	return nil
}

// samplesIn returns the GridSamples that t consists of, side by side in rows of so many points, or else nil.
func samplesIn(t *op.Term, points int, g *op.Graph) (samples []*op.Term) {
	switch t = unshaped(t, g); {
	case t == nil:
	case isPlainGridSample(t):
		return []*op.Term{t}
	case array.JoinsRuns(t, points):
		for _, part := range t.In {
			more := samplesIn(part, part.Size()/(t.Size()/points), g)
			if more == nil {
				return nil
			}
			samples = append(samples, more...)
		}
	}
	return samples
}

// isPlainGridSample reports whether t is one that package weighted computes alike.
func isPlainGridSample(t *op.Term) bool {
	k, ok := t.Kernel.(Sample)
	if !ok || k.Guide != check.Grid || len(t.Shape) != 4 {
		return false
	}
	s, x := k.Options, t.In[source]
	return s.Mode == kernels.Bilinear && s.Padding == kernels.Zeros && s.Fill == 0 && s.Fills.Values() == nil && s.Threads == 0 &&
		x.Dtype == t.Dtype && x.Shape[0] == t.In[guide].Shape[0] &&
		slices.Max(x.Shape[2:]) <= check.SingleLength && (!s.AlignCorners || slices.Min(x.Shape[2:]) > 1)
}

// weighingOf returns the fused kernel and its inputs, or no inputs if that cannot be, or would not pay.
func weighingOf(samples []*op.Term, weights *op.Term, points int) (k weighing, in []*op.Term) {
	const leastChannels = 8 // a vector of them
	if samples == nil {
		return k, nil
	}
	batch, channels := samples[0].Shape[0], samples[0].Shape[1]
	if channels < leastChannels || weights.Size()%(batch*channels*points) != 0 {
		return k, nil
	}
	k.Queries, k.Channels = weights.Size()/(batch*channels*points), channels
	k.Items = itemsOf(samples[0].In[source])
	k.Heads = batch / k.Items
	k.Result = weighted.Layout{Item: k.Heads * channels * k.Queries, Head: channels * k.Queries, Row: 1, Channel: k.Queries}
	weights, w := array.Origin(weights, k.Items, k.Heads, channels, k.Queries, points)
	if w.Strides[2] != 0 {
		return k, nil
	}
	for _, t := range samples {
		if t.Shape[0] != batch || t.Shape[1] != channels {
			return k, nil
		}
		l, x, grid := k.levelOf(t)
		if l.Source.Channel != 1 && l.Pixels() > k.Queries*l.Points { // it would copy more than it reads
			return k, nil
		}
		l.Weights = weighted.Layout{First: w.Offset, Item: w.Strides[0], Head: w.Strides[1], Row: w.Strides[3], Point: w.Strides[4]}
		k.Levels, in = append(k.Levels, l), append(in, x, grid, weights)
		w.Offset += l.Points * l.Weights.Point
	}
	return k, in
}

// itemsOf parts the batch of a source into items and heads, so that its channels are adjacent in its origin, if it can.
func itemsOf(x *op.Term) int {
	for items := 1; items <= x.Shape[0]; items++ {
		if x.Shape[0]%items == 0 {
			if _, l := sourceOf(x, items); l.Channel == 1 {
				return items
			}
		}
	}
	return 1
}

func sourceOf(x *op.Term, items int) (*op.Term, weighted.Layout) {
	x, w := array.Origin(x, items, x.Shape[0]/items, x.Shape[1], x.Shape[2]*x.Shape[3])
	return x, weighted.Layout{First: w.Offset, Item: w.Strides[0], Head: w.Strides[1], Row: w.Strides[3], Channel: w.Strides[2]}
}

// levelOf returns that of a GridSample, but for its weights, and the origins of its inputs.
func (k weighing) levelOf(t *op.Term) (l weighted.Level, x, grid *op.Term) {
	s := t.Kernel.(Sample).Options
	for axis := range l.Size {
		l.Size[axis] = t.In[source].Shape[3-axis]
		l.Frames[axis] = coord.Units{Pixels: s.Pixels, AlignCorners: s.AlignCorners}.Frame(l.Size[axis])
	}
	l.Points = t.Shape[2] * t.Shape[3] / k.Queries
	x, l.Source = sourceOf(t.In[source], k.Items)
	grid, w := array.Origin(t.In[guide], k.Items, k.Heads, k.Queries, l.Points, 2)
	l.Positions = weighted.Layout{First: w.Offset, Item: w.Strides[0], Head: w.Strides[1], Row: w.Strides[2], Point: w.Strides[3], Channel: w.Strides[4]}
	return l, x, grid
}

// weighing takes a source, positions and weights for each level. Only a plan has it, after all differentiation.
type weighing struct {
	op.NoDerivative
	weighted.Sum
}

func (k weighing) Run(c op.Args) error {
	op.ByType(c.Out[0], weigh[float32], weigh[float64])(k.Sum, c)
	return nil
}

func weigh[T kernels.Float](s weighted.Sum, c op.Args) {
	var in []weighted.Arrays[T]
	for level := range slices.Chunk(c.In, 3) {
		in = append(in, arraysOf[T](level))
	}
	weighted.Forward(s, op.Flat[T](c.Out[0]), in)
}

func (k weighing) Launch(c op.Args) error {
	var in []device.Samples
	for level := range slices.Chunk(c.In, 3) {
		in = append(in, samplesOf(level))
	}
	return c.Queue.Weigh(device.Weighing{Sum: k.Sum}, c.Out[0].Arg(), in...)
}
