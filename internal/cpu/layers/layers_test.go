package layers

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/internal/cpu/window"
	"github.com/gorgonia-spatial/spatial/internal/testkit/guard"
	"github.com/gorgonia-spatial/spatial/internal/testkit/layerref"
	"github.com/gorgonia-spatial/spatial/internal/testkit/nearly"
)

// volume returns a geometry that is padded alike at both ends.
func volume(items, inputs, outputs int, in, size, stride, pad [3]int) window.Geometry {
	return varied(window.Geometry{Items: items, Inputs: inputs, Outputs: outputs, In: in, Size: size, Stride: stride, Pad: pad}, 1, 1)
}

// varied gives it groups and a dilation.
func varied(g window.Geometry, groups, dilation int) window.Geometry {
	g.Groups = groups
	for axis, side := range g.Size {
		if g.Dilation[axis] = 1; side > 1 {
			g.Dilation[axis] = dilation
		}
		g.Out[axis] = (g.In[axis]+2*g.Pad[axis]-(side-1)*dilation-1)/g.Stride[axis] + 1
	}
	return g
}

func image(items, inputs, outputs, height, width, side, stride, pad int) window.Geometry {
	return volume(items, inputs, outputs, [3]int{1, height, width}, [3]int{1, side, side}, [3]int{1, stride, stride}, [3]int{0, pad, pad})
}

// convolutions reaches each way of cutting the work, with an uneven last piece.
var convolutions = map[string]window.Geometry{
	"small items":       image(29, 8, 10, 11, 11, 5, 1, 0),
	"one channel":       image(5, 1, 8, 28, 28, 7, 1, 0),
	"bands":             image(2, 3, 5, 45, 41, 3, 1, 1),
	"wide border":       image(1, 2, 3, 40, 33, 2, 1, 3),
	"long rows":         image(1, 2, 1, 3, 1700, 3, 1, 1),
	"long strided":      image(2, 2, 3, 3, 1700, 3, 2, 1),
	"strided bands":     image(1, 5, 7, 91, 83, 7, 2, 3),
	"gaps":              image(2, 3, 2, 30, 47, 2, 5, 1),
	"far steps":         image(1, 2, 2, 3, 3, 3, 1<<24, 1<<24),
	"passes":            image(2, 75, 6, 5, 9, 3, 2, 1),
	"many outputs":      image(1, 3, 333, 4, 5, 2, 1, 0),
	"pointwise":         image(2, 171, 135, 5, 7, 1, 1, 0),
	"large pointwise":   image(1, 9, 5, 40, 41, 1, 1, 0),
	"padded pointwise":  image(1, 9, 5, 4, 4, 1, 1, 1),
	"one pixel":         image(7, 4, 5, 6, 6, 6, 1, 0),
	"squeeze":           image(3, 20, 9, 1, 1, 1, 1, 0),
	"slices":            volume(2, 2, 3, [3]int{19, 9, 10}, [3]int{3, 3, 3}, [3]int{1, 1, 1}, [3]int{1, 1, 1}),
	"strided volume":    volume(1, 3, 2, [3]int{5, 70, 50}, [3]int{3, 2, 4}, [3]int{2, 1, 2}, [3]int{1, 0, 2}),
	"depthwise":         varied(image(2, 37, 37, 7, 7, 5, 1, 2), 37, 1),
	"depthwise bands":   varied(image(1, 5, 5, 67, 70, 3, 2, 1), 5, 1),
	"depthwise rows":    varied(image(1, 2, 2, 10, 1030, 7, 1, 3), 2, 1),
	"depthwise dilated": varied(image(1, 3, 3, 21, 19, 3, 3, 2), 3, 2),
	"depthwise volume":  varied(volume(1, 2, 2, [3]int{4, 9, 18}, [3]int{3, 5, 2}, [3]int{1, 2, 1}, [3]int{1, 2, 1}), 2, 1),
	"multiplier":        varied(image(2, 3, 6, 9, 11, 3, 1, 1), 3, 1),
	"groups":            varied(image(2, 12, 33, 30, 31, 3, 1, 2), 3, 2),
	"pointwise groups":  varied(image(2, 6, 4, 9, 11, 1, 1, 0), 2, 1),
	"dilated stride":    varied(image(1, 2, 3, 41, 50, 3, 2, 3), 1, 3),
	"far taps":          varied(image(1, 2, 2, 3, 3, 3, 1, 1<<22), 1, 1<<22),
	"winograd":          image(3, 35, 37, 15, 11, 3, 1, 1),
	"winograd bands":    image(1, 32, 32, 33, 42, 3, 1, 0),
	"winograd rows":     image(1, 32, 32, 4, 423, 3, 1, 1),
	"winograd deep":     image(1, 140, 50, 9, 14, 3, 1, 2),
	"winograd bordered": image(2, 32, 32, 2, 3, 3, 1, 7),
}

// A testbed makes slices of T that end at a protected page.
type testbed[T float] struct {
	*testing.T
	rng *rand.Rand
}

func newTestbed[T float](t *testing.T) testbed[T] { return testbed[T]{t, rand.New(rand.NewPCG(1, 2))} }

func (b testbed[T]) filled(n int, value func() float64) []T {
	values := guard.Zeros[T](b.T, n, true)
	for i := range values {
		values[i] = T(value())
	}
	return values
}

func (b testbed[T]) random(n int) []T {
	return b.filled(n, func() float64 { return 2*b.rng.Float64() - 1 })
}

func (b testbed[T]) garbage(n int) []T { return b.filled(n, math.NaN) }

func (b testbed[T]) close(want []float64, got []T, what string) {
	b.Helper()
	tolerance := 1e-12 // the reference adds thousands of terms one by one
	if _, single := any(got).([]float32); single {
		tolerance = 1e-5
	}
	nearly.Equal(b.T, want, wide(got), tolerance, what)
}

func wide[T float](values []T) []float64 {
	result := make([]float64, len(values))
	for i, v := range values {
		result[i] = float64(v)
	}
	return result
}

func inputSize(g window.Geometry) int  { return g.Items * g.Inputs * window.Count(g.In) }
func outputSize(g window.Geometry) int { return g.Items * g.Outputs * window.Count(g.Out) }

func TestConvEqualsTheReferenceOnAnyThreads(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for name, g := range convolutions {
		t.Run(name, func(t *testing.T) {
			require.Equal(t, strings.Contains(name, "winograd"), suitsWinograd(&g))
			checkConv(newTestbed[float32](t), g)
			checkConv(newTestbed[float64](t), g)
		})
	}
}

// drawGeometry has pads that may be negative, and an output that need not end where the input does.
func drawGeometry(rng *rand.Rand) window.Geometry {
	pick := func(choices ...int) int { return choices[rng.IntN(len(choices))] }
	g := window.Pointwise(pick(1, 1, 3), pick(1, 1, 2, 9), pick(1, 1, 3, 11))
	g.Groups = pick(1, 1, 2, 7)
	g.Inputs, g.Outputs = g.Inputs*g.Groups, g.Outputs*g.Groups
	first, plain := pick(0, 1, 1, 1, 2), rng.IntN(6) == 0
	if plain { // for Winograd's method
		g, first = window.Pointwise(g.Items, 16+rng.IntN(30), 16+rng.IntN(40)), 1
	}
	for axis := first; axis < 3; axis++ {
		g.Size[axis], g.Stride[axis], g.Dilation[axis], g.Pad[axis] = pick(1, 2, 3, 3, 4+axis), pick(1, 1, 2, 2, 3), pick(1, 1, 1, 2, 3), pick(-1, 0, 0, 1, 1, 2, 5)
		if plain {
			g.Size[axis], g.Stride[axis], g.Dilation[axis] = 3, 1, 1
		}
		g.Out[axis] = 1 + rng.IntN([]int{5, 24, 900}[first]*(1+axis/2))
		g.In[axis] = max(1, (g.Out[axis]-1)*g.Stride[axis]+(g.Size[axis]-1)*g.Dilation[axis]+1-g.Pad[axis]-pick(-2, 0, 0, 1, 1, 2))
	}
	return g
}

func TestConvOfAnyGeometryEqualsTheReference(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for seed := range uint64(40) {
		g := drawGeometry(rand.New(rand.NewPCG(seed, 0)))
		t.Run(fmt.Sprint(g), func(t *testing.T) {
			checkConv(newTestbed[float32](t), g)
			checkOutlier(newTestbed[float32](t), g, int(seed%3), float32(math.Inf(1)))
		})
	}
}

// finished gets a result by way of Finish, which must meet each element once, when it is complete.
func finished[T float](b testbed[T], result []T, e Epilogue[T], run func(y []T, e Epilogue[T])) {
	y := b.garbage(len(result))
	e.Finish = func(at, n int) {
		copy(result[at:], y[at:at+n])
		fill(y[at:at+n], 12345)
	}
	run(y, e)
	require.False(b, slices.ContainsFunc(y, func(v T) bool { return v != 12345 }))
}

func checkConv[T float](b testbed[T], g window.Geometry) {
	x, w, bias, dY := b.random(inputSize(g)), b.random(g.Outputs*g.Taps()), b.random(g.Outputs), b.random(outputSize(g))
	e := Epilogue[T]{Bias: bias, Slope: 0.5}
	run := func(threads int) [][]T {
		runtime.GOMAXPROCS(threads)
		y, dX, dW, dBias := b.garbage(len(dY)), b.garbage(len(x)), b.garbage(len(w)), b.garbage(len(bias))
		finished(b, y, e, func(y []T, e Epilogue[T]) { Conv(g, y, x, w, e) })
		finished(b, dX, Epilogue[T]{Slope: 1}, func(dX []T, e Epilogue[T]) { ConvTranspose(g, dX, w, dY, e) })
		ConvWeightGrad(g, dW, x, dY)
		BiasGrad(dBias, dY, window.Count(g.Out))
		return [][]T{y, dX, dW, dBias}
	}
	got := run(1)
	y, dX, dW, dBias := layerref.Conv(g, wide(x), wide(w), wide(bias), wide(dY))
	y, _ = layerref.Activate(0.5, y, y)
	b.close(y, got[0], "y")
	b.close(dX, got[1], "dX")
	b.close(dW, got[2], "dW")
	b.close(dBias, got[3], "dBias")
	require.Equal(b, got, run(5))

	if pool := volume(g.Items, g.Outputs, g.Outputs, g.Out, [3]int{1, 2, 2}, [3]int{1, 2, 2}, [3]int{}); min(g.Out[1], g.Out[2]) > 1 && !g.IsDepthwise() {
		want, fused := b.garbage(outputSize(pool)), b.garbage(outputSize(pool))
		MaxPool(pool, want, got[0], 1)
		e.Halve = true
		finished(b, fused, e, func(y []T, e Epilogue[T]) { Conv(g, y, x, w, e) })
		require.Equal(b, want, fused)
	}
}

func TestConvKeepsOutliersWithinTheFiltersReach(t *testing.T) {
	for name, g := range convolutions {
		t.Run(name, func(t *testing.T) {
			b := newTestbed[float32](t)
			for which := range 3 {
				checkOutlier(b, g, which, []float32{float32(math.NaN()), float32(math.Inf(-1)), 1e30, -math.MaxFloat32}[b.rng.IntN(4)])
			}
		})
	}
	singles, doubles := newTestbed[float32](t), newTestbed[float64](t)
	for i := range 36 { // enough to meet the first and the last row
		outlier := []float64{math.NaN(), math.Inf(1), 1e9, -3e38}[i%4]
		checkOutlier(singles, image(1, 33, 32, 18, 14, 3, 1, 0), i%3, float32(outlier))
		checkOutlier(doubles, image(2, 32, 32, 7, 12, 3, 1, 1), i%3, outlier*1e30)
	}
}

// checkOutlier plants a value in x, w or dY. Only the sums that it is a term of may be far off.
func checkOutlier[T float](b testbed[T], g window.Geometry, which int, outlier T) {
	in := [][]T{b.random(inputSize(g)), b.random(g.Outputs * g.Taps()), b.random(outputSize(g))}
	in[which][b.rng.IntN(len(in[which]))] = outlier
	x, w, dY := in[0], in[1], in[2]
	got := [][]T{b.garbage(len(dY)), b.garbage(len(x)), b.garbage(len(w))}
	finished(b, got[0], Epilogue[T]{Slope: 1}, func(y []T, e Epilogue[T]) { Conv(g, y, x, w, e) })
	ConvTranspose(g, got[1], w, dY, Epilogue[T]{Slope: 1})
	ConvWeightGrad(g, got[2], x, dY)
	y, dX, dW, _ := layerref.Conv(g, wide(x), wide(w), nil, wide(dY))
	for result, want := range [][]float64{y, dX, dW} {
		for i, v := range wide(got[result]) {
			near := math.Abs(v-want[i]) <= 1e-3+1e-5*math.Abs(want[i]) && !math.IsInf(want[i], 0)
			if !near && v != want[i] && !(isNaN(v) && isNaN(want[i])) {
				b.Fatalf("%v in argument %d: element %d of result %d is %v, want %v", outlier, which, i, result, v, want[i])
			}
		}
	}
}

func TestMaxPoolEqualsTheReference(t *testing.T) {
	pools := []window.Geometry{
		image(3, 50, 50, 13, 13, 2, 1, 1), image(1, 2, 2, 120, 90, 3, 2, 1), image(1, 1, 1, 4, 7000, 3, 2, 0), image(2, 2, 2, 8, 9, 2, 2, 1),
		volume(2, 3, 3, [3]int{6, 8, 10}, [3]int{2, 2, 2}, [3]int{2, 2, 2}, [3]int{}),
		volume(2, 3, 3, [3]int{3, 5, 10}, [3]int{1, 2, 2}, [3]int{1, 2, 2}, [3]int{}),
		varied(image(2, 3, 3, 20, 41, 3, 2, 1), 1, 3), image(9, 40, 40, 22, 22, 2, 2, 0), image(2, 30, 30, 7, 7, 7, 7, 0), image(1, 2, 2, 4, 5, 30, 1, 15),
	}
	for width := 2; width < 36; width++ {
		pools = append(pools, image(2, 3, 3, 2+width%4, width, 2, 2, 0))
	}
	for _, g := range pools {
		checkPool(newTestbed[float32](t), g)
		checkPool(newTestbed[float64](t), g)
	}
}

func checkPool[T float](b testbed[T], g window.Geometry) {
	values := []float64{math.Inf(-1), math.Inf(-1), -2, -2, -1, -1, -1, 0, 1, 1, math.Inf(1), math.NaN()}
	x, dY := b.filled(inputSize(g), func() float64 { return values[b.rng.IntN(len(values))] }), b.random(outputSize(g))
	y, dX := b.garbage(len(dY)), b.garbage(len(x))
	MaxPool(g, y, x, 1)
	MaxPoolGrad(g, dX, x, dY, 1)
	wantY, wantDX := layerref.MaxPool(g, wide(x), wide(dY))
	b.close(wantY, y, "y")
	b.close(wantDX, dX, "dX")
}

func TestActivateAddsEachChannelsBias(t *testing.T) {
	b := newTestbed[float32](t)
	for _, c := range [][3]int{{3, 5, 7}, {9000, 13, 1}, {40, 700, 1}, {2, 3, 30_001}} {
		items, channels, pixels := c[0], c[1], c[2]
		x, bias := b.random(items*channels*pixels), b.random(channels)
		sums, wantDBias, dBias := wide(x), make([]float64, channels), b.garbage(channels)
		for i, v := range sums {
			sums[i] += float64(bias[i/pixels%channels])
			wantDBias[i/pixels%channels] += v
		}
		BiasGrad(dBias, x, pixels)
		b.close(wantDBias, dBias, "dBias")
		want, _ := layerref.Activate(0.25, sums, sums)
		Activate(x, x, pixels, Epilogue[float32]{Bias: bias, Slope: 0.25})
		b.close(want, x, "y")
	}
}
