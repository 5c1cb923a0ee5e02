package kernels

import (
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/cpu/sampler"
)

// Splat is forward warping, and the adjoint of [Displace]. It adds each pixel of src where its flow
// points, shared out with the weights by which Displace would read there:
//
//	dst[n,c] at (x + flow[n,0,y,x], y + flow[n,1,y,x]) += src[n,c,y,x]
//
// For images src and dst are (N,C,H,W) and flow is (N,2,H,W). For volumes they are (N,C,D,H,W) and
// (N,3,D,H,W). A batch of 1 in src or flow serves every item of the other. dst is cleared first.
//
// Under Zeros, what lands outside is lost, and Fill plays no part. Other paddings bring it back to the
// pixels that they would read. A pixel whose flow is NaN goes nowhere. The rest of s is as in Displace.
func Splat[T Float](dst, src, flow View[T], s Sampling) error {
	batch, err := check.Splat(src.array("src"), flow.array("flow"))
	if err == nil {
		err = check.Result(dst.array("dst"), slices.Concat([]int{batch}, src.Shape[1:]), src.array("src"), flow.array("flow"))
	}
	src, s, sizes, err := splatCall("Splat", src, flow, batch, s, err)
	if err == nil {
		sampler.Backward(dst.inner(), src.inner(), src.inner(), byFlow(flow, View[T]{}).engine, s.call(sizes))
	}
	return err
}

// SplatGrad writes the gradients of [Splat], given that of its result in dDst. dSrc and dFlow have
// the shapes of src and flow, or are zero Views. Those of a pixel whose flow is NaN are NaN.
func SplatGrad[T Float](dSrc, dFlow, dDst, src, flow View[T], s Sampling) error {
	batch, err := check.Splat(src.array("src"), flow.array("flow"))
	if err == nil {
		err = check.Gradients([]check.Array{dSrc.array("dSrc"), dFlow.array("dFlow")},
			dDst.array("dDst"), slices.Concat([]int{batch}, src.Shape[1:]), src.array("src"), flow.array("flow"))
	}
	src, s, sizes, err := splatCall("SplatGrad", src, flow, batch, s, err)
	if err != nil {
		return err
	}
	if !dFlow.absent() {
		sampler.Backward(sampler.View[T]{}, src.inner(), dDst.inner(), byFlow(flow, dFlow).engine, s.call(sizes))
	}
	read := func(to View[T]) {
		sampler.Forward(to.inner(), dDst.inner(), byFlow(flow, View[T]{}).engine, s.call(sizes))
	}
	switch {
	case dSrc.absent():
	case dSrc.Shape[0] == batch:
		read(dSrc)
	default:
		each, sum := ViewOf(make([]T, dDst.count()), dDst.Shape...), make([]T, dSrc.count())
		read(each)
		for i, v := range each.Data {
			sum[i%len(sum)] += v
		}
		dSrc.unpack(sum)
	}
	return nil
}

// splatCall checks the options, unless there is an error already. It returns the Displace whose adjoint
// is meant, and src with the result's batch.
func splatCall[T Float](op string, src, flow View[T], batch int, s Sampling, err error) (View[T], Sampling, check.Sizes, error) {
	var sizes check.Sizes
	if err == nil {
		strides := make([]int, len(src.Shape))
		for axis := range strides {
			strides[axis] = src.array("").Stride(axis)
		}
		src = View[T]{src.Data, slices.Concat([]int{batch}, src.Shape[1:]), strides}
		shape := check.Shape("src", src.Shape...)
		sizes, err = check.Sample(check.Flow, shape, shape, check.Shape("flow", flow.Shape...))
	}
	err = check.Named(op, err, s.Validate(), check.Antialias(check.Flow, s.Antialias), check.Fills(s.Fills.Values(), sizes.Channels))
	s.Pixels, s.Fill, s.Fills = true, 0, Fills{}
	return src, s, sizes, err
}
