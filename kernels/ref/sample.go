package ref

import (
	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// A call holds what tells one sampler from another.
type call[T kernels.Float] struct {
	op    string
	kind  check.Guide
	view  kernels.View[T]
	s     kernels.Sampling
	err   error // of the sampler's other arguments
	guide func(check.Sizes) guide
}

func (c call[T]) validate(sizes check.Sizes, arrays error) error {
	return check.Named(c.op, arrays, c.err, c.s.Validate(), check.Antialias(c.kind, c.s.Antialias), check.Fills(c.s.Fills.Values(), sizes.Channels))
}

func sample[D, S kernels.Element, T kernels.Float](dst kernels.View[D], src kernels.View[S], c call[T]) error {
	sizes, err := check.Sample(c.kind, describe("dst", dst), describe("src", src), describe(c.kind.String(), c.view))
	if err := c.validate(sizes, err); err != nil {
		return err
	}
	forward(open(dst), sampler[S]{sizes, open(src), c.guide(sizes), c.s, c.s.Fills.Values()})
	return nil
}

func sampleGrad[T kernels.Float](dSrc, dGuide, dDst, src kernels.View[T], c call[T]) error {
	sizes, err := check.SampleGrad(c.kind, describe("dSrc", dSrc), describe(c.kind.GradName(), dGuide),
		describe("dDst", dDst), describe("src", src), describe(c.kind.String(), c.view))
	if err := c.validate(sizes, err); err != nil {
		return err
	}
	backward(dSrc, dGuide, open(dDst), sampler[T]{sizes, open(src), c.guide(sizes), c.s, c.s.Fills.Values()})
	return nil
}
