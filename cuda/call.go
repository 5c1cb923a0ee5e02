//go:build cuda

package cuda

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/launch"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// A call holds what tells the samplers apart. The kernels take element types at
// run time, so it needs no type parameters.
type call struct {
	op            string
	kind          check.Guide
	guide         check.Array
	magnification float64
	options       kernels.Sampling
}

func gridCall(op string, theta check.Array, s kernels.Sampling) call {
	s.Antialias = false
	return call{op: op, kind: check.Theta, guide: theta, options: s}
}

// validate adds the checks of options and pointers to the result of checking shapes.
func (c call) validate(shapes error, arrays ...check.Array) error {
	if shapes == nil && c.kind == check.Keypoints {
		shapes = check.Magnification(c.magnification)
	}
	return check.Named(c.op, shapes, c.options.Validate(), check.Antialias(c.kind, c.options.Antialias),
		pointers(c.guide), pointers(arrays...))
}

func (c call) forward(q Queue, dst, src check.Array) error {
	sizes, err := check.Sample(c.kind, dst, src, c.guide)
	if err := c.validate(err, dst, src); err != nil || sizes.Channels == 0 {
		return err
	}
	family := c.family(sizes, dst.Size, src.Size)
	return c.launch(q, c.samplingKernel("", sizes, family), sizes, imageOf(dst), imageOf(src))
}

func (c call) backward(q Queue, dSrc, dGuide, dDst, src check.Array) error {
	sizes, err := check.SampleGrad(c.kind, dSrc, dGuide, dDst, src, c.guide)
	if err := c.validate(err, dSrc, dGuide, dDst, src); err != nil || dSrc.Absent() && dGuide.Absent() {
		return err
	}
	if err := q.clear(imageOf(dSrc)); err != nil {
		return check.Named(c.op, err)
	}
	// An item's own grid gets one term for each element, which the kernel stores.
	if c.kind != check.Grid || c.guide.Shape[0] != sizes.Batch {
		if err := q.clear(guideOf(dGuide)); err != nil {
			return check.Named(c.op, err)
		}
	}
	family := c.family(sizes, src.Size)
	if family == "mix" {
		family = "f64"
	}
	return c.launch(q, c.samplingKernel("_grad", sizes, family), sizes, imageOf(dSrc), guideOf(dGuide), imageOf(dDst), imageOf(src))
}

func (c call) gridBackward(q Queue, sizes check.Sizes, dTheta, dGrid check.Array) error {
	if err := q.clear(guideOf(dTheta)); err != nil || dTheta.Absent() {
		return check.Named(c.op, err)
	}
	return c.launch(q, c.gridKernel("affine_grid_grad", sizes), sizes, guideOf(dTheta), guideOf(dGrid))
}

// family picks the kernels, as in elements.cuh, for images whose elements have
// the given sizes in bytes.
func (c call) family(sizes check.Sizes, images ...int) string {
	const (
		longestAxis = 1 << 13 // on which float32 places a position within 1/1000 of a pixel
		mostPixels  = 1 << 30 // that 32 bits count, with room past the edge
	)
	longest := slices.Max(sizes.In[:])
	if c.kind != check.Grid {
		longest = max(longest, slices.Max(sizes.Out[:]))
	}
	switch {
	case max(c.guide.Size, slices.Max(images)) == 8, longest > longestAxis, sizes.Out[0]*sizes.Out[1]*sizes.Out[2] > mostPixels:
		return "f64"
	case slices.Min(images) == 1:
		return "mix"
	}
	return "f32"
}

func (c call) samplingKernel(pass string, sizes check.Sizes, family string) string {
	op, taps := "warp", "linear"
	if c.kind == check.Grid {
		op = "grid_sample"
	}
	if c.options.Mode == kernels.Bicubic {
		taps = "cubic"
	}
	return fmt.Sprintf("%s%s_%s%d_%s", op, pass, taps, sizes.Rank, family)
}

func (c call) gridKernel(op string, sizes check.Sizes) string {
	return fmt.Sprintf("%s_%d_%s", op, sizes.Rank, c.family(sizes, c.guide.Size))
}

// launch runs a kernel that takes EXTENT, the arrays, the guide and SAMPLING.
func (c call) launch(q Queue, kernel string, sizes check.Sizes, arrays ...array) error {
	var args []any
	for _, a := range append(arrays, guideOf(c.guide)) {
		args = append(args, a.Array)
	}
	s, patchScale := c.options, float64(sizes.Out[0])/cmp.Or(c.magnification, 1)
	args = append(args, int(c.kind), sizes.Projective, int(s.Mode), int(s.Padding), s.AlignCorners,
		s.Pixels || c.kind == check.Keypoints, s.Antialias, s.Fill, patchScale, sizes.In)
	extent := launch.Extent{Batch: sizes.Batch, Channels: sizes.Channels, Length: sizes.Out}
	return check.Named(c.op, launch.Queue(q).Over(kernel, extent, args...))
}
