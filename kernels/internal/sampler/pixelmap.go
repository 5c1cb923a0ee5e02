package sampler

import (
	"math"

	"github.com/gorgonia-spatial/spatial/internal/check"
)

// A point is a position, or a step, along x, y and z.
type point = [3]float64

// A pixelMap takes an output pixel (x, y, z, 1) to a source position. Row 3 is
// a homography's divisor.
type pixelMap [4][4]float64

// row returns one coordinate of the image of p, before any division.
func (m *pixelMap) row(r int, p point) float64 {
	return m[r][0]*p[0] + m[r][1]*p[1] + m[r][2]*p[2] + m[r][3]
}

func (m *pixelMap) add(other *pixelMap) {
	for r := range m {
		for c := range m[r] {
			m[r][c] += other[r][c]
		}
	}
}

// transforms are a batch of pixelMaps in the form that the caller has them.
type transforms interface {
	// pixelMap returns the map of an item.
	pixelMap(item int) pixelMap
	// setGradient converts the gradient of that map and stores it.
	setGradient(item int, d *pixelMap)
}

// A frame relates the caller's coordinates on an axis to its pixels:
// pixel = centre + half*coordinate.
type frame struct{ centre, half float64 }

// pixelFrames leave coordinates as they are.
var pixelFrames = [3]frame{{0, 1}, {0, 1}, {0, 1}}

func (s Options) frames(size [3]int) [3]frame {
	frames := pixelFrames
	if s.Pixels {
		return frames
	}
	for axis, n := range size {
		frames[axis] = frame{float64(n-1) / 2, float64(n) / 2}
		if s.AlignCorners {
			frames[axis].half -= 0.5
		}
	}
	return frames
}

// outputFrames are frames in which a lone pixel spans [-1, 1] rather than nothing.
func (s Options) outputFrames(size [3]int) [3]frame {
	frames := s.frames(size)
	for axis := range frames {
		frames[axis].half = max(frames[axis].half, 0.5)
	}
	return frames
}

// stretch returns half*x. What is infinite stays so even if half is 0, and what
// is finite stays so too.
func (f frame) stretch(x float64) float64 {
	if math.IsInf(x, 0) {
		return x
	}
	return min(max(f.half*x, -math.MaxFloat64), math.MaxFloat64)
}

// A table is a small view, of thetas or keypoints, read in float64.
type table[T Float] struct {
	data    []T
	strides [3]int
}

func tableOf[T Float](v View[T]) table[T] {
	t := table[T]{data: v.Data}
	for axis := range v.Shape {
		t.strides[axis] = v.array("").Stride(axis)
	}
	return t
}

func (t *table[T]) at(item, row, col int) *T {
	return &t.data[item*t.strides[0]+row*t.strides[1]+col*t.strides[2]]
}

// thetas are matrices from the output's coordinates to the source's.
type thetas[T Float] struct {
	theta, dTheta table[T]
	rank          int
	projective    bool
	in, out       [3]frame
}

func newThetas[T Float](theta, dTheta View[T], sizes check.Sizes, in, out [3]frame) *thetas[T] {
	return &thetas[T]{tableOf(theta), tableOf(dTheta), sizes.Rank, sizes.Projective, in, out}
}

// entries yields the row and column of each entry in theta, and where m holds it.
// Theta of an image has no z, so its third row and column are m's fourth.
func (t *thetas[T]) entries(m *pixelMap, yield func(row, col int, entry *float64)) {
	index, rows := [4]int{0, 1, 2, 3}, t.rank
	index[t.rank] = 3
	if t.projective {
		rows++
	}
	for row := range rows {
		for col := range t.rank + 1 {
			yield(row, col, &m[index[row]][index[col]])
		}
	}
}

func (t *thetas[T]) pixelMap(item int) (m pixelMap) {
	m[3][3] = 1
	t.entries(&m, func(row, col int, entry *float64) { *entry = float64(*t.theta.at(item, row, col)) })
	for r, in := range t.in[:t.rank] {
		for c := range m[r] {
			m[r][c] = in.stretch(m[r][c]) + in.centre*m[3][c]
		}
	}
	for r := range m {
		for c, out := range t.out[:t.rank] {
			m[r][c] /= out.half
			m[r][3] -= m[r][c] * out.centre
		}
	}
	return m
}

func (t *thetas[T]) setGradient(item int, d *pixelMap) {
	for r := range d {
		for c, out := range t.out[:t.rank] {
			d[r][c] = (d[r][c] - d[r][3]*out.centre) / out.half
		}
	}
	for r, in := range t.in[:t.rank] {
		for c := range d[r] {
			d[3][c] += in.centre * d[r][c]
			d[r][c] *= in.half
		}
	}
	t.entries(d, func(row, col int, entry *float64) { *t.dTheta.at(item, row, col) = T(*entry) })
}

// keypoints are rows of x, y, size and angle, each placing a square patch.
type keypoints[T Float] struct {
	points, dPoints table[T]
	unit            float64 // the size at which a patch has the source's scale
	centre          float64 // of the patch
}

func newKeypoints[T Float](points, dPoints View[T], magnification float64, side int) *keypoints[T] {
	return &keypoints[T]{tableOf(points), tableOf(dPoints), float64(max(side, 1)) / magnification, float64(side-1) / 2}
}

const degree = math.Pi / 180

func (k *keypoints[T]) read(item int) (x, y, size, sin, cos float64) {
	field := func(i int) float64 { return float64(*k.points.at(item, i, 0)) }
	sin, cos = math.Sincos(field(3) * degree)
	if quarters := field(3) / 90; quarters == math.Floor(quarters) { // quarter turns land on whole pixels
		sin, cos = math.Round(sin), math.Round(cos)
	}
	return field(0), field(1), field(2), sin, cos
}

func (k *keypoints[T]) pixelMap(item int) pixelMap {
	x, y, size, sin, cos := k.read(item)
	a, b := size/k.unit*cos, size/k.unit*sin
	return pixelMap{{a, -b, 0, x - k.centre*(a-b)}, {b, a, 0, y - k.centre*(a+b)}, {}, {3: 1}}
}

func (k *keypoints[T]) setGradient(item int, d *pixelMap) {
	_, _, size, sin, cos := k.read(item)
	dx, dy := d[0][3], d[1][3]
	da := (d[0][0] + d[1][1] - k.centre*(dx+dy)) / k.unit
	db := (d[1][0] - d[0][1] + k.centre*(dx-dy)) / k.unit
	for i, gradient := range [4]float64{dx, dy, da*cos + db*sin, (db*cos - da*sin) * size * degree} {
		*k.dPoints.at(item, i, 0) = T(gradient)
	}
}
