package docs_test

import (
	"flag"
	"image/png"
	"io"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/imageview"
	"github.com/gorgonia-spatial/spatial/imageview/atomicfile"
	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/transform"
)

var redraw = flag.Bool("draw", false, "write img/zoneplate.png again")

// The plate is shrunk to side×side. It is larger than that shows, so that a turn stays on it.
const side, shrink, plateSide = 160, 4, 960

// zonePlate has rings that get finer outwards, to two pixels at its edge.
func zonePlate() kernels.View[float32] {
	plate := kernels.ViewOf(make([]float32, plateSide*plateSide), 1, 1, plateSide, plateSide)
	for i := range plate.Data {
		x, y := float64(i%plateSide)-(plateSide-1)/2.0, float64(i/plateSide)-(plateSide-1)/2.0
		plate.Data[i] = float32(127.5 + 127.5*math.Cos(math.Pi*(x*x+y*y)/plateSide))
	}
	return plate
}

// outward maps output pixels to the plate, centre to centre.
func outward(degrees, scale float64) transform.Matrix2D {
	return transform.Shift2D(-(side-1)/2.0, -(side-1)/2.0).Then(transform.Scale2D(scale, scale)).
		Then(transform.Rotate2D(degrees)).Then(transform.Shift2D((plateSide-1)/2.0, (plateSide-1)/2.0))
}

// areaAverage weighs each of the plate's pixels by how much of it an output pixel
// covers, counted at 16×16 points.
func areaAverage(plate kernels.View[float32], m transform.Matrix2D) []float32 {
	const points = 16
	out := make([]float32, side*side)
	for i := range side * points {
		for j := range side * points {
			x, y := m.Apply((float64(j)+0.5)/points-0.5, (float64(i)+0.5)/points-0.5)
			out[i/points*side+j/points] += plate.Data[int(y+0.5)*plateSide+int(x+0.5)] / (points * points)
		}
	}
	return out
}

func warped(t *testing.T, plate kernels.View[float32], m transform.Matrix2D, antialias bool) []float32 {
	out := kernels.ViewOf(make([]float32, side*side), 1, 1, side, side)
	require.NoError(t, kernels.Warp(out, plate, transform.Theta2D[float32](m), kernels.Sampling{Pixels: true, Antialias: antialias}))
	return out.Data
}

func rms(a, b []float32) float64 {
	var sum float64
	for i := range a {
		sum += float64((a[i] - b[i]) * (a[i] - b[i]))
	}
	return math.Sqrt(sum / float64(len(a)))
}

func TestZonePlate(t *testing.T) {
	plate := zonePlate()
	for degrees, most := range map[float64]float64{0: 0.01, 30: 1.5} {
		m := outward(degrees, shrink)
		plain, smooth, area := warped(t, plate, m, false), warped(t, plate, m, true), areaAverage(plate, m)
		t.Logf("turned by %v°: plain %.2f, antialiased %.2f grey levels from the area average", degrees, rms(plain, area), rms(smooth, area))
		assert.Less(t, rms(smooth, area), most)
		assert.Greater(t, rms(plain, area), 30.0)
		if *redraw && degrees != 0 {
			drawSideBySide(t, "img/zoneplate.png", plain, smooth, area)
		}
		for _, scale := range []float64{1, 0.4} {
			m := outward(degrees, scale)
			assert.Equal(t, warped(t, plate, m, false), warped(t, plate, m, true), "nothing changes unless it shrinks")
		}
	}
}

func drawSideBySide(t *testing.T, path string, panels ...[]float32) {
	const gap = 8
	var data []float32
	for y := range side {
		for _, panel := range panels {
			data = append(append(data, panel[y*side:][:side]...), slices.Repeat([]float32{255}, gap)...)
		}
	}
	img, err := imageview.Image(kernels.ViewOf(data, 1, 1, side, len(data)/side), 0, nil)
	require.NoError(t, err)
	require.NoError(t, atomicfile.Write(path, func(w io.Writer) error { return png.Encode(w, img) }))
}
