package main

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/gorgonia-spatial/spatial/kernels"
)

// A size is lengths along x and y, and in a volume z.
type size []int

// sizeOf takes (N,C,H,W) or (N,C,D,H,W).
func sizeOf(shape []int) size {
	s := slices.Clone(shape[2:])
	slices.Reverse(s)
	return s
}

// shape is the opposite of sizeOf.
func (s size) shape(channels int) []int {
	shape := slices.Concat(s, []int{channels, 1})
	slices.Reverse(shape)
	return shape
}

func (s size) equal(other size) bool { return slices.Equal(s, other) }

func (s size) String() string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint([]int(s)), "[]"), " ", "×")
}

func (s size) count() int { return s.stride(len(s)) }

// stride is the distance in memory between neighbours along an axis.
func (s size) stride(axis int) int {
	stride := 1
	for _, n := range s[:axis] {
		stride *= n
	}
	return stride
}

// pixels yields the number of each pixel, and its x, y and z.
func (s size) pixels(yield func(i int, p [3]int) bool) {
	for row := range s.count() / s[0] {
		p := [3]int{0, row % s[1], row / s[1]}
		for ; p[0] < s[0]; p[0]++ {
			if !yield(row*s[0]+p[0], p) {
				return
			}
		}
	}
}

// shrunk divides the lengths by a factor, but leaves short axes enough pixels to align.
func (s size) shrunk(factor float64) size {
	const shortest = 16
	out := make(size, len(s))
	for axis, n := range s {
		out[axis] = max(int(float64(n)/factor+0.5), min(n, shortest))
	}
	return out
}

// A volume is a row-major image, volume or field with a batch of 1.
type volume kernels.View[float32]

func newVolume(channels int, s size) volume {
	return volume{Data: make([]float32, channels*s.count()), Shape: s.shape(channels)}
}

func (v volume) view() kernels.View[float32] { return kernels.View[float32](v) }
func (v volume) size() size                  { return sizeOf(v.Shape) }
func (v volume) channels() int               { return v.Shape[1] }
func (v volume) clone() volume               { return volume{Data: slices.Clone(v.Data), Shape: v.Shape} }

func (v volume) channel(c int) []float32 {
	n := len(v.Data) / v.channels()
	return v.Data[c*n:][:n]
}

func (v volume) grey() volume {
	out := newVolume(1, v.size())
	for c := range v.channels() {
		for i, x := range v.channel(c) {
			out.Data[i] += x / float32(v.channels())
		}
	}
	return out
}

// must is for calls of the kernels on arrays that are made here, and fit by construction.
func must(err error) {
	if err != nil {
		panic(err)
	}
}

// resized covers the same ground with another number of pixels, and averages where it shrinks.
func (v volume) resized(to size) volume {
	out := newVolume(v.channels(), to)
	must(kernels.Warp(out.view(), v.view(), identity(len(to)).view(), kernels.Sampling{Padding: kernels.Border, Antialias: true}))
	return out
}

// displaced reads v along a field.
func (v volume) displaced(field volume) volume {
	out := newVolume(v.channels(), field.size())
	must(kernels.Displace(out.view(), v.view(), field.view(), kernels.Sampling{Padding: kernels.Border}))
	return out
}

// blurred weighs each pixel by a half and its neighbours by a quarter, along each axis.
func (v volume) blurred() volume {
	s := v.size()
	for axis, n := range s {
		out, stride := newVolume(v.channels(), s), s.stride(axis)
		for c := range v.channels() {
			from, to := v.channel(c), out.channel(c)
			for i, p := range s.pixels {
				to[i] = from[i]/2 + (from[i-min(p[axis], 1)*stride]+from[i+min(n-1-p[axis], 1)*stride])/4
			}
		}
		v = out
	}
	return v
}

// detail takes out the local brightness and evens the local contrast. Faint texture then counts
// as much as a strong outline, along which a field could slide, and uneven light does not count.
func (v volume) detail() volume {
	const faintest = 0.02 // contrast that is not taken for noise
	out, squares := v.blurred().blurred(), v.clone()
	for i, x := range v.Data {
		out.Data[i] = x - out.Data[i]
		squares.Data[i] = out.Data[i] * out.Data[i]
	}
	for i, square := range squares.blurred().blurred().Data {
		out.Data[i] /= float32(math.Sqrt(float64(square) + faintest*faintest))
	}
	return out
}
