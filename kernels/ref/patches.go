package ref

import (
	"math"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// Patches is the reference for [kernels.Patches].
func Patches[D, S kernels.Element, T kernels.Float](dst kernels.View[D], src kernels.View[S], keypoints kernels.View[T], magnification float64, s kernels.Sampling) error {
	return sample(dst, src, keypointCall("Patches", keypoints, magnification, s))
}

// PatchesGrad is the reference for [kernels.PatchesGrad].
func PatchesGrad[T kernels.Float](dSrc, dKeypoints, dDst, src, keypoints kernels.View[T], magnification float64, s kernels.Sampling) error {
	return sampleGrad(dSrc, dKeypoints, dDst, src, keypointCall("PatchesGrad", keypoints, magnification, s))
}

func keypointCall[T kernels.Float](op string, keypoints kernels.View[T], magnification float64, s kernels.Sampling) call[T] {
	s.Pixels = true
	return call[T]{op, check.Keypoints, keypoints, s, check.Magnification(magnification), func(sizes check.Sizes) guide {
		return keypointGuide[T]{keypoints: open(keypoints), magnification: magnification, Sizes: sizes, s: s}
	}}
}

// keypointGuide turns and scales a patch about its centre.
type keypointGuide[T kernels.Float] struct {
	ownItem
	keypoints     *array[T]
	magnification float64
	check.Sizes
	s kernels.Sampling
}

const degree = math.Pi / 180

// arm returns the way from keypoint n to p, were the keypoint of the given size.
func (g keypointGuide[T]) arm(n int, p point, size float64) (dx, dy float64) {
	side := float64(g.Out[0])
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

func (g keypointGuide[T]) samples(n int) samples {
	return antialias(g, n, math.Mod(g.field(n, 3), 90) == 0, g.Sizes, g.s)
}
