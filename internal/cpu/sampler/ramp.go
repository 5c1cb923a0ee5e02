package sampler

import "github.com/gorgonia-spatial/spatial/internal/cpu/loop"

// A ramper writes planes into rows.
type ramper[T Float] struct {
	index [3]loop.Row[T] // of each sample along x, y and z
	term  loop.Row[T]
	shape box // that index belongs to
}

// write sets dst to the values of p on a box.
func (r *ramper[T]) write(loops *loop.Set[T], dst *loop.Row[T], p *plane, shape box) {
	x := dst[:shape.padded()]
	if shape[2] == 1 && (shape[0] >= loop.Lanes || shape[1] == 1) {
		loops.Ramp(x, shape[1], shape[0], T(p.origin), T(p.slope[0]), T(p.slope[1]))
		return
	}
	// Line by line, a narrow box would leave most of each vector empty.
	if r.shape != shape {
		r.shape = shape
		for i, k := range shape.indices {
			r.index[0][i], r.index[1][i], r.index[2][i] = T(k[0]), T(k[1]), T(k[2])
		}
	}
	loops.Ramp(x, 1, len(x), T(p.origin), 0, 0)
	for axis := 2; axis >= 0; axis-- {
		if term := r.term[:len(x)]; shape[axis] > 1 {
			loops.Ramp(term, 1, len(x), T(p.slope[axis]), 0, 0)
			loops.AddProduct(x, r.index[axis][:], term)
		}
	}
}
