package ref

import (
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// Splat is the reference for [kernels.Splat].
func Splat[T kernels.Float](dst, src, flow kernels.View[T], s kernels.Sampling) error {
	r, err := splatter("Splat", src, flow, s, func(shape []int, in ...check.Array) error { return check.Result(describe("dst", dst), shape, in...) })
	if err == nil {
		backward(dst, kernels.View[T]{}, open(src), r)
	}
	return err
}

// SplatGrad is the reference for [kernels.SplatGrad].
func SplatGrad[T kernels.Float](dSrc, dFlow, dDst, src, flow kernels.View[T], s kernels.Sampling) error {
	r, err := splatter("SplatGrad", src, flow, s, func(shape []int, in ...check.Array) error {
		return check.Gradients([]check.Array{describe("dSrc", dSrc), describe("dFlow", dFlow)}, describe("dDst", dDst), shape, in...)
	})
	if err != nil {
		return err
	}
	r.src = open(dDst)
	backward(kernels.View[T]{}, dFlow, open(src), r)
	if wanted(dSrc) {
		each, sum := newSum(dDst.Shape), newSum(dSrc.Shape)
		forward(each, r)
		for i, v := range each.data {
			sum.data[i%len(sum.data)] += v
		}
		store(dSrc, sum)
	}
	return nil
}

// splatter returns the Displace whose adjoint is meant, still without a source.
func splatter[T kernels.Float](op string, src, flow kernels.View[T], s kernels.Sampling, results func(shape []int, in ...check.Array) error) (sampler[T], error) {
	var sizes check.Sizes
	batch, err := check.Splat(describe("src", src), describe("flow", flow))
	if err == nil {
		shape := check.Shape("", slices.Concat([]int{batch}, src.Shape[1:])...)
		sizes, _ = check.Sample(check.Flow, shape, shape, check.Shape("", flow.Shape...)) // which have passed
		err = results(shape.Shape, describe("src", src), describe("flow", flow))
	}
	c := flowCall(op, flow, s)
	if err := c.validate(sizes, err); err != nil {
		return sampler[T]{}, err
	}
	c.s.Fill = 0
	return sampler[T]{Sizes: sizes, guide: c.guide(sizes), s: c.s}, nil
}
