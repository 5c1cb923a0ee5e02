package nms

import "unsafe"

// loops are the inner loops for one type. Each is defined by the Go function of
// its name, and may be replaced by a twin in assembly that gives the same results.
//
// In them, a conversion T(x) round a product stops the compiler from fusing it
// with an addition, which would change an IoU on some processors.
type loops[T Float] struct {
	SelectScores func(items []item, scores []T, first int32, lowest T) (n int, ones, zeros uint32)
	CountDigits  func(counts []uint32, items []item, shift int)
	MoveItems    func(to, from []item, starts []uint32, shift int)

	PackBoxes   func(nodes []node[T], boxes []T, items []item, format *Format[T]) bool
	SpanBoxes   func(span *[2][4]T, nodes []node[T])
	LocateBoxes func(items []item, nodes []node[T], grid *[3][4]T)

	EncloseNodes func(parent *node[T], children []node[T])
	FirstLive    func(batch, ranked []item, live []uint16) (n, seen int)
	CompareNodes func(hits []uint16, visits []uint32, nodes []node[T], live []uint16, probes *node[T], iou T)
	ExpandVisits func(next, visits []uint32, hits []uint16) int

	OverlapBlocks func(quotients []T, hits []uint16, blocks []block[T], probe *solid[T], limit T)
	Gaussians     func(values []float64, sigma float64)
	RaiseMaxima   func(maxima, values []T, pitch int)
	RowMaxima     func(maxima, values []T, pitch, width int)
}

// The loops in use.
var single, double = portableLoops[float32](), portableLoops[float64]()

func portableLoops[T Float]() *loops[T] {
	return &loops[T]{
		selectScores[T], countDigits, moveItems,
		packBoxes[T], spanBoxes[T], locateBoxes[T],
		encloseNodes[T], firstLive, compareNodes[T], expandVisits,
		overlapBlocks[T], gaussians, raiseMaxima[T], rowMaxima[T],
	}
}

func isSingle[T Float]() bool { return unsafe.Sizeof(T(0)) == 4 }

func loopsOf[T Float]() *loops[T] { return byType[T, any](single, double).(*loops[T]) }

func byType[T Float, E any](for32, for64 E) E {
	if isSingle[T]() {
		return for32
	}
	return for64
}
