package kernels_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/kernels"
)

// arguments are valid for every sampler until a test spoils one.
type arguments struct {
	dst, src, grid, theta, keypoints, dSrc, dGrid, dTheta kernels.View[float32]
	magnification                                         float64
	s                                                     kernels.Sampling
}

func sevens(shape ...int) kernels.View[float32] {
	count := 1
	for _, n := range shape {
		count *= n
	}
	return kernels.ViewOf(slices.Repeat([]float32{7}, count), shape...)
}

func (a *arguments) call(op string) error {
	return map[string]func() error{
		"GridSample":         func() error { return kernels.GridSample(a.dst, a.src, a.grid, a.s) },
		"Warp":               func() error { return kernels.Warp(a.dst, a.src, a.theta, a.s) },
		"Patches":            func() error { return kernels.Patches(a.dst, a.src, a.keypoints, a.magnification, a.s) },
		"AffineGrid":         func() error { return kernels.AffineGrid(a.dGrid, a.theta, a.s) },
		"GridSampleGrad":     func() error { return kernels.GridSampleGrad(a.dSrc, a.dGrid, a.dst, a.src, a.grid, a.s) },
		"WarpGrad":           func() error { return kernels.WarpGrad(a.dSrc, a.dTheta, a.dst, a.src, a.theta, a.s) },
		"AffineGridGrad":     func() error { return kernels.AffineGridGrad(a.dTheta, a.grid, a.s) },
		"ProjectiveGridGrad": func() error { return kernels.ProjectiveGridGrad(a.dTheta, a.grid, a.theta, a.s) },
	}[op]()
}

func TestSamplersNameBadInputAndWriteNothing(t *testing.T) {
	shape, option, overlap, size := kernels.ErrShape, kernels.ErrOption, kernels.ErrOverlap, kernels.ErrSize
	for _, c := range []struct {
		op      string
		spoil   func(a *arguments)
		kind    error
		message string
	}{
		{"Warp", func(a *arguments) { a.src = sevens(3, 4, 5) }, shape, "src is [3 4 5], want (N,C,H,W) or (N,C,D,H,W)"},
		{"Warp", func(a *arguments) { a.src = kernels.View[float32]{} }, shape, "src is []"},
		{"Warp", func(a *arguments) { a.dst = kernels.View[float32]{} }, shape, "dst is [], want (2,3,H,W)"},
		{"Warp", func(a *arguments) { a.src = sevens(2, 3, 0, 5) }, shape, "want at least one pixel"},
		{"Warp", func(a *arguments) { a.theta = sevens(2, 3, 4) }, shape, "theta is [2 3 4], want (N,2,3) or (N,3,3)"},
		{"Warp", func(a *arguments) { a.theta = sevens(3, 2, 3) }, shape, "want a batch of 1 or 2"},
		{"Warp", func(a *arguments) { a.dst = sevens(1, 3, 2, 2) }, shape, "dst is [1 3 2 2], want (2,3,H,W)"},
		{"Warp", func(a *arguments) { a.dst = sevens(2, 4, 2, 2) }, shape, "dst is [2 4 2 2], want (2,3,H,W)"},
		{"Warp", func(a *arguments) { a.src.Data = a.src.Data[1:] }, shape, "length 119, want 120 elements"},
		{"Warp", func(a *arguments) { a.src.Shape[2] = -4 }, shape, "want no negative length"},
		{"Warp", func(a *arguments) { a.src.Strides = []int{1} }, shape, "want one stride for each axis"},
		{"Warp", func(a *arguments) { a.src.Strides = []int{60, 20, -5, 1} }, shape, "want no negative stride"},
		{"Warp", func(a *arguments) { a.src.Strides = []int{61, 20, 5, 1} }, shape, "within its data of length 120"},
		{"Warp", func(a *arguments) { a.src.Strides = []int{1, math.MaxInt, math.MaxInt, 1} }, shape, "within its data"},
		{"Warp", func(a *arguments) { a.src.Data, a.src.Strides = nil, make([]int, 4) }, shape, "within its data of length 0"},
		{"Warp", func(a *arguments) { a.src.Shape[3] = math.MaxInt }, size, "src is"},
		{"Warp", func(a *arguments) { a.dst.Shape = []int{2, 1 << 30, 1 << 30, 1 << 30} }, size, "dst is"},
		{"Warp", func(a *arguments) { a.dst.Strides = []int{0, 4, 2, 1} }, overlap, "dst is [2 3 2 2] with strides [0 4 2 1]"},
		{"Warp", func(a *arguments) { a.dst.Strides = []int{12, 4, 1, 1} }, overlap, "step over all the smaller ones"},
		{"Warp", func(a *arguments) { a.dst.Data = a.src.Data[90:] }, overlap, "dst shares elements with src"},
		{"Warp", func(a *arguments) { a.theta.Data = a.dst.Data[12:] }, overlap, "dst shares elements with theta"},
		{"Warp", func(a *arguments) { a.s.Mode = 99 }, option, "Mode is 99, want one of [Bilinear Nearest Bicubic NearestHalfUp"},
		{"Warp", func(a *arguments) { a.s.Threads = -1 }, option, "Threads is -1"},
		{"Warp", func(a *arguments) { a.s.Padding = -1 }, option, "Padding is -1"},
		{"GridSample", func(a *arguments) { a.grid = sevens(2, 2, 2, 3) }, shape, "grid is [2 2 2 3], want (N,H,W,2)"},
		{"GridSample", func(a *arguments) { a.grid = sevens(2, 2, 3, 2) }, shape, "dst is [2 3 2 2], want [2 3 2 3]"},
		{"GridSample", func(a *arguments) { a.s.Antialias = true }, option, "Antialias"},
		{"Patches", func(a *arguments) { a.keypoints = sevens(2, 3) }, shape, "keypoints is [2 3], want (K,4)"},
		{"Patches", func(a *arguments) { a.src = sevens(2, 3, 2, 2, 2) }, shape, "want (1,C,H,W)"},
		{"Patches", func(a *arguments) { a.dst = sevens(2, 3, 2, 3) }, shape, "want square patches"},
		{"Patches", func(a *arguments) { a.magnification = 0 }, option, "magnification is 0"},
		{"Patches", func(a *arguments) { a.magnification = math.NaN() }, option, "magnification is NaN"},
		{"Patches", func(a *arguments) { a.magnification = math.Inf(1) }, option, "magnification is +Inf"},
		{"AffineGrid", func(a *arguments) { a.theta = sevens(2, 6) }, shape, "theta is [2 6]"},
		{"AffineGrid", func(a *arguments) { a.theta = sevens(2, 3, 4) }, shape, "want (N,D,H,W,3)"},
		{"AffineGrid", func(a *arguments) { a.theta = sevens(3, 2, 3) }, shape, "want a batch of 1 or 2"},
		{"AffineGrid", func(a *arguments) { a.s.Padding = 99 }, option, "Padding is 99"},
		{"GridSampleGrad", func(a *arguments) { a.dSrc = sevens(1, 3, 4, 5) }, shape, "dSrc is [1 3 4 5], want [2 3 4 5] like src"},
		{"GridSampleGrad", func(a *arguments) { a.dGrid.Data = a.dSrc.Data }, overlap, "dGrid shares elements with dSrc"},
		{"GridSampleGrad", func(a *arguments) { a.dSrc = a.src }, overlap, "dSrc shares elements with src"},
		{"WarpGrad", func(a *arguments) { a.dTheta = sevens(2, 3, 3) }, shape, "dTheta is [2 3 3], want [2 2 3] like theta"},
		{"AffineGridGrad", func(a *arguments) { a.dTheta = sevens(2, 3, 3) }, shape, "needs ProjectiveGridGrad"},
		{"ProjectiveGridGrad", func(a *arguments) { a.theta = sevens(2, 3, 3) }, shape, "want [2 3 3] like theta"},
	} {
		t.Run(c.op+" "+c.message, func(t *testing.T) {
			a := arguments{
				dst: sevens(2, 3, 2, 2), src: sevens(2, 3, 4, 5), grid: sevens(2, 2, 2, 2), theta: sevens(2, 2, 3), keypoints: sevens(2, 4),
				dSrc: sevens(2, 3, 4, 5), dGrid: sevens(2, 2, 2, 2), dTheta: sevens(2, 2, 3), magnification: 1,
			}
			c.spoil(&a)
			err := a.call(c.op)
			require.ErrorIs(t, err, c.kind)
			require.ErrorContains(t, err, c.op+": ")
			require.ErrorContains(t, err, c.message)
			written := slices.Concat(a.dst.Data, a.dSrc.Data, a.dGrid.Data, a.dTheta.Data)
			require.Equal(t, sevens(len(written)).Data, written)
		})
	}
}

func TestWarpAllowsHalvesOfOneImage(t *testing.T) {
	image := []float32{1, 2, 0, 0, 3, 4, 0, 0}
	half := func(start int) kernels.View[float32] {
		return kernels.View[float32]{Data: image[start:], Shape: []int{1, 1, 2, 2}, Strides: []int{0, 0, 4, 1}}
	}
	mirror := kernels.ViewOf([]float32{-1, 0, 0, 0, 1, 0}, 1, 2, 3)
	require.ErrorIs(t, kernels.Warp(half(1), half(0), mirror, kernels.Sampling{}), kernels.ErrOverlap)
	require.NoError(t, kernels.Warp(half(2), half(0), mirror, kernels.Sampling{}))
	require.Equal(t, []float32{1, 2, 2, 1, 3, 4, 4, 3}, image)
}
