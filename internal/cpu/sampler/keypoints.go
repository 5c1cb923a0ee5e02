package sampler

import (
	"math"

	"github.com/gorgonia-spatial/spatial/internal/cpu/coord"
)

// Keypoints returns the guide that lays a square patch round each row of x, y,
// size and angle, and writes their gradient to dPoints unless that is absent.
func Keypoints[G Float](points, dPoints View[G], magnification float64) Guide {
	return byMatrices(func(c Call) matrices {
		side := c.Out[0]
		return &keypoints[G]{tableOf(points), tableOf(dPoints), float64(max(side, 1)) / magnification, float64(side-1) / 2}
	})
}

type keypoints[G Float] struct {
	points, dPoints table[G]
	unit            float64 // the size at which a patch has the source's scale
	centre          float64 // of the patch
}

const degree = math.Pi / 180

func (k *keypoints[G]) fields(item int) (x, y, size, sin, cos float64) {
	field := func(i int) float64 { return float64(*k.points.at(item, i, 0)) }
	sin, cos = math.Sincos(field(3) * degree)
	if quarters := field(3) / 90; quarters == math.Floor(quarters) { // quarter turns land on whole pixels
		sin, cos = math.Round(sin), math.Round(cos)
	}
	return field(0), field(1), field(2), sin, cos
}

func (k *keypoints[G]) read(m *pixelMap, item int) {
	x, y, size, sin, cos := k.fields(item)
	patch := coord.Frame{Centre: k.centre, Half: k.unit / size}
	m.given, m.in, m.out = matrix{{cos, -sin, 0, x}, {sin, cos, 0, y}, {}, {3: 1}}, pixelFrames, [3]coord.Frame{patch, patch}
	a, b := size/k.unit*cos, size/k.unit*sin
	m.folded = matrix{{a, -b, 0, x - k.centre*(a-b)}, {b, a, 0, y - k.centre*(a+b)}, {}, {3: 1}}
}

func (k *keypoints[G]) gradients() int { return k.dPoints.items }

func (k *keypoints[G]) setGradient(item int, d *matrix) {
	_, _, size, sin, cos := k.fields(item)
	dx, dy := d[0][3], d[1][3]
	da := (d[0][0] + d[1][1] - k.centre*(dx+dy)) / k.unit
	db := (d[1][0] - d[0][1] + k.centre*(dx-dy)) / k.unit
	for i, gradient := range [4]float64{dx, dy, da*cos + db*sin, (db*cos - da*sin) * size * degree} {
		*k.dPoints.at(item, i, 0) = G(gradient)
	}
}
