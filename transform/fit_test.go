package transform_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/transform"
)

func ExampleFitSimilarity() {
	template := [][2]float64{{38, 52}, {74, 52}, {56, 92}} // eyes and mouth in the aligned face
	found := [][2]float64{{300, 200}, {300, 272}, {220, 236}}
	back, err := transform.FitSimilarity(template, found) // from the output to the photograph
	fmt.Printf("%.0f %v\n", back[0][1:], err)
	// Output: [-2 404] <nil>
}

var fits = map[string]func(from, to [][2]float64) (transform.Matrix2D, error){"similarity": transform.FitSimilarity, "affine": transform.FitAffine}

func TestFitRecoversAMapAtAnyPlaceAndScale(t *testing.T) {
	maps := map[string]transform.Matrix2D{"similarity": transform.Rotate2D(130).Then(transform.Scale2D(3, 3)), "affine": transform.Affine2D(1, 2, 0, 3, -4, 0)}
	for name, fit := range fits {
		for _, c := range [][3]float64{{0, 1, 1}, {5e6, 1, 1}, {0, 1e-200, 1e-200}, {0, 1e200, 1e200}, {0, 1e-6, 1}} {
			var from, to [][2]float64
			for _, p := range [][2]float64{{0, 0}, {4, 1}, {1, 5}, {7, 7}} {
				x, y := maps[name].Apply(c[0]+c[1]*p[0], c[0]+c[2]*p[1])
				from, to = append(from, [2]float64{c[0] + c[1]*p[0], c[0] + c[2]*p[1]}), append(to, [2]float64{x + c[2], y})
			}
			m, err := fit(from, to)
			require.NoError(t, err, name, c)
			for i, p := range from {
				x, y := m.Apply(p[0], p[1])
				assert.LessOrEqual(t, math.Hypot(x-to[i][0], y-to[i][1]), 1e-8*c[2], name, c)
			}
			assert.InDelta(t, maps[name][1][0], m[1][0], 1e-8, name, c)
		}
	}
}

// At the least squares, the residuals are at right angles to each way that the map can change.
func TestFitLeavesTheLeastSquares(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	from, to := make([][2]float64, 9), make([][2]float64, 9)
	for i := range from {
		from[i] = [2]float64{rng.Float64(), rng.Float64()}
		to[i] = [2]float64{rng.Float64() - 4*from[i][0], rng.Float64() + 3*from[i][1]} // mirrored
	}
	for name, fit := range fits {
		m, err := fit(from, to)
		require.NoError(t, err)
		var slopes [6]float64
		for i, p := range from {
			x, y := m.Apply(p[0], p[1])
			dx, dy := x-to[i][0], y-to[i][1]
			terms := [6]float64{dx, dy, dx * p[0], dx * p[1], dy * p[0], dy * p[1]}
			if name == "similarity" {
				terms = [6]float64{dx, dy, dx*p[0] + dy*p[1], dy*p[0] - dx*p[1], m[0][0] - m[1][1], m[0][1] + m[1][0]}
			}
			for k, term := range terms {
				slopes[k] += term
			}
		}
		assert.InDeltaSlice(t, make([]float64, 6), slopes[:], 1e-12, name)
	}
}

func TestFitRefusesTooLittle(t *testing.T) {
	good, line := [][2]float64{{0, 0}, {1, 0}, {0, 1}}, [][2]float64{{1e6 + 0.1, 0.3}, {1e6 + 0.2, 0.6}, {1e6 + 0.7, 2.1}}
	for name, fit := range fits {
		for _, bad := range [][2][][2]float64{{nil, nil}, {good[:1], good[:1]}, {good, good[:2]}} {
			_, err := fit(bad[0], bad[1])
			require.ErrorIs(t, err, kernels.ErrShape, name)
		}
		for _, bad := range [][2][][2]float64{{{{0.1, 2}, {0.1, 2}, {0.1, 2}}, good}, {{{0, math.NaN()}, {1, 0}, {0, 1}}, good}, {good, {{math.Inf(1), 0}, {}, {}}}} {
			_, err := fit(bad[0], bad[1])
			require.ErrorIs(t, err, transform.ErrSingular, name)
		}
	}
	_, err := transform.FitAffine(line, good)
	require.ErrorIs(t, err, transform.ErrSingular)
	_, err = transform.FitSimilarity(line, good)
	require.NoError(t, err)
}
