package sampler

import (
	"math"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/cpu/coord"
	"github.com/gorgonia-spatial/spatial/internal/simd/lane"
)

// matrices are a batch of pixelMaps in the form that the caller has them.
type matrices interface {
	// read sets both forms of an item's map, and its frames.
	read(m *pixelMap, item int)
	// gradients returns how many items want a gradient: 0, 1 or the batch.
	gradients() int
	// setGradient converts the gradient of an item's folded form and stores it.
	setGradient(item int, d *matrix)
}

// byMatrices returns the guide that computes positions from a matrix for each item.
func byMatrices(open func(Call) matrices) Guide {
	return Guide{
		single: func(c Call) guide[float32] { return &mapGuide[float32]{open(c), c} },
		double: func(c Call) guide[float64] { return &mapGuide[float64]{open(c), c} },
	}
}

type mapGuide[T Float] struct {
	matrices
	Call
}

// An itemMap is what a worker remembers of the item that it last met.
type itemMap struct {
	item int // or -1
	pixelMap
	subsamples subsamples
}

func (g *mapGuide[T]) mapOf(w *worker[T], item int) *itemMap {
	m := &w.itemMap
	if m.item != item {
		g.readMap(m, item)
	}
	return m
}

func (g *mapGuide[T]) readMap(m *itemMap, item int) {
	m.item, m.rank, m.projective, m.subsamples = item, g.Rank, g.Projective, oneSample
	g.read(&m.pixelMap, item)
	m.assess(&g.Call)
	if g.averages() {
		m.subsamples = m.antialias(&g.Call)
	}
}

func (g *mapGuide[T]) Subsamples(w *worker[T], item int) *subsamples {
	return &g.mapOf(w, item).subsamples
}

func (g *mapGuide[T]) WritePositions(w *worker[T]) {
	l := &w.lattice
	m := &g.mapOf(w, l.at.item).pixelMap
	if m.needsLiteral(l) {
		g.writeLiterally(w, m)
		return
	}
	n, divisor, steepness := l.shape.padded(), plane{origin: 1}, 1.0
	if g.Projective {
		divisor = m.planeOver(l, 3)
		least, most := divisor.magnitudes(l.shape)
		steepness = most / least / least
		w.ramps.write(w.Set, &w.spare[0], &divisor, l.shape)
	}
	for axis := range g.Rank {
		p := m.planeOver(l, axis)
		if isSingle[T]() {
			g.dropTurns(&p, &divisor, axis)
			if _, most := p.magnitudes(l.shape); !fitsSingle(most * steepness) {
				w.wide.write(&p, &divisor, g.Projective, l.shape)
				w.narrow(axis)
				continue
			}
		}
		w.ramps.write(w.Set, &w.position[axis], &p, l.shape)
		if g.Projective {
			w.Divide(w.position[axis][:n], w.spare[0][:])
		}
	}
}

// dropTurns brings the numerators of an axis's positions into the first turn of the source.
func (g *mapGuide[T]) dropTurns(p, divisor *plane, axis int) {
	if a := g.axis(g.In[axis]); a.Repeats() {
		p.subtract(wholeTurns(p.origin/divisor.origin, a.Turn()), divisor)
	}
}

// fitsSingle reports whether float32 can place positions of some size. Far out or near
// a horizon, it would misplace what comes back into view.
func fitsSingle(size float64) bool { return size < 2*check.SingleLength }

// wholeTurns returns the part of x that a source which repeats after turn does
// not notice. It is 0 if x is too far to split.
func wholeTurns(x, turn float64) float64 {
	if !isNear(x, x) {
		return 0
	}
	return turn * math.Trunc(x/turn)
}

func (g *mapGuide[T]) writeLiterally(w *worker[T], m *pixelMap) {
	axes := [3]coord.Axis{g.axis(g.In[0]), g.axis(g.In[1]), g.axis(g.In[2])}
	for i, k := range w.lattice.shape.indices {
		position, _ := m.literal(w.lattice.point(k))
		for axis, x := range position[:g.Rank] {
			if isSingle[T]() {
				x = axes[axis].Nearby(x)
			}
			w.position[axis][i] = T(x)
		}
	}
}

func (g *mapGuide[T]) Backward(p backwardPass[T]) {
	g.reduce(func(d *matrix, w *worker[T], at span) {
		g.Subsamples(w, at.item).eachLattice(&w.lattice, at, func() {
			p.Locate(w)
			p.Slopes(w, at.item)
			g.accumulate(d, w)
		})
	})
}

// accumulate adds to d the gradient of the item's folded form, given that of the
// lattice's positions in w.d.
func (g *mapGuide[T]) accumulate(d *matrix, w *worker[T]) {
	l, unit := &w.lattice, 1.0
	count, n := l.shape.count(), l.shape.padded()
	if g.Projective {
		m := &g.mapOf(w, l.at.item).pixelMap
		g.undoDivision(w, m)
		unit = m.unit
	}
	// Moments about the lattice's centre lose the fewest digits.
	var centre point
	for axis := range centre {
		half := float64(l.shape[axis]-1) / 2
		centre[axis] = l.origin[axis] + half*l.step[axis]
		if axis < 2 || half > 0 {
			arm := plane{origin: -half}
			arm.slope[axis] = 1
			w.ramps.write(w.Set, &w.spare[axis], &arm, l.shape)
			clear(w.spare[axis][count:n])
		}
	}
	for r := range d {
		if r >= g.Rank && (r < 3 || !g.Projective) {
			continue
		}
		clear(w.d[r][count:n])
		var sum T
		var moment [3]T
		sum, moment[0], moment[1] = w.Moments(w.d[r][:n], w.spare[0][:], w.spare[1][:])
		if l.shape[2] > 1 {
			_, moment[2], _ = w.Moments(w.d[r][:n], w.spare[2][:], w.spare[2][:])
		}
		for c := range centre {
			d[r][c] += (float64(sum)*centre[c] + float64(moment[c])*l.step[c]) * unit
		}
		d[r][3] += float64(sum) * unit
	}
}

// undoDivision turns the gradient of a homography's positions, in w.d, into those
// of its numerators and its divisor, over m.unit.
func (g *mapGuide[T]) undoDivision(w *worker[T], m *pixelMap) {
	l := &w.lattice
	literal, x, y, divisor := m.needsLiteral(l), m.planeOver(l, 0), m.planeOver(l, 1), m.planeOver(l, 3)
	for i, k := range l.shape.indices {
		inverse := 1 / divisor.at(k)
		position := point{x.at(k) * inverse, y.at(k) * inverse}
		if literal {
			var divisor float64
			position, divisor = m.literal(l.point(k))
			inverse = 1 / (divisor * m.unit)
		}
		dx, dy := lane.Times(float64(w.d[0][i]), inverse), lane.Times(float64(w.d[1][i]), inverse)
		w.d[0][i], w.d[1][i] = T(dx), T(dy)
		w.d[3][i] = T(-lane.Times(dx, position[0]) - lane.Times(dy, position[1]))
	}
}

// A table is a small view, of thetas or keypoints, that is read one number at a time.
type table[T Float] struct {
	data    []T
	items   int // 0 if the view is absent
	strides [3]int
}

func tableOf[T Float](v View[T]) table[T] {
	t := table[T]{data: v.Data}
	for axis := range v.Shape {
		t.items, t.strides[axis] = v.Shape[0], v.array().Stride(axis)
	}
	return t
}

func (t *table[T]) at(item, row, col int) *T {
	return &t.data[item*t.strides[0]+row*t.strides[1]+col*t.strides[2]]
}
