package device

import (
	"cmp"
	"fmt"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// SampleGradGrad differentiates the gradient of a grid or a flow, as ref.GridSampleGradGrad does.
// ddGuide has the guide's shape, and dDDst that of dDst. Any of the three results may be absent.
func (q Queue) SampleGradGrad(s Sampler, dSrc, dGuide, dDDst, ddGuide, dDst, src, guide Arg) error {
	s.Op += "GradGrad"
	c := call{Sampler: s, guide: guide.named(s.Guide.String())}
	sizes, err := check.SampleGrad(c.Guide, dSrc.Array, dGuide.Array, dDst.Array, src.Array, c.guide.Array)
	if err := c.validate(cmp.Or(err, c.fillsFit(sizes)), dSrc, dGuide, dDDst, ddGuide, dDst, src); err != nil {
		return err
	}
	taps, family := "linear", c.family(sizes, src.Elem)
	if s.Options.Mode == kernels.Bicubic {
		taps = "cubic"
	}
	if family == "mix" {
		family = "f64"
	}
	kernel := fmt.Sprintf("second_%s%d_%s", taps, sizes.Rank, family)
	launch := func(dSrc, dGuide layout) error {
		return c.byChannels(sizes, func(c call, sizes check.Sizes) error {
			return c.launch(q, kernel, sizes, c.channelsOf(dSrc), dGuide, c.channelsOf(imageOf(dDDst)), c.guideOf(ddGuide),
				c.channelsOf(imageOf(dDst)), c.channelsOf(imageOf(src)))
		})
	}
	return check.Named(c.Op, c.sumGradients(q, sizes, launch, imageOf(dSrc), c.guideOf(dGuide)))
}

// WarpPositions is kernels.WarpPositions, in one launch.
func (q Queue) WarpPositions(positions, theta Arg, source []int, s kernels.Sampling) error {
	c, positions := gridCall("WarpPositions", theta.named("theta"), s), positions.named("positions")
	sizes, err := check.WarpPositions(positions.Array, c.guide.Array, source)
	if err := c.validate(err, positions); err != nil {
		return err
	}
	return check.Named(c.Op, c.launch(q, c.gridKernel("affine_grid", sizes), sizes, guideOf(positions)))
}
