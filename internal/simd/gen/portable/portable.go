// Package portable holds the twins that serve every instruction set but are not their loop's plain translation:
// they keep tiles in registers, shuffle, or have a loop that Go runs faster in another form.
package portable

import (
	"github.com/gorgonia-spatial/spatial/internal/simd/gen/translate"
	"github.com/gorgonia-spatial/spatial/internal/simd/gen/twin"
	"github.com/gorgonia-spatial/spatial/internal/simd/gen/vec"
)

type routine struct {
	loop string
	emit func(vec.V)
	size int // of the one T that it serves, or 0
}

var routines = map[twin.Package][]routine{
	twin.Linalg: {{"tile", panelTile, 0}, {"packColumns", packColumns, 0}, {"addRows", addScaledRows, 0}, {"addDots", addDots, 0}},
	twin.Layers: {
		{"tile", slabTile, 0}, {"dots", slabDots, 0}, {"maxima", maxima, 0}, {"multiply", multiplyPanel, 0}, {"total", total, 0},
		{"copyEvens", copyEvens, 0}, {"halve", halve, 0}, {"halveGrad", halveGrad, 0}, {"transpose", transposeBy(2), 0},
	},
	twin.RoI:  {{"pool", pool, 0}, {"spread", spread, 0}, {"transpose", transposeBy(2), 0}},
	twin.Loop: {{"ramp", ramp, 0}, {"bounds", bounds, 0}, {"locateCells", locateCells, 0}},
	twin.NMS: {
		{"packBoxes", packBoxes, 4}, {"spanBoxes", spanBoxes, 4}, {"locateBoxes", locateBoxes, 4}, {"encloseNodes", encloseNodes, 0},
		{"compareNodes", compareNodes, 0}, {"overlapBlocks", overlapBlocks, 0}, {"gaussians", gaussians, 8},
		{"raiseMaxima", raiseMaxima, 0}, {"rowMaxima", rowMaxima, 0},
	},
}

// Emit emits a package's portable twins: the translated ones, and those that are written here.
func Emit(m vec.Machine, p twin.Package) {
	translate.Package(m, p)
	for _, r := range routines[p] {
		if r.size == 0 || r.size == m.Shape().Size {
			vec.Emit(m, r.loop, r.emit)
		}
	}
}

// list returns f of 0 to n-1.
func list[E any](n int, f func(i int) E) []E {
	all := make([]E, n)
	for i := range all {
		all[i] = f(i)
	}
	return all
}
