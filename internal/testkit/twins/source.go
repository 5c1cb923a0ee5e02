package twins

import (
	"math"
	"math/rand/v2"

	"github.com/gorgonia-spatial/spatial/internal/testkit/guard"
)

// A Source draws the arguments of one call. Each of its slices touches a protected page.
type Source struct {
	*rand.Rand
	// Coarse says that floats are eighths. They hit ties and edges, and round in no
	// short formula, so a twin must then be exact.
	Coarse bool

	test guard.Test
	side guard.Side
}

func newSource(t guard.Test, seed uint64) *Source {
	return &Source{rand.New(rand.NewPCG(seed, 0)), seed%4 < 2, t, seed%2 == 0}
}

type float interface{ float32 | float64 }

// Zeros returns n zeros.
func Zeros[E any](s *Source, n int) []E { return guard.Zeros[E](s.test, n, s.side) }

// Slice returns n given values.
func Slice[E any](s *Source, n int, value func(i int) E) []E {
	values := Zeros[E](s, n)
	for i := range values {
		values[i] = value(i)
	}
	return values
}

// Float draws a number from low, which is an eighth, up to high.
func Float[T float](s *Source, low, high float64) T {
	x := low + (high-low)*s.Float64()
	if s.Coarse {
		x = math.Floor(8*x) / 8
	}
	return T(x)
}

// Floats is n times Float.
func Floats[T float](s *Source, n int, low, high float64) []T {
	return Slice(s, n, func(int) T { return Float[T](s, low, high) })
}

var odd = []float64{math.NaN(), math.Inf(1), math.Inf(-1), 0, math.Copysign(0, -1)}

// Spoil overwrites a few of the values with NaN, infinities and zeros.
func Spoil[T float](s *Source, values []T) []T {
	for range min(len(values), s.IntN(6)) {
		values[s.IntN(len(values))] = T(odd[s.IntN(len(odd))])
	}
	return values
}

// Offsets draws n numbers below a limit. Two of them are the least and the greatest.
func Offsets[E int | int32 | uint32](s *Source, n, limit int) []E {
	offsets := Slice(s, n, func(int) E { return E(s.IntN(limit)) })
	at := s.IntN(n)
	offsets[at], offsets[(at+1)%n] = 0, E(limit-1)
	return offsets
}
