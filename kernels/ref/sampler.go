package ref

import (
	"math"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// A sampler reads a source where a guide says.
type sampler[S kernels.Element] struct {
	check.Sizes
	src   *array[S]
	guide guide
	s     kernels.Sampling
	fills []float64
}

func (r sampler[S]) value(n, c int, t tap) float64 {
	switch {
	case t.inside:
		return r.src.get(r.src.pixel(n, c, t.pixel))
	case r.fills != nil:
		return r.fills[c]
	}
	return r.s.Fill
}

func forward[D, S kernels.Element](dst *array[D], r sampler[S]) {
	for n := range r.Batch {
		source, samples := r.guide.source(n), r.guide.samples(n)
		for p := range pixels(r.Out) {
			sums, picked := make([]float64, r.Channels), tap{}
			for at, weight := range samples.of(p) {
				if source < 0 {
					break
				}
				position, _ := positionOf(r.guide, n, at, r.Sizes, r.s)
				taps := locate(position, r.Rank, r.In, r.s)
				if len(taps) > 0 && (r.s.Mode == kernels.Nearest || r.s.Mode == kernels.NearestHalfUp) {
					picked = taps[0]
				}
				for c := range sums {
					if len(taps) == 0 {
						sums[c] = math.NaN()
					}
					for _, t := range taps {
						sums[c] += weight * times(t.weight, r.value(source, c, t))
					}
				}
			}
			for c, sum := range sums {
				dst.set(dst.pixel(n, c, p), sum/samples.total())
				if same, ok := any(r.src).(*array[D]); ok && picked.inside { // which keeps every bit
					dst.data[dst.pixel(n, c, p)] = same.data[same.pixel(source, c, picked.pixel)]
				}
			}
		}
	}
}

func backward[T kernels.Float](dSrc, dGuide kernels.View[T], dDst *array[T], r sampler[T]) {
	srcSum, guideSum := newSum(dSrc.Shape), newSum(dGuide.Shape)
	wantSrc, wantGuide := wanted(dSrc), wanted(dGuide)
	for n := range r.Batch {
		source, samples := r.guide.source(n), r.guide.samples(n)
		if source < 0 {
			continue
		}
		for p := range pixels(r.Out) {
			for at, weight := range samples.of(p) {
				position, slope := positionOf(r.guide, n, at, r.Sizes, r.s)
				taps := locate(position, r.Rank, r.In, r.s)
				var gradient point
				if len(taps) == 0 {
					gradient = point{math.NaN(), math.NaN(), math.NaN()}
				}
				for c := range r.Channels {
					g := dDst.get(dDst.pixel(n, c, p)) * weight / samples.total()
					for _, t := range taps {
						if wantSrc && t.inside {
							srcSum.data[srcSum.pixel(source, c, t.pixel)] += times(t.weight, g)
						}
					}
					for axis := 0; wantGuide && axis < r.Rank; axis++ {
						gradient[axis] += g * slope[axis] * r.derivative(source, c, taps, axis)
					}
				}
				if wantGuide {
					r.guide.backward(guideSum, n, at, gradient)
				}
			}
		}
	}
	if wantSrc {
		store(dSrc, srcSum)
	}
	if wantGuide {
		store(dGuide, guideSum)
	}
}

// derivative returns the slope of the interpolated channel along an axis.
func (r sampler[S]) derivative(n, c int, taps []tap, axis int) (slope float64) {
	for _, t := range taps {
		slope += times(t.slope[axis], r.value(n, c, t))
	}
	return slope
}
