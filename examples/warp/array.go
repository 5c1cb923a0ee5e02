package main

import (
	"fmt"
	"math"
	"slices"
	"unsafe"

	"github.com/gorgonia-spatial/spatial/examples/internal/axes"
	"github.com/gorgonia-spatial/spatial/imageview/npy"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// warpArray warps one .npy file, keeping its element type and axes, and describes the result.
func (j job) warpArray(input, result, preview string) (string, error) {
	a, err := npy.Load(input)
	if err != nil {
		return "", err
	}
	order, err := axes.Of(a.Shape, j.axes)
	if err != nil {
		return "", fmt.Errorf("%s: %w", input, err)
	}
	out, before, after, err := j.warpElements(a, order)
	if err == nil {
		out, err = out.As(a)
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", input, err)
	}
	if err := npy.Save(result, out); err != nil {
		return "", err
	}
	return fmt.Sprintf("%s %v as %s", out.Type(), out.Shape, order), savePreview(preview, before, after)
}

func (j job) warpElements(a npy.Array, order axes.Order) (out npy.Array, before, after []panel, err error) {
	switch a.Data.(type) {
	case []uint8:
		return warpAs(j, a, order, warpDirectly[uint8])
	case []float32:
		return warpAs(j, a, order, warpDirectly[float32])
	case []int8:
		return warpAs(j, a, order, warpIntegers[int8])
	case []int16:
		return warpAs(j, a, order, warpDirectly[int16])
	case []int32:
		return warpAs(j, a, order, warpIntegers[int32])
	case []int64:
		return warpAs(j, a, order, warpIntegers[int64])
	case []uint16:
		return warpAs(j, a, order, warpDirectly[uint16])
	case []uint32:
		return warpAs(j, a, order, warpIntegers[uint32])
	case []uint64:
		return warpAs(j, a, order, warpIntegers[uint64])
	}
	return warpAs(j, a, order, warpDirectly[float64])
}

type warpFunc[E npy.Number] func(j job, dst, src kernels.View[E], theta kernels.View[float64]) error

func warpAs[E npy.Number](j job, a npy.Array, order axes.Order, warp warpFunc[E]) (out npy.Array, before, after []panel, err error) {
	src := axes.View(npy.Values[E](a), a.Shape, order)
	shape, theta, err := plan(j.move, src.Shape, npy.MaxBytes/8)
	if err != nil {
		return out, nil, nil, err
	}
	stored, elements := order.Stored(shape), 1
	for _, n := range stored {
		elements *= n
	}
	dst := axes.View(make([]E, elements), stored, order)
	if err := warp(j, dst, src, theta); err != nil {
		return out, nil, nil, err
	}
	low, high := finiteRange(src.Data)
	voxel := perAxis(j.spacing, 1)
	return npy.Of(dst.Data, stored...), panelsOf(src, low, high, voxel), panelsOf(dst, low, high, voxel), nil
}

// warpDirectly is for the types that the kernels take.
func warpDirectly[E kernels.Element](j job, dst, src kernels.View[E], theta kernels.View[float64]) error {
	if j.onlyCopies(theta) {
		return kernels.Warp(dst, src, theta, j.copying())
	}
	switch any(src.Data).(type) {
	case []uint8, []float32:
		return kernels.Warp(dst, src, narrow(theta), j.sampling)
	}
	return kernels.Warp(dst, src, theta, j.sampling)
}

// warpIntegers interpolates in float64, which holds the integers up to 2⁵³.
func warpIntegers[E npy.Number](j job, dst, src kernels.View[E], theta kernels.View[float64]) error {
	if j.onlyCopies(theta) {
		return copyByBytes(dst, src, theta, j.copying())
	}
	from := kernels.View[float64]{Data: npy.Values[float64](npy.Of(src.Data)), Shape: src.Shape, Strides: src.Strides}
	if i := slices.IndexFunc(from.Data, func(v float64) bool { return math.Abs(v) >= 1<<53 }); i >= 0 {
		return fmt.Errorf("it holds %v, too large to interpolate exactly; -mode nearest keeps every value", src.Data[i])
	}
	to := kernels.View[float64]{Data: make([]float64, len(dst.Data)), Shape: dst.Shape, Strides: dst.Strides}
	if err := kernels.Warp(to, from, theta, j.sampling); err != nil {
		return err
	}
	copy(dst.Data, npy.Values[E](npy.Of(to.Data)))
	return nil
}

// copyByBytes moves elements of any type by a nearest mode, one of their bytes at a time.
func copyByBytes[E npy.Number](dst, src kernels.View[E], theta kernels.View[float64], s kernels.Sampling) error {
	fill := bytesOf(npy.Values[E](npy.Of([]float64{s.Fill})))
	lane := func(v kernels.View[E], i int) kernels.View[uint8] {
		strides := slices.Clone(v.Strides)
		for axis := range strides {
			strides[axis] *= len(fill)
		}
		return kernels.View[uint8]{Data: bytesOf(v.Data)[i:], Shape: v.Shape, Strides: strides}
	}
	for i, b := range fill {
		s.Fill = float64(b)
		if err := kernels.Warp(lane(dst, i), lane(src, i), theta, s); err != nil {
			return err
		}
	}
	return nil
}

func bytesOf[E npy.Number](data []E) []uint8 {
	return unsafe.Slice((*uint8)(unsafe.Pointer(&data[0])), len(data)*int(unsafe.Sizeof(data[0])))
}
