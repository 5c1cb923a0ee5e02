package main

import (
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/gorgonia-spatial/spatial/examples/internal/picture"
	"github.com/gorgonia-spatial/spatial/imageview"
	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/transform"
)

// cutTurned turns the picture, on a canvas that holds all of it, and the keypoints
// with it. Their patches should be those of the original.
func (j job) cutTurned(original cutting, log io.Writer) (cutting, error) {
	src := source[float32](original.img)
	channels, h, w := src.Shape[1], float64(src.Shape[2]), float64(src.Shape[3])
	turn := transform.Rotate2D(j.rotate)
	cos, sin := math.Abs(turn[0][0]), math.Abs(turn[0][1])
	width, height := math.Ceil(w*cos+h*sin), math.Ceil(w*sin+h*cos)
	if width*height > picture.MaxPixels {
		return cutting{}, fmt.Errorf("the turned picture would be %v×%v, want at most %d pixels", width, height, picture.MaxPixels)
	}
	move := transform.Shift2D(-(w-1)/2, -(h-1)/2).Then(turn).Then(transform.Shift2D((width-1)/2, (height-1)/2))
	back, err := move.Inverse()
	if err != nil {
		return cutting{}, err
	}
	dst := kernels.ViewOf(make([]uint8, channels*int(height*width)), 1, channels, int(height), int(width))
	if err := kernels.Warp(dst, src, transform.Theta2D[float32](back), kernels.Sampling{Mode: kernels.Bicubic, Pixels: true}); err != nil {
		return cutting{}, err
	}
	img, err := imageview.Image(dst, 0, nil)
	if err != nil {
		return cutting{}, err
	}
	var points []float32
	for p := range slices.Chunk(original.points, 4) {
		x, y := move.Apply(float64(p[0]), float64(p[1]))
		points = append(points, float32(x), float32(y), p[2], p[3]-float32(j.rotate)) // keypoints' angles run clockwise
	}
	return j.cut(img, points, log)
}

// A match holds each compared patch's mean absolute difference, in grey levels.
type match []float64

// compare leaves out patches that reach the picture's edge, beyond which the two differ.
func (j job) compare(original, turned cutting) match {
	const margin = 3 // pixels that the two interpolations reach
	size := original.img.Bounds().Size()
	outside := func(p picture.Point) bool {
		return min(p.X, p.Y, float64(size.X)-p.X, float64(size.Y)-p.Y) < margin
	}
	var differences match
	for k := range original.patches.Shape[0] {
		if slices.ContainsFunc(j.window(original.points[4*k:]), outside) {
			continue
		}
		var sum float64
		a, b := original.patch(k), turned.patch(k)
		for i := range a {
			sum += math.Abs(float64(a[i] - b[i]))
		}
		differences = append(differences, sum/float64(len(a)))
	}
	return differences
}

func (m match) String() string {
	if len(m) == 0 {
		return "no patch lies wholly inside the picture"
	}
	sorted := slices.Sorted(slices.Values(m))
	return fmt.Sprintf("the %d patches inside the picture differ by a median of %.2f grey levels, and at most %.2f",
		len(m), sorted[len(m)/2], sorted[len(m)-1])
}
