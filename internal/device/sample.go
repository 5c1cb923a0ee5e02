package device

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// A Sampler holds what tells GridSample, Warp and Patches apart.
type Sampler struct {
	Op            string // its name, for errors
	Guide         check.Guide
	Options       kernels.Sampling
	Magnification float64
}

// GridSample describes the sampler of that name.
func GridSample(s kernels.Sampling) Sampler { return Sampler{"GridSample", check.Grid, s, 0} }

// Warp describes the sampler of that name.
func Warp(s kernels.Sampling) Sampler { return Sampler{"Warp", check.Theta, s, 0} }

// Patches describes the sampler of that name.
func Patches(magnification float64, s kernels.Sampling) Sampler {
	return Sampler{"Patches", check.Keypoints, s, magnification}
}

// A call is a sampler with its guide. The kernels take element types at run time, so
// it needs no type parameters.
type call struct {
	Sampler
	guide Arg
}

// validate adds the checks of options and pointers to the result of checking shapes.
func (c call) validate(shapes error, args ...Arg) error {
	if shapes == nil && c.Guide == check.Keypoints {
		shapes = check.Magnification(c.Magnification)
	}
	return check.Named(c.Op, shapes, c.Options.Validate(), check.Antialias(c.Guide, c.Options.Antialias),
		addressable(c.guide), addressable(args...))
}

// Sample runs a sampler's forward pass, in one launch.
func (q Queue) Sample(s Sampler, dst, src, guide Arg) error {
	c, dst, src := call{s, guide.named(s.Guide.String())}, dst.named("dst"), src.named("src")
	sizes, err := check.Sample(c.Guide, dst.Array, src.Array, c.guide.Array)
	if err := c.validate(err, dst, src); err != nil || sizes.Channels == 0 {
		return err
	}
	family := c.family(sizes, dst.Elem, src.Elem)
	return c.launch(q, c.samplingKernel("", sizes, family), sizes, imageOf(dst), imageOf(src))
}

// SampleGrad runs a sampler's backward pass, for the gradients that are not absent.
func (q Queue) SampleGrad(s Sampler, dSrc, dGuide, dDst, src, guide Arg) error {
	s.Op += "Grad"
	c := call{s, guide.named(s.Guide.String())}
	dSrc, dGuide, dDst, src = dSrc.named("dSrc"), dGuide.named(s.Guide.GradName()), dDst.named("dDst"), src.named("src")
	sizes, err := check.SampleGrad(c.Guide, dSrc.Array, dGuide.Array, dDst.Array, src.Array, c.guide.Array)
	if err := c.validate(err, dSrc, dGuide, dDst, src); err != nil || dSrc.Absent() && dGuide.Absent() {
		return err
	}
	if err := q.clear(imageOf(dSrc)); err != nil {
		return check.Named(c.Op, err)
	}
	// An item's own grid gets one term for each element, which the kernel stores.
	if c.Guide != check.Grid || c.guide.Shape[0] != sizes.Batch {
		if err := q.clear(guideOf(dGuide)); err != nil {
			return check.Named(c.Op, err)
		}
	}
	family := c.family(sizes, src.Elem)
	if family == "mix" {
		family = "f64"
	}
	return c.launch(q, c.samplingKernel("_grad", sizes, family), sizes, imageOf(dSrc), guideOf(dGuide), imageOf(dDst), imageOf(src))
}

// family picks the kernels, as in elements.cuh, for images of the given types.
func (c call) family(sizes check.Sizes, images ...Elem) string {
	const (
		longestAxis = 1 << 13 // on which float32 places a position within 1/1000 of a pixel
		mostPixels  = 1 << 30 // that 32 bits count, with room past the edge
	)
	longest := slices.Max(sizes.In[:])
	if c.Guide != check.Grid {
		longest = max(longest, slices.Max(sizes.Out[:]))
	}
	switch {
	case c.guide.Elem == Float64, slices.Contains(images, Float64), longest > longestAxis, sizes.Out[0]*sizes.Out[1]*sizes.Out[2] > mostPixels:
		return "f64"
	case slices.Contains(images, Uint8):
		return "mix"
	}
	return "f32"
}

func (c call) samplingKernel(pass string, sizes check.Sizes, family string) string {
	op, taps := "warp", "linear"
	if c.Guide == check.Grid {
		op = "grid_sample"
	}
	if c.Options.Mode == kernels.Bicubic {
		taps = "cubic"
	}
	return fmt.Sprintf("%s%s_%s%d_%s", op, pass, taps, sizes.Rank, family)
}

// launch runs a kernel that takes EXTENT, the arrays, the guide and SAMPLING.
func (c call) launch(q Queue, kernel string, sizes check.Sizes, arrays ...layout) error {
	var args []any
	for _, a := range append(arrays, guideOf(c.guide)) {
		args = append(args, a.Array)
	}
	s, patchScale := c.Options, float64(sizes.Out[0])/cmp.Or(c.Magnification, 1)
	args = append(args, int(c.Guide), sizes.Projective, int(s.Mode), int(s.Padding), s.AlignCorners,
		s.Pixels || c.Guide == check.Keypoints, s.Antialias, s.Fill, patchScale, sizes.In)
	extent := Extent{Batch: sizes.Batch, Channels: sizes.Channels, Length: sizes.Out}
	return check.Named(c.Op, q.Over(kernel, extent, args...))
}
