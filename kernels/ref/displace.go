package ref

import (
	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// Displace is the reference for [kernels.Displace].
func Displace[D, S kernels.Element, T kernels.Float](dst kernels.View[D], src kernels.View[S], flow kernels.View[T], s kernels.Sampling) error {
	return sample(dst, src, flowCall("Displace", flow, s))
}

// DisplaceGrad is the reference for [kernels.DisplaceGrad].
func DisplaceGrad[T kernels.Float](dSrc, dFlow, dDst, src, flow kernels.View[T], s kernels.Sampling) error {
	return sampleGrad(dSrc, dFlow, dDst, src, flowCall("DisplaceGrad", flow, s))
}

func flowCall[T kernels.Float](op string, flow kernels.View[T], s kernels.Sampling) call[T] {
	s.Pixels = true
	return call[T]{op, check.Flow, flow, s, nil, func(sizes check.Sizes) guide { return flowGuide[T]{flow: open(flow), rank: sizes.Rank} }}
}

// flowGuide adds a flow to a pixel's own position.
type flowGuide[T kernels.Float] struct {
	ownItem
	flow *array[T]
	rank int
}

func (g flowGuide[T]) coordinates(n int, p point) (q point) {
	for axis := range g.rank {
		q[axis] = p[axis] + g.flow.get(g.flow.pixel(n, axis, pixelAt(p)))
	}
	return q
}

func (g flowGuide[T]) backward(sum *array[float64], n int, p, gradient point) {
	for axis := range g.rank {
		sum.data[sum.pixel(n, axis, pixelAt(p))] += gradient[axis]
	}
}

func (flowGuide[T]) samples(int) samples { return oneSample }
