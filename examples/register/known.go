package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gorgonia-spatial/spatial/imageview/npy"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// smoothNoise interpolates a few random numbers, so many along each axis, to a size.
func smoothNoise(rng *rand.Rand, channels int, knots, to size) volume {
	coarse, out := newVolume(channels, knots), newVolume(channels, to)
	for i := range coarse.Data {
		coarse.Data[i] = float32(rng.NormFloat64())
	}
	s := kernels.Sampling{Mode: kernels.Bicubic, Padding: kernels.Reflection}
	must(kernels.Warp(out.view(), coarse.view(), identity(len(to)).view(), s))
	return out
}

// phantom makes a head of sorts, with a skull, two kinds of tissue and two cavities, and its labels.
func phantom() (volume, labels *scan) {
	s, rng := size{80, 96, 48}, rand.New(rand.NewPCG(1, 0))
	folds, grain := smoothNoise(rng, 1, s.shrunk(7), s), smoothNoise(rng, 1, s.shrunk(3), s)
	ids, values := make([]uint8, s.count()), newVolume(1, s)
	for i, p := range s.pixels {
		var u [3]float64
		for axis, n := range s {
			u[axis] = float64(2*p[axis]+1-n) / float64(n)
		}
		switch radius := math.Hypot(math.Hypot(u[0], u[1]), u[2]); {
		case radius > 0.85:
			continue
		case radius > 0.77:
			ids[i] = 1
		case math.Hypot(math.Hypot(3*(math.Abs(u[0])-0.15), u[1]+0.1), 1.5*u[2]) < 0.3:
			ids[i] = 2
		case folds.Data[i] > 0:
			ids[i] = 3
		default:
			ids[i] = 4
		}
		values.Data[i] = []float32{0, 900, 250, 500, 700}[ids[i]] + 50*grain.Data[i]
	}
	shape := s.shape(1)[2:]
	return &scan{name: "the phantom", array: npy.Of(npy.Values[int16](npy.Of(values.blurred().Data)), shape...), order: "DHW"},
		&scan{name: "its labels", array: npy.Of(ids, shape...), order: "DHW"}
}

// deformed moves a scan along a smooth field whose longest flow is reach, and returns both.
func deformed(s *scan, reach float64) (*scan, *volume, error) {
	size := s.size()
	knots := slices.Clone(size)
	for axis, n := range size {
		knots[axis] = max(2, n/max(16, slices.Max(size)/5))
	}
	field := smoothNoise(rand.New(rand.NewPCG(2, 0)), len(size), knots, size)
	scale := reach / slices.Max(lengths(field))
	for i, x := range field.Data {
		field.Data[i] = float32(float64(x) * scale)
	}
	if folds := len(squeezed(field, 0)); folds > 0 {
		return nil, nil, fmt.Errorf("%v, and -deform %v would fold %d of its pixels; want less", s, reach, folds)
	}
	out, err := s.moved(field)
	return out, &field, err
}

// lengths returns that of each pixel's flow.
func lengths(field volume) []float64 {
	out := make([]float64, field.size().count())
	for axis := range field.channels() {
		for i, x := range field.channel(axis) {
			out[i] += float64(x) * float64(x)
		}
	}
	for i, square := range out {
		out[i] = math.Sqrt(square)
	}
	return out
}

// meanError returns the mean distance between two fields, over the pixels of a picture that are
// brighter than half its mean. In a scan those are the subject.
func meanError(field, truth, picture volume) float64 {
	difference, grey := field.clone(), picture.grey().Data
	for i, x := range truth.Data {
		difference.Data[i] -= x
	}
	var brightness, sum, count float64
	for _, x := range grey {
		brightness += float64(x) / float64(len(grey))
	}
	for i, length := range lengths(difference) {
		if float64(grey[i]) >= brightness/2 {
			sum, count = sum+length, count+1
		}
	}
	return sum / count
}
