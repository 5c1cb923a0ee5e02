package kernels_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/internal/testkit/cases"
	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/kernels/ref"
)

func ExampleRoIAlign() {
	features := kernels.ViewOf([]float32{
		0, 1, 2, 3,
		4, 5, 6, 7,
	}, 1, 1, 2, 4)
	boxes := kernels.ViewOf([]float32{0, 0, 64, 32}, 1, 4) // in a picture 16 times as large
	bins := kernels.ViewOf(make([]float32, 2), 1, 1, 1, 2)
	err := kernels.RoIAlign(bins, features, boxes, []int{0}, kernels.Pooling{Scale: 1.0 / 16})
	fmt.Println(bins.Data, err)
	// Output: [2.5 4.5] <nil>
}

func TestRoIAlignEqualsTheReference(t *testing.T) {
	for seed := range uint64(400) {
		cases.Regions[float32]{Forward: kernels.RoIAlign[float32], Backward: kernels.RoIAlignGrad[float32]}.Check(t, 2*seed)
		cases.Regions[float64]{Forward: kernels.RoIAlign[float64], Backward: kernels.RoIAlignGrad[float64]}.Check(t, 2*seed+1)
	}
}

func uniformView(low, high float32, shape ...int) kernels.View[float32] {
	n := 1
	for _, length := range shape {
		n *= length
	}
	v, rng := kernels.ViewOf(make([]float32, n), shape...), rand.New(rand.NewPCG(uint64(n), 0))
	for i := range v.Data {
		v.Data[i] = low + (high-low)*rng.Float32()
	}
	return v
}

func pooled(t *testing.T, src kernels.View[float32], box []float32, p kernels.Pooling, size ...int) []float32 {
	dst := uniformView(0, 1, append([]int{1, src.Shape[1]}, size...)...)
	require.NoError(t, kernels.RoIAlign(dst, src, kernels.ViewOf(box, 1, len(box)), []int{0}, p))
	return dst.Data
}

func TestRoIAlignTurnsClockwise(t *testing.T) {
	src, p := kernels.ViewOf([]float32{1, 2, 3, 4, 5, 6}, 1, 1, 2, 3), kernels.Pooling{Format: kernels.CXCYWHA}
	assert.Equal(t, src.Data, pooled(t, src, []float32{1.5, 1, 3, 2, 0}, p, 2, 3))
	// The box's x axis points down the screen, and its y axis to the left.
	assert.Equal(t, []float32{3, 6, 2, 5, 1, 4}, pooled(t, src, []float32{1.5, 1, 2, 3, 90}, p, 3, 2))
}

func TestRoIAlignReadsAVolumeXFirst(t *testing.T) {
	src := kernels.ViewOf([]float32{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}, 1, 1, 2, 2, 3)
	assert.Equal(t, []float32{8, 9}, pooled(t, src, []float32{1, 0, 1, 3, 1, 2}, kernels.Pooling{Format: kernels.XYZXYZ}, 1, 1, 2))
}

// These have up to 10¹⁸ samples in a bin, so they end only if those outside cost nothing.
func TestRoIAlignSkipsWhatAHugeBoxHasOutside(t *testing.T) {
	const side = 1 << 20
	ones := func(shape ...int) kernels.View[float32] { return uniformView(1, 1, shape...) }
	// Samples lie a pixel apart, on the edges. An axis of 8 has 9 of them within reach.
	assert.InEpsilon(t, 81.0/side/side, pooled(t, ones(1, 1, 8, 8), []float32{-side / 2, -side / 2, side / 2, side / 2}, kernels.Pooling{Unaligned: true}, 1, 1)[0], 1e-6)
	assert.InEpsilon(t, 81.0/side/side, pooled(t, ones(1, 1, 8, 8), []float32{0, 0, side, side, 33}, kernels.Pooling{Format: kernels.CXCYWHA}, 1, 1)[0], 0.05)
	assert.InEpsilon(t, 729.0/side/side/side,
		pooled(t, ones(1, 1, 8, 8, 8), []float32{-9, -9, -9, side - 9, side - 9, side - 9}, kernels.Pooling{Format: kernels.XYZXYZ, Unaligned: true}, 1, 1, 1)[0], 1e-6)
	assert.Equal(t, []float32{0}, pooled(t, ones(1, 1, 8, 8), []float32{-3e38, 0, 3e38, 4}, kernels.Pooling{}, 1, 1))
}

func TestRoIAlignKeepsItsDigitsInALargeBin(t *testing.T) {
	src := kernels.View[float32]{Data: []float32{0.1}, Shape: []int{1, 8, 700, 700}, Strides: []int{0, 0, 0, 0}}
	assert.InEpsilon(t, 0.1, pooled(t, src, []float32{350, 350, 490, 490, 45}, kernels.Pooling{Format: kernels.CXCYWHA}, 1, 1)[0], 1e-6)
	assert.InEpsilon(t, 0.1, pooled(t, src, []float32{0, 0, 700, 700}, kernels.Pooling{}, 1, 1)[0], 1e-6)
}

func TestRoIAlignGivesTheSameBitsOnAnyThreads(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(7))
	for _, channels := range []int{1, 12, 70} {
		for format, numbers := range map[kernels.BoxFormat]int{kernels.CXCYWH: 4, kernels.CXCYWHA: 5} {
			src, boxes, dDst := uniformView(-1, 1, 2, channels, 30, 30), uniformView(0, 30, 2, 150, numbers), uniformView(-1, 1, 300, channels, 5, 5)
			var first []float32
			for _, threads := range []int{1, 2, 7} {
				p := kernels.Pooling{Format: format, Threads: threads}
				dst, dSrc, dBoxes := uniformView(0, 1, dDst.Shape...), uniformView(0, 1, src.Shape...), uniformView(0, 1, boxes.Shape...)
				require.NoError(t, kernels.RoIAlign(dst, src, boxes, nil, p))
				require.NoError(t, kernels.RoIAlignGrad(dSrc, dBoxes, dDst, src, boxes, nil, p))
				all := slices.Concat(dst.Data, dSrc.Data, dBoxes.Data)
				if first == nil {
					first = all
				}
				require.True(t, slices.Equal(first, all), "%d channels, %+v", channels, p)
			}
		}
	}
}

func TestRoIAlignTakesEmptyArrays(t *testing.T) {
	for _, s := range [][4]int{{2, 3, 0, 2}, {2, 0, 4, 2}, {2, 3, 4, 0}, {0, 3, 4, 2}} {
		batch, channels, k, bins := s[0], s[1], s[2], s[3]
		src, boxes, dst := uniformView(1, 2, batch, channels, 5, 5), uniformView(0, 5, k, 4), uniformView(1, 2, k, channels, bins, 2)
		dSrc, dBoxes, items := uniformView(1, 2, src.Shape...), uniformView(1, 2, k, 4), slices.Repeat([]int{batch - 1}, k)
		require.NoError(t, kernels.RoIAlignGrad(dSrc, dBoxes, dst, src, boxes, items, kernels.Pooling{}))
		require.NoError(t, kernels.RoIAlign(dst, src, boxes, items, kernels.Pooling{}))
		assert.False(t, slices.ContainsFunc(slices.Concat(dst.Data, dSrc.Data, dBoxes.Data), func(v float32) bool { return v != 0 }), s)
	}
}

func TestRoIAlignRefusesBadInput(t *testing.T) {
	type call struct {
		dst, src, boxes kernels.View[float32]
		items           []int
		kernels.Pooling
	}
	for _, bad := range []struct {
		kind   error
		text   string
		change func(c *call)
	}{
		{kernels.ErrOption, "Format is BoxFormat(9)", func(c *call) { c.Format = 9 }},
		{kernels.ErrOption, "Scale is -1", func(c *call) { c.Scale = -1 }},
		{kernels.ErrOption, "Scale is NaN", func(c *call) { c.Scale = math.NaN() }},
		{kernels.ErrOption, "Samples is -1", func(c *call) { c.Samples = -1 }},
		{kernels.ErrOption, "want fewer than 2147483647", func(c *call) { c.Samples = math.MaxInt }},
		{kernels.ErrOption, "Threads is -1", func(c *call) { c.Threads = -1 }},
		{kernels.ErrOption, "items[1] is 2, want -1 to 1", func(c *call) { c.items[1] = 2 }},
		{kernels.ErrOption, "items[0] is -2", func(c *call) { c.items[0] = -2 }},
		{kernels.ErrShape, "items is nil, want (2)", func(c *call) { c.items = nil }},
		{kernels.ErrShape, "items is [1], want (2)", func(c *call) { c.items = c.items[:1] }},
		{kernels.ErrShape, "items is [2], want nil", func(c *call) { c.boxes.Shape = []int{2, 1, 4} }},
		{kernels.ErrShape, "boxes is [1 2 4], want (2,K,4)", func(c *call) { c.boxes.Shape, c.items = []int{1, 2, 4}, nil }},
		{kernels.ErrShape, "boxes is [2 4], want (K,5) or (N,K,5)", func(c *call) { c.Format = kernels.CXCYWHA }},
		{kernels.ErrShape, "boxes is [], want", func(c *call) { c.boxes.Shape = nil }},
		{kernels.ErrShape, "src is [2 3 5 5], want (N,C,D,H,W)", func(c *call) { c.Format = kernels.XYZXYZ }},
		{kernels.ErrShape, "at least one pixel", func(c *call) { c.src.Shape[2] = 0 }},
		{kernels.ErrShape, "src is [2 3 5 5] with strides", func(c *call) { c.src.Strides = []int{76, 25, 5, 1} }},
		{kernels.ErrShape, "is [2 2 2 2], want (2,3,H,W)", func(c *call) { c.dst.Shape[1] = 2 }},
	} {
		for _, f := range []cases.Regions[float32]{
			{Forward: kernels.RoIAlign[float32], Backward: kernels.RoIAlignGrad[float32]},
			{Forward: ref.RoIAlign[float32], Backward: ref.RoIAlignGrad[float32]},
		} {
			c := call{dst: uniformView(7, 7, 2, 3, 2, 2), src: uniformView(0, 1, 2, 3, 5, 5), boxes: uniformView(0, 5, 2, 4), items: []int{0, 1}}
			dSrc := uniformView(7, 7, 2, 3, 5, 5)
			bad.change(&c)
			for _, err := range []error{
				f.Forward(c.dst, c.src, c.boxes, c.items, c.Pooling),
				f.Backward(dSrc, kernels.View[float32]{}, c.dst, c.src, c.boxes, c.items, c.Pooling),
			} {
				require.ErrorIs(t, err, bad.kind, bad.text)
				assert.ErrorContains(t, err, bad.text)
			}
			assert.Equal(t, []float32{7}, slices.Compact(slices.Concat(c.dst.Data, dSrc.Data)))
		}
	}
	src, boxes := uniformView(0, 1, 1, 1, 2, 2), uniformView(0, 2, 1, 1, 4)
	require.ErrorIs(t, kernels.RoIAlign(src, src, boxes, nil, kernels.Pooling{}), kernels.ErrOverlap)
	require.ErrorIs(t, kernels.RoIAlignGrad(kernels.View[float32]{}, boxes, src, src, boxes, nil, kernels.Pooling{}), kernels.ErrOverlap)
	require.ErrorIs(t, kernels.RoIAlignGrad(kernels.View[float32]{}, uniformView(0, 1, 1, 4), src, src, boxes, nil, kernels.Pooling{}), kernels.ErrShape)
}

func BenchmarkRoIAlign(b *testing.B) {
	for _, c := range []struct {
		name   string
		src    []int
		k, out int
		p      kernels.Pooling
	}{
		{"upright", []int{2, 256, 50, 68}, 500, 7, kernels.Pooling{Format: kernels.CXCYWH, Samples: 2}},
		{"adaptive", []int{2, 256, 50, 68}, 500, 7, kernels.Pooling{Format: kernels.CXCYWH}},
		{"rotated", []int{2, 256, 50, 68}, 500, 7, kernels.Pooling{Format: kernels.CXCYWHA, Samples: 2}},
		{"volume", []int{1, 32, 50, 50, 50}, 200, 7, kernels.Pooling{Format: kernels.XYZXYZ, Samples: 2}},
		{"few", []int{1, 256, 200, 272}, 4, 7, kernels.Pooling{Format: kernels.CXCYWH, Samples: 2}},
		{"masks", []int{100, 1, 64, 64}, 1, 28, kernels.Pooling{Format: kernels.CXCYWH}},
	} {
		numbers := map[kernels.BoxFormat]int{kernels.CXCYWH: 4, kernels.CXCYWHA: 5, kernels.XYZXYZ: 6}[c.p.Format]
		src, boxes := uniformView(0, 1, c.src...), uniformView(2, 48, c.src[0], c.k, numbers)
		dst := uniformView(0, 1, append([]int{c.src[0] * c.k, c.src[1]}, slices.Repeat([]int{c.out}, numbers/2)...)...)
		dSrc, dBoxes, none := uniformView(0, 1, src.Shape...), uniformView(0, 1, boxes.Shape...), kernels.View[float32]{}
		run := func(pass string, call func() error) {
			b.Run(c.name+"/"+pass, func(b *testing.B) {
				for b.Loop() {
					require.NoError(b, call())
				}
			})
		}
		run("forward", func() error { return kernels.RoIAlign(dst, src, boxes, nil, c.p) })
		run("dSrc", func() error { return kernels.RoIAlignGrad(dSrc, none, dst, src, boxes, nil, c.p) })
		run("dBoxes", func() error { return kernels.RoIAlignGrad(none, dBoxes, dst, src, boxes, nil, c.p) })
	}
}
