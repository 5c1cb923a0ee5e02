package kernels

import (
	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/cpu/sampler"
)

// Displace reads src at each pixel's own position plus flow, and builds no grid:
//
//	dst[n,c,y,x] = src[n,c] at (x + flow[n,0,y,x], y + flow[n,1,y,x])
//
// For images src is (N,C,H,W), flow is (N,2,H',W') and dst is (N,C,H',W'). For
// volumes they are (N,C,D,H,W), (N,3,D',H',W') and (N,C,D',H',W'). The flow's
// channels hold x, y and z, in that order. Where its size is not the source's, their
// first pixels coincide and nothing is scaled.
//
// The flow is in pixels, whatever s.Pixels says, so a flow of 0 copies the source.
// s.AlignCorners only says where Reflection mirrors, and s.Antialias is refused. A flow
// that is NaN or infinite is read as such a coordinate is in [GridSample].
func Displace[D, S Element, T Float](dst View[D], src View[S], flow View[T], s Sampling) error {
	s.Pixels = true
	return sample("Displace", dst, src, byFlow(flow, View[T]{}), s)
}

// DisplaceGrad writes the gradients of [Displace], given that of its result in
// dDst. dSrc and dFlow have the shapes of src and flow, or are zero Views.
func DisplaceGrad[T Float](dSrc, dFlow, dDst, src, flow View[T], s Sampling) error {
	s.Pixels = true
	return sampleGrad("DisplaceGrad", dSrc, dDst, src, byFlow(flow, dFlow), s)
}

func byFlow[G Float](flow, dFlow View[G]) guide[G] {
	return guide[G]{kind: check.Flow, view: flow, gradient: dFlow, engine: sampler.Flow(flow.inner(), dFlow.inner())}
}
