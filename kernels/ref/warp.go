package ref

import (
	"cmp"
	"math"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// Warp is the reference for [kernels.Warp].
func Warp[D, S kernels.Element, T kernels.Float](dst kernels.View[D], src kernels.View[S], theta kernels.View[T], s kernels.Sampling) error {
	return sample(dst, src, thetaCall("Warp", theta, s))
}

// WarpGrad is the reference for [kernels.WarpGrad].
func WarpGrad[T kernels.Float](dSrc, dTheta, dDst, src, theta kernels.View[T], s kernels.Sampling) error {
	return sampleGrad(dSrc, dTheta, dDst, src, thetaCall("WarpGrad", theta, s))
}

func thetaCall[T kernels.Float](op string, theta kernels.View[T], s kernels.Sampling) call[T] {
	return call[T]{op, check.Theta, theta, s, nil, func(sizes check.Sizes) guide { return newThetaGuide(open(theta), sizes, s) }}
}

// thetaGuide multiplies by a matrix, and divides by a homography's last row.
type thetaGuide[T kernels.Float] struct {
	ownItem
	theta *array[T]
	check.Sizes
	s kernels.Sampling
}

func newThetaGuide[T kernels.Float](theta *array[T], sizes check.Sizes, s kernels.Sampling) thetaGuide[T] {
	return thetaGuide[T]{theta: theta, Sizes: sizes, s: s}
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
		dot += float64(g.theta.get(g.theta.offset(n, row, col)) * u[col]) // not fused, which would move a horizon
	}
	return dot
}

func (g thetaGuide[T]) coordinates(n int, p point) (q point) {
	u := g.homogeneous(p)
	for axis := range g.Rank {
		q[axis] = g.row(n, axis, u)
	}
	if !g.Projective {
		return q
	}
	divisor := g.row(n, 2, u)
	if divisor != 0 || q == (point{}) {
		return point{q[0] / divisor, q[1] / divisor}
	}
	// A point on the horizon is infinitely far, along both axes.
	return point{cmp.Or(q[0], 1) * math.Inf(1), cmp.Or(q[1], 1) * math.Inf(1)}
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

func (g thetaGuide[T]) samples(n int) samples {
	entry := func(row, col int) float64 { return g.theta.get(g.theta.offset(n, row, col)) }
	var linear [3]point
	for row := range g.Rank {
		for col := range g.Rank {
			linear[row][col] = entry(row, col)
		}
	}
	affine := !g.Projective || entry(2, 0) == 0 && entry(2, 1) == 0
	return antialias(g, n, affine && isUnturned(linear), g.Sizes, g.s)
}
