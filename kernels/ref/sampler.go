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
}

// position maps p, in output pixels, to source pixels. slope is their
// derivative with respect to the guide's coordinates.
func (r sampler[S]) position(n int, p point) (position, slope point) {
	q := r.guide.coordinates(n, p)
	for axis := range r.Rank {
		position[axis], slope[axis] = toPixels(q[axis], r.In[axis], r.s)
	}
	return position, slope
}

func (r sampler[S]) value(n, c int, t tap) float64 {
	if !t.inside {
		return r.s.Fill
	}
	return r.src.get(r.src.pixel(n, c, t.pixel))
}

// stretch returns how many source pixels the output pixel at p spans along an
// output axis, from one of its edges to the other.
func (r sampler[S]) stretch(n int, p point, axis int) float64 {
	p[axis] -= 0.5
	from, _ := r.position(n, p)
	p[axis]++
	to, _ := r.position(n, p)
	return math.Hypot(math.Hypot(to[0]-from[0], to[1]-from[1]), to[2]-from[2])
}

// subsamples returns where, from its centre, an output pixel of item n is sampled.
func (r sampler[S]) subsamples(n int) []point {
	if !r.s.Antialias || r.s.Mode == kernels.Nearest || r.s.Mode == kernels.NearestHalfUp {
		return []point{{}}
	}
	counts, most := index{1, 1, 1}, [...]float64{2: 16, 3: 8}[r.Rank]
	for corner := range pixels(index{2, 2, 1}) {
		p := centre(index{corner[0] * (r.Out[0] - 1), corner[1] * (r.Out[1] - 1)})
		for axis := range r.Rank {
			if count := math.Ceil(r.stretch(n, p, axis) - 1.0/16); count > float64(counts[axis]) {
				counts[axis] = int(min(count, most))
			}
		}
	}
	var offsets []point
	for k := range pixels(counts) {
		var offset point
		for axis := range offset {
			offset[axis] = (float64(k[axis])+0.5)/float64(counts[axis]) - 0.5
		}
		offsets = append(offsets, offset)
	}
	return offsets
}

func shifted(p index, by point) point {
	return point{float64(p[0]) + by[0], float64(p[1]) + by[1], float64(p[2]) + by[2]}
}

func forward[D, S kernels.Element](dst *array[D], r sampler[S]) {
	for n := range r.Batch {
		offsets := r.subsamples(n)
		for p := range pixels(r.Out) {
			sums := make([]float64, r.Channels)
			for _, offset := range offsets {
				position, _ := r.position(n, shifted(p, offset))
				taps := locate(position, r.Rank, r.In, r.s)
				for c := range sums {
					if len(taps) == 0 {
						sums[c] = math.NaN()
					}
					for _, t := range taps {
						sums[c] += times(t.weight, r.value(n, c, t))
					}
				}
			}
			for c, sum := range sums {
				dst.set(dst.pixel(n, c, p), sum/float64(len(offsets)))
			}
		}
	}
}

func backward[T kernels.Float](dSrc, dGuide kernels.View[T], dDst *array[T], r sampler[T]) {
	srcSum, guideSum := newSum(dSrc.Shape), newSum(dGuide.Shape)
	wantSrc, wantGuide := wanted(dSrc), wanted(dGuide)
	for n := range r.Batch {
		offsets := r.subsamples(n)
		for p := range pixels(r.Out) {
			for _, offset := range offsets {
				position, slope := r.position(n, shifted(p, offset))
				taps := locate(position, r.Rank, r.In, r.s)
				var gradient point
				if len(taps) == 0 {
					gradient = point{math.NaN(), math.NaN(), math.NaN()}
				}
				for c := range r.Channels {
					g := dDst.get(dDst.pixel(n, c, p)) / float64(len(offsets))
					for _, t := range taps {
						if wantSrc && t.inside {
							srcSum.data[srcSum.pixel(n, c, t.pixel)] += times(t.weight, g)
						}
					}
					for axis := 0; wantGuide && axis < r.Rank; axis++ {
						gradient[axis] += g * slope[axis] * r.derivative(n, c, taps, axis)
					}
				}
				if wantGuide {
					r.guide.backward(guideSum, n, shifted(p, offset), gradient)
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
