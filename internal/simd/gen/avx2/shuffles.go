package avx2

import (
	"slices"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"

	"github.com/gorgonia-spatial/spatial/internal/simd/gen/vec"
)

// unzip parts the even lanes from the odd, within each half.
func (m machine) unzip(a, b vec.Vec) (even, odd vec.Vec) {
	if m == single {
		return apply(build.VSHUFPS, 0x88, b, a), apply(build.VSHUFPS, 0xdd, b, a)
	}
	return m.zip(a, b)
}

// zip is the inverse of unzip.
func (m machine) zip(a, b vec.Vec) (lower, higher vec.Vec) {
	return apply(m.Typed(build.VUNPCKLPS, build.VUNPCKLPD), b, a), apply(m.Typed(build.VUNPCKHPS, build.VUNPCKHPD), b, a)
}

// transposed turns the square in each half of some registers.
func (m machine) transposed(x []vec.Vec) (columns []vec.Vec) {
	if m == single {
		a, b := m.zip(x[0], x[1])
		c, d := m.zip(x[2], x[3])
		x = []vec.Vec{a, c, b, d}
	}
	for pair := range slices.Chunk(x, 2) {
		lower, higher := double.zip(pair[0], pair[1])
		columns = append(columns, lower, higher)
	}
	return columns
}

// blend replaces some 32-bit parts of a, a bit for each, by those of b.
func blend(a vec.Vec, b vec.Operand, parts int) vec.Vec {
	return apply(build.VPBLENDD, parts&0xff, b, a)
}

func upperHalf(x vec.Vec) vec.Vec {
	r := build.XMM()
	do(build.VEXTRACTF128, 1, x, r)
	return r
}

// joined makes the lower half of upper the upper half of x.
func joined(x, upper vec.Vec) vec.Vec { return apply(build.VINSERTF128, 1, xmm(upper), x) }

// inOrder swaps the middle quarters.
func inOrder(x vec.Vec) vec.Vec { return apply(build.VPERMPD, 0b11_01_10_00, x) }

func (m machine) LoadPairs(from vec.Mem, lanes int) (even, odd vec.Vec) {
	if even, odd = m.Load(from, lanes), m.Load(from.Next(lanes), lanes); lanes > 1 {
		return m.unzip(even, odd)
	}
	return even, odd
}

func (m machine) StorePairs(to vec.Mem, even, odd vec.Vec, lanes int) {
	if lanes > 1 {
		even, odd = m.zip(even, odd)
	}
	m.Store(to, even, lanes)
	m.Store(to.Next(lanes), odd, lanes)
}

func (m machine) Reorder(x vec.Vec, lanes int) vec.Vec {
	if lanes < m.lanes() {
		return x
	}
	return inOrder(x)
}

func (m machine) LoadColumns(row func(k int) vec.Mem) []vec.Vec {
	half := m.lanes() / 2
	return m.transposed(vec.List(half, func(k int) vec.Vec { return m.LoadHalves(row(k), row(k+half)) }))
}

func (m machine) LoadHalves(lower, upper vec.Mem) vec.Vec {
	return apply(build.VINSERTF128, 1, upper, m.Load(lower.As(1), 16))
}

func (machine) Half(x vec.Vec, half int) vec.Vec {
	if half == 0 {
		return x
	}
	return apply(build.VPERM2F128, 1, x, x)
}

func (machine) PickBytes(x vec.Vec, numbers vec.Operand) vec.Vec {
	return apply(build.VPSHUFB, numbers, x)
}

func (m machine) LaneSums(x [4]vec.Vec) vec.Vec {
	pairSums := func(a, b vec.Vec) vec.Vec {
		even, odd := m.unzip(a, b)
		return m.Apply(vec.Add, nil, even, odd)
	}
	halves := pairSums(pairSums(x[0], x[1]), pairSums(x[2], x[3]))
	return m.Apply(vec.Add, nil, halves, apply(build.VPERM2F128, 1, halves, halves))
}

// Gather uses plain loads, as the gather instructions are slow on AMD's cores.
func (m machine) Gather(src, offsets vec.Mem, lanes int) vec.Vec {
	lane := func(k int) vec.Mem { return src.At(m.LoadInt(offsets.Next(k))) }
	if src.Size == 1 {
		bytes := inRegister(vec.Int32(0))
		for k := range lanes {
			do(build.VPINSRB, k, lane(k), xmm(bytes), xmm(bytes))
		}
		return m.Apply(vec.ToFloat, nil, apply(build.VPMOVZXBD, xmm(bytes)))
	}
	values, parts := m.Broadcast(lane(0)), m.Size/4
	for k := 1; k < lanes; k++ {
		values = blend(values, m.Broadcast(lane(k)), (1<<parts-1)<<(parts*k))
	}
	return values
}

// GatherPairs takes two lines at a time, for which registers are enough.
func (m machine) GatherPairs(lines []vec.Mem, offsets vec.Mem, yield func(first, second vec.Vec)) {
	for some := range slices.Chunk(lines, 2) {
		for _, p := range m.zippedPairs(some, offsets) {
			yield(m.unzip(p[0], p[1]))
		}
	}
}

// zippedPairs loads two Ts from each line at each offset, into two registers a line, in the order that unzip needs.
func (m machine) zippedPairs(lines []vec.Mem, offsets vec.Mem) [][2]vec.Vec {
	// quarter loads 16 bytes from each line: the pairs of one position, or of two.
	quarter := func(first int) []vec.Vec {
		o := m.LoadInt(offsets.Next(first))
		loaded := vec.List(len(lines), func(l int) vec.Vec { return m.Load(lines[l].At(o).As(m.Size), 2) })
		if m == single {
			o = m.LoadInt(offsets.Next(first + 1))
			for l, line := range lines {
				do(build.VMOVHPS, line.At(o), xmm(loaded[l]), xmm(loaded[l]))
			}
		}
		return loaded
	}
	loaded := make([][2]vec.Vec, len(lines))
	for half := range 2 {
		first := half * m.lanes() / 4
		lower, upper := quarter(first), quarter(first+m.lanes()/2)
		for l := range lines {
			loaded[l][half] = joined(lower[l], upper[l])
		}
	}
	return loaded
}

func (m machine) AddLane(to vec.Mem, x vec.Operand, lane int) {
	sum := m.Load(to, 1)
	do(m.Typed(build.VADDSS, build.VADDSD), x.(operand.Mem).Offset(lane*m.Size), xmm(sum), xmm(sum))
	m.Store(to, sum, 1)
}

func (m machine) AddSquare(upper, lower vec.Mem, x vec.Vec) {
	square := m.Load(upper, 2)
	if m == double {
		square = m.Apply(vec.Add, nil, apply(build.VINSERTF128, 1, lower, square), x)
		m.Store(upper, square, 2)
		do(build.VEXTRACTF128, 1, square, lower)
		return
	}
	do(build.VMOVHPS, lower, xmm(square), xmm(square))
	do(build.VADDPS, xmm(x), xmm(square), xmm(square))
	m.Store(upper, square, 2)
	do(build.VMOVHPS, xmm(square), lower)
}
