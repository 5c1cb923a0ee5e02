package nms

import (
	"math"
	"math/bits"
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/cpu/scratch"
)

// A point is a box's coordinates from pointOf, and its index.
type point[T Float] struct {
	at    [4]T
	index uint32
}

// bisect reorders the leaves' boxes as a k-d tree does: it halves them along the
// axis on which they differ most, again and again, and always between two nodes.
//
// That costs about ten times what arrange does. It pays where boxes crowd in
// position and size at once, since a grid's cells are then far from cubes.
func (s *solver[T]) bisect() {
	s.points = scratch.Resized(s.points, len(s.order))
	for i, it := range s.order {
		x, y, w, h := pointOf(&s.leaves[i/fanOut], i%fanOut)
		s.points[i] = point[T]{[4]T{x, y, w, h}, uint32(indexOf(it))}
	}
	bisectPoints(s.points, widestAxis[T])
	for i, p := range s.points {
		s.order[i] = itemOf(0, int(p.index))
	}
	s.packLeaves(s.order)
}

func bisectPoints[T Float](points []point[T], widest func([]point[T]) int) {
	for len(points) > fanOut {
		half := powerOfTwoBelow(len(points))
		moveLeastFirst(points, half, widest)
		bisectPoints(points[:half], widest)
		points = points[half:]
	}
}

func powerOfTwoBelow(n int) int { return 1 << (bits.Len(uint(n-1)) - 1) }

// widestAxis returns the axis along which a sample of the points loses the most IoU.
func widestAxis[T Float](points []point[T]) int {
	const (
		samples = 16
		// likeAShift is the change of size that counts as much as a shift by a box's side.
		// Sizes that differ by more than that are parted first, for the reason in fitGrid.
		likeAShift = 1.5 * octave
	)
	var sum, spread [4]float64
	step, n := max(1, len(points)/samples), 0.0
	for i := step; i < len(points); i += step {
		for axis, v := range &points[i].at {
			sum[axis] += float64(v)
			spread[axis] += math.Abs(float64(v - points[i-step].at[axis]))
		}
		n++
	}
	widest := 2 + bit(spread[3] > spread[2])
	if spread[widest]/n > likeAShift {
		return widest
	}
	for axis := range 2 {
		side := 2 * math.Exp2((sum[2+axis]/n-float64(logarithm(T(1))))/octave)
		spread[axis] *= likeAShift / side
		if spread[axis] > spread[widest] {
			widest = axis
		}
	}
	return widest
}

// moveLeastFirst moves the n points that are least along the widest axis to the front. It
// gives up on an order that defeats its pivots, since any order is right.
func moveLeastFirst[T Float](points []point[T], n int, widest func([]point[T]) int) {
	axis := widest(points)
	for range 2 * bits.Len(uint(len(points))) {
		if n <= 0 || n >= len(points) {
			return
		}
		var sample [5]T
		for i := range sample {
			sample[i] = points[len(points)/len(sample)*i].at[axis]
		}
		slices.Sort(sample[:])
		pivot := sample[int64(n)*int64(len(sample))/int64(len(points))]
		below := moveBelowFirst(points, axis, pivot)
		if below == 0 {
			below = moveBelowFirst(points, axis, NextUp(pivot))
			if below > n { // the cut falls among equals, which another axis must part
				next := widest(points[:below])
				if next == axis {
					return
				}
				axis = next
			}
		}
		if below >= n {
			points = points[:below]
		} else {
			points, n = points[below:], n-below
		}
	}
}

// moveBelowFirst moves the points below a limit to the front, and counts them.
func moveBelowFirst[T Float](points []point[T], axis int, limit T) (n int) {
	for i := range points {
		isBelow := bit(points[i].at[axis] < limit)
		points[i], points[n] = points[n], points[i]
		n += isBelow
	}
	return n
}

// NextUp returns the least T above x.
func NextUp[T Float](x T) T {
	if isSingle[T]() {
		return T(math.Nextafter32(float32(x), float32(math.Inf(1))))
	}
	return T(math.Nextafter(float64(x), math.Inf(1)))
}
