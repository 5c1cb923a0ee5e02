package neon

import (
	"go/token"
	"slices"

	ops "github.com/gorgonia-spatial/spatial/internal/simd/gen/vec"
)

func (m machine) LoadPairs(from ops.Mem, lanes int) (even, odd ops.Vec) {
	if lanes == 1 {
		return m.Load(from, 1), m.Load(from.Next(1), 1)
	}
	var first, second vec
	for k := 0; k < 2*lanes; k += ofWhole / m.size {
		v := m.operand(from.Next(k))
		first, second = append(first, v[0]), append(second, v[1])
	}
	return m.typed(evens).of(first, second), m.typed(odds).of(first, second)
}

func (m machine) StorePairs(to ops.Mem, even, odd ops.Vec, lanes int) {
	if lanes == 1 {
		m.Store(to, even, 1)
		m.Store(to.Next(1), odd, 1)
		return
	}
	for k := 0; k < 2*lanes; k += ofWhole / m.size {
		i := k * m.size / ofWhole
		m.Store(to.Next(k), m.zipped(vec{even.(vec).at(i)}, vec{odd.(vec).at(i)}), ofWhole/m.size)
	}
}

// zipped returns the lanes of a and b in turn.
func (m machine) zipped(a, b vec) (v vec) {
	lower, higher := m.typed(zipLower).of(a, b), m.typed(zipHigher).of(a, b)
	for i := range lower {
		v = append(v, lower[i], higher[i])
	}
	return v
}

// transposed turns a square of lanes, by rounds of interleaving.
func (m machine) transposed(v vec) vec {
	for range log2(len(v)) {
		v = m.zipped(v[:len(v)/2], v[len(v)/2:])
	}
	return v
}

func (machine) Reorder(x ops.Vec, _ int) ops.Vec { return x }

func (m machine) LoadColumns(row func(k int) ops.Mem) (columns []ops.Vec) {
	var rows vec
	for k := range ofWhole / m.size {
		rows = append(rows, load(m.place(row(k), ofQuad), quad)...)
	}
	upper, lower := m.transposed(rows[:len(rows)/2]), m.transposed(rows[len(rows)/2:])
	for k := range upper {
		columns = append(columns, vec{upper[k], lower[k]})
	}
	return columns
}

func (m machine) LoadHalves(lower, upper ops.Mem) ops.Vec {
	return append(load(m.place(lower, ofQuad), quad), load(m.place(upper, ofQuad), quad)...)
}

func (machine) Half(x ops.Vec, half int) ops.Vec { return vec{x.(vec).at(half)} }

func (m machine) PickBytes(x ops.Vec, numbers ops.Operand) ops.Vec {
	return lookUpInOne.of(x.(vec), m.operand(numbers))
}

func (machine) LaneSums(x [4]ops.Vec) ops.Vec {
	sums := ops.List(len(x), func(k int) vec { return folded(x[k].(vec), fadd) })
	return faddp.of(faddp.of(sums[0], sums[1]), faddp.of(sums[2], sums[3]))
}

// pointers returns the addresses in src of so many offsets, from one of them on.
func (m machine) pointers(src, offsets ops.Mem, first, n int) (all []gp) {
	for k := first; k < first+n; k += 2 {
		pair := []any{newGP(), newGP()}
		if place, operands := placeOfInt(offsets.Next(k).As(1)); n > 1 {
			scalar(map[int]string{4: "LDPSW ", 8: "LDP "}[offsets.Size]+place+", (%v, %v)", append(operands, pair...)...)
		} else {
			pair = []any{m.LoadInt(offsets)}
		}
		for _, o := range pair {
			all = append(all, m.Address(nil, src.At(o)).(gp))
		}
	}
	return all
}

func (m machine) Gather(src, offsets ops.Mem, lanes int) ops.Vec {
	if lanes == 1 {
		return m.Broadcast(ops.Mem{Base: m.pointers(src, offsets, 0, 1)[0], Size: m.size})
	}
	each := ofQuad / m.size
	v := newVec(lanes / each)
	for i := range v {
		pixels := m.pointers(src, offsets, i*each, each)
		loading.single(at(pixels[0], 0), v[i], src.Size)
		for lane := 1; lane < each; lane++ {
			loading.lane(at(pixels[lane], 0), v.part(i), src.Size, lane*m.size/src.Size)
		}
	}
	if src.Size == 1 {
		return m.typed(toFloats).of(v)
	}
	return v
}

// GatherPairs steps a pointer for each offset from line to line.
func (m machine) GatherPairs(lines []ops.Mem, offsets ops.Mem, yield func(first, second ops.Vec)) {
	cells := m.pointers(lines[0], offsets, 0, ofWhole/m.size)
	for l, line := range lines {
		var step gp
		if l+1 < len(lines) {
			step = m.Compute(nil, lines[l+1].Base, token.SUB, line.Base).(gp)
		}
		var first, second vec
		for half := range slices.Chunk(cells, len(cells)/2) {
			v := readEach(half, 2*m.size, step)
			first, second = append(first, m.typed(evens).of(v[:1], v[1:])...), append(second, m.typed(odds).of(v[:1], v[1:])...)
		}
		yield(first, second)
	}
}

// readEach returns some bytes from each of a few pointers, side by side, and takes a step.
func readEach(pointers []gp, bytes int, step gp) (v vec) {
	for k, p := range pointers {
		lane := k % (ofQuad / bytes)
		if lane == 0 && bytes >= 8 {
			v = append(v, load(stepping(p, step), bytes/size)...)
			continue
		} else if lane == 0 {
			v = zeros(1) // so that it waits for no earlier value
		}
		loading.lane(stepping(p, step), v[len(v)-1:], bytes, lane)
	}
	return v
}

func (m machine) AddLane(to ops.Mem, x ops.Operand, lane int) {
	each := ofQuad / m.size
	m.Store(to, m.Apply(ops.AddProduct, m.Load(to, 1), m.operand(ops.V{Shape: m.Shape()}.Constant(1)), factor{x.(vec)[lane/each], lane % each}), 1)
}

func (m machine) AddSquare(upper, lower ops.Mem, x ops.Vec) {
	if m.size == 8 {
		sum := m.Apply(ops.Add, nil, m.LoadHalves(upper, lower), x).(vec)
		m.Store(upper, sum[:1], 2)
		m.Store(lower, sum[1:], 2)
		return
	}
	sum := m.Load(upper, 2).(vec)
	loading.lane(m.place(lower, 0), sum, 8, 1)
	m.Store(upper, fadd.into(sum, sum, x.(vec)), 2)
	storing.lane(m.place(lower, 0), sum, 8, 1)
}
