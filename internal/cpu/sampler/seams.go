package sampler

import (
	"math"

	"github.com/gorgonia-spatial/spatial/internal/cpu/loop"
	"github.com/gorgonia-spatial/spatial/internal/element"
	"github.com/gorgonia-spatial/spatial/internal/simd/lane"
)

// Where the source wraps round, a bilinear position between the last pixel and the
// first has taps on both sides. Its cell leaves out those beyond the edge, as if they
// read 0, and they are added one by one.

// A seamTap is such a tap.
type seamTap[T Float] struct {
	position int // its number in the lattice
	pixel    [3]int
	weight   T
	slope    [3]T
}

// seams are the seamTaps of a lattice.
type seams[T Float] struct {
	taps    []seamTap[T]
	listed  bool
	tooMany bool // taps is empty, and cells cannot serve
}

// crossesSeams reports whether neighbouring taps may be padded to pixels that are no neighbours.
func (l *locator[T]) crossesSeams() bool {
	return l.Padding.Rule().Wraps && l.padsTaps() && l.nearEdge != [3]bool{}
}

// listSeams lists the seamTaps, unless they would cost more than cells save.
func (l *locator[T]) listSeams() (ok bool) {
	s := &l.seams
	if s.listed {
		return !s.tooMany
	}
	s.listed = true
	for axis := range l.rank {
		if !l.nearEdge[axis] {
			continue
		}
		last := T(l.size[axis] - 1)
		for i, x := range l.position[axis][:l.n] {
			if (x < 0 || x >= last) && !l.listSeamTaps(i, axis) {
				s.taps, s.tooMany = s.taps[:0], true
				return false
			}
		}
	}
	return true
}

// listSeamTaps lists the taps of a position that are beyond the edge of an axis, and of none before it.
func (l *locator[T]) listSeamTaps(i, seam int) (ok bool) {
	var left [3]int
	var weights [3][2]T
	for axis := range l.rank {
		x := l.position[axis][i]
		left[axis] = int(math.Floor(float64(x)))
		weights[axis] = [2]T{1 - (x - T(left[axis])), x - T(left[axis])}
	}
	for corner := range 1 << l.rank {
		t, firstBeyond := seamTap[T]{position: i, weight: 1, slope: [3]T{1, 1, 1}}, -1
		for axis := l.rank - 1; axis >= 0; axis-- {
			side, n := corner>>axis&1, l.size[axis]
			if t.pixel[axis] = left[axis] + side; t.pixel[axis] < 0 || t.pixel[axis] >= n {
				t.pixel[axis], firstBeyond = (t.pixel[axis]+n)%n, axis
			}
			weight, slope := weights[axis][side], t.slope[axis]*T(2*side-1)
			t.weight, t.slope = t.weight*weight, [3]T{t.slope[0] * weight, t.slope[1] * weight, t.slope[2] * weight}
			t.slope[axis] = slope
		}
		if firstBeyond == seam {
			l.seams.taps = append(l.seams.taps, t)
		}
	}
	return len(l.seams.taps) <= l.n/4
}

// blendSeams adds the seamTaps to a group of channels.
func (s *sampler[S, T]) blendSeams(w *worker[T], dst []loop.Row[T], source, channel int) {
	for _, t := range w.seams.taps {
		first := s.src.start(source, channel) + s.src.offset(&t.pixel)
		for c := range dst {
			dst[c][t.position] += lane.Times(t.weight, element.Widen[T](s.src.data[first+c*s.src.channel]))
		}
	}
}

// addSeams adds a group's gradients to the seamTaps that lie in the worker's region.
func (s *gradient[S, T]) addSeams(w *worker[T], g []loop.Row[T], item, channel int) {
	axis := s.Rank - 1 // along which bands are cut
	for _, t := range w.seams.taps {
		if t.pixel[axis] < w.region.first[axis] || t.pixel[axis] > w.region.last[axis] {
			continue
		}
		first := s.dSrc.start(item, channel) + s.dSrc.offset(&t.pixel)
		for c := range g {
			s.dSrc.data[first+c*s.dSrc.channel] += S(t.weight * g[c][t.position])
		}
	}
}

// slopeSeams adds the seamTaps of a group to w.d.
func (s *gradient[S, T]) slopeSeams(w *worker[T], g []loop.Row[T], source, channel int) {
	for _, t := range w.seams.taps {
		first, weighed := s.src.start(source, channel)+s.src.offset(&t.pixel), T(0)
		for c := range g {
			weighed += g[c][t.position] * T(s.src.data[first+c*s.src.channel])
		}
		for axis := range s.Rank {
			w.d[axis][t.position] += t.slope[axis] * weighed
		}
	}
}
