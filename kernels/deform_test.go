package kernels_test

import (
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/internal/testkit/cases"
	"github.com/gorgonia-spatial/spatial/internal/testkit/guard"
	"github.com/gorgonia-spatial/spatial/internal/testkit/nearly"
	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/kernels/ref"
)

// A drawer makes views against protected pages. If it is wild, some are strided.
type drawer[T kernels.Float] struct {
	*rand.Rand
	t    testing.TB
	wild bool
}

func (d drawer[T]) view(low, high float64, shape ...int) kernels.View[T] {
	v, count := kernels.View[T]{Shape: shape}, 1
	for _, n := range shape {
		v.Strides, count = append(v.Strides, count), count*n
	}
	if !d.wild || d.IntN(4) > 0 {
		v.Strides = nil
	}
	v.Data = guard.Zeros[T](d.t, count, d.IntN(2) == 0)
	for i := range v.Data { // sixty-fourths, which hit kinks and round alike in both types
		v.Data[i] = T(math.Round(64*(low+(high-low)*d.Float64())) / 64)
	}
	return v
}

// spoiled sometimes puts in a number that is huge or not finite.
func (d drawer[T]) spoiled(v kernels.View[T]) kernels.View[T] {
	if d.wild && len(v.Data) > 0 && d.IntN(3) == 0 {
		v.Data[d.IntN(len(v.Data))] = T([]float64{math.NaN(), math.Inf(1), math.Inf(-1), 1e30, -3e9}[d.IntN(5)])
	}
	return v
}

func (d drawer[T]) pick(from ...int) int { return from[d.IntN(len(from))] }

// A passes holds a result and the inputs' gradients, and a function that writes them, by the kernels or by the reference.
type passes[T kernels.Float] struct {
	out []kernels.View[T]
	run func(out []kernels.View[T], reference bool, threads int) [2]error
}

func (d drawer[T]) outputs(like ...kernels.View[T]) (out []kernels.View[T]) {
	for i, v := range like {
		if v.Shape != nil && (i == 0 || !d.wild || d.IntN(4) > 0) {
			out = append(out, d.view(7, 8, v.Shape...))
		} else {
			out = append(out, kernels.View[T]{})
		}
	}
	return out
}

func (p passes[T]) results(t *testing.T, reference bool, threads int) (results [][]float64) {
	for _, v := range p.out {
		for i := range v.Data {
			v.Data[i] = 7
		}
	}
	require.Equal(t, [2]error{}, p.run(p.out, reference, threads))
	for _, v := range p.out {
		values := make([]float64, len(v.Data))
		for i, x := range v.Data {
			values[i] = float64(x)
		}
		results = append(results, values)
	}
	return results
}

func (d drawer[T]) attention(items, queries, heads, channels, points int, levels ...[]int) passes[T] {
	pixels := 0
	for _, l := range levels {
		pixels += l[0] * l[1]
	}
	src, dDst := d.view(-1, 1, items, pixels, heads, channels), d.view(-1, 1, items, queries, heads*channels)
	positions, weights := d.spoiled(d.view(-0.3, 1.3, items, queries, heads, len(levels), points, 2)), d.view(-1, 1, items, queries, heads, len(levels), points)
	return passes[T]{d.outputs(dDst, src, positions, weights), func(out []kernels.View[T], reference bool, threads int) [2]error {
		forward, backward, a := kernels.DeformAttention[T], kernels.DeformAttentionGrad[T], kernels.Attention{Levels: levels, Threads: threads}
		if reference {
			forward, backward = ref.DeformAttention[T], ref.DeformAttentionGrad[T]
		}
		return [2]error{forward(out[0], src, positions, weights, a), backward(out[1], out[2], out[3], dDst, src, positions, weights, a)}
	}}
}

// conv takes the result's size, and finds a source for it.
func (d drawer[T]) conv(items, inputs, outputs, groups, offsetGroups int, size ...int) passes[T] {
	pair := func(from ...int) []int { return []int{d.pick(from...), d.pick(from...)} }
	c, filter, in := kernels.Convolution{Stride: pair(1, 1, 2), Dilation: pair(1, 1, 3), Pad: pair(0, 1), PadEnd: pair(0, 1), Groups: groups}, pair(1, 2, 3), []int{items, inputs, 0, 0}
	for axis, n := range size {
		if in[2+axis] = (n-1)*c.Stride[axis] + (filter[axis]-1)*c.Dilation[axis] + 1; in[2+axis] > 2 {
			in[2+axis] -= c.Pad[axis] + c.PadEnd[axis]
		} else {
			c.Pad[axis], c.PadEnd[axis] = 0, 0
		}
	}
	planes, dDst := offsetGroups*filter[0]*filter[1], d.view(-1, 1, items, outputs, size[0], size[1])
	x := kernels.DeformInputs[T]{
		Src: d.view(-1, 1, in...), Offset: d.spoiled(d.view(-2, 2, items, 2*planes, size[0], size[1])), Weight: d.view(-1, 1, outputs, inputs/groups, filter[0], filter[1]),
	}
	if d.IntN(2) == 0 {
		x.Mask = d.view(0, 1, items, planes, size[0], size[1])
	}
	if d.IntN(2) == 0 {
		x.Bias = d.view(-1, 1, outputs)
	}
	return passes[T]{d.outputs(dDst, x.Src, x.Offset, x.Mask, x.Weight, x.Bias), func(out []kernels.View[T], reference bool, threads int) [2]error {
		forward, backward := kernels.DeformConv[T], kernels.DeformConvGrad[T]
		if c.Threads = threads; reference {
			forward, backward = ref.DeformConv[T], ref.DeformConvGrad[T]
		}
		return [2]error{forward(out[0], x, c), backward(kernels.DeformInputs[T]{Src: out[1], Offset: out[2], Mask: out[3], Weight: out[4], Bias: out[5]}, dDst, x, c)}
	}}
}

func (d drawer[T]) splat(s kernels.Sampling, items, flows, channels int, size ...int) passes[T] {
	src, dDst := d.view(-1, 1, append([]int{items, channels}, size...)...), d.view(-1, 1, append([]int{max(items, flows), channels}, size...)...)
	flow := d.spoiled(d.view(-4, 4, append([]int{flows, len(size)}, size...)...))
	return passes[T]{d.outputs(dDst, src, flow), func(out []kernels.View[T], reference bool, threads int) [2]error {
		forward, backward := kernels.Splat[T], kernels.SplatGrad[T]
		if s.Threads = threads; reference {
			forward, backward = ref.Splat[T], ref.SplatGrad[T]
		}
		return [2]error{forward(out[0], src, flow, s), backward(out[1], out[2], dDst, src, flow, s)}
	}}
}

func matchTheReference[T kernels.Float](t *testing.T, tolerance float64) {
	for seed := range uint64(60) {
		d := drawer[T]{rand.New(rand.NewPCG(seed, 0)), t, true}
		groups, offsetGroups, side := d.pick(1, 1, 2, 3), d.pick(1, 2), func() int { return d.pick(1, 2, 5, 9) }
		s := kernels.Sampling{Mode: cases.Modes()[d.IntN(len(cases.Modes()))], Padding: cases.Paddings()[d.IntN(len(cases.Paddings()))], AlignCorners: d.IntN(2) == 0, Fill: 3}
		all := map[string]passes[T]{
			"attention": d.attention(d.pick(0, 1, 1, 2), d.pick(0, 1, 3, 7), d.pick(1, 3), d.pick(1, 5, 16, 45), d.pick(1, 4), [][]int{{side(), side()}, {side(), side()}, {3, 2}}[d.IntN(3):]...),
			"conv":      d.conv(d.pick(0, 1, 1, 2), groups*offsetGroups*d.pick(1, 2, 5), groups*d.pick(1, 2), groups, offsetGroups, side(), side()),
			"splat":     d.splat(s, d.pick(1, 2), d.pick(1, 2), d.pick(1, 3, 9), []int{3, side(), side()}[d.IntN(2):]...),
		}
		if seed == 0 {
			d.wild = false
			all["many queries"], all["many points"] = d.attention(1, 150, 2, 3, 3, []int{4, 5}), d.attention(1, 2, 1, 2, 300, []int{4, 5})
			all["several waves"], all["many channels"] = d.conv(3, 2, 2, 2, 1, 19, 21), d.conv(1, 72, 1, 1, 1, 3, 4)
		}
		for name, p := range all {
			want := p.results(t, true, 0)
			for i, got := range p.results(t, false, 0) {
				nearly.Equal(t, want[i], got, tolerance, "%s, seed %d, output %d", name, seed, i)
			}
		}
	}
}

func TestDeformableOpsAndSplatMatchTheReference(t *testing.T) {
	matchTheReference[float32](t, 4e-6)
	matchTheReference[float64](t, 1e-13)
}

func TestDeformableOpsAndSplatKeepTheirBitsOnAnyThreads(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(7))
	d := drawer[float32]{rand.New(rand.NewPCG(1, 0)), t, false}
	for i, p := range []passes[float32]{
		d.attention(1, 500, 1, 70, 8, []int{9, 7}), d.attention(2, 200, 3, 32, 4, []int{9, 7}, []int{3, 3}), d.conv(2, 60, 20, 2, 3, 30, 31),
		d.splat(kernels.Sampling{Mode: kernels.Bicubic}, 1, 1, 3, 120, 130), d.splat(kernels.Sampling{}, 1, 1, 4, 200, 210),
	} {
		want := p.results(t, false, 1)
		for _, threads := range []int{2, 7} {
			assert.True(t, slices.EqualFunc(want, p.results(t, false, threads), slices.Equal), "case %d on %d threads", i, threads)
		}
	}
}

func TestDeformAttentionKeepsWhatIsNotFiniteToItsOwnSamples(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	src, dst := kernels.ViewOf([]float64{inf, 2}, 1, 2, 1, 1), kernels.ViewOf(make([]float64, 5), 1, 5, 1)
	positions := kernels.ViewOf([]float64{0.75, 0.5, -1, 0.5, 0.5, 0.5, 5, 0.5, inf, nan}, 1, 5, 1, 1, 1, 2)
	weights := kernels.ViewOf([]float64{3, 1, 1, nan, 1}, 1, 5, 1, 1, 1)
	require.NoError(t, kernels.DeformAttention(dst, src, positions, weights, kernels.Attention{Levels: [][]int{{1, 2}}}))
	nearly.Equal(t, []float64{6, 0, inf, nan, nan}, dst.Data, 0)
}

func TestDeformableOpsAndSplatRefuseBadMemory(t *testing.T) {
	d := drawer[float32]{rand.New(rand.NewPCG(1, 0)), t, false}
	for _, p := range []passes[float32]{d.attention(1, 2, 1, 2, 1, []int{1, 2}), d.conv(1, 2, 2, 1, 1, 2, 2), d.splat(kernels.Sampling{}, 1, 1, 2, 2, 2)} {
		for _, reference := range []bool{false, true} {
			refuses := func(want error, threads int, spoil func(v *kernels.View[float32])) {
				out := slices.Clone(p.out)
				spoil(&out[0])
				spoil(&out[1])
				for _, err := range p.run(out, reference, threads) {
					assert.ErrorIs(t, err, want)
				}
			}
			refuses(kernels.ErrOption, -1, func(*kernels.View[float32]) {})
			refuses(kernels.ErrShape, 0, func(v *kernels.View[float32]) { v.Data = v.Data[1:] })
			refuses(kernels.ErrShape, 0, func(v *kernels.View[float32]) { v.Shape = v.Shape[1:] })
			refuses(kernels.ErrOverlap, 0, func(v *kernels.View[float32]) { v.Strides = make([]int, len(v.Shape)) })
		}
	}
}
