package avx2

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
	"github.com/mmcloughlin/avo/x86"
)

// lines returns a source from the start of each line of a cell: upper and
// lower, and in a cube the far two after those.
func lines(src array, rank int) []array {
	out := []array{src, src.moved(integer("down"))}
	if rank == 3 {
		back := integer("back")
		out = append(out, out[0].moved(back), out[1].moved(back))
	}
	return out
}

// offsetOf loads the offset of position i+k.
func offsetOf(offset array, i reg.Register, k int) reg.Register {
	r := build.GP64()
	if from := offset.at(i).Offset(offset.size * k); offset.size == 4 {
		build.MOVL(from, r.As32())
	} else {
		build.MOVQ(from, r)
	}
	return r
}

// pairs loads a pair of values from each line for a vector of positions. They
// come in two registers a line, in the order that unzip needs.
func (v vector) pairs(lines []array, offset array, i reg.Register) [][2]ymm {
	// quarter loads 16 bytes from each line: the pairs of one position, or of two.
	quarter := func(first int) (loaded []ymm) {
		o := offsetOf(offset, i, first)
		for _, line := range lines {
			loaded = append(loaded, low(choose(v, x86.VMOVSD, x86.VMOVUPD), line.at(o)))
		}
		if v == single {
			o = offsetOf(offset, i, first+1)
			for l, line := range lines {
				build.VMOVHPS(line.at(o), loaded[l].AsX(), loaded[l].AsX())
			}
		}
		return loaded
	}
	loaded := make([][2]ymm, len(lines))
	for half := range 2 {
		first := half * v.lanes() / 4
		lower, upper := quarter(first), quarter(first+v.lanes()/2)
		for l := range lines {
			build.VINSERTF128(operand.U8(1), upper[l].AsX(), lower[l], lower[l])
			loaded[l][half] = lower[l]
		}
	}
	return loaded
}

// aheadOf returns the last of a cell's lines, moved to what is to be prefetched.
func aheadOf(lines []array) array { return lines[len(lines)-1].moved(integer("ahead")) }

// prefetch fetches at every fourth offset, which finds nearly every cache line.
func (v vector) prefetch(ahead, offset array, i reg.Register) { v.prefetchEvery(4, ahead, offset, i) }

func (v vector) prefetchEvery(step int, ahead, offset array, i reg.Register) {
	for k := 0; k < v.lanes(); k += step {
		build.PREFETCHT1(ahead.at(offsetOf(offset, i, k)))
	}
}

// unzip turns pairs into their first and their second values.
func (v vector) unzip(p [2]ymm) []ymm {
	if v == single {
		return []ymm{apply(build.VSHUFPS, operand.U8(0x88), p[1], p[0]), apply(build.VSHUFPS, operand.U8(0xdd), p[1], p[0])}
	}
	return []ymm{apply(build.VUNPCKLPD, p[1], p[0]), apply(build.VUNPCKHPD, p[1], p[0])}
}

// zip is the inverse of unzip.
func (v vector) zip(a, b ymm) (lower, higher ymm) {
	return apply(choose(v, build.VUNPCKLPS, build.VUNPCKLPD), b, a), apply(choose(v, build.VUNPCKHPS, build.VUNPCKHPD), b, a)
}

// A jet is an interpolated value, followed by its slopes along the axes so far,
// or in the forward pass by other channels.
type jet []ymm

// An interpolation reduces the cells of a vector of positions axis by axis.
type interpolation struct {
	vector
	offset        array
	i             reg.Register
	weight, slope [][2]op // by axis; no slopes in the forward pass
}

// newInterpolation keeps x's weights and slopes, which every line needs, in registers.
func (v vector) newInterpolation(rank int, offset array, i reg.Register, weight array, slope ...array) interpolation {
	rows := func(a array) [][2]op {
		out := [][2]op{{load(a.row(0, i)), load(a.row(1, i))}}
		for axis := 1; axis < rank; axis++ {
			out = append(out, [2]op{a.row(2*axis, i), a.row(2*axis+1, i)})
		}
		return out
	}
	n := interpolation{vector: v, offset: offset, i: i, weight: rows(weight)}
	for _, s := range slope {
		n.slope = rows(s)
	}
	return n
}

// along joins two neighbours on an axis.
func (n interpolation) along(axis int, a, b jet) (out jet) {
	for k := range a {
		out = append(out, n.mix(n.weight[axis][0], a[k], n.weight[axis][1], b[k]))
	}
	if n.slope != nil {
		out = append(out, n.mix(n.slope[axis][0], a[0], n.slope[axis][1], b[0]))
	}
	return out
}

func (n interpolation) cell(lines []array) jet {
	if len(lines) == 4 {
		return n.along(2, n.cell(lines[:2]), n.cell(lines[2:]))
	}
	var across []jet
	for _, p := range n.pairs(lines, n.offset, n.i) {
		pixels := n.unzip(p)
		across = append(across, n.along(0, pixels[:1], pixels[1:]))
	}
	return n.along(1, across[0], across[1])
}
