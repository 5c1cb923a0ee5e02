package ref

import (
	"math"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// A point is a position, or a gradient with respect to one, along x, y and z.
type point = [3]float64

// A guide says where in the source each output pixel lies.
type guide interface {
	// coordinates maps p, in output pixels of item n, to the caller's units.
	coordinates(n int, p point) point
	// backward passes the gradient of those coordinates to the guide's own.
	backward(sum *array[float64], n int, p, gradient point)
}

// toPixels converts a coordinate on a source axis of n pixels, with its slope.
func toPixels(x float64, n int, s kernels.Sampling) (y, slope float64) {
	switch {
	case s.Pixels:
		return x, 1
	case s.AlignCorners:
		slope = float64(n-1) / 2
	default:
		slope = float64(n) / 2
	}
	if math.IsInf(x, 0) {
		return x, slope
	}
	return min(max(x*slope, -math.MaxFloat64), math.MaxFloat64) + float64(n-1)/2, slope
}

// fromPixels converts a position on an output axis of n pixels.
func fromPixels(x float64, n int, s kernels.Sampling) float64 {
	switch {
	case s.Pixels:
		return x
	case s.AlignCorners && n > 1:
		return 2*x/float64(n-1) - 1
	default:
		return (2*x+1)/float64(n) - 1
	}
}

func centre(p index) point { return point{float64(p[0]), float64(p[1]), float64(p[2])} }

func pixelAt(p point) index { return index{int(p[0]), int(p[1]), int(p[2])} }

// gridGuide looks coordinates up.
type gridGuide[T kernels.Float] struct {
	grid *array[T]
	rank int
}

func (g gridGuide[T]) coordinates(n int, p point) (q point) {
	for axis := range g.rank {
		q[axis] = g.grid.get(g.grid.coordinate(n, pixelAt(p), axis))
	}
	return q
}

func (g gridGuide[T]) backward(sum *array[float64], n int, p, gradient point) {
	for axis := range g.rank {
		sum.data[sum.coordinate(n, pixelAt(p), axis)] += gradient[axis]
	}
}

// thetaGuide multiplies by a matrix, and divides by a homography's last row.
type thetaGuide[T kernels.Float] struct {
	theta *array[T]
	check.Sizes
	s kernels.Sampling
}

// homogeneous returns p in the caller's units, followed by 1.
func (g thetaGuide[T]) homogeneous(p point) (u [4]float64) {
	for axis := range g.Rank {
		u[axis] = fromPixels(p[axis], g.Out[axis], g.s)
	}
	u[g.Rank] = 1
	return u
}

func (g thetaGuide[T]) row(n, row int, u [4]float64) (dot float64) {
	for col := range g.Rank + 1 {
		dot += g.theta.get(g.theta.offset(n, row, col)) * u[col]
	}
	return dot
}

func (g thetaGuide[T]) coordinates(n int, p point) (q point) {
	u := g.homogeneous(p)
	for axis := range g.Rank {
		q[axis] = g.row(n, axis, u)
		if g.Projective {
			q[axis] /= g.row(n, 2, u)
		}
	}
	return q
}

func (g thetaGuide[T]) backward(sum *array[float64], n int, p, gradient point) {
	u, rows := g.homogeneous(p), g.Rank
	if g.Projective {
		q, inverse := g.coordinates(n, p), 1/g.row(n, 2, u)
		dx, dy := times(gradient[0], inverse), times(gradient[1], inverse)
		gradient, rows = point{dx, dy, -times(dx, q[0]) - times(dy, q[1])}, 3
	}
	for row := range rows {
		for col := range g.Rank + 1 {
			sum.data[sum.offset(n, row, col)] += gradient[row] * u[col]
		}
	}
}

// keypointGuide turns and scales a patch about its centre.
type keypointGuide[T kernels.Float] struct {
	keypoints     *array[T]
	magnification float64
	side          int
}

const degree = math.Pi / 180

// arm returns the way from keypoint n to p, were the keypoint of the given size.
func (g keypointGuide[T]) arm(n int, p point, size float64) (dx, dy float64) {
	side := float64(g.side)
	step := size / (side / g.magnification) // exactly 1 for a plain crop
	u, v := (p[0]-(side-1)/2)*step, (p[1]-(side-1)/2)*step
	sin, cos := math.Sincos(g.field(n, 3) * degree)
	if math.Mod(g.field(n, 3), 90) == 0 {
		sin, cos = math.Round(sin), math.Round(cos)
	}
	return u*cos - v*sin, u*sin + v*cos
}

func (g keypointGuide[T]) field(n, k int) float64 { return g.keypoints.get(g.keypoints.offset(n, k)) }

func (g keypointGuide[T]) coordinates(n int, p point) point {
	dx, dy := g.arm(n, p, g.field(n, 2))
	return point{g.field(n, 0) + dx, g.field(n, 1) + dy}
}

func (g keypointGuide[T]) backward(sum *array[float64], n int, p, gradient point) {
	dx, dy := g.arm(n, p, 1)
	gx, gy := gradient[0], gradient[1]
	for k, d := range []float64{gx, gy, gx*dx + gy*dy, (gy*dx - gx*dy) * g.field(n, 2) * degree} {
		sum.data[sum.offset(n, k)] += d
	}
}
