package distort

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/examples/internal/idx"
	"github.com/gorgonia-spatial/spatial/examples/internal/idx/idxtest"
	"github.com/gorgonia-spatial/spatial/transform"
)

func task(t *testing.T, name string) Task {
	t.Helper()
	task, err := TaskNamed(name)
	require.NoError(t, err)
	return task
}

// bars returns 10 pictures of a level bar through the centre, half as long as the picture.
func bars(t *testing.T, side int) *idx.Set {
	t.Helper()
	data, err := idx.LoadDir(idxtest.Folder(t, 10, side, 10, func(_, x, y int) bool {
		return x >= side/4 && x < 3*side/4 && y >= 3*side/7 && y < 4*side/7
	}))
	require.NoError(t, err)
	return data.Train
}

// pose measures a picture's mass, its centre from the middle, and its slant in degrees.
func pose(image []float32, side int) (mass, x, y, angle float64) {
	var xx, xy, yy float64
	for p, v := range image {
		w, px, py := float64(v), float64(p%side)-float64(side-1)/2, float64(p/side)-float64(side-1)/2
		mass, x, y, xx, xy, yy = mass+w, x+w*px, y+w*py, xx+w*px*px, xy+w*px*py, yy+w*py*py
	}
	x, y = x/mass, y/mass
	return mass, x, y, math.Atan2(2*(xy/mass-x*y), xx/mass-x*x-yy/mass+y*y) * 90 / math.Pi
}

func TestPicturesSpanThePapersRanges(t *testing.T) {
	for _, c := range []struct {
		task                          string
		picture, side                 int
		angle, shift, least, greatest float64
	}{
		{"R", 28, 28, 90, 0, 1, 1},
		{"rts", 28, 42, 45, 7, 0.7, 1.2},
		{"RTS", 56, 84, 45, 14, 0.7, 1.2},
		{"cluttered", 28, 60, 0, 16, 1, 1},
	} {
		clean := task(t, c.task)
		clean.clutter = 0
		stream := clean.Shuffled(bars(t, c.picture), 1)
		require.Equal(t, c.side, stream.Side)
		var scales, xs, ys, angles []float64
		image := make([]float32, c.side*c.side)
		for range 500 {
			require.NoError(t, stream.Next(image, []int{0}))
			mass, x, y, angle := pose(image, c.side)
			scales = append(scales, math.Sqrt(mass/float64(c.picture*c.picture/14)))
			xs, ys, angles = append(xs, x), append(ys, y), append(angles, angle)
		}
		spans := func(values []float64, low, high, within float64) {
			assert.InDeltaSlice(t, []float64{low, high}, []float64{slices.Min(values), slices.Max(values)}, within, c)
		}
		spans(scales, c.least, c.greatest, 0.02)
		spans(xs, -c.shift, c.shift, 0.3)
		spans(ys, -c.shift, c.shift, 0.3)
		spans(angles, -c.angle, c.angle, 2)
	}
}

func TestPerspectiveMovesCornersWithoutFolding(t *testing.T) {
	const draws = 5000
	rng := rand.New(rand.NewPCG(1, 0))
	var sum, squares float64
	for range draws {
		m := perspective(rng)
		x, _ := m.Apply(14, 14)
		sum, squares = sum+x, squares+x*x
		for _, c := range [][2]float64{{-14, -14}, {14, -14}, {14, 14}, {-14, 14}} {
			require.Positive(t, (m[2][0]*c[0]+m[2][1]*c[1]+m[2][2])/m[2][2], "the horizon crosses the picture")
		}
	}
	mean := sum / draws
	assert.InDelta(t, 14*0.875, mean, 0.4)
	assert.InDelta(t, 5.1, math.Sqrt(squares/draws-mean*mean), 0.3)
}

func TestMildPerspectiveMovesCornersFivePixels(t *testing.T) {
	const draws = 5000
	rng, replay := rand.New(rand.NewPCG(1, 0)), rand.NewPCG(1, 0)
	var squares float64
	for range draws {
		replay.Seed(rng.Uint64(), 0)
		same := *replay
		s := uniform(rand.New(&same), 0.75, 1)
		x, y := mildPerspective(rand.New(replay)).Apply(14/s, 14/s) // the canvas's corner
		squares += (x-14)*(x-14) + (y-14)*(y-14)
	}
	assert.InDelta(t, 5, math.Sqrt(squares/draws), 0.2)
}

func TestClutterIsSixPiecesOfSixBySix(t *testing.T) {
	data, err := idx.LoadDir(idxtest.Folder(t, 2, 28, 2, func(label, x, y int) bool { return label+x+y > 0 }))
	require.NoError(t, err)
	away := task(t, "cluttered")
	away.move = func(*rand.Rand) transform.Matrix2D { return transform.Shift2D(100, 0) }
	stream, image, most := away.Fixed(data.Test), make([]float32, 60*60), 0.0
	for range 20 {
		require.NoError(t, stream.Next(image, []int{0}))
		mass, _, _, _ := pose(image, 60)
		most = max(most, mass)
		assert.LessOrEqual(t, slices.Max(image), float32(1))
	}
	assert.InDelta(t, 6*36, most, 1e-3)
}

func TestStreamsAreSeededAndVisitEveryPicture(t *testing.T) {
	set, rts := bars(t, 28), task(t, "RTS")
	take := func(s *Stream) ([]float32, []int) {
		images, labels := make([]float32, 10*42*42), make([]int, 10)
		require.NoError(t, s.Next(images, labels))
		return images, labels
	}
	fixed, inOrder := take(rts.Fixed(set))
	again, _ := take(rts.Fixed(set))
	assert.Equal(t, fixed, again)
	assert.Equal(t, set.Labels, inOrder)

	stream := rts.Shuffled(set, 1)
	_, first := take(stream)
	_, second := take(stream)
	_, other := take(rts.Shuffled(set, 2))
	assert.ElementsMatch(t, set.Labels, second)
	assert.NotEqual(t, first, second)
	assert.NotEqual(t, first, other)
}

func TestElasticMovesControlsByTheNoise(t *testing.T) {
	const draws, side = 2000, 56
	stream, image := task(t, "E").Shuffled(bars(t, side), 1), make([]float32, side*side)
	stream.task.move = func(*rand.Rand) transform.Matrix2D { return transform.Scale2D(1, 1) }
	var squares, masses float64
	for range draws {
		require.NoError(t, stream.Next(image, []int{0}))
		mass, _, _, _ := pose(image, side)
		moved := float64(stream.bender.grid.Data[2*(18*side+37)]) - 37 // the pixel on a control of the second row
		squares, masses = squares+moved*moved, masses+mass
	}
	assert.InDelta(t, 2*1.5, math.Sqrt(squares/draws), 0.15)
	assert.InEpsilon(t, side*side/14, masses/draws, 0.1)
}
