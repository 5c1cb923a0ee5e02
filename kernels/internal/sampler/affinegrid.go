package sampler

import "github.com/gorgonia-spatial/spatial/internal/check"

// AffineGrid writes the grid that theta gives.
func AffineGrid[T Float](grid, theta View[T], sizes check.Sizes, s Options) {
	// In float64, so that a float32 grid ends on -1 and 1 exactly.
	guide, out, tiles := gridMaker[float64](theta, View[T]{}, sizes, s), gridOf[float64](grid), newTiling(sizes.Out)
	work(threadsFor(sizes, Options{Threads: s.Threads}), sizes.Batch*tiles.perItem, func(w *worker[float64], job int) {
		at := tiles.span(job)
		guide.writePositions(w, at, point{})
		out.store(w.position[:sizes.Rank], at, 0)
	})
}

// gridMaker returns a guide whose positions stay in the caller's coordinates.
func gridMaker[T, G Float](theta, dTheta View[G], sizes check.Sizes, s Options) *mapGuide[T] {
	return &mapGuide[T]{transforms: newThetas(theta, dTheta, sizes, pixelFrames, s.outputFrames(sizes.Out)), Sizes: sizes}
}

// AffineGridGrad writes theta's gradient.
func AffineGridGrad[T Float](dTheta, dGrid, theta View[T], sizes check.Sizes, s Options) {
	if dTheta.absent() {
		return
	}
	guide, gradients := gridMaker[T](theta, dTheta, sizes, s), gridOf[T](dGrid)
	guide.reduce(dTheta.Shape[0], threadsFor(sizes, Options{Threads: s.Threads}), func(d *pixelMap, w *worker[T], at span) {
		gradients.load(w.d[:sizes.Rank], at, 0)
		guide.accumulate(d, w, at, point{})
	})
}
