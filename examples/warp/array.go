package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gorgonia-spatial/spatial/internal/npy"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// warpArray warps one .npy file, keeping its element type and axes, and describes the result.
func (j job) warpArray(input, result, preview string) (string, error) {
	a, err := npy.Load(input)
	if err != nil {
		return "", err
	}
	order, err := axesOf(a.Shape, j.axes)
	if err != nil {
		return "", fmt.Errorf("%s: %w", input, err)
	}
	warp := warpAs[float64, float64]
	switch a.Data.(type) {
	case []uint8:
		warp = warpAs[uint8, float32]
	case []float32:
		warp = warpAs[float32, float32]
	}
	out, before, after, err := warp(j, a, order)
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

func warpAs[E kernels.Element, T kernels.Float](j job, a npy.Array, order axes) (out npy.Array, before, after []panel, err error) {
	src := viewOf(npy.Values[E](a), a.Shape, order)
	shape, theta, err := plan[T](j.move, src.Shape, npy.MaxBytes/8)
	if err != nil {
		return out, nil, nil, err
	}
	stored, elements := make([]int, len(order)), 1
	for i, letter := range order {
		stored[i] = shape[strings.IndexRune(order.standard(), letter)]
		elements *= stored[i]
	}
	dst := viewOf(make([]E, elements), stored, order)
	if err := kernels.Warp(dst, src, theta, j.sampling); err != nil {
		return out, nil, nil, err
	}
	low, high := finiteRange(src.Data)
	voxel := perAxis(j.spacing, 1)
	return npy.Of(dst.Data, stored...), panelsOf(src, low, high, voxel), panelsOf(dst, low, high, voxel), nil
}

// axes names an array's axes in order, as in "HWC".
type axes string

var sortedAxes = regexp.MustCompile(`^C?D?HN?W$`)

// standard returns the order in which the kernels take the axes.
func (a axes) standard() string {
	if strings.Contains(string(a), "D") {
		return "NCDHW"
	}
	return "NCHW"
}

// viewOf puts the axes in the standard order by strides alone, without moving data.
func viewOf[E any](data []E, shape []int, order axes) kernels.View[E] {
	standard := order.standard()
	v := kernels.View[E]{Data: data, Shape: slices.Repeat([]int{1}, len(standard)), Strides: make([]int, len(standard))}
	stride := 1
	for i, n := range slices.Backward(shape) {
		axis := strings.IndexByte(standard, order[i])
		v.Shape[axis], v.Strides[axis] = n, stride
		stride *= n
	}
	return v
}

// axesOf checks the axes that were given, or else infers them where the shape leaves no doubt.
func axesOf(shape []int, given string) (axes, error) {
	rank := len(shape)
	if rank < 2 || rank > 5 || slices.Contains(shape, 0) {
		return "", fmt.Errorf("shape is %v, want 2 to 5 axes and none empty", shape)
	}
	if given != "" {
		order := strings.ToUpper(given)
		if sorted := slices.Sorted(slices.Values([]byte(order))); len(order) != rank || !sortedAxes.Match(sorted) {
			return "", fmt.Errorf("-axes is %q, want %d different letters of NCDHW, with H and W, for shape %v", given, rank, shape)
		}
		return axes(order), nil
	}
	const mostChannels = 4
	channelsLast := shape[rank-1] <= mostChannels
	switch {
	case rank == 2:
		return "HW", nil
	case rank == 3 && shape[0] > mostChannels && channelsLast:
		return "HWC", nil
	case rank == 3 && shape[0] > mostChannels:
		return "DHW", nil
	case rank == 3 && shape[0] == 1 && !channelsLast:
		return "CHW", nil
	case rank == 5 && !channelsLast:
		return "NCDHW", nil
	case rank == 4 && !channelsLast && shape[1] <= mostChannels:
		return "NCHW", nil
	}
	likely := map[int]string{3: "CHW, HWC or DHW", 4: "NCHW, NHWC, CDHW or DHWC", 5: "NCDHW or NDHWC"}
	return "", fmt.Errorf("shape %v is ambiguous: name its axes with -axes, such as %s", shape, likely[rank])
}
