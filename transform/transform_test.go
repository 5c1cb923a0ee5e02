package transform_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/kernels/ref"
	"github.com/gorgonia-spatial/spatial/transform"
)

func Example() {
	// A quarter turn of a 5×5 picture, and then one pixel to the right.
	move := transform.Rotate2D(90).About(2, 2).Then(transform.Shift2D(1, 0))
	fmt.Println(move.Apply(4, 0))

	back, err := move.Inverse()
	fmt.Println(transform.Theta2D[float32](back).Shape, err)
	fmt.Println(back.Apply(1, 0))
	// Output:
	// 1 0
	// [1 2 3] <nil>
	// 4 0
}

func ExampleMatrix2D_Normalized() {
	// The right half of a picture 4 high and 8 wide.
	theta, err := transform.Shift2D(4, 0).Normalized([]int{4, 8}, []int{4, 4}, false)
	fmt.Println(theta, err)
	// Output: [[0.5 0 0.5] [0 1 0] [0 0 1]] <nil>
}

func TestRotationIsOpenCVs(t *testing.T) {
	// cv2.getRotationMatrix2D((10, 20), 30, 2)
	want := []float64{1.7320508, 1, -27.3205081, -1, 1.7320508, -4.6410162}
	m := transform.Rotate2D(30).Then(transform.Scale2D(2, 2)).About(10, 20)
	assert.InDeltaSlice(t, want, transform.Theta2D[float64](m).Data, 1e-6)
	assert.Equal(t, transform.Affine2D(0, 1, 0, -1, 0, 0), transform.Rotate2D(-270+360e6))
}

func TestRotate3DTurnsAboutXThenYThenZ(t *testing.T) {
	at := func(m transform.Matrix3D) [3]float64 {
		x, y, z := m.Apply(1, 2, 3)
		return [3]float64{x, y, z}
	}
	assert.Equal(t, [3]float64{1, 3, -2}, at(transform.Rotate3D(90, 0, 0)))
	assert.Equal(t, [3]float64{-3, 2, 1}, at(transform.Rotate3D(0, 90, 0)))
	assert.Equal(t, [3]float64{2, -1, 3}, at(transform.Rotate3D(0, 0, 90)))
	assert.Equal(t, [3]float64{3, -2, 1}, at(transform.Rotate3D(90, 90, 90)))
	assert.Equal(t, [3]float64{1, 4, 9}, at(transform.Scale3D(2, 3, 4).About(1, 1, 1)))
}

func random(rng *rand.Rand) (affine, projective transform.Matrix2D, solid transform.Matrix3D) {
	for i := range 3 {
		for j := range 4 {
			solid[i][j] = rng.NormFloat64()
		}
	}
	affine = transform.Matrix2D{[3]float64(solid[0][:]), [3]float64(solid[1][:]), {0, 0, 1}}
	projective = affine
	projective[2] = [3]float64{rng.Float64() / 9, rng.Float64() / 9, 2}
	return affine, projective, solid
}

func TestInverseUndoes(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 100 {
		affine, projective, solid := random(rng)
		for _, m := range []transform.Matrix2D{affine, projective} {
			inverse, err := m.Inverse()
			require.NoError(t, err)
			x, y := inverse.Apply(m.Apply(3, 4))
			assert.InDeltaSlice(t, []float64{3, 4}, []float64{x, y}, 1e-9)
			assert.Equal(t, transform.Theta2D[float64](m).Shape, transform.Theta2D[float64](inverse).Shape)
		}
		inverse, err := solid.Inverse()
		require.NoError(t, err)
		x, y, z := inverse.Apply(solid.Apply(3, 4, 5))
		assert.InDeltaSlice(t, []float64{3, 4, 5}, []float64{x, y, z}, 1e-9)
	}
}

func TestInverseRefusesSingularButNotSmall(t *testing.T) {
	for _, m := range []transform.Matrix2D{
		{}, transform.Scale2D(1, 0), transform.Shift2D(math.NaN(), 0), transform.Shift2D(0, math.Inf(1)),
		transform.Rotate2D(17).Then(transform.Scale2D(0, 3)).Then(transform.Rotate2D(40)),
		{{0.1, 0.2, 0.3}, {0.4, 0.5, 0.6}, {0.7, 0.8, 0.9}},
	} {
		_, err := m.Inverse()
		assert.ErrorIs(t, err, transform.ErrSingular, m)
	}
	for _, m := range []transform.Matrix3D{
		transform.Shift3D(0, math.NaN(), 0), transform.Rotate3D(10, 20, 30).Then(transform.Scale3D(1, 0, 1)).Then(transform.Rotate3D(5, 6, 7)),
	} {
		_, err := m.Inverse()
		assert.ErrorIs(t, err, transform.ErrSingular, m)
	}
	_, err := transform.Scale2D(1e-12, 1e-9).Then(transform.Rotate2D(30)).Then(transform.Shift2D(1e9, 0)).Inverse()
	assert.NoError(t, err)
}

func TestHomographyMapsFourPoints(t *testing.T) {
	from, to := [4][2]float64{{0, 0}, {99, 0}, {99, 49}, {0, 49}}, [4][2]float64{{1012, 7}, {1090, -3}, {1120, 66}, {995, 40}}
	m, err := transform.Homography(from, to)
	require.NoError(t, err)
	assert.InDelta(t, 1, m[2][2], 1e-12)
	for i, p := range from {
		x, y := m.Apply(p[0], p[1])
		assert.InDeltaSlice(t, to[i][:], []float64{x, y}, 1e-9)
	}
	for i := range 4 {
		flat := from
		flat[i] = [2]float64{49.5, 24.5}
		_, err = transform.Homography(flat, to)
		assert.ErrorIs(t, err, transform.ErrSingular)
		_, err = transform.Homography(to, flat)
		assert.ErrorIs(t, err, transform.ErrSingular)
	}
}

func TestNormalizedSamplesTheSamePlaces(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	warp := func(source, output []int, theta kernels.View[float64], s kernels.Sampling) []float64 {
		src := kernels.ViewOf(make([]float64, 200), slices.Concat([]int{1, 1}, source)...)
		for i := range src.Data {
			src.Data[i] = math.Sin(float64(i))
		}
		dst := kernels.ViewOf(make([]float64, 200), slices.Concat([]int{1, 1}, output)...)
		require.NoError(t, ref.Warp(dst, src, theta, s))
		return dst.Data
	}
	for i := range 60 {
		source, output := []int{2 + rng.IntN(4), 2 + rng.IntN(4), 2 + rng.IntN(4)}, []int{1 + rng.IntN(4), 1 + rng.IntN(4), 1 + rng.IntN(4)}
		align := i%2 == 0
		normal, pixels := kernels.Sampling{AlignCorners: align}, kernels.Sampling{Pixels: true}
		_, flat, solid := random(rng)
		for _, inPixels := range []bool{false, true} {
			convert2D, convert3D, from, to := flat.Normalized, solid.Normalized, pixels, normal
			if inPixels {
				convert2D, convert3D, from, to = flat.InPixels, solid.InPixels, normal, pixels
			}
			m2, err := convert2D(source[1:], output[1:], align)
			require.NoError(t, err)
			assert.InDeltaSlice(t, warp(source[1:], output[1:], transform.Theta2D[float64](flat), from),
				warp(source[1:], output[1:], transform.Theta2D[float64](m2), to), 1e-9)
			m3, err := convert3D(source, output, align)
			require.NoError(t, err)
			assert.InDeltaSlice(t, warp(source, output, transform.Theta3D[float64](solid), from),
				warp(source, output, transform.Theta3D[float64](m3), to), 1e-9)
		}
	}
	_, err := transform.Shift2D(1, 1).InPixels([]int{3, 3}, []int{3, 0}, false)
	assert.ErrorIs(t, err, kernels.ErrShape)
	_, err = transform.Shift3D(1, 1, 1).Normalized([]int{3, 3}, nil, false)
	assert.ErrorContains(t, err, "source is [3 3], want 3 positive lengths")
}
