package transform_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/kernels/ref"
	"github.com/gorgonia-spatial/spatial/transform"
)

func ExampleMatrix2D_Enclose() {
	move, size, err := transform.Rotate2D(90).Enclose([]int{480, 640})
	fmt.Println(size, move.ApplyBox([4]float64{0, 0, 100, 50}), err)
	// Output: [640 480] [0 540 50 640] <nil>
}

func TestApplyBoxTakesCornersAsEdges(t *testing.T) {
	const s = 4032.0 / 640
	resize := transform.Affine2D(s, 0, (s-1)/2, 0, s, (s-1)/2)
	got := resize.ApplyBox([4]float64{0, 0, 640, 320})
	assert.InDeltaSlice(t, []float64{0, 0, 4032, 2016}, got[:], 1e-9)
	mirror := transform.Scale2D(-1, 1).About(4.5, 0)
	assert.Equal(t, [4]float64{7, 2, 9, 5}, mirror.ApplyBox([4]float64{3, 5, 1, 2}))
	assert.Equal(t, [6]float64{7, 3, 0.5, 9, 6, 2.5}, transform.Matrix3D{{-1, 0, 0, 9}, {0, 1, 0, 1}, {0, 0, 2, 1}}.ApplyBox([6]float64{1, 2, 0, 3, 5, 1}))

	tilt := transform.Matrix2D{{1, 0, 0}, {0, 1, 0}, {-0.1, 0, 1}}
	assert.True(t, math.IsInf(tilt.ApplyBox([4]float64{0, 0, 20, 5})[0], -1))
	assert.Equal(t, [4]float64{0.5, 0.5, 10.5, 2.5}, tilt.ApplyBox([4]float64{0.5, 0.5, 5.5, 1.5}))
}

func TestApplyRotatedBoxFollowsThePicture(t *testing.T) {
	const side = 40
	src, moved := kernels.ViewOf(make([]float64, side*side), 1, 1, side, side), kernels.ViewOf(make([]float64, 4*side*side), 1, 1, 2*side, 2*side)
	for i := range src.Data {
		src.Data[i] = float64(i) // a plane, which resampling keeps
	}
	move := transform.Rotate2D(25).Then(transform.Scale2D(1.5, 1.5)).About(20, 20).Then(transform.Shift2D(17, 21))
	back, err := move.Inverse()
	require.NoError(t, err)
	require.NoError(t, ref.Warp(moved, src, transform.Theta2D[float64](back), kernels.Sampling{Pixels: true}))
	bins := func(img kernels.View[float64], box [5]float64) []float64 {
		dst := kernels.ViewOf(make([]float64, 6), 1, 1, 2, 3)
		require.NoError(t, ref.RoIAlign(dst, img, kernels.ViewOf(box[:], 1, 5), []int{0}, kernels.Pooling{Format: kernels.CXCYWHA}))
		return dst.Data
	}
	box := [5]float64{18, 21, 12, 7, 40}
	assert.InDeltaSlice(t, bins(src, box), bins(moved, move.ApplyRotatedBox(box)), 1e-9)

	got := transform.Scale2D(-1, 1).About(9.5, 0).ApplyRotatedBox([5]float64{4, 5, 0, 3, 30})
	assert.InDeltaSlice(t, []float64{16, 5, 0, 3, 150}, got[:], 1e-9)
}

func TestEncloseLosesNothingAndWastesNoRow(t *testing.T) {
	ones := kernels.ViewOf(slices.Repeat([]float64{1}, 30*50), 1, 1, 30, 50)
	for degrees, want := range map[float64][]int{0: {30, 50}, 30: {51, 59}, 90: {50, 30}, -135: {57, 57}, 1e-9: {30, 50}} {
		move, size, err := transform.Rotate2D(degrees).Enclose([]int{30, 50})
		require.NoError(t, err)
		require.Equal(t, want, size)
		area := func(margin int) (sum float64) {
			back, err := move.Then(transform.Shift2D(float64(margin), float64(margin))).Inverse()
			require.NoError(t, err)
			h, w := size[0]+2*margin, size[1]+2*margin
			dst := kernels.ViewOf(make([]float64, h*w), 1, 1, h, w)
			require.NoError(t, ref.Warp(dst, ones, transform.Theta2D[float64](back), kernels.Sampling{Pixels: true, Mode: kernels.Nearest}))
			for _, v := range dst.Data {
				sum += v
			}
			return sum
		}
		assert.InDelta(t, area(4), area(0), 0, degrees)
	}
	move, size, err := transform.Rotate3D(0, 0, 90).Enclose([]int{2, 3, 4})
	require.NoError(t, err)
	assert.Equal(t, []int{2, 4, 3}, size)
	assert.Equal(t, [6]float64{0, 0, 0, 3, 4, 2}, move.ApplyBox([6]float64{0, 0, 0, 4, 3, 2}))
}

func TestEncloseRefusesWhatNoSizeHolds(t *testing.T) {
	for _, m := range []transform.Matrix2D{transform.Scale2D(1e9, 1), transform.Rotate2D(math.NaN()), {{1, 0, 0}, {0, 1, 0}, {-0.1, 0, 1}}} {
		_, _, err := m.Enclose([]int{30, 50})
		require.ErrorIs(t, err, kernels.ErrSize)
	}
	_, _, err := transform.Rotate2D(1).Enclose([]int{30})
	require.ErrorIs(t, err, kernels.ErrShape)
}
