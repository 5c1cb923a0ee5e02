package ref

import (
	"cmp"
	"math"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// GridSampleGradGrad is the reference for the samplers' second derivatives, which grad.Of builds.
//
// [GridSampleGrad] gives the grid's gradient from src, grid and dDst. Given ddGrid, the gradient
// of that gradient, this writes those of the three in dSrc, dGrid and dDDst, unless they are zero Views.
func GridSampleGradGrad[T kernels.Float](dSrc, dGrid, dDDst, ddGrid, dDst, src, grid kernels.View[T], s kernels.Sampling) error {
	c := gridCall("GridSampleGradGrad", grid, s)
	sizes, err := check.SampleGrad(c.kind, describe("dSrc", dSrc), describe("dGrid", dGrid), describe("dDst", dDst), describe("src", src), describe("grid", grid))
	if wanted(dDDst) && err == nil {
		_, err = check.Sample(c.kind, describe("dDDst", dDDst), describe("src", src), describe("grid", grid))
	}
	_, errAlong := check.SampleGrad(c.kind, describe("dSrc", dSrc), describe("dGrid", dGrid), describe("dDst", dDst), describe("src", src), describe("ddGrid", ddGrid))
	if err := c.validate(sizes, cmp.Or(err, errAlong)); err != nil {
		return err
	}
	sums := [...]*array[float64]{newSum(src.Shape), newSum(grid.Shape), newSum(dDst.Shape)}
	r, along := sampler[T]{sizes, open(src), c.guide(sizes), s, s.Fills.Values()}, gridGuide[T]{grid: open(ddGrid), rank: sizes.Rank}
	for n := range r.Batch {
		for p := range pixels(r.Out) {
			r.secondOrder(sums, open(dDst), n, p, along.coordinates(n, centre(p)))
		}
	}
	for i, view := range []kernels.View[T]{dSrc, dGrid, dDDst} {
		if wanted(view) {
			store(view, sums[i])
		}
	}
	return nil
}

// secondOrder adds one pixel's terms to the gradients of the source, the grid and dDst. They are
// those of dDst times the slope of the pixel along v.
func (r sampler[S]) secondOrder(sums [3]*array[float64], dDst *array[S], n int, p index, v point) {
	position, scale := positionOf(r.guide, n, centre(p), r.Sizes, r.s)
	var axes [3][]axisTap
	count := index{1, 1, 1}
	for axis := range r.Rank {
		axes[axis] = axisTaps(position[axis], r.In[axis], r.s)
		count[axis] = len(axes[axis])
	}
	var gradient point
	if count[0]*count[1]*count[2] == 0 {
		gradient = point{math.NaN(), math.NaN(), math.NaN()}
		for c := range r.Channels {
			sums[2].set(sums[2].pixel(n, c, p), math.NaN())
		}
	}
	for k := range pixels(count) {
		t := tap{inside: true}
		for axis := range r.Rank {
			t.pixel[axis] = axes[axis][k[axis]].index
			t.inside = t.inside && t.pixel[axis] != outside
		}
		// along returns the slope along v of the tap's weight, after order[axis] other derivatives.
		along := func(order index) (sum float64) {
			for a := range r.Rank {
				term, order := v[a], order
				order[a]++
				for axis := range r.Rank {
					w := axes[axis][k[axis]]
					term *= [...]float64{w.weight, w.slope * scale[axis], w.curvature * scale[axis] * scale[axis]}[order[axis]]
				}
				sum += term
			}
			return sum
		}
		for c := range r.Channels {
			g, value := dDst.get(dDst.pixel(n, c, p)), r.value(n, c, t)
			if t.inside {
				sums[0].data[sums[0].pixel(n, c, t.pixel)] += times(along(index{}), g)
			}
			for axis := range r.Rank {
				var order index
				order[axis] = 1
				gradient[axis] += times(along(order), g*value)
			}
			sums[2].data[sums[2].pixel(n, c, p)] += times(along(index{}), value)
		}
	}
	r.guide.backward(sums[1], n, centre(p), gradient)
}
