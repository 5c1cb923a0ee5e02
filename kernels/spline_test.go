package kernels_test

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
)

func ExampleSplineGrid() {
	// The corners of a 5×5 picture stay, and its middle reads from one pixel to the right.
	controls := [][]float64{{0, 0}, {4, 0}, {0, 4}, {4, 4}, {2, 2}}
	points := []float64{0, 0, 4, 0, 0, 4, 4, 4, 3, 2}
	spline, err := kernels.NewSpline(controls, []int{5, 5}, kernels.Sampling{Pixels: true})
	if err != nil {
		panic(err)
	}
	grid := make([]float64, 5*5*2)
	err = kernels.SplineGrid(kernels.ViewOf(grid, 1, 5, 5, 2), kernels.ViewOf(points, 1, 5, 2), spline)
	fmt.Printf("%.2f %v\n", grid[2*5*2:][:5*2], err) // the middle row
	// Output: [0.37 2.00 1.76 2.00 3.00 2.00 3.76 2.00 4.37 2.00] <nil>
}

// scatteredControls returns controls near the places of a lattice, from 0 to side or from -1 to 1.
func scatteredControls(rng *rand.Rand, count int, side float64, pixels bool) (controls [][]float64) {
	across := int(math.Ceil(math.Sqrt(float64(count))))
	for i := range count {
		c := []float64{float64(i%across) + 0.6*rng.Float64(), float64(i/across) + 0.6*rng.Float64()}
		for axis := range c {
			if c[axis] *= side / float64(across); !pixels {
				c[axis] = 2*c[axis]/side - 1
			}
		}
		controls = append(controls, c)
	}
	return controls
}

// splineArray returns random numbers, row-major or column-major.
func splineArray[T kernels.Float](rng *rand.Rand, shape ...int) kernels.View[T] {
	v, size := kernels.View[T]{Shape: shape}, 1
	for _, n := range shape {
		v.Strides, size = append(v.Strides, size), size*n
	}
	if rng.IntN(2) == 0 {
		v.Strides = nil
	}
	for range size {
		v.Data = append(v.Data, T(rng.NormFloat64()))
	}
	return v
}

func TestSplineGridEqualsTheReference(t *testing.T) {
	t.Run("float32", func(t *testing.T) { checkSplines[float32](t, 3e-6) })
	t.Run("float64", func(t *testing.T) { checkSplines[float64](t, 1e-10) })
}

func checkSplines[T kernels.Float](t *testing.T, tolerance float64) {
	rng := rand.New(rand.NewPCG(1, 0))
	for i, c := range []struct{ items, count, h, w int }{
		{1, 3, 1, 1}, {2, 4, 1, 7}, {3, 16, 24, 24}, {35, 5, 9, 60}, {1, 40, 33, 31}, {1, 4, 130, 131}, {0, 9, 4, 4},
	} {
		s := kernels.Sampling{Pixels: i%3 == 0, AlignCorners: i%3 == 1}
		controls, size := scatteredControls(rng, c.count, float64(max(c.h, c.w)), s.Pixels), []int{c.h, c.w}
		points, grid := splineArray[T](rng, c.items, c.count, 2), splineArray[T](rng, c.items, c.h, c.w, 2)
		for _, pass := range []struct {
			out, in   kernels.View[T]
			fast      func(out, in kernels.View[T], sp *kernels.Spline) error
			reference func(out, in kernels.View[T], controls [][]float64, size []int, s kernels.Sampling) error
		}{{grid, points, kernels.SplineGrid[T], ref.SplineGrid[T]}, {points, grid, kernels.SplineGridGrad[T], ref.SplineGridGrad[T]}} {
			want, got := pass.out, pass.out
			want.Data = slices.Clone(want.Data)
			require.NoError(t, pass.reference(want, pass.in, controls, size, s))
			greatest := 0.0
			for _, v := range want.Data {
				greatest = max(greatest, math.Abs(float64(v)))
			}
			for _, tabulated := range []bool{true, false} {
				var alone []T
				for _, s.Threads = range []int{1, 5} {
					spline, err := kernels.NewSpline(controls, size, s)
					require.NoError(t, err)
					if !tabulated {
						spline.WithoutTable()
					}
					got.Data = slices.Repeat([]T{T(math.NaN())}, len(want.Data))
					require.NoError(t, pass.fast(got, pass.in, spline))
					if s.Threads == 1 {
						alone = got.Data
					}
				}
				require.True(t, slices.Equal(alone, got.Data), "%v: threads change the bits, or there is a NaN", c)
				for k, v := range want.Data {
					if !(math.Abs(float64(v-got.Data[k])) <= tolerance*greatest) {
						t.Fatalf("%v, tabulated %v: element %d is %v, want %v", c, tabulated, k, got.Data[k], v)
					}
				}
			}
		}
	}
}

func TestSplineGridMeetsItsPointsFarFromTheOrigin(t *testing.T) {
	const far, width = 40000, 40010
	controls := [][]float64{{far, 0}, {far + 9, 0}, {far + 4, 1}, {far + 5, 1}, {far, 2}, {far + 9, 2}}
	rng, grid := rand.New(rand.NewPCG(2, 0)), make([]float64, 3*width*2)
	points := splineArray[float64](rng, 1, len(controls), 2).Data
	spline, err := kernels.NewSpline(controls, []int{3, width}, kernels.Sampling{Pixels: true})
	require.NoError(t, err)
	require.NoError(t, kernels.SplineGrid(kernels.ViewOf(grid, 1, 3, width, 2), kernels.ViewOf(points, 1, len(controls), 2), spline))
	for k, c := range controls {
		assert.InDeltaSlice(t, points[2*k:][:2], grid[2*int(c[1]*width+c[0]):][:2], 1e-9)
	}
}

func TestNewSplineRefusesBadControls(t *testing.T) {
	size, good := []int{4, 4}, [][]float64{{0, 0}, {1, 0}, {0, 1}}
	for _, c := range []struct {
		controls [][]float64
		size     []int
		kind     error
		words    string
	}{
		{nil, size, kernels.ErrShape, "0 controls"},
		{good[:2], size, kernels.ErrShape, "at least 3"},
		{make([][]float64, 1025), size, kernels.ErrSize, "at most 1024"},
		{[][]float64{{0, 0}, {1, 0}, {0, 1, 2}}, size, kernels.ErrShape, "controls[2]"},
		{[][]float64{{0, 0}, {1, math.NaN()}, {0, 1}}, size, kernels.ErrOption, "controls[1]"},
		{[][]float64{{0, 0}, {1, 0}, {0, 1}, {1, 1e-9}}, size, kernels.ErrOption, "controls[1] and controls[3] are coincident"},
		{[][]float64{{2, 2}, {2, 2}, {2, 2}}, size, kernels.ErrOption, "coincident"},
		{[][]float64{{0.1, 0.3}, {0.2, 0.6}, {0.7, 2.1}, {-1, -3}}, size, kernels.ErrOption, "collinear"},
		{good, []int{4, 4, 4}, kernels.ErrShape, "size"},
		{good, []int{0, 4}, kernels.ErrShape, "size"},
		{good, []int{math.MaxInt32, math.MaxInt32}, kernels.ErrSize, "the grid"},
	} {
		_, err := kernels.NewSpline(c.controls, c.size, kernels.Sampling{})
		require.ErrorIs(t, err, c.kind, c.words)
		assert.ErrorContains(t, err, c.words)
	}
}

func TestSplineGridRefusesBadArrays(t *testing.T) {
	spline, err := kernels.NewSpline([][]float64{{0, 0}, {1, 0}, {0, 1}}, []int{2, 3}, kernels.Sampling{})
	require.NoError(t, err)
	memory := make([]float32, 24)
	grid, points := kernels.ViewOf(memory, 1, 2, 3, 2), kernels.ViewOf(memory[12:], 1, 3, 2)
	assert.ErrorIs(t, kernels.SplineGrid(grid, points, nil), kernels.ErrOption)
	assert.ErrorIs(t, kernels.SplineGrid(grid, kernels.ViewOf(memory, 1, 3, 2), spline), kernels.ErrOverlap)
	assert.ErrorIs(t, kernels.SplineGrid(grid, kernels.ViewOf(memory[20:], 1, 3, 2), spline), kernels.ErrShape)
	assert.ErrorContains(t, kernels.SplineGrid(grid, kernels.ViewOf(memory[12:], 1, 4, 2), spline), "want (N,3,2)")
	assert.ErrorContains(t, kernels.SplineGridGrad(points, kernels.ViewOf(memory, 1, 3, 2, 2), spline), "dGrid is [1 3 2 2]")
}

func BenchmarkSplineGrid(b *testing.B) {
	for _, c := range []struct{ items, controls, side int }{{64, 16, 24}, {8, 25, 512}, {1, 68, 1024}} {
		rng := rand.New(rand.NewPCG(1, 0))
		spline, err := kernels.NewSpline(scatteredControls(rng, c.controls, 1, false), []int{c.side, c.side}, kernels.Sampling{})
		require.NoError(b, err)
		points, grid := splineArray[float32](rng, c.items, c.controls, 2), splineArray[float32](rng, c.items, c.side, c.side, 2)
		grid.Strides = nil
		require.NoError(b, kernels.SplineGrid(grid, points, spline))
		for i, pass := range []func() error{
			func() error { return kernels.SplineGrid(grid, points, spline) },
			func() error { return kernels.SplineGridGrad(splineArray[float32](rng, points.Shape...), grid, spline) },
		} {
			b.Run(fmt.Sprintf("%+v/%s", c, []string{"forward", "gradient"}[i]), func(b *testing.B) {
				for b.Loop() {
					require.NoError(b, pass())
				}
			})
		}
	}
}
