// Package cases holds any back end to the reference, on seeded random calls
// and on inputs whose results are known. Buffers lie against protected pages.
package cases

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/element"
	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/kernels/ref"
)

// Samplers are a back end's forward passes.
type Samplers[D, S kernels.Element, T kernels.Float] struct {
	GridSample, Warp, Displace func(kernels.View[D], kernels.View[S], kernels.View[T], kernels.Sampling) error
	Patches                    func(kernels.View[D], kernels.View[S], kernels.View[T], float64, kernels.Sampling) error
}

// Gradients are a back end's backward passes.
type Gradients[T kernels.Float] struct {
	GridSample, Warp, Displace func(dSrc, dGuide, dDst, src, guide kernels.View[T], s kernels.Sampling) error
	Patches                    func(dSrc, dGuide, dDst, src, guide kernels.View[T], magnification float64, s kernels.Sampling) error
}

// Grids are a back end's AffineGrid and its gradients.
type Grids[T kernels.Float] struct {
	AffineGrid, AffineGridGrad func(dst, src kernels.View[T], s kernels.Sampling) error
	ProjectiveGridGrad         func(dTheta, dGrid, theta kernels.View[T], s kernels.Sampling) error
}

// RefSamplers returns the reference's forward passes.
func RefSamplers[D, S kernels.Element, T kernels.Float]() Samplers[D, S, T] {
	return Samplers[D, S, T]{ref.GridSample[D, S, T], ref.Warp[D, S, T], ref.Displace[D, S, T], ref.Patches[D, S, T]}
}

// RefGradients returns the reference's backward passes.
func RefGradients[T kernels.Float]() Gradients[T] {
	return Gradients[T]{ref.GridSampleGrad[T], ref.WarpGrad[T], ref.DisplaceGrad[T], ref.PatchesGrad[T]}
}

func (f Samplers[D, S, T]) run(c *call, dst kernels.View[D], src kernels.View[S], guide kernels.View[T]) error {
	switch c.kind {
	case check.Grid:
		return f.GridSample(dst, src, guide, c.Sampling)
	case check.Theta:
		return f.Warp(dst, src, guide, c.Sampling)
	case check.Flow:
		return f.Displace(dst, src, guide, c.Sampling)
	case check.Keypoints:
		return f.Patches(dst, src, guide, c.magnification, c.Sampling)
	}
	return fmt.Errorf("no sampler takes %v", c.kind)
}

func (f Gradients[T]) run(c *call, dSrc, dGuide, dDst, src, guide kernels.View[T]) error {
	switch c.kind {
	case check.Grid:
		return f.GridSample(dSrc, dGuide, dDst, src, guide, c.Sampling)
	case check.Theta:
		return f.Warp(dSrc, dGuide, dDst, src, guide, c.Sampling)
	case check.Flow:
		return f.Displace(dSrc, dGuide, dDst, src, guide, c.Sampling)
	case check.Keypoints:
		return f.Patches(dSrc, dGuide, dDst, src, guide, c.magnification, c.Sampling)
	}
	return fmt.Errorf("no sampler takes %v", c.kind)
}

// Check compares the forward call that a seed draws with the reference's.
func (f Samplers[D, S, T]) Check(t testing.TB, seed uint64) {
	t.Helper()
	f.check(draw(t, seed))
}

func (f Samplers[D, S, T]) check(c *call) {
	t := c.t
	t.Helper()
	values := c.noise(c.srcShape(), amplitude[D, S]())
	if is[int16, S]() || is[int16, D]() {
		for i := 0; i < len(values.Data); i += 3 {
			values.Data[i] = -values.Data[i]
		}
	}
	if c.exact && !element.IsInteger[S]() && c.IntN(3) == 0 {
		c.sprinkle(values, math.NaN())
		if c.Mode != kernels.Bicubic { // whose weights of both signs may or may not turn it into NaN
			c.sprinkle(values, math.Inf(1), math.Inf(-1))
		}
	}
	if c.exact && c.IntN(8) == 0 {
		c.Fill = math.NaN()
	}
	src, guide := input[S](c, values), input[T](c, c.guide())
	got, want := output[D](c, c.dstShape())
	require.NoError(t, f.run(c, got, src, guide), c)
	require.NoError(t, RefSamplers[D, S, T]().run(c, want, src, guide), c)
	if c.Mode == kernels.Nearest || c.Mode == kernels.NearestHalfUp {
		for _, index := range c.onJumps(dense(guide)) {
			*at(got, index) = *at(want, index)
		}
	}
	tolerance := max(precision[D](), precision[T]())
	if element.IsDeep[D]() {
		tolerance = 0 // but for the one level that compare allows any integer
	}
	compare(c, "dst", got, want, tolerance, amplitude[D, S]())
}

// Check compares the backward call that a seed draws with the reference's.
func (f Gradients[T]) Check(t testing.TB, seed uint64) {
	t.Helper()
	f.check(draw(t, seed))
}

func (f Gradients[T]) check(c *call) {
	t := c.t
	t.Helper()
	src, guide := input[T](c, c.noise(c.srcShape(), 1)), input[T](c, c.guide())
	g := c.noise(c.dstShape(), 1)
	for _, index := range c.onJumps(dense(guide)) {
		*at(g, index) = 0
	}
	dDst := guarded[T](c, g, c.strides(g.Shape, false))
	var dSrc, wantSrc, dGuide, wantGuide kernels.View[T]
	if c.IntN(6) > 0 {
		dSrc, wantSrc = output[T](c, src.Shape)
	}
	if c.IntN(6) > 0 {
		dGuide, wantGuide = output[T](c, guide.Shape)
	}
	require.NoError(t, f.run(c, dSrc, dGuide, dDst, src, guide), c)
	require.NoError(t, RefGradients[T]().run(c, wantSrc, wantGuide, dDst, src, guide), c)
	compare(c, "dSrc", dSrc, wantSrc, precision[T](), 1)
	compare(c, c.kind.GradName(), dGuide, wantGuide, precision[T](), c.slopeScale())
}

// Check compares the grid and gradients that a seed draws with the reference's.
func (f Grids[T]) Check(t testing.TB, seed uint64) {
	t.Helper()
	c := draw(t, seed)
	c.kind, c.Antialias = check.Theta, false
	theta, shape := input[T](c, c.guide()), c.gridShape(c.batch)
	got, want := output[T](c, shape)
	require.NoError(t, f.AffineGrid(got, theta, c.Sampling), c)
	require.NoError(t, ref.AffineGrid(want, theta, c.Sampling), c)
	compare(c, "grid", got, want, precision[T]()/100, 1)

	dGrid := input[T](c, c.noise(shape, 1))
	got, want = output[T](c, theta.Shape)
	require.NoError(t, ref.ProjectiveGridGrad(want, dGrid, theta, c.Sampling), c)
	if c.projective || c.IntN(2) == 0 {
		require.NoError(t, f.ProjectiveGridGrad(got, dGrid, theta, c.Sampling), c)
	} else {
		require.NoError(t, f.AffineGridGrad(got, dGrid, c.Sampling), c)
	}
	compare(c, "dTheta", got, want, precision[T](), 1)
}

func is[A, B any]() bool {
	_, same := any(new(A)).(*B)
	return same
}

// precision is the error allowed to a type, relative to the values' size. In
// float32 it is set by positions, which are good to about 1e-5 pixels.
func precision[E kernels.Element]() float64 {
	switch {
	case is[float64, E]():
		return 1e-10
	case element.IsHalf[E]():
		return 0x1p-10 // its last place
	}
	return 3e-4
}

// amplitude is the size of source values: large enough for integers to show errors.
func amplitude[D, S kernels.Element]() float64 {
	if element.IsInteger[S]() {
		return white[S]()
	}
	return white[D]()
}

func white[E kernels.Element]() float64 {
	if _, high := element.Range[E](); element.IsInteger[E]() {
		return high
	}
	return 1
}

// compare looks at all of the data, so it also finds writes between elements.
// Errors are relative to the greatest value, or to floor if that is more.
func compare[E kernels.Element](c *call, name string, got, want kernels.View[E], tolerance, floor float64) {
	c.t.Helper()
	for _, v := range want.Data {
		if size := math.Abs(element.Widen[float64](v)); size > floor && !math.IsInf(size, 0) {
			floor = size
		}
	}
	limit, rounded := tolerance*floor, 0
	for i := range want.Data {
		g, w := element.Widen[float64](got.Data[i]), element.Widen[float64](want.Data[i])
		switch {
		case g == w || math.IsNaN(g) && math.IsNaN(w) || math.Abs(g-w) <= limit:
		case element.IsInteger[E]() && math.Abs(g-w) == 1:
			rounded++
		default:
			require.Failf(c.t, "differs from the reference", "%s.Data[%d] is %v, want %v ± %.2g (strides %v)\n%v", name, i, g, w, limit, want.Strides, c)
		}
	}
	if c.exact { // otherwise a flat region may sit on a half
		require.LessOrEqual(c.t, rounded, 1+len(want.Data)/20, "integers rounded the other way\n%v", c)
	}
}
