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
	floats   = kernels.View[float32]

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

// samplersOnDevice are the forward passes, with the signatures of those on slices.
func samplersOnDevice[D, S kernels.Element](t *testing.T) cases.Samplers[D, S, float32] {
	type onDevice = func(gpu.Queue, gpu.View[D], gpu.View[S], gpu.View[float32], sampling) error
	onHost := func(f onDevice) func(kernels.View[D], kernels.View[S], floats, sampling) error {
		return func(dst kernels.View[D], src kernels.View[S], guide floats, s sampling) error {
			return mirrored(t, dst, func(q gpu.Queue, dst gpu.View[D]) error { return f(q, dst, mirror(t, src), mirror(t, guide), s) })
		}
	}
	return cases.Samplers[D, S, float32]{
		GridSample: onHost(gpu.GridSample), Warp: onHost(gpu.Warp), Displace: onHost(gpu.Displace),
		Patches: func(dst kernels.View[D], src kernels.View[S], keypoints floats, magnification float64, s sampling) error {
			return onHost(func(q gpu.Queue, dst gpu.View[D], src gpu.View[S], keypoints gpu.View[float32], s sampling) error {
				return gpu.Patches(q, dst, src, keypoints, magnification, s)
			})(dst, src, keypoints, s)
		},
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
