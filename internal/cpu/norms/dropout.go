package norms

import (
	"math"

	"github.com/gorgonia-spatial/spatial/internal/parallel"
	"github.com/gorgonia-spatial/spatial/internal/simd/lane"
)

// A Dropout multiplies an element by 0 if its 24 random bits are below Threshold, and else by Factor.
//
// The bits are a hash of a key and of the element's place, so they are the same on every back end, and the
// gradient draws them again. Each stretch of the array gets a seed by SplitMix64, and two rounds of
// multiplying and shifting mix that with the place in the stretch.
type Dropout struct {
	Threshold int
	Factor    float64
}

const (
	randomBits = 24 // which a float32 holds exactly
	stretch    = 1 << 12
)

// places spreads each place in a stretch over 32 bits.
var places = func() (all [stretch]int32) {
	for i := range all {
		all[i] = int32(i) * 0x61c88647
	}
	return all
}()

// NewDropout takes the chance to drop, from 0 to 1.
func NewDropout(chance float64) Dropout {
	if chance == 1 {
		return Dropout{Threshold: 1 << randomBits}
	}
	return Dropout{int(math.Round(chance * (1 << randomBits))), 1 / (1 - chance)}
}

// Drop sets y to x after a dropout.
func Drop[T float](d Dropout, y, x []T, key uint64) {
	parallel.InPieces(len(y), stretch, 0.5, func(from, to int) {
		seed := key + uint64(from/stretch)*0x9e3779b97f4a7c15
		seed = (seed ^ seed>>30) * 0xbf58476d1ce4e5b9
		seed = (seed ^ seed>>27) * 0x94d049bb133111eb
		seed ^= seed >> 31
		loopsOf[T]().DropStretch(y[from:to], x[from:], places[:], int(int32(seed)), int(int32(seed>>32)), T(d.Threshold), T(d.Factor))
	})
}

// dropStretch is Drop under one seed.
//
//simd:translate
func dropStretch[T float](y, x []T, places []int32, low, high int, threshold, factor T) {
	for i := range y {
		h := places[i] + int32(low)
		h = (h^lane.Top(h, 16))*0x21f0aaad + int32(high)
		h = (h ^ lane.Top(h, 17)) * 0x735a2d97
		y[i] = x[i] * lane.Choose(T(lane.Top(h, randomBits)) < threshold, 0, factor)
	}
}
