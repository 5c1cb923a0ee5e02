// Package layerref is the layers as plain loops on row-major slices of float64, which the tests
// hold every faster path to. Each returns its result, and its gradients for the result's, dY.
package layerref

import (
	"math"

	"github.com/gorgonia-spatial/spatial/internal/cpu/window"
)

// taps visits each pixel of an output plane with each tap of its window that lies in the input.
func taps(g window.Geometry, visit func(out, tap, in int)) {
	position := func(i int, n [3]int) [3]int { return [3]int{i / n[2] / n[1], i / n[2] % n[1], i % n[2]} }
	for out := range window.Count(g.Out) {
		for tap := range window.Count(g.Size) {
			in, inside, o, t := 0, true, position(out, g.Out), position(tap, g.Size)
			for axis, length := range g.In {
				i := o[axis]*g.Stride[axis] + t[axis]*g.Dilation[axis] - g.Pad[axis]
				in, inside = in*length+i, inside && i >= 0 && i < length
			}
			if inside {
				visit(out, tap, in)
			}
		}
	}
}

// Conv is the convolution. A linear layer is one of a single pixel.
func Conv(g window.Geometry, x, w, bias, dY []float64) (y, dX, dW, dBias []float64) {
	y, dX, dW, dBias = make([]float64, len(dY)), make([]float64, len(x)), make([]float64, len(w)), make([]float64, len(bias))
	for i := 0; i < len(y) && bias != nil; i++ {
		o := i / window.Count(g.Out) % g.Outputs
		y[i] = bias[o]
		dBias[o] += dY[i]
	}
	taps(g, func(out, tap, in int) {
		for plane := range g.Items * g.Outputs {
			n, o, i := plane/g.Outputs, plane%g.Outputs, plane*window.Count(g.Out)+out
			inputs, group := g.Inputs/g.Groups, o/(g.Outputs/g.Groups)
			for c := range inputs {
				j, k := (n*g.Inputs+group*inputs+c)*window.Count(g.In)+in, (o*inputs+c)*window.Count(g.Size)+tap
				y[i] += w[k] * x[j]
				dX[j] += w[k] * dY[i]
				dW[k] += x[j] * dY[i]
			}
		}
	})
	return y, dX, dW, dBias
}

// MaxPool takes each window's first greatest element, or its last NaN.
func MaxPool(g window.Geometry, x, dY []float64) (y, dX []float64) {
	y, dX = make([]float64, len(dY)), make([]float64, len(x))
	winners := map[int]int{}
	taps(g, func(out, _, in int) {
		for plane := range g.Items * g.Inputs {
			i, j := plane*window.Count(g.Out)+out, plane*window.Count(g.In)+in
			if _, seen := winners[i]; !seen || x[j] > y[i] || math.IsNaN(x[j]) {
				y[i], winners[i] = x[j], j
			}
		}
	})
	for i, slope := range dY {
		dX[winners[i]] += slope
	}
	return y, dX
}

// AvgPool divides each window's sum by its number of taps in x, or in so much padding before and after.
func AvgPool(g window.Geometry, before, after [3]int, x, dY []float64) (y, dX []float64) {
	y, dX = make([]float64, len(dY)), make([]float64, len(x))
	padded, counts := g, make([]float64, window.Count(g.Out))
	for axis := range g.In {
		padded.In[axis] += before[axis] + after[axis]
		padded.Pad[axis] -= before[axis]
	}
	taps(padded, func(out, _, _ int) { counts[out]++ })
	taps(g, func(out, _, in int) {
		for plane := range g.Items * g.Inputs {
			i, j := plane*window.Count(g.Out)+out, plane*window.Count(g.In)+in
			y[i] += x[j] / counts[out]
			dX[j] += dY[i] / counts[out]
		}
	})
	return y, dX
}

// Upsample copies each pixel of x to its window of y. So x has the lengths g.Out.
func Upsample(g window.Geometry, x, dY []float64) (y, dX []float64) {
	y, dX = make([]float64, len(dY)), make([]float64, len(x))
	taps(g, func(small, _, large int) {
		for plane := range g.Items * g.Inputs {
			i, j := plane*window.Count(g.In)+large, plane*window.Count(g.Out)+small
			y[i] = x[j]
			dX[j] += dY[i]
		}
	})
	return y, dX
}

// Activate is a leaky ReLU, or with a slope of 0 a ReLU, which hides even infinities.
func Activate(slope float64, x, dY []float64) (y, dX []float64) {
	y, dX = make([]float64, len(x)), make([]float64, len(x))
	for i, v := range x {
		switch {
		case v > 0 || slope == 0 && math.IsNaN(v):
			y[i], dX[i] = v, dY[i]
		case slope != 0:
			y[i], dX[i] = slope*v, slope*dY[i]
		}
	}
	return y, dX
}
