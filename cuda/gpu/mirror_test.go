package gpu_test

import (
	"testing"

	"github.com/gorgonia-spatial/spatial/cuda/gpu"
	"github.com/gorgonia-spatial/spatial/internal/testkit/cases"
	"github.com/gorgonia-spatial/spatial/internal/testkit/gputest"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// mirror copies a view to the device, gaps and all.
func mirror[T kernels.Element | int](t *testing.T, v kernels.View[T]) gpu.View[T] {
	if len(v.Data) == 0 {
		return gpu.View[T]{Shape: v.Shape}
	}
	dev := arrayOf(t, v.Data, len(v.Data)).dev
	dev.Shape, dev.Strides = v.Shape, v.Strides
	return dev
}

// mirrored runs a call on the device, and brings back the result that it writes.
func mirrored[T kernels.Element](t *testing.T, result kernels.View[T], call func(q gpu.Queue, result gpu.View[T]) error) error {
	dev := mirror(t, result)
	err := call(gputest.Open(t).Queue(), dev)
	copy(result.Data, download(t, dev))
	return err
}

type (
	sampling = kernels.Sampling

	gradOnDevice[T kernels.Float] func(q gpu.Queue, dSrc, dGuide, dDst, src, guide gpu.View[T], s sampling) error
)

// onHost gives a backward pass the signature of one on slices.
func (f gradOnDevice[T]) onHost(t *testing.T) func(dSrc, dGuide, dDst, src, guide kernels.View[T], s sampling) error {
	return func(dSrc, dGuide, dDst, src, guide kernels.View[T], s sampling) error {
		return mirrored(t, dSrc, func(_ gpu.Queue, dSrc gpu.View[T]) error {
			return mirrored(t, dGuide, func(q gpu.Queue, dGuide gpu.View[T]) error {
				return f(q, dSrc, dGuide, mirror(t, dDst), mirror(t, src), mirror(t, guide), s)
			})
		})
	}
}

func gradientsOnDevice[T kernels.Float](t *testing.T) cases.Gradients[T] {
	return cases.Gradients[T]{
		GridSample: gradOnDevice[T](gpu.GridSampleGrad[T, T]).onHost(t),
		Warp:       gradOnDevice[T](gpu.WarpGrad[T, T]).onHost(t),
		Displace:   gradOnDevice[T](gpu.DisplaceGrad[T, T]).onHost(t),
		Patches: func(dSrc, dKeypoints, dDst, src, keypoints kernels.View[T], magnification float64, s sampling) error {
			return gradOnDevice[T](func(q gpu.Queue, dSrc, dKeypoints, dDst, src, keypoints gpu.View[T], s sampling) error {
				return gpu.PatchesGrad(q, dSrc, dKeypoints, dDst, src, keypoints, magnification, s)
			}).onHost(t)(dSrc, dKeypoints, dDst, src, keypoints, s)
		},
	}
}
