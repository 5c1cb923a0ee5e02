package sampler

// AffineGrid writes the grid that theta gives.
func AffineGrid[T Float](grid, theta View[T], c Call) {
	// In float64, so that a float32 grid ends on -1 and 1 exactly.
	writeGrid(grid, gridMaker[float64](theta, View[T]{}, c))
}

// WarpPositions writes the positions that theta's gradient is taken at.
func WarpPositions[T Float](grid, theta View[T], c Call) {
	c.Antialias = false
	if thetas := newThetas(theta, View[T]{}, c, framesOf(c.In, c.Frame)); c.NeedsDouble() {
		writeGrid(grid, &mapGuide[float64]{thetas, c})
	} else {
		writeGrid(grid, &mapGuide[T]{thetas, c})
	}
}

func writeGrid[G, T Float](grid View[G], guide *mapGuide[T]) {
	c := guide.Call
	out, tiles := gridOf[T](grid), newTiling(c.Out, c.Batch, false)
	work(guide.threads(), tiles.spans(), func(w *worker[T], job int) {
		w.lattice.setCentres(tiles.span(job))
		guide.WritePositions(w)
		out.store(w.position[:c.Rank], w.lattice.at, 0)
	})
}

// AffineGridGrad writes theta's gradient. Only a homography's needs theta itself.
func AffineGridGrad[T Float](dTheta, dGrid, theta View[T], c Call) {
	if dTheta.absent() {
		return
	}
	guide, gradients := gridMaker[T](theta, dTheta, c), gridOf[T](dGrid)
	guide.reduce(func(d *matrix, w *worker[T], at span) {
		w.lattice.setCentres(at)
		gradients.load(w.d[:c.Rank], at, 0)
		guide.accumulate(d, w)
	})
}

// gridMaker returns a guide whose positions stay in the caller's coordinates.
func gridMaker[T, G Float](theta, dTheta View[G], c Call) *mapGuide[T] {
	c.Options = Options{Units: c.Units, Threads: c.Threads}
	return &mapGuide[T]{newThetas(theta, dTheta, c, pixelFrames), c}
}
