package avx512

import (
	"github.com/mmcloughlin/avo/build"

	"github.com/gorgonia-spatial/spatial/internal/simd/gen/vec"
)

// These are the shuffles that the products and the convolutions need.

func (m machine) LoadPairs(from vec.Mem, lanes int) (even, odd vec.Vec) {
	v := vec.V{Machine: m, Shape: m.Shape()}
	lower := m.Load(from, min(2*lanes, v.Lanes))
	upper := lower
	if lanes == v.Lanes {
		upper = v.Read(from.Next(lanes))
	}
	pick := func(first int) vec.Vec {
		picked := v.New(v.Table(m.Size, func(i int) int { return 2*i + first }))
		do(m.Typed(build.VPERMI2PS, build.VPERMI2PD), upper, lower, picked)
		return picked
	}
	return pick(0), pick(1)
}

func (machine) Reorder(x vec.Vec, _ int) vec.Vec { return x }

func (m machine) LoadColumns(row func(k int) vec.Mem) []vec.Vec {
	side := 16 / m.Size
	r := vec.List(side, func(k int) vec.Vec {
		x := m.Load(row(k), side)
		for quarter := 1; quarter < 4; quarter++ {
			x = apply(build.VINSERTF32X4, quarter, row(quarter*side+k), x)
		}
		return x
	})
	if m.Size == 8 {
		return interleave(8, r[0], r[1])
	}
	a, b := interleave(4, r[0], r[1]), interleave(4, r[2], r[3])
	return append(interleave(8, a[0], b[0]), interleave(8, a[1], b[1])...)
}

// interleave takes values of so many bytes from a and b in turn, within each 16 bytes.
func interleave(size int, a, b vec.Vec) []vec.Vec {
	if size == 4 {
		return []vec.Vec{apply(build.VUNPCKLPS, b, a), apply(build.VUNPCKHPS, b, a)}
	}
	return []vec.Vec{apply(build.VUNPCKLPD, b, a), apply(build.VUNPCKHPD, b, a)}
}

func (machine) LaneSums(x [4]vec.Vec) vec.Vec {
	sum := func(pair ...vec.Vec) vec.Vec { return apply(build.VADDPS, pair[0], pair[1]) }
	sums := sum(interleave(8, sum(interleave(4, x[0], x[1])...), sum(interleave(4, x[2], x[3])...))...)
	sums = sum(sums, apply(build.VSHUFF32X4, 0b01_00_11_10, sums, sums))
	return sum(sums, apply(build.VSHUFF32X4, 0b10_11_00_01, sums, sums))
}

func (m machine) AddLane(to vec.Mem, x vec.Operand, lane int) {
	m.Store(to, apply(build.VADDPS, m.Load(to, 1), apply(build.VPERMILPS, lane, x)), 1)
}
