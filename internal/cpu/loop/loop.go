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
type Element interface{ uint8 | float32 | float64 }

// A Row holds one value for each position of a span.
type Row[T any] = [Pitch]T

// A Set is one implementation of the loops. Each field is documented at the
// function of the same name.
type Set[T Float] struct {
	Ramp       func(dst []T, height, width int, origin, dx, dy T)
	Scale      func(x []T, before, factor, after T)
	Add        func(dst, x []T)
	Divide     func(dst, x []T)
	Multiply   func(dst, weight, x []T)
	AddProduct func(dst, weight, x []T)
	Bounds     func(x []T) (low, high T)
	Moments    func(x, u, v []T) (sum, sumU, sumV T)

	Clamp   func(x, slope []T, last T)
	Reflect func(x, slope []T, last, mirror, period T)
	Wrap    func(x []T, period T)

	WeighNearest, WeighLinear, WeighCubic func(x []T, pixel, weight, slope []Row[T])

	Admit       func(offset []int, pixel, weight, slope []T, first, last T, stride int)
	AddOffsets  func(dst, a, b []int)
	Gather      func(dst, src []T, offset []int, weight []T, ahead int)
	GatherBytes func(dst []T, src []uint8, offset []int, weight []T, ahead int)
	Scatter     func(g, dst []T, offset []int, weight []T, ahead int)

	RoundHalfUp   func(x []T)
	LocatePoints  func(x []T, offset []int32, weight []T, first, last T, stride int)
	Pick          func(dst, src []T, offset []int32, weight []T, ahead int)
	PickBytes     func(dst []T, src []uint8, offset []int32, weight []T, ahead int)
	ScatterPoints func(g, dst []T, offset []int32, weight []T, ahead int)

	PairTaps    func(offset []int32, pixel, in, out []Row[T], first, last T, stride int)
	LocateCells func(x []T, offset []int32, weight []Row[T], first, last T, stride int)
	CellSlopes  func(x []T, slope []Row[T], last T)

	LocateInnerSquares, LocateInnerCubes func(offset []int32, position, weight []Row[T], right, down, back int)
	BlendSquares, BlendCubes             func(dst, src []T, offset []int32, weight []Row[T], down, back, ahead, line int) (nan bool)
	SlopeSquares, SlopeCubes             func(g, src []T, offset []int32, weight, slope, d []Row[T], down, back, ahead, line int)
	ScatterSquares, ScatterCubes         func(g, dst []T, offset []int32, shares []T, down, back, ahead int)

	BlendInterleaved func(offset []int32, dst []Row[T], src []T, weight []Row[T], right, down, ahead, line int) (nan bool)
	SlopeInterleaved func(offset []int32, g []Row[T], src []T, weight, slope, d []Row[T], right, down, ahead int)
	BlendBytes       func(offset []int32, dst []Row[T], src []uint8, weight []Row[T], right, down, ahead, line int)

	Load       func(dst []Row[T], src []T, height, width, down, ahead int)
	Store      func(dst []T, src []Row[T], height, width, down, ahead int)
	StoreBytes func(dst []uint8, src []Row[T], height, width, down, ahead int)
	Stream     func(dst, src []T, height, width, down int)
	Fence      func()

	LocateRamps func(offset []int32, weight []Row[T], stray []uint8, s Source[T], ramp [2][3]T, height, width int, inner bool) (strays, reaches bool)
	LocateGrid  func(offset []int32, weight []Row[T], stray []uint8, s Source[T], grid []T, scale [2][3]T, height, width, down, ahead int) (strays, reaches bool)
	LocateRows  func(offset []int32, weight []Row[T], stray []uint8, s Source[T], position []Row[T], width int) (strays, reaches bool)
	CopyFloats  func(dst, src, fill []T, offset, next []int32, c Canvas)
	CopyBytes   func(dst, src, fill []uint8, offset, next []int32, c Canvas)
	DrawFloats  func(dst, src []T, offset, next []int32, weight []Row[T], c Canvas) (nan bool)

	DrawBytes, DrawCubicBytes func(dst, src []uint8, offset, next []int32, weight []Row[T], c Canvas)

	Bundle, Unbundle, Drain func(box, pixels []T, at Rectangle)

	BlendBundles   func(offset []int32, dst, box, shares []T, origin, down int) (nan bool)
	ScatterBundles func(offset []int32, g, box, shares []T, origin, down int)
	DotBundles     func(offset []int32, g, box, dots []T, origin, down int)
}

// Portable returns the loops in Go.
func Portable[T Float]() *Set[T] {
	return &Set[T]{
		Ramp: ramp[T], Scale: scale[T], Add: add[T], Divide: divide[T], Multiply: multiply[T],
		AddProduct: addProduct[T], Bounds: bounds[T], Moments: moments[T],
		Clamp: clamp[T], Reflect: reflect[T], Wrap: wrap[T],
		WeighNearest: weighNearest[T], WeighLinear: weighLinear[T], WeighCubic: weighCubic[T],
		Admit: admit[T], AddOffsets: addOffsets, Gather: gather[T], GatherBytes: gatherBytes[T], Scatter: scatter[T],
		RoundHalfUp: roundHalfUp[T], LocatePoints: locatePoints[T], Pick: pick[T], PickBytes: pickBytes[T], ScatterPoints: scatterPoints[T],
		LocateCells: locateCells[T], CellSlopes: cellSlopes[T], PairTaps: pairTaps[T],
		LocateInnerSquares: locateInnerSquares[T], LocateInnerCubes: locateInnerCubes[T],
		BlendSquares: blendSquares[T], BlendCubes: blendCubes[T], BlendInterleaved: blendInterleaved[T], BlendBytes: blendBytes[T],
		SlopeSquares: slopeSquares[T], SlopeCubes: slopeCubes[T], SlopeInterleaved: slopeInterleaved[T],
		ScatterSquares: scatterSquares[T], ScatterCubes: scatterCubes[T],
		Load: load[T], Stream: stream[T], Fence: fence, Store: store[T], StoreBytes: storeBytes[T],
		LocateRamps: locateRamps[T], LocateGrid: locateGrid[T], LocateRows: locateRows[T],
		CopyFloats: copyFloats[T], CopyBytes: copyBytes, DrawFloats: drawFloats[T], DrawBytes: drawBytes[T], DrawCubicBytes: drawCubicBytes[T],
		Bundle: bundle[T], Drain: drain[T], Unbundle: unbundle[T],
		BlendBundles: blendBundles[T], ScatterBundles: scatterBundles[T], DotBundles: dotBundles[T],
	}
}

// The loops in use. A generated table replaces those that have a twin for this CPU.
var single, double = Portable[float32](), Portable[float64]()

// HasAssembly reports whether this CPU has better loops than the portable ones.
var HasAssembly bool

// withTwins is the Set that the generated tables write to.
var withTwins = single

// Fuses reports whether s has twins for the loops on blocks and on bundles, as only
// float32 does. Those in Go define them, and are not written for speed.
func (s *Set[T]) Fuses() bool {
	return HasAssembly && any(s) == any(withTwins)
}

// Best returns the fastest loops that this CPU runs.
func Best[T Float]() *Set[T] {
	if set, ok := any(single).(*Set[T]); ok {
		return set
	}
	return any(double).(*Set[T])
}

// UsePortable makes Best return the Go loops until restore is called. It is
// for tests and benchmarks, and must not race with a kernel.
func UsePortable() (restore func()) {
	oldSingle, oldDouble := single, double
	single, double = Portable[float32](), Portable[float64]()
	return func() { single, double = oldSingle, oldDouble }
}
