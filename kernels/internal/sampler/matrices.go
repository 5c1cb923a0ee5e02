package sampler

import (
	"math"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/kernels/internal/loop"
)

// A guide says where in the source the output's pixels lie.
type guide[T Float] interface {
	// subsamples says how often each pixel of an item is sampled.
	subsamples(w *worker[T], item int) subsamples
	// writePositions writes w.position for a span whose pixels are moved by shift.
	writePositions(w *worker[T], at span, shift point)
}

// gridGuide reads positions from a grid.
type gridGuide[T Float] struct {
	grid rows[T]
	in   [3]frame
}

//nolint:unused // called through guide, which the linter loses track of
func (*gridGuide[T]) subsamples(*worker[T], int) subsamples { return oneSample }

//nolint:unused // likewise
func (g *gridGuide[T]) writePositions(w *worker[T], at span, _ point) {
	g.grid.load(w.position[:w.rank], at, 0)
	if w.Pixels {
		return
	}
	for axis, in := range g.in[:w.rank] {
		x, plain := w.position[axis][:at.padded()], in.half > 0
		if w.repeats() { // where overflowing to infinity would lose a position
			plain = plain && isNear(w.Bounds(x))
		}
		if plain {
			// PyTorch's order of operations, so that Nearest breaks ties as it does.
			w.Scale(x, 1, T(in.half), T(in.centre-in.half))
			continue
		}
		for i := range x {
			x[i] = T(w.nearby(in.stretch(float64(x[i]))+in.centre, w.size[axis]))
		}
	}
}

// mapGuide computes positions from a pixelMap for each item.
type mapGuide[T Float] struct {
	transforms
	check.Sizes
	options Options
}

func (g *mapGuide[T]) mapOf(w *worker[T], item int) *pixelMap {
	if w.mapped != item {
		w.mapped, w.pixelMap = item, g.pixelMap(item)
	}
	return &w.pixelMap
}

func (g *mapGuide[T]) subsamples(w *worker[T], item int) subsamples {
	if !g.options.Antialias || g.options.Mode.taps() == 1 {
		return oneSample
	}
	return g.mapOf(w, item).subsamples(g.Rank, g.Out)
}

// origin returns the first pixel of a span, moved by shift.
func (s span) origin(shift point) point {
	return point{float64(s.corner[0]) + shift[0], float64(s.corner[1]) + shift[1], float64(s.corner[2]) + shift[2]}
}

// pixels yields the number and the place of each pixel of a span.
func (s span) pixels(origin point, yield func(i int, p point)) {
	for y := range s.height {
		for x := range s.width {
			yield(y*s.width+x, point{origin[0] + float64(x), origin[1] + float64(y), origin[2]})
		}
	}
}

func (g *mapGuide[T]) writePositions(w *worker[T], at span, shift point) {
	m, origin := g.mapOf(w, at.item), at.origin(shift)
	unit, steepness, divisor := 1.0, 1.0, w.spare[0][:at.padded()]
	ramp := func(dst []T, r int) {
		w.Ramp(dst, at.height, at.width, T(m.row(r, origin)*unit), T(m[r][0]*unit), T(m[r][1]*unit))
	}
	if g.Projective {
		// A homography may come at any scale. A power of two changes no digit.
		least, most := m.magnitudes(3, origin, at)
		_, exponent := math.Frexp(most)
		unit, steepness = math.Ldexp(1, -exponent), most/least/least
		ramp(divisor, 3)
	}
	for axis := range g.Rank {
		x := w.position[axis][:at.padded()]
		if _, most := m.magnitudes(axis, origin, at); isSingle[T]() && !(most*steepness < 2*singleLength) {
			// Far out or near a horizon, float32 would misplace what comes back into view.
			at.pixels(origin, func(i int, p point) { x[i] = T(g.options.nearby(m.row(axis, p)/m.row(3, p), g.In[axis])) })
			continue
		}
		ramp(x, axis)
		if g.Projective {
			w.Divide(x, divisor)
		}
	}
}

// magnitudes bounds the size of one row's results over a span.
func (m *pixelMap) magnitudes(r int, origin point, at span) (least, most float64) {
	dx, dy := m[r][0]*float64(at.width-1)/2, m[r][1]*float64(at.height-1)/2
	centre, radius := math.Abs(m.row(r, origin)+dx+dy), math.Abs(dx)+math.Abs(dy)
	return max(centre-radius, 0), centre + radius
}

// accumulate adds to d the gradient of the item's map, given that of a span's
// positions in w.d.
func (g *mapGuide[T]) accumulate(d *pixelMap, w *worker[T], at span, shift point) {
	origin, n := at.origin(shift), at.padded()
	if g.Projective {
		m := g.mapOf(w, at.item)
		at.pixels(origin, func(i int, p point) {
			inverse := 1 / m.row(3, p)
			dx, dy := loop.Times(float64(w.d[0][i]), inverse), loop.Times(float64(w.d[1][i]), inverse)
			w.d[0][i], w.d[1][i] = T(dx), T(dy)
			w.d[3][i] = T(-loop.Times(dx, m.row(0, p)*inverse) - loop.Times(dy, m.row(1, p)*inverse))
		})
	}
	// Moments about the span's centre lose the fewest digits.
	u, v := w.spare[0][:n], w.spare[1][:n]
	halfWidth, halfHeight := float64(at.width-1)/2, float64(at.height-1)/2
	w.Ramp(u, at.height, at.width, T(-halfWidth), 1, 0)
	w.Ramp(v, at.height, at.width, T(-halfHeight), 0, 1)
	clear(u[at.count():])
	clear(v[at.count():])
	for r := range d {
		if r >= g.Rank && (r < 3 || !g.Projective) {
			continue
		}
		clear(w.d[r][at.count():n])
		sum, sumU, sumV := w.Moments(w.d[r][:n], u, v)
		d[r][0] += float64(sum)*(origin[0]+halfWidth) + float64(sumU)
		d[r][1] += float64(sum)*(origin[1]+halfHeight) + float64(sumV)
		d[r][2] += float64(sum) * origin[2]
		d[r][3] += float64(sum)
	}
}
