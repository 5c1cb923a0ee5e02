package transform_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/transform"
)

type quad = [4][2]float64

var (
	skewed = quad{{0, 0}, {1, 0.1}, {0.9, 1.2}, {-0.1, 0.8}}
	square = quad{{0, 0}, {1, 0}, {1, 1}, {0, 1}}
)

func moved(q quad, width, height, x, y float64) quad {
	for i, p := range q {
		q[i] = [2]float64{x + width*p[0], y + height*p[1]}
	}
	return q
}

// requireFits checks a homography, and its inverse, to a fraction of each side's size.
func requireFits(t *testing.T, from, to quad, fraction float64) {
	t.Helper()
	m, err := transform.Homography(from, to)
	require.NoError(t, err)
	inverse, err := m.Inverse()
	require.NoError(t, err)
	for _, way := range []struct {
		m        transform.Matrix2D
		from, to quad
	}{{m, from, to}, {inverse, to, from}} {
		for i, p := range way.from {
			x, y := way.m.Apply(p[0], p[1])
			for axis, got := range []float64{x, y} {
				size := math.Abs(way.to[2][axis] - way.to[0][axis])
				require.InDelta(t, way.to[i][axis], got, fraction*size, "from %v to %v", way.from, way.to)
			}
		}
	}
}

func TestHomographyFarFromTheOrigin(t *testing.T) {
	onMap, picture := moved(skewed, 1, 1, 612345.25, 5301234.5), moved(square, 4000, 3000, 0, 0)
	requireFits(t, onMap, picture, 1e-8) // 0.00004 pixels
	requireFits(t, picture, onMap, 1e-8)
	requireFits(t, moved(skewed, 100, 100, 612345.25, 5301234.5), moved(square, 50, 50, -4e5, 7e6), 1e-6)
	requireFits(t, moved(skewed, 1, 1, 1e11, -1e11), picture, 1e-4)
}

func TestHomographyAtAnyScale(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 5))
	for range 500 {
		scale := func() float64 { return math.Pow(10, 280*rng.Float64()-140) }
		anywhere := func(q quad) quad {
			width, height := scale(), scale()
			return moved(q, width, height, 100*width*rng.NormFloat64(), 100*height*rng.NormFloat64())
		}
		requireFits(t, anywhere(skewed), anywhere(square), 1e-9)
	}
	for _, size := range []float64{1e-300, 1e300} {
		requireFits(t, moved(skewed, size, size, 0, 0), moved(square, size, size, size, 0), 1e-12)
	}
}

func TestHomographyOfParallelogramsIsAffine(t *testing.T) {
	m, err := transform.Homography(moved(square, 4, 2, 6e6, 0), quad{{1, 1}, {9, 5}, {11, 11}, {3, 7}})
	require.NoError(t, err)
	assert.Equal(t, transform.Affine2D(2, 1, 1-12e6, 1, 3, 1-6e6), m)
}

func TestHomographySendsTheOriginToInfinity(t *testing.T) {
	// (x, y) goes to (1/x, y/x).
	requireFits(t, quad{{1, 0}, {2, 0}, {2, 2}, {1, 2}}, quad{{1, 0}, {0.5, 0}, {0.5, 1}, {1, 2}}, 1e-14)
}

func TestHomographyRefusesWhatFloat64CannotHold(t *testing.T) {
	for text, pair := range map[string][2]quad{
		"from is":            {moved(quad{{0, 0}, {0.1, 0.3}, {0.7, 2.1}, {1, 0}}, 1, 1, 612345.25, 5301234.5), square}, // a line, but for rounding
		"to is":              {square, moved(square, 1, 1, math.Inf(1), 0)},
		"want finite points": {moved(square, math.NaN(), 1, 0, 0), square},
		"cannot hold":        {moved(skewed, 1, 1, 1e9, 1e9), moved(square, 1, 1, 1e9, -1e9)},
		"scale the points":   {moved(skewed, 1e-200, 1e-200, 0, 0), moved(square, 1e200, 1e200, 0, 0)},
	} {
		_, err := transform.Homography(pair[0], pair[1])
		assert.ErrorIs(t, err, transform.ErrSingular, text)
		assert.ErrorContains(t, err, text)
	}
}

func TestInverseAtAnyScale(t *testing.T) {
	for _, size := range []float64{1e-300, 1e-160, 1e-110, 1e110, 1e160, 1e300} {
		flat := transform.Rotate2D(30).Then(transform.Shift2D(5, 6)).Then(transform.Scale2D(size, size))
		back, err := flat.Inverse()
		require.NoError(t, err, size)
		x, y := back.Apply(flat.Apply(3, 4))
		assert.InDeltaSlice(t, []float64{3, 4}, []float64{x, y}, 1e-13, size)

		solid := transform.Rotate3D(10, 20, 30).Then(transform.Shift3D(5, 6, 7)).Then(transform.Scale3D(size, size, 2*size))
		undo, err := solid.Inverse()
		require.NoError(t, err, size)
		x, y, z := undo.Apply(solid.Apply(3, 4, 5))
		assert.InDeltaSlice(t, []float64{3, 4, 5}, []float64{x, y, z}, 1e-13, size)

		_, err = flat.Then(transform.Scale2D(1, 0)).Then(transform.Rotate2D(40)).Inverse()
		assert.ErrorIs(t, err, transform.ErrSingular, size)
	}
	_, err := transform.Scale2D(1e-320, 1).Inverse()
	assert.ErrorIs(t, err, transform.ErrSingular, "the inverse overflows")
}
