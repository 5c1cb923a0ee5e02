package sampler

import (
	"math"

	"github.com/gorgonia-spatial/spatial/internal/cpu/coord"
	"github.com/gorgonia-spatial/spatial/internal/cpu/loop"
)

// Positions far from the source are replaced by near ones that read the same,
// which the loops can pad exactly.

// nearLimit returns the greatest position that the loops pad exactly.
func nearLimit[T Float]() T {
	if isSingle[T]() {
		return 1 << 20
	}
	return 1 << 40
}

func isNear[T Float](low, high T) bool { return -nearLimit[T]() <= low && high <= nearLimit[T]() }

// bringNear replaces each position that is not near, and reports whether any
// may be NaN now. low and high are their bounds.
func bringNear[T Float](loops *loop.Set[T], x []T, low, high T, n int, a *coord.Axis) (nan bool) {
	switch {
	case a.Repeats() && high-low <= nearLimit[T]()/2: // together, so they move as one
		loops.Scale(x, -low, 1, T(a.Nearby(float64(low))))
	case !a.Repeats() && (high < -coord.Margin || low > T(n)+coord.Margin):
		loops.Ramp(x, 1, len(x), T(a.Nearby(float64(low))), 0, 0)
	default:
		for i, v := range x {
			if !isNear(v, v) {
				near := a.Nearby(float64(v))
				x[i], nan = T(near), nan || math.IsNaN(near)
			}
		}
	}
	return nan
}

// wideRows hold one axis's positions in float64, where a narrower type would lose
// them before they are brought near.
type wideRows struct {
	position, divisor loop.Row[float64]
	ramps             ramper[float64]
}

// write sets the positions to the values of p, over those of divisor if it divides.
func (r *wideRows) write(p, divisor *plane, divides bool, shape box) {
	loops := loop.Best[float64]()
	r.ramps.write(loops, &r.position, p, shape)
	if divides {
		r.ramps.write(loops, &r.divisor, divisor, shape)
		loops.Divide(r.position[:shape.padded()], r.divisor[:])
	}
}

// narrow moves the wide positions to those of an axis.
func (w *worker[T]) narrow(axis int) {
	x, n := w.wide.position[:w.lattice.shape.padded()], w.size[axis]
	if a := w.axis(n); a.Repeats() && isSingle[T]() {
		loops := loop.Best[float64]()
		repeatLast(x, w.lattice.shape.count())
		if low, high := loops.Bounds(x); !isNear(low, high) {
			bringNear(loops, x, low, high, n, &a)
		}
		loops.Wrap(x, a.Turn())
	}
	for i, v := range x {
		w.position[axis][i] = T(v)
	}
}

// repeatLast fills the end of a row, after its count values, with the last of them.
func repeatLast[T Float](x []T, count int) {
	for i := count; i < len(x); i++ {
		x[i] = x[count-1]
	}
}
