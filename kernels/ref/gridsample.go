package ref

import (
	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// GridSample is the reference for [kernels.GridSample].
func GridSample[D, S kernels.Element, T kernels.Float](dst kernels.View[D], src kernels.View[S], grid kernels.View[T], s kernels.Sampling) error {
	return sample(dst, src, gridCall("GridSample", grid, s))
}

// GridSampleGrad is the reference for [kernels.GridSampleGrad].
func GridSampleGrad[T kernels.Float](dSrc, dGrid, dDst, src, grid kernels.View[T], s kernels.Sampling) error {
	return sampleGrad(dSrc, dGrid, dDst, src, gridCall("GridSampleGrad", grid, s))
}

func gridCall[T kernels.Float](op string, grid kernels.View[T], s kernels.Sampling) call[T] {
	return call[T]{op, check.Grid, grid, s, nil, func(sizes check.Sizes) guide { return gridGuide[T]{grid: open(grid), rank: sizes.Rank} }}
}

// gridGuide looks coordinates up.
type gridGuide[T kernels.Float] struct {
	ownItem
	grid *array[T]
	rank int
}

func (g gridGuide[T]) coordinates(n int, p point) (q point) {
	for axis := range g.rank {
		q[axis] = g.grid.get(g.grid.coordinate(n, pixelAt(p), axis))
	}
	return q
}

func (g gridGuide[T]) backward(sum *array[float64], n int, p, gradient point) {
	for axis := range g.rank {
		sum.data[sum.coordinate(n, pixelAt(p), axis)] += gradient[axis]
	}
}

func (gridGuide[T]) samples(int) samples { return oneSample }
