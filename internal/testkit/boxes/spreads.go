// Package boxes makes seeded inputs for the tests and benchmarks of every NMS
// back end.
package boxes

import (
	"math"
	"math/rand/v2"

	"github.com/gorgonia-spatial/spatial/kernels"
)

// A Spread is a way to lay out boxes. Where a spread has a density, the field
// grows with the number of boxes so that the density stays the same.
type Spread struct {
	Name string
	// layout returns the function that gives box i of n.
	layout func(rng *rand.Rand, n int) func(i int) box
}

// box is a centre and a size.
type box struct{ x, y, w, h float64 }

const members = 20 // of a cluster

// Clusters has 20 jittered boxes round each object, as a detector gives them.
var Clusters = Spread{"clusters", clusters}

// Alike has all its boxes jittered round one object.
var Alike = Spread{"alike", alike}

// Corners has both corners of each box anywhere in one picture, so most are large and overlap.
var Corners = Spread{"corners", corners}

// Spreads is [Clusters] and the layouts that defeat one spatial index or another.
var Spreads = []Spread{
	Clusters,
	Alike,
	{"identical", identical},
	{"apart", apart},
	{"crowded", crowded},
	{"sizes", sizes},
	{"outlier", outlier},
	{"slivers", slivers},
	{"nested", nested},
	{"lattice", lattice},
	Corners,
}

// A Set is the input of one suppression.
type Set[T kernels.Float] struct {
	Boxes   []T
	Scores  []T
	Classes []int
}

// Options are the choices of [Generate] other than the spread.
type Options struct {
	Seed    uint64
	Format  kernels.BoxFormat
	Classes int // labels are drawn from 0 to Classes-1; 0 leaves them nil
	Levels  int // scores take only this many values, so that they tie; 0 for any
}

// Generate returns n boxes in shuffled order, with scores from 0 to 1.
func Generate[T kernels.Float](spread Spread, n int, o Options) Set[T] {
	rng := rand.New(rand.NewPCG(o.Seed, uint64(n)))
	set := Set[T]{Boxes: make([]T, 0, 4*n), Scores: make([]T, n)}
	at := spread.layout(rng, n)
	in := formatter(o, n)
	for _, i := range rng.Perm(n) {
		for _, v := range in(i, at(i)) {
			set.Boxes = append(set.Boxes, T(v))
		}
	}
	for i := range set.Scores {
		set.Scores[i] = T(rng.Float64())
		if o.Levels > 0 {
			set.Scores[i] = T(rng.IntN(o.Levels)) / T(o.Levels)
		}
		if o.Classes > 0 {
			set.Classes = append(set.Classes, rng.IntN(o.Classes))
		}
	}
	return set
}

// formatter returns the function that gives the numbers of box i of n. Each run of 20 boxes
// has much the same angle, or depth. With an odd seed those are round, so that many are equal.
func formatter(o Options, n int) func(i int, b box) []float64 {
	rng := rand.New(rand.NewPCG(o.Seed, 1))
	runs := make([]float64, n/members+1)
	for i := range runs {
		runs[i] = between(rng, -180, 180)
	}
	return func(i int, b box) []float64 {
		left, top, extra := b.x-b.w/2, b.y-b.h/2, runs[i/members]+4*rng.NormFloat64()
		if o.Seed%2 == 1 {
			extra = 45 * math.Round(extra/45)
		}
		return [...][]float64{
			kernels.XYXY:    {left, top, left + b.w, top + b.h},
			kernels.XYWH:    {left, top, b.w, b.h},
			kernels.CXCYWH:  {b.x, b.y, b.w, b.h},
			kernels.CXCYWHA: {b.x, b.y, b.w, b.h, extra},
			kernels.XYZXYZ:  {left, top, extra / 3, left + b.w, top + b.h, extra/3 + b.w},
		}[o.Format]
	}
}

// jitter moves and resizes b by about a tenth of its size.
func (b box) jitter(rng *rand.Rand) box {
	noise := func() float64 { return 0.1 * rng.NormFloat64() }
	return box{b.x + b.w*noise(), b.y + b.h*noise(), b.w * math.Exp(noise()), b.h * math.Exp(noise())}
}

func between(rng *rand.Rand, lo, hi float64) float64 { return lo + (hi-lo)*rng.Float64() }

// object is 20 to 120 wide and high, anywhere in a square field.
func object(rng *rand.Rand, side float64) box {
	return box{between(rng, 0, side), between(rng, 0, side), between(rng, 20, 120), between(rng, 20, 120)}
}

func clusters(rng *rand.Rand, n int) func(int) box {
	objects := make([]box, n/members+1)
	for i := range objects {
		objects[i] = object(rng, 140*math.Sqrt(float64(len(objects))))
	}
	return func(i int) box { return objects[i/members].jitter(rng) }
}

func alike(rng *rand.Rand, _ int) func(int) box {
	return func(int) box { return box{300, 200, 100, 80}.jitter(rng) }
}

func identical(*rand.Rand, int) func(int) box {
	return func(int) box { return box{300, 200, 100, 80} }
}

func apart(rng *rand.Rand, n int) func(int) box {
	columns := int(math.Sqrt(float64(n))) + 1
	return func(i int) box {
		return box{float64(i % columns * 20), float64(i / columns * 20), between(rng, 5, 19), between(rng, 5, 19)}
	}
}

// crowded puts any number of unrelated boxes in one picture.
func crowded(rng *rand.Rand, _ int) func(int) box {
	return func(int) box { return object(rng, 640) }
}

func corners(rng *rand.Rand, _ int) func(int) box {
	return func(int) box {
		x1, y1, x2, y2 := between(rng, 0, 1000), between(rng, 0, 1000), between(rng, 0, 1000), between(rng, 0, 1000)
		return box{(x1 + x2) / 2, (y1 + y2) / 2, math.Abs(x2 - x1), math.Abs(y2 - y1)}
	}
}

// sizes ranges from a hundredth of a unit to the whole field.
func sizes(rng *rand.Rand, n int) func(int) box {
	side := 30 * math.Sqrt(float64(n))
	return func(int) box {
		size := math.Exp(between(rng, math.Log(0.01), math.Log(side)))
		return box{between(rng, 0, side), between(rng, 0, side), size, size * between(rng, 0.5, 2)}
	}
}

// outlier adds to clusters one box that is far away and one that covers everything.
func outlier(rng *rand.Rand, n int) func(int) box {
	rest := clusters(rng, n)
	return func(i int) box {
		switch i {
		case 0:
			return box{1e9, -1e9, 1e3, 1e3}
		case 1:
			return box{0, 0, 1e8, 1e8}
		}
		return rest(i)
	}
}

// slivers are long thin boxes, half of them lying and half standing.
func slivers(rng *rand.Rand, n int) func(int) box {
	side := 30 * math.Sqrt(float64(n))
	return func(i int) box {
		b := box{between(rng, 0, side), between(rng, 0, side), between(rng, side/4, side), between(rng, 1, 3)}
		if i%2 == 1 {
			b.w, b.h = b.h, b.w
		}
		return b
	}
}

// nested boxes share a centre and range over ten orders of magnitude.
func nested(rng *rand.Rand, _ int) func(int) box {
	return func(int) box {
		size := math.Pow(10, between(rng, -5, 5))
		return box{0, 0, size, size * between(rng, 0.8, 1.25)}
	}
}

// lattice has small whole corners in either order. Many boxes touch or have no
// area, and many IoUs are exactly 1/4, 1/3 or 1/2.
func lattice(rng *rand.Rand, n int) func(int) box {
	side := int(math.Sqrt(float64(n)))/2 + 1
	return func(int) box {
		w, h := float64(rng.IntN(9)-4), float64(rng.IntN(9)-4)
		return box{float64(rng.IntN(side)) + w/2, float64(rng.IntN(side)) + h/2, w, h}
	}
}
