package main

import (
	"math"
	"slices"

	"github.com/gorgonia-spatial/spatial/kernels"
)

// A theta maps the fixed picture to the moving one, row by row. Both run from -1 to 1,
// so it holds at every size.
type theta [][]float64

func identity(rank int) theta {
	t := make(theta, rank)
	for axis := range t {
		t[axis] = make([]float64, rank+1)
		t[axis][axis] = 1
	}
	return t
}

func (t theta) view() kernels.View[float32] {
	v := kernels.View[float32]{Shape: []int{1, len(t), len(t) + 1}}
	for _, x := range slices.Concat(t...) {
		v.Data = append(v.Data, float32(x))
	}
	return v
}

// inPixels returns the matrix from the pixels of one size to those of another.
func (t theta) inPixels(fixed, moving size) [][]float64 {
	m, rank := identity(len(t)), len(t)
	for r, row := range m {
		row[rank] = (t[r][rank]*float64(moving[r]) + float64(moving[r]-1)) / 2
		for c, n := range fixed {
			row[c] = t[r][c] * float64(moving[r]) / float64(n)
			row[rank] -= row[c] * float64(n-1) / 2
		}
	}
	return m
}

// field returns the flow that moves as t does.
func (t theta) field(fixed, moving size) volume {
	out := newVolume(len(t), fixed)
	for axis, row := range t.inPixels(fixed, moving) {
		var slope [3]float64
		copy(slope[:], row[:len(t)])
		slope[axis]--
		flow, shift := out.channel(axis), row[len(t)]
		for i, p := range fixed.pixels {
			flow[i] = float32(shift + slope[0]*float64(p[0]) + slope[1]*float64(p[1]) + slope[2]*float64(p[2]))
		}
	}
	return out
}

// A jacobian holds in row c where a step along axis c leads. On images its last row is that of the identity.
type jacobian [3][3]float64

func (j *jacobian) determinant() float64 {
	return j[0][0]*(j[1][1]*j[2][2]-j[1][2]*j[2][1]) - j[0][1]*(j[1][0]*j[2][2]-j[1][2]*j[2][0]) + j[0][2]*(j[1][0]*j[2][1]-j[1][1]*j[2][0])
}

// growth returns the factor by which a matrix enlarges areas or volumes.
func growth(m [][]float64) float64 {
	j := jacobian{2: {2: 1}}
	for r, row := range m {
		copy(j[r][:], row[:len(m)])
	}
	return j.determinant()
}

// betweenKnots puts a field's outer knots on the outer pixels.
var betweenKnots = kernels.Sampling{Padding: kernels.Border, AlignCorners: true}

// interpolated returns a field at another size. Its flows were in the pixels of a picture of one
// size, and will be in those of another.
func interpolated(field volume, to, oldUnits, newUnits size) volume {
	out := newVolume(len(to), to)
	must(kernels.Warp(out.view(), field.view(), identity(len(to)).view(), betweenKnots))
	for axis, n := range newUnits {
		flow := out.channel(axis)
		for i := range flow {
			flow[i] *= float32(n) / float32(oldUnits[axis])
		}
	}
	return out
}

func (v volume) plus(other volume) volume {
	out := v.clone()
	for i, x := range other.Data {
		out.Data[i] += x
	}
	return out
}

// overlap is 1 where a field leads into a picture of a size, and 0 elsewhere.
func overlap(field volume, moving size) []float32 {
	out := newVolume(1, field.size())
	ones := kernels.View[float32]{Data: []float32{1}, Shape: moving.shape(1), Strides: make([]int, len(moving)+2)}
	must(kernels.Displace(out.view(), ones, field.view(), kernels.Sampling{Mode: kernels.NearestHalfUp}))
	return out.Data
}

// squeezed lists the pixels at which a field enlarges areas or volumes by limit or less, towards any of
// the corners round them. With a limit of 0, those are the pixels that fold.
func squeezed(field volume, limit float64) (pixels []int) {
	s := field.size()
	count := s.count()
	for i, p := range s.pixels {
		var sides [2]jacobian // by the steps before the pixel, and after it
		for c, n := range s {
			stride := s.stride(c)
			for side := range sides {
				from := i + (min(max(p[c]-1+side, 0), n-2)-p[c])*stride
				for r := range s {
					sides[side][c][r] = float64(field.Data[r*count+from+stride] - field.Data[r*count+from])
				}
				sides[side][c][c]++
			}
		}
		least := math.Inf(1)
		for corner := range 1 << len(s) {
			j := jacobian{2: {2: 1}}
			for c := range s {
				j[c] = sides[corner>>c&1][c]
			}
			least = min(least, j.determinant())
		}
		if !(least > limit) {
			pixels = append(pixels, i)
		}
	}
	return pixels
}

// unfold smooths the dense part of a move, in place, round the pixels where the whole move is
// squeezed to the limit. If that is slow to help, it weakens the dense part everywhere.
func unfold(dense, affine volume, limit float64) {
	const localPasses, passes = 40, 100
	mask := newVolume(1, dense.size())
	for pass := range passes {
		pixels := squeezed(affine.plus(dense), limit)
		if len(pixels) == 0 {
			return
		}
		for _, i := range pixels {
			mask.Data[i] = 1
		}
		mask = mask.blurred()
		for i, smooth := range dense.blurred().Data {
			dense.Data[i] += min(8*mask.Data[i%len(mask.Data)], 1) * (smooth - dense.Data[i])
			if pass >= localPasses {
				dense.Data[i] *= 0.9
			}
		}
	}
}
