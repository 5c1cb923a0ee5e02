package main

import (
	"cmp"
	"slices"
	"time"

	"github.com/gorgonia-spatial/spatial/cuda/gpu"
	"github.com/gorgonia-spatial/spatial/imageview/npy"
	"github.com/gorgonia-spatial/spatial/internal/testkit/boxes"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// A deviceCall is a problem whose data is on a GPU.
type deviceCall struct {
	run func() error
	// answers waits for the last run, and returns what [problem.answers] would.
	answers func() ([]npy.Array, error)
	// waits says that run returns when its work is done, so that the host's clock times it.
	waits bool
}

// A workbench holds what one row takes on the device, and the first error in taking it.
type workbench struct {
	device   *gpu.Device
	queue    gpu.Queue
	err      error
	cleanups []func() error
}

func (w *workbench) clear() (err error) {
	for _, f := range w.cleanups {
		err = cmp.Or(err, f())
	}
	return err
}

// reserve returns device memory for a result that is laid out like v.
func reserve[T kernels.Element | int](w *workbench, v kernels.View[T]) gpu.View[T] {
	view, err := gpu.Alloc[T](w.device, v.Shape...)
	view.Strides, w.err = v.Strides, cmp.Or(w.err, err)
	w.cleanups = append(w.cleanups, func() error { return w.device.Free(view.Ptr) })
	return view
}

func upload[T kernels.Element](w *workbench, v kernels.View[T]) gpu.View[T] {
	view := reserve(w, v)
	if w.err == nil {
		w.err = gpu.Upload(w.queue, view, v.Data)
	}
	return view
}

func download[T number](w *workbench, views ...gpu.View[T]) ([]npy.Array, error) {
	var arrays []npy.Array
	for _, v := range views {
		host := kernels.View[T]{Data: make([]T, v.Len), Shape: v.Shape, Strides: v.Strides}
		if err := gpu.Download(w.queue, host.Data, v); err != nil {
			return nil, err
		}
		arrays = append(arrays, stored(host))
	}
	return arrays, nil
}

// turn returns the mean time of so many calls in a row that they last the given time.
// The peers do the same. Timing one call alone would mostly measure its launch.
func (w *workbench) turn(c deviceCall) func(time.Duration) (float64, error) {
	timed := w.queue.Time
	if c.waits {
		timed = func(f func() error) (time.Duration, error) {
			start := time.Now()
			err := f()
			return time.Since(start), err
		}
	}
	return func(length time.Duration) (float64, error) {
		for calls := 1; ; calls *= 2 {
			took, err := timed(func() (err error) {
				for i := 0; i < calls && err == nil; i++ {
					err = c.run()
				}
				return err
			})
			if err != nil || took >= length {
				return took.Seconds() / float64(calls), err
			}
		}
	}
}

// deviceCopy returns the call that reads and writes that many bytes in all.
func deviceCopy(w *workbench, bytes int) deviceCall {
	half := kernels.View[uint8]{Shape: []int{bytes / 2}}
	to, from := reserve(w, half), reserve(w, half)
	return deviceCall{run: func() error { return gpu.Copy(w.queue, to, from) }}
}

func forwardOnDevice[E number, T kernels.Float](w *workbench, s sampler, dst, src kernels.View[E], guide kernels.View[T]) deviceCall {
	out, in, at := reserve(w, dst), upload(w, src), upload(w, guide)
	return deviceCall{
		run: func() error {
			switch s.op {
			case opPatches:
				return gpu.Patches(w.queue, out, in, at, 1, s.sampling)
			case opWarp:
				return gpu.Warp(w.queue, out, in, at, s.sampling)
			}
			return gpu.GridSample(w.queue, out, in, at, s.sampling)
		},
		answers: func() ([]npy.Array, error) { return download(w, out) },
	}
}

func backwardOnDevice[T kernels.Float](w *workbench, s sampler, upstream, src, guide kernels.View[T]) deviceCall {
	dSrc, dGuide, dDst, in, at := reserve(w, src), reserve(w, guide), upload(w, upstream), upload(w, src), upload(w, guide)
	backward := gpu.GridSampleGrad[T, T]
	if s.op == opWarp {
		backward = gpu.WarpGrad[T, T]
	}
	return deviceCall{
		run:     func() error { return backward(w.queue, dSrc, dGuide, dDst, in, at, s.sampling) },
		answers: func() ([]npy.Array, error) { return download(w, dSrc, dGuide) },
	}
}

func suppressionOnDevice(w *workbench, set boxes.Set[float32], iou float64) deviceCall {
	n := len(set.Scores)
	bytes, err := gpu.NMSScratch[float32](1, n)
	w.err = cmp.Or(w.err, err)
	scratch := reserve(w, kernels.View[uint8]{Shape: []int{bytes}})
	in := gpu.Candidates[float32]{Boxes: upload(w, kernels.ViewOf(set.Boxes, 1, n, 4)), Scores: upload(w, kernels.ViewOf(set.Scores, 1, n))}
	out := gpu.Detections[float32]{Indices: reserve(w, kernels.View[int]{Shape: []int{1, n}})}
	return deviceCall{
		run: func() error { return gpu.NMS(w.queue, out, scratch, in, iou, kernels.Suppression{}) },
		answers: func() ([]npy.Array, error) {
			kept := make([]int, n)
			err := gpu.Download(w.queue, kept, out.Indices)
			return keptSet(slices.DeleteFunc(kept, func(i int) bool { return i == -1 })), err
		},
	}
}
