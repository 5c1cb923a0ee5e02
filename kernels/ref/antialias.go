package ref

import (
	"iter"
	"math"
	"sort"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// samples say how an output pixel is sampled: it is the mean of count samples
// along each axis, spread evenly over it.
type samples struct {
	count index
	// outside, unless nil, says on which side of the source a sample lies far
	// beyond the reach of any tap, if it does, given its place along one axis of
	// the output. Such samples read the same, which keeps the work bounded.
	outside func(axis int, x float64) (side int)
}

var oneSample = samples{count: index{1, 1, 1}}

// antialias applies the rule of [kernels.Sampling.Antialias], with its cap, to item n.
func antialias(g guide, n int, unturned bool, sizes check.Sizes, s kernels.Sampling) samples {
	if !s.Antialias || s.Mode == kernels.Nearest || s.Mode == kernels.NearestHalfUp {
		return oneSample
	}
	position := func(p point, axis int, by float64) point {
		p[axis] += by
		q, _ := positionOf(g, n, p, sizes, s)
		return q
	}
	wanted, resized := point{1, 1, 1}, 1.0
	for axis := range sizes.Rank {
		for corner := range pixels(index{2, 2, 1}) {
			p := centre(index{corner[0] * (sizes.Out[0] - 1), corner[1] * (sizes.Out[1] - 1)})
			from, to := position(p, axis, -0.5), position(p, axis, 0.5)
			stretch := math.Hypot(math.Hypot(to[0]-from[0], to[1]-from[1]), to[2]-from[2])
			if count := math.Ceil(stretch - 1.0/16); count > wanted[axis] {
				wanted[axis] = count
			}
		}
		resized *= max(float64(sizes.In[axis])/float64(sizes.Out[axis]), 1)
	}

	var result samples
	most := [...]float64{2: 16, 3: 8}[sizes.Rank]
	switch all := wanted[0] * wanted[1] * wanted[2]; {
	case max(wanted[0], wanted[1], wanted[2]) > 1<<30:
	case unturned && period(1, s) == 0:
		most = math.Inf(1)
		result.outside = func(axis int, x float64) int {
			origin, next, at := position(point{}, axis, 0), position(point{}, axis, 1), position(point{}, axis, x)
			for r := range sizes.Rank {
				if step := next[r] - origin[r]; math.Abs(step) > 0 && (at[r] < -margin || at[r] > float64(sizes.In[r])+margin) {
					return int(math.Copysign(1, step*at[r]))
				}
			}
			return 0
		}
	case all <= max(8*resized, math.Pow(most, float64(sizes.Rank))),
		unturned && all <= 8*product(sizes.In) && all <= 1<<24/product(sizes.Out):
		most = math.Inf(1)
	}
	for axis, count := range wanted {
		result.count[axis] = int(min(count, most))
	}
	return result
}

func product(n index) float64 { return float64(n[0]) * float64(n[1]) * float64(n[2]) }

// isUnturned reports whether no row or column has two entries that are not 0.
func isUnturned(m [3]point) bool {
	for a := range pixels(index{3, 3, 3}) {
		if line, i, j := a[0], a[1], a[2]; i != j && (m[line][i] != 0 && m[line][j] != 0 || m[i][line] != 0 && m[j][line] != 0) {
			return false
		}
	}
	return true
}

// total returns the number of a pixel's samples.
func (s samples) total() float64 { return product(s.count) }

// An axisSample stands for weight samples along one axis, and lies at their centre.
type axisSample struct{ x, weight float64 }

func (s samples) along(axis, pixel int) (list []axisSample) {
	n := s.count[axis]
	at := func(k float64) float64 { return float64(pixel) + ((k+0.5)/float64(n) - 0.5) }
	from, to := 0, n
	if s.outside != nil && n > 1 {
		from = sort.Search(n, func(k int) bool { return s.outside(axis, at(float64(k))) >= 0 })
		to = from + sort.Search(n-from, func(k int) bool { return s.outside(axis, at(float64(from+k))) > 0 })
	}
	if from > 0 {
		list = append(list, axisSample{at(float64(from-1) / 2), float64(from)})
	}
	for k := from; k < to; k++ {
		list = append(list, axisSample{at(float64(k)), 1})
	}
	if to < n {
		list = append(list, axisSample{at((float64(to) + float64(n-1)) / 2), float64(n - to)})
	}
	return list
}

// of yields where a pixel is sampled, and for how many samples each point stands.
func (s samples) of(p index) iter.Seq2[point, float64] {
	return func(yield func(point, float64) bool) {
		xs, ys := s.along(0, p[0]), s.along(1, p[1])
		for _, z := range s.along(2, p[2]) {
			for _, y := range ys {
				for _, x := range xs {
					if !yield(point{x.x, y.x, z.x}, x.weight*y.weight*z.weight) {
						return
					}
				}
			}
		}
	}
}
