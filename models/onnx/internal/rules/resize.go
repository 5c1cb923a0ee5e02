package rules

import (
	"math"
	"slices"

	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/index"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/layer"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// resize is the operators Resize and Upsample. It takes a sampler, and with it the resizer, where that gives
// ONNX's result. Otherwise it gathers each axis in turn by a table.
func resize(c *Call) term {
	x, axes, mode := c.In[0], c.resizedAxes(), c.text("mode", "nearest")
	shape := make([]int, len(axes))
	for i, a := range axes {
		shape[i] = a.out
	}
	if count(checked(shape)) == 0 {
		return empty(formOf(x, shape))
	}
	want(x.Size() > 0, "%v has no elements to resize", x.Shape)
	if mode != "nearest" && !x.IsFloat() {
		fail(ErrUnsupported, "the mode %s on %v", mode, x.Dtype)
	}
	if y := c.resizeSides(x, axes, mode); y != nil {
		return y
	}
	for i, a := range slices.Backward(axes) {
		if !a.isIdentity() {
			x = c.resizeAxis(x, i, a, mode)
		}
	}
	return x
}

// resizeSides serves images and volumes whose sides alone change, and returns nil for what no sampler gives.
func (c *Call) resizeSides(x term, axes []resizedAxis, mode string) term {
	rank := len(axes) - 2
	if rank != 2 && rank != 3 || !x.IsFloat() || !axes[0].isIdentity() || !axes[1].isIdentity() || axes[0].mode == "tf_crop_and_resize" {
		return nil
	}
	s := kernels.Sampling{Mode: modes[mode], Padding: kernels.Border, Pixels: true}
	theta, size, factors, repeats, samples := make([]float64, rank*(rank+1)), make([]int, rank), make([]int, rank), true, true
	for i, a := range axes[2:] {
		slope, offset := a.line()
		size[i], factors[i] = a.out, a.out/a.in
		if mode == "nearest" {
			pixels := a.nearest(c.rounding(a))
			repeats = repeats && isRepetition(pixels, a.in)
			offset, samples = fitNearest(pixels, slope, samples)
		} else {
			repeats, samples = false, samples && !(c.flag("antialias") && (a.scale < 1 || mode == "cubic"))
		}
		row := rank - 1 - i
		theta[row*(rank+1)+row], theta[row*(rank+1)+rank] = slope, offset
	}
	switch {
	case repeats:
		return must(layer.UpsampleOf(x, factors))
	case !samples, mode == "cubic" && (c.flag("exclude_outside") || c.float("cubic_coeff_a", -0.75) != -0.75):
		return nil
	}
	return sample(device.Warp(s), x, numbers(x, theta, 1, rank, rank+1), size)
}

func isRepetition(pixels []int, in int) bool {
	for i, pixel := range pixels {
		if len(pixels)%in != 0 || pixel != i/(len(pixels)/in) {
			return false
		}
	}
	return true
}

// fitNearest finds the offset with which positions are furthest from a tie. It reports whether they then round to the
// pixels by a margin that float32 cannot upset, and sofar holds too.
func fitNearest(pixels []int, slope float64, sofar bool) (offset float64, fits bool) {
	low, high := math.Inf(1), math.Inf(-1)
	for i, pixel := range pixels {
		gap := float64(pixel) - slope*float64(i)
		low, high = min(low, gap), max(high, gap)
	}
	return (low + high) / 2, sofar && (high-low)/2 < 0.5-1e-6*float64(slices.Max(pixels)+1)
}

func (c *Call) resizeAxis(x term, axis int, a resizedAxis, mode string) term {
	along := func(shape ...int) []int { return slices.Concat(shape, ones(len(c.In[0].Shape)-axis-1)) }
	if mode == "nearest" {
		x = index.Take(x, indices(a.nearest(c.rounding(a)), a.out), axis)
	} else {
		pixels, weights := a.taps(c.filterOf(mode, a))
		taps := len(pixels) / a.out
		x = index.Take(x, indices(pixels, a.out, taps), axis)
		x = without(array.Sum.Of(array.Mul.Of(x, numbers(x, weights, along(a.out, taps)...)), axis+1), axis+1)
	}
	if a.mode != "tf_crop_and_resize" {
		return x
	}
	inside := make([]bool, a.out)
	for i := range inside {
		inside[i] = a.position(i) >= 0 && a.position(i) <= float32(a.in-1)
	}
	return array.Where(literal(tensor.Bool, inside, along(a.out)...), x, scalar(x, c.float("extrapolation_value", 0)))
}

// rounding returns how the nearest mode picks a pixel.
func (c *Call) rounding(a resizedAxis) func(float64) float64 {
	mode := c.text("nearest_mode", "round_prefer_floor")
	switch {
	case c.isOldResize() && a.scale < 1, mode == "ceil":
		return math.Ceil
	case c.isOldResize(), mode == "floor":
		return math.Floor
	case mode == "round_prefer_ceil":
		return func(x float64) float64 { return math.Floor(x + 0.5) }
	}
	return func(x float64) float64 { return math.Ceil(x - 0.5) }
}

func (c *Call) filterOf(mode string, a resizedAxis) filter {
	f := filter{reach: 1, stretch: 1, excludesOutside: c.flag("exclude_outside"), weight: func(x float64) float64 { return 1 - x }}
	if c.flag("antialias") {
		f.stretch = max(1, 1/float64(a.scale))
	}
	if k := c.float("cubic_coeff_a", -0.75); mode == "cubic" {
		f.reach, f.weight = 2, func(x float64) float64 { // Keys' kernel
			if x <= 1 {
				return ((k+2)*x-k-3)*x*x + 1
			}
			return k * (x - 1) * (x - 2) * (x - 2)
		}
	}
	return f
}
