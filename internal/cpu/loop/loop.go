// Package loop holds the inner loops of the samplers. Each is a short Go
// function, which is the portable path, and may have a twin in assembly, as
// package simd describes.
//
// The loops check nothing. Unless one says otherwise, it runs over the length
// of its first plain slice, which is a multiple of [Lanes] and not 0.
//
// Two arguments serve the cache and change no result. ahead is the distance, in
// elements, from what a loop touches to what will be wanted soon, and the twin
// prefetches that. line, unless 0, is a multiple of Lanes that divides the length:
// the twin takes the positions as lines that long, and goes down their columns.
package loop

import "github.com/gorgonia-spatial/spatial/internal/element"

const (
	// Lanes is the number of values to which rows are padded.
	Lanes = 8
	// Span is the greatest number of positions handled at once.
	Span = 1024
	// Pitch is the length of a Row. The excess over Span absorbs overruns and
	// keeps rows out of each other's cache sets.
	Pitch = 1040
	// Group is the greatest number of channels loaded or stored at once.
	Group = 4
)

// Float is a type to compute in.
type Float interface{ float32 | float64 }

// Element is a type that pixels are stored in.
type Element = element.Type

// A Row holds one value for each position of a span.
type Row[T any] = [Pitch]T

// A Set is one implementation of the loops. Each field is documented at the function of its name.
type Set[T Float] = loops[T]

// HasAssembly reports whether this CPU has better loops than the portable ones.
var HasAssembly bool

// Fuses reports whether s has twins for the loops on blocks and on bundles, as only
// float32 does. Those in Go define them, and are not written for speed.
func (s *loops[T]) Fuses() bool { return any(s) == any(single) && single != singles[0] }

// Best returns the fastest loops that this CPU runs.
func Best[T Float]() *Set[T] { return loopsOf[T]() }

// UsePortable makes Best return the Go loops until restore is called. It is
// for tests and benchmarks, and must not race with a kernel.
func UsePortable() (restore func()) {
	oldSingle, oldDouble := single, double
	single, double = singles[0], doubles[0]
	return func() { single, double = oldSingle, oldDouble }
}
