package gpu_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/cuda/gpu"
	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/testkit/cases"
	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/kernels/ref"
)

// The seeded cases seldom have the channels, layouts and sizes at which the fast kernels branch.
// Here positions are eighths of a pixel and values are whole, so the CPU's answers must be met exactly.

// A scene is a call in pixels.
type scene struct {
	kind            check.Guide
	batch, channels int
	in, out         []int // slowest axis first
	interleaved     bool
	reach           float64 // of the positions, in lengths of the source
	s               sampling
	*rand.Rand
}

func (c scene) String() string {
	return fmt.Sprintf("%v, %d×%d, %v to %v, interleaved %t, %+v", c.kind, c.batch, c.channels, c.in, c.out, c.interleaved, c.s)
}

func drawScene(seed uint64, channels ...int) scene {
	c := scene{Rand: rand.New(rand.NewPCG(seed, 2)), batch: 2, channels: channels[int(seed)%len(channels)]}
	c.kind, c.interleaved, c.reach = []check.Guide{check.Grid, check.Theta, check.Flow}[c.IntN(3)], c.IntN(3) == 0, 0.4+2*c.Float64()
	c.in, c.out = []int{1 + c.IntN(7), 1 + c.IntN(9)}, []int{1 + c.IntN(10), 4 + 4*c.IntN(10)}
	c.s = sampling{
		Mode:    []kernels.Mode{kernels.Bilinear, kernels.Bilinear, kernels.Nearest, kernels.NearestHalfUp}[c.IntN(4)],
		Padding: append(cases.Paddings(), kernels.Zeros)[c.IntN(5)], AlignCorners: c.IntN(2) == 0, Pixels: true, Fill: 9,
	}
	if c.IntN(2) == 0 {
		fills := make([]float64, c.channels)
		for i := range fills {
			fills[i] = float64(3 + 5*i)
		}
		c.s.Fills = kernels.FillsOf(fills...)
	}
	return c
}

// image returns whole values below most.
func image[E kernels.Element](c scene, lengths []int, most float64) kernels.View[E] {
	v := noise[E](0, most, slices.Concat([]int{c.batch, c.channels}, lengths)...)
	for i, x := range v.Data {
		v.Data[i] = E(int(x))
	}
	if c.interleaved {
		v.Strides = []int{len(v.Data) / c.batch, 1}
		for axis := range lengths {
			v.Strides = append(v.Strides, c.channels*gpu.ViewOf[E](0, lengths[axis+1:]...).Len)
		}
	}
	return v
}

func (c scene) guide() floats {
	rank, length := len(c.in), float64(slices.Max(c.in))
	shape := map[check.Guide][]int{
		check.Grid:  slices.Concat([]int{c.batch}, c.out, []int{rank}),
		check.Flow:  slices.Concat([]int{c.batch, rank}, c.out),
		check.Theta: {c.batch, rank, rank + 1},
	}[c.kind]
	v := noise[float32](0, 1, shape...)
	for i := range v.Data {
		x := length * (0.5 + c.reach*(2*c.Float64()-1))
		if c.kind == check.Theta && i%(rank+1) < rank {
			x = 1.5*c.Float64() - 0.75
		}
		v.Data[i] = float32(math.Round(8*x) / 8)
	}
	return v
}

func same[E kernels.Element](t *testing.T, want, got kernels.View[E], what ...any) {
	t.Helper()
	for i, w := range want.Data {
		if g := got.Data[i]; g != w && !(math.IsNaN(float64(g)) && math.IsNaN(float64(w))) {
			require.Failf(t, "differs from the CPU", "element %d is %v, want %v: %v", i, g, w, what)
		}
	}
}

func checkForward[D, S kernels.Element](t *testing.T, c scene, src kernels.View[S]) {
	t.Helper()
	f, guide, got, want := samplersOnDevice[D, S](t), c.guide(), image[D](c, c.out, 99), image[D](c, c.out, 99)
	onDevice, onHost := f.GridSample, kernels.GridSample[D, S, float32]
	switch c.kind {
	case check.Theta:
		onDevice, onHost = f.Warp, kernels.Warp
	case check.Flow:
		onDevice, onHost = f.Displace, kernels.Displace
	default:
	}
	require.NoError(t, onDevice(got, src, guide, c.s))
	require.NoError(t, onHost(want, src, guide, c.s))
	same(t, want, got, c)
}

func checkBackward(t *testing.T, c scene, src floats) {
	t.Helper()
	f, guide, dDst := gradientsOnDevice[float32](t), c.guide(), image[float32](c, c.out, 3)
	onDevice, onHost := f.GridSample, kernels.GridSampleGrad[float32]
	switch c.kind {
	case check.Theta:
		onDevice, onHost = f.Warp, kernels.WarpGrad
	case check.Flow:
		onDevice, onHost = f.Displace, kernels.DisplaceGrad
	default:
	}
	var dSrc, dGuide [2]floats
	for i := range 2 {
		dSrc[i], dGuide[i] = image[float32](c, c.in, 9), noise[float32](0, 1, guide.Shape...)
	}
	if c.IntN(5) == 0 {
		dGuide = [2]floats{}
	}
	require.NoError(t, onHost(dSrc[0], dGuide[0], dDst, src, guide, c.s))
	require.NoError(t, onDevice(dSrc[1], dGuide[1], dDst, src, guide, c.s))
	same(t, dSrc[0], dSrc[1], "dSrc", c)
	if c.kind != check.Theta || dGuide[0].Data == nil {
		same(t, dGuide[0], dGuide[1], "dGuide", c)
		return
	}
	size := max(slices.Max(dGuide[0].Data), -slices.Min(dGuide[0].Data)) // whose sums are too long to be exact
	require.InDeltaSlice(t, dGuide[0].Data, dGuide[1].Data, 1e-5*float64(size), c.String())
}

func TestFastSamplersTakeAnyChannelsAndPadding(t *testing.T) {
	for seed := range uint64(240) {
		c := drawScene(seed, 1, 2, 3, 4, 5, 6, 7, 8, 17, 39, 3, 70)
		if seed%5 == 0 {
			c.in, c.out = append(c.in, 1+c.IntN(4)), []int{2, 3, 1 + c.IntN(9)}
		}
		src := image[float32](c, c.in, 16)
		if c.kind != check.Theta && c.IntN(2) == 0 { // which only a tap with a weight may show
			src.Data[c.IntN(len(src.Data))], src.Data[0] = float32(math.NaN()), float32(math.NaN())
		}
		checkForward[float32](t, c, src)
		checkBackward(t, c, src)
	}
}

// Such a fill, though nothing reads it, leaves the call to the general kernels.
func TestGradientsUnderAHugeFillEqualTheCPUs(t *testing.T) {
	for seed := range uint64(30) {
		c := drawScene(seed, 1, 3)
		c.s = sampling{Padding: kernels.Border, Pixels: true, Fill: math.MaxFloat32}
		if seed%2 == 0 {
			c.in, c.out = append(c.in, 1+c.IntN(4)), []int{2, 3, 1 + c.IntN(9)}
		}
		checkBackward(t, c, image[float32](c, c.in, 16))
	}
}

func TestFastSamplersMoveBytesAsWords(t *testing.T) {
	for seed := range uint64(200) {
		c := drawScene(seed, 3, 4, 3, 4, 3, 1, 7)
		if c.interleaved = c.IntN(8) > 0; c.IntN(4) > 0 {
			c.in[0] = 4
		}
		c.out[1] -= c.IntN(5) / 4
		src := image[uint8](c, c.in, 256)
		checkForward[uint8](t, c, src)
		checkForward[float32](t, c, src)
	}
}

// With enough pixels a thread takes several rows, and with enough items they no longer fit along z.
func TestFastSamplersCoverLargeLaunches(t *testing.T) {
	for i, c := range []scene{
		{kind: check.Grid, batch: 1050, channels: 1, out: []int{17, 17}},
		{kind: check.Theta, batch: 1050, channels: 3, out: []int{17, 20}, interleaved: true},
		{kind: check.Theta, batch: 4100, channels: 1, out: []int{5, 17}},
		{kind: check.Theta, batch: 65537, channels: 1, out: []int{3, 1}},
	} {
		if testing.Short() && c.batch > 5000 {
			continue
		}
		c.Rand, c.in, c.reach, c.s = rand.New(rand.NewPCG(1, 2)), []int{2, 4}, 1, sampling{Pixels: true, Padding: kernels.Wrap}
		if c.interleaved {
			checkForward[uint8](t, c, image[uint8](c, c.in, 256))
			continue
		}
		checkForward[float32](t, c, image[float32](c, c.in, 16))
		if i == 0 {
			checkBackward(t, c, image[float32](c, c.in, 16))
		}
	}
}

// The matrix's terms cancel on the diagonal, where float32 would lose the quarter.
func TestFastWarpLeavesAHugeMatrixToFloat64(t *testing.T) {
	const side, huge = 9, 1 << 22
	dst, src := noise[float32](0, 1, 1, 1, side, side), kernels.ViewOf([]float32{0, 4, 8}, 1, 1, 1, 3)
	theta := kernels.ViewOf([]float32{huge, -huge, 0.25, 0, 0, 0}, 1, 2, 3)
	require.NoError(t, samplersOnDevice[float32, float32](t).Warp(dst, src, theta, sampling{Pixels: true}))
	for i := range side {
		require.Equal(t, float32(1), dst.Data[i*side+i], i)
	}
}

// Each lane of a full warp reads its own pixel, so that none sums its terms with another's.
func TestFastGradientsShowWhatIsNotFiniteOnlyWhereItBelongs(t *testing.T) {
	const width = 32
	src, flow, dDst := noise[float32](0, 1, 1, 1, 2, width), noise[float32](0, 0, 1, 2, 1, width), noise[float32](1, 2, 1, 1, 1, width)
	dDst.Data[5], flow.Data[9] = float32(math.Inf(1)), float32(math.NaN())
	dSrc, dFlow := noise[float32](0, 1, src.Shape...), noise[float32](0, 1, flow.Shape...)
	require.NoError(t, gradientsOnDevice[float32](t).Displace(dSrc, dFlow, dDst, src, flow, sampling{}))
	dDst.Data[9] = 0
	require.Equal(t, append(dDst.Data, make([]float32, width)...), dSrc.Data)
	require.True(t, math.IsNaN(float64(dFlow.Data[9])) && math.IsNaN(float64(dFlow.Data[width+9])), "no position has no slope")
}

// A homography may come at any scale, and a far position keeps its place in a source that repeats.
func TestFastSamplersKeepTheirDigitsAtGreatScales(t *testing.T) {
	f, src := samplersOnDevice[float32, float32](t), kernels.ViewOf([]float32{1, 2, 4, 8, 16, 32, 64}, 1, 1, 1, 7)
	got, want := noise[float32](0, 1, 1, 1, 1, 40), noise[float32](0, 1, 1, 1, 1, 40)
	for _, scale := range []float32{0x1p-140, 0x1p125} {
		theta := kernels.ViewOf([]float32{scale, 0, 0, 0, scale, 0, 0, 0, 3 * scale}, 1, 3, 3)
		require.NoError(t, f.Warp(got, src, theta, sampling{}))
		require.NoError(t, ref.Warp(want, src, theta, sampling{}))
		require.InDeltaSlice(t, want.Data, got.Data, 1e-4, scale)
	}
	grid, s := noise[float32](-1e30, 1e30, 1, 1, 40, 2), sampling{Pixels: true, Padding: kernels.Wrap}
	require.NoError(t, f.GridSample(got, src, grid, s))
	require.NoError(t, ref.GridSample(want, src, grid, s))
	require.Equal(t, want.Data, got.Data)

	theta := kernels.ViewOf([]float32{0.3, 0, 60000.25, 0, 0, 0}, 1, 2, 3)
	require.NoError(t, f.Warp(got, src, theta, s))
	require.NoError(t, ref.Warp(want, src, theta, s))
	require.InDeltaSlice(t, want.Data, got.Data, 1e-3)
}
