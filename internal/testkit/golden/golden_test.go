package golden

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/imageview/npy"
	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/kernels/ref"
)

// As in record.py, which also explains the cases' names.
const fill, magnification = 100, 1.5

type recorded struct {
	name, op         string
	sampling         kernels.Sampling
	src, guide, want npy.Array
	dSrc, dGuide     npy.Array
}

func load(t *testing.T, file string) []recorded {
	arrays, err := npy.LoadArchive("testdata/" + file)
	require.NoError(t, err)
	modes := map[string]kernels.Mode{"nearest": kernels.Nearest, "bicubic": kernels.Bicubic}
	paddings := map[string]kernels.Padding{"border": kernels.Border, "reflection": kernels.Reflection, "wrap": kernels.Wrap}
	var cases []recorded
	for _, name := range slices.Sorted(maps.Keys(arrays)) {
		words := strings.Fields(name)
		if len(words) == 1 || strings.Contains(name, ":") {
			continue
		}
		has := func(option string) bool { return slices.Contains(words[5:], option) }
		s := kernels.Sampling{
			Mode: modes[words[3]], Padding: paddings[words[4]],
			AlignCorners: has("align"), Pixels: has("pixels"), Antialias: has("antialias"),
		}
		if has("fill") {
			s.Fill = fill
		}
		cases = append(cases, recorded{
			name, words[0], s, arrays[words[1]], arrays[words[2]], arrays[name], arrays[name+":dSrc"], arrays[name+":dGuide"],
		})
	}
	require.NotEmpty(t, cases)
	return cases
}

// forward runs the case on the kernels or on their reference.
func forward[D, S kernels.Element, T kernels.Float](c recorded, reference bool, dst kernels.View[D], src kernels.View[S], guide kernels.View[T]) error {
	switch c.op {
	case "grid":
		return pick(reference, ref.AffineGrid[T], kernels.AffineGrid[T])(any(dst).(kernels.View[T]), guide, c.sampling)
	case "sample":
		return pick(reference, ref.GridSample[D, S, T], kernels.GridSample[D, S, T])(dst, src, guide, c.sampling)
	case "warp":
		return pick(reference, ref.Warp[D, S, T], kernels.Warp[D, S, T])(dst, src, guide, c.sampling)
	}
	return pick(reference, ref.Patches[D, S, T], kernels.Patches[D, S, T])(dst, src, guide, magnification, c.sampling)
}

func backward[T kernels.Float](c recorded, reference bool, dSrc, dGuide, dDst, src, guide kernels.View[T]) error {
	switch {
	case c.op == "grid" && guide.Shape[1] == guide.Shape[2]:
		return pick(reference, ref.ProjectiveGridGrad[T], kernels.ProjectiveGridGrad[T])(dGuide, dDst, guide, c.sampling)
	case c.op == "grid":
		return pick(reference, ref.AffineGridGrad[T], kernels.AffineGridGrad[T])(dGuide, dDst, c.sampling)
	case c.op == "sample":
		return pick(reference, ref.GridSampleGrad[T], kernels.GridSampleGrad[T])(dSrc, dGuide, dDst, src, guide, c.sampling)
	case c.op == "warp":
		return pick(reference, ref.WarpGrad[T], kernels.WarpGrad[T])(dSrc, dGuide, dDst, src, guide, c.sampling)
	}
	return pick(reference, ref.PatchesGrad[T], kernels.PatchesGrad[T])(dSrc, dGuide, dDst, src, guide, magnification, c.sampling)
}

func pick[F any](first bool, a, b F) F {
	if first {
		return a
	}
	return b
}

func view[T npy.Number](a npy.Array) kernels.View[T] {
	return kernels.ViewOf(npy.Values[T](a), a.Shape...)
}

// blank returns a destination of a's shape, full of a value that must be overwritten.
func blank[T npy.Number](a npy.Array) kernels.View[T] {
	return kernels.ViewOf(slices.Repeat([]T{77}, len(npy.Values[T](a))), a.Shape...)
}

// near allows each element to be off by absolute, plus relative times the largest.
func near[T npy.Number](t *testing.T, what string, want npy.Array, got []T, absolute, relative float64) {
	t.Helper()
	values := npy.Values[float64](want)
	tolerance := absolute + relative*max(slices.Max(values), -slices.Min(values))
	for i, v := range values {
		require.InDelta(t, v, got[i], tolerance, "%s[%d]", what, i)
	}
}

func eachCase(t *testing.T, file string, test func(t *testing.T, c recorded, reference bool)) {
	for _, c := range load(t, file) {
		t.Run("kernels/"+c.name, func(t *testing.T) { test(t, c, false) })
		t.Run("ref/"+c.name, func(t *testing.T) { test(t, c, true) })
	}
}

func TestPyTorch(t *testing.T) {
	eachCase(t, "pytorch.npz", func(t *testing.T, c recorded, reference bool) {
		valuesAndGradients[float64](t, c, reference, 1e-12)
		valuesAndGradients[float32](t, c, reference, 2e-5)
	})
}

func valuesAndGradients[T kernels.Float](t *testing.T, c recorded, reference bool, tolerance float64) {
	dst, src, guide := blank[T](c.want), view[T](c.src), view[T](c.guide)
	require.NoError(t, forward(c, reference, dst, src, guide))
	near(t, "dst", c.want, dst.Data, 0, tolerance)

	for i := range dst.Data {
		dst.Data[i] = T(math.Cos(float64(i)))
	}
	dSrc, dGuide := blank[T](c.src), blank[T](c.guide)
	require.NoError(t, backward(c, reference, dSrc, dGuide, dst, src, guide))
	near(t, "dGuide", c.dGuide, dGuide.Data, 0, tolerance)
	if c.op != "grid" {
		near(t, "dSrc", c.dSrc, dSrc.Data, 0, tolerance)
	}
}

func TestOpenCV(t *testing.T) {
	eachCase(t, "opencv.npz", func(t *testing.T, c recorded, reference bool) {
		guide := view[float32](c.guide)
		if c.src.Type() == "uint8" {
			bytes(t, c, reference, guide)
			return
		}
		// OpenCV moves a position by up to 1/64 pixel along each axis, and the smooth
		// picture changes by 12 and 13.4 levels a pixel. The affine cases need no rounding.
		rounding := pick(c.op == "patches" || guide.Shape[1] == 3, (12+13.4)/64, 0)
		dst := blank[float32](c.want)
		require.NoError(t, forward(c, reference, dst, view[float32](c.src), guide))
		near(t, "dst", c.want, dst.Data, cmp.Or(rounding, 1e-3), 0)
	})
}

// bytes tries uint8 in each layout, and straight to float32.
func bytes(t *testing.T, c recorded, reference bool, guide kernels.View[float32]) {
	planar := view[uint8](c.src)
	for _, src := range []kernels.View[uint8]{planar, interleave(planar)} {
		floats := blank[float32](c.want)
		require.NoError(t, forward(c, reference, floats, src, guide))
		near(t, "float32 dst", c.want, floats.Data, 0.501, 0)

		dst, want := blank[uint8](c.want), view[uint8](c.want)
		if src.Strides != nil {
			dst, want = interleave(dst), interleave(want)
		}
		require.NoError(t, forward(c, reference, dst, src, guide))
		near(t, "uint8 dst", npy.Of(want.Data), dst.Data, 1, 0)
	}
}

func interleave(v kernels.View[uint8]) kernels.View[uint8] {
	channels, plane := v.Shape[1], v.Shape[2]*v.Shape[3]
	out := kernels.View[uint8]{Data: make([]uint8, len(v.Data)), Shape: v.Shape, Strides: []int{len(v.Data), 1, v.Shape[3] * channels, channels}}
	for i, value := range v.Data {
		out.Data[i%plane*channels+i/plane] = value
	}
	return out
}
