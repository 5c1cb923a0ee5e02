package sampler

// A Guide tells a sampler where to read. Each kind has a file of its own, with a
// function that returns one.
type Guide struct {
	// These open the guide for each type that a call may compute in.
	single func(Call) guide[float32]
	double func(Call) guide[float64]

	items          []int // the source item that each output item reads: see sources
	needsDouble    bool  // float32 would lose digits of its positions
	joinsItems     bool  // a span may run across output items that read one source item
	holdsPositions bool  // in Pixels, its numbers are the positions
}

// A guide is a Guide that is open for one call.
type guide[T Float] interface {
	// Subsamples says how each pixel of an item is sampled.
	Subsamples(w *worker[T], item int) *subsamples
	// WritePositions sets w.position for the samples of w.lattice.
	WritePositions(w *worker[T])
	// Backward writes the guide's own gradient, if that is wanted.
	Backward(p backwardPass[T])
}

// A backwardPass gives a guide the gradients of its positions.
type backwardPass[T Float] interface {
	// Locate finds and pads the positions of w.lattice.
	Locate(w *worker[T])
	// Slopes sets w.d to the gradient of the located positions, as they serve an
	// output item.
	Slopes(w *worker[T], item int)
	// EachSpan locates one sample a pixel in every span of the first items, in
	// parallel, and visits each span once.
	EachSpan(items int, visit func(*worker[T]))
}

func openGuide[T Float](g Guide, c Call) guide[T] {
	if isSingle[T]() {
		return any(g.single(c)).(guide[T])
	}
	return any(g.double(c)).(guide[T])
}

// sources say which source item each output item reads.
type sources struct {
	count int
	items []int // if nil, each reads its own, or the only one
}

// noSource stands in sources for an output item that is all zeros.
const noSource = -1

// of returns the source of an output item.
func (s *sources) of(item int) int {
	switch {
	case s.items != nil:
		return s.items[item]
	case s.count == 1:
		return 0
	}
	return item
}

// eachSpan visits, in order, the numbers of the spans that read a source item.
func (s *sources) eachSpan(t *tiling, source int, visit func(number int)) {
	first, end := 0, t.count[itemAxis]
	if s.items == nil && s.count > 1 {
		first, end = source, min(source+1, end)
	}
	for k := first; k < end; k++ {
		if s.of(k*t.whole[itemAxis]) != source {
			continue
		}
		for number := range t.perItem {
			visit(k*t.perItem + number)
		}
	}
}
