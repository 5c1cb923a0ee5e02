package portable

import (
	"go/token"
	"math"
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/simd/gen/twin"
	"github.com/gorgonia-spatial/spatial/internal/simd/gen/vec"
)

// A tile is sums in registers, by row and column.
type tile [][]vec.Vec

func newTile(v vec.V, rows, columns int) tile {
	return vec.List(rows, func(int) []vec.Vec { return v.Repeated(0, columns) })
}

// biasedTile starts each row as its element of the argument bias, from row r on, if that has any.
func biasedTile(v vec.V, r vec.Int, rows, columns int) tile {
	starts := v.Repeated(0, rows)
	v.Unless(v.NewInt(v.Length("bias")), token.EQL, 0, func() {
		bias := v.Pointer(v.Array("bias").At(r))
		for i, start := range starts {
			v.Into(start, vec.Copy, v.Broadcast(bias.Next(i)))
		}
	})
	return vec.List(rows, func(i int) []vec.Vec { return append(v.Repeated(starts[i], columns-1), starts[i]) })
}

// tileWidth is the most columns that leave registers for the operands.
func tileWidth(v vec.V, rows, most int) int { return min(v.Registers*3/4/rows, most) }

// addOuter adds the outer product of two lists. It keeps the shorter in registers.
func (t tile) addOuter(v vec.V, row, column func(i int) vec.Vec) {
	if len(t) < len(t[0]) {
		held := vec.List(len(t), row)
		for j := range t[0] {
			x := column(j)
			for i, y := range held {
				v.AddProduct(t[i][j], x, y)
			}
		}
		return
	}
	held := vec.List(len(t[0]), column)
	for i := range t {
		y := row(i)
		for j, x := range held {
			v.AddProduct(t[i][j], x, y)
		}
	}
}

// activate multiplies what is negative by the argument slope, in the cheapest way for its value.
func (t tile) activate(v vec.V) {
	slope, zero, done := v.Scalar("slope"), v.NewLabel(), v.NewLabel()
	v.JumpIfAny(v.Do(vec.Equal, slope, 1), done)
	v.JumpIfAny(v.Do(vec.Equal, slope, 0), zero)
	for _, sum := range slices.Concat(t...) {
		v.Into(sum, vec.Select, v.Do(vec.Less, sum, 0), v.Mul(sum, slope), sum)
	}
	v.Jump(done)
	v.Mark(zero)
	for _, sum := range slices.Concat(t...) {
		v.Update(sum, vec.AtLeast, slope)
	}
	v.Mark(done)
}

// A span is some vectors along a row, from its element first on. The last lies at last: at
// the row's end it overlaps the one before.
type span struct {
	vec.V
	vectors, lanes int
	first, last    vec.Int
}

// inSpans covers a row of n elements with spans of up to so many vectors.
func inSpans(v vec.V, most int, body func(span)) {
	n := v.Argument("n")
	v.Switch(v.NewInt(n), v.Pieces(), func(lanes int) {
		first, widths := v.NewInt(0), []int{1}
		top := v.Here()
		left := v.Compute(nil, n, token.SUB, first)
		if lanes == v.Lanes {
			widths = vec.List(most, func(i int) int { return (most-1-i)*lanes + 1 })
			// One vector alone would wait for its own sums.
			v.Unless(left, token.LEQ, most*lanes, func() {
				v.Unless(left, token.GTR, (most+1)*lanes, func() { v.Compute(left, (most-1)*lanes, token.ASSIGN, nil) })
			})
		}
		v.Switch(left, widths, func(least int) {
			s := span{v, (least-1)/lanes + 1, lanes, first, v.Compute(nil, n, token.SUB, lanes)}
			whole := v.Compute(nil, first, token.ADD, least-1)
			v.Unless(s.last, token.LEQ, whole, func() { v.Compute(s.last, whole, token.ASSIGN, nil) })
			body(s)
			v.Increase(first, s.vectors*lanes)
		})
		v.JumpIf(first, token.LSS, n, top)
	})
}

// in returns the place of each vector in the row that begins at an offset from an address.
func (s span) in(row vec.Mem) func(j int, offset vec.Int) vec.Mem {
	last := s.Pointer(row.At(s.last))
	first := last
	if s.vectors > 1 {
		first = s.Pointer(row.At(s.first))
	}
	return func(j int, offset vec.Int) vec.Mem {
		if j == s.vectors-1 {
			return last.At(offset)
		}
		return first.At(offset).Next(j * s.lanes)
	}
}

// eachTap runs body for each of the argument taps, with a function that loads the vectors of b, moved by it.
func (s span) eachTap(b vec.Mem, body func(column func(j int) vec.Vec)) {
	place, taps := s.in(b), s.Array("taps")
	s.Repeat(s.Length("taps"), 1, func() {
		offset := s.LoadInt(taps)
		body(func(j int) vec.Vec { return s.Load(place(j, offset), s.lanes) })
		s.Advance(taps, 1)
	})
}

// put stores sums in the rows of c, or adds each in turn, since several may go to one place.
func (s span) put(sums tile, adds bool, rowAt func(i int) vec.Int) {
	if adds { // the lanes that overlap have been added already
		overlap := s.Compute(nil, s.Compute(nil, s.first, token.ADD, (s.vectors-1)*s.lanes), token.SUB, s.last)
		fresh := s.Do(vec.LessOrEqual, s.Do(vec.ToFloat, s.Spread(overlap)), s.Counting())
		for _, row := range sums {
			s.Update(row[s.vectors-1], vec.And, fresh)
		}
	}
	place := s.in(s.Array("c"))
	for i, row := range sums {
		at := rowAt(i)
		for j, sum := range row {
			if adds {
				sum = s.Add(sum, s.Load(place(j, at), s.lanes))
			}
			s.Store(place(j, at), sum, s.lanes)
		}
	}
}

func productTile(v vec.V) {
	r := v.NewInt(0)
	for rows := min(twin.Linalg.Int("TileRows"), v.Registers/4); rows > 0; rows /= 2 {
		v.Until(r, v.Compute(nil, v.Length("rowAt"), token.SUB, rows-1), rows, func() {
			inSpans(v, tileWidth(v, rows, 4), func(s span) {
				sums, a := biasedTile(v, r, rows, s.vectors), v.Array("a")
				lines, step := strided(v, a.At(v.Product(r, v.Argument("aRow"))), v.Bytes(a, "aRow"), rows), v.Bytes(a, "aStep")
				s.eachTap(v.Array("b"), func(column func(int) vec.Vec) {
					sums.addOuter(v, func(i int) vec.Vec { return v.Factor(lines[i]) }, column)
					advanceStrided(v, lines, step)
				})
				rowAt := v.Pointer(v.Array("rowAt").At(r))
				v.Either(v.Argument("add"), func(adds bool) {
					if !adds {
						sums.activate(v)
					}
					s.put(sums, adds, func(i int) vec.Int { return v.LoadInt(rowAt.Next(i)) })
				})
			})
		})
	}
}

func maxima(v vec.V) {
	v.Each(v.Argument("rows"), 1, func(r vec.Int) {
		inSpans(v, 6, func(s span) {
			tops := v.Repeated(math.Inf(-1), s.vectors)
			s.eachTap(v.Pointer(v.Array("b").At(v.Product(r, v.Argument("bRow")))), func(column func(int) vec.Vec) {
				for j, top := range tops {
					v.Update(top, vec.Max, column(j))
				}
			})
			at := v.Product(r, v.Argument("cRow"))
			s.put(tile{tops}, false, func(int) vec.Int { return at })
		})
	})
}

func stencil(v vec.V) {
	most := twin.Layers.Int("stencilRows")
	width := v.Int("width")
	v.Unless(width, token.GEQ, v.Lanes, func() { v.Compute(width, v.Lanes, token.ASSIGN, nil) })
	v.Each(v.Argument("planes"), 1, func(p vec.Int) {
		v.Each(v.Argument("rows"), most, func(y vec.Int) {
			corner := func(name string, x vec.Int) vec.Mem {
				at := v.Product(p, v.Argument(name+"Plane"))
				v.Increase(at, v.Product(y, v.Argument(name+"Row")))
				v.Increase(at, x)
				return v.Pointer(v.Array(name).At(at))
			}
			v.Switch(v.Compute(nil, v.Argument("rows"), token.SUB, y), vec.UpTo(most), func(rows int) {
				v.Cover(width, v.Lanes, func(x vec.Int) {
					sums := biasedTile(v, p, 1, rows)
					addColumns(v, sums[0], corner("b", x), v.Pointer(v.Array("w").At(v.Product(p, v.Argument("wPlane")))))
					sums.activate(v)
					c, down := corner("c", x), v.Int("cRow")
					for _, sum := range sums[0] {
						v.Write(c, sum)
						v.Advance(c, down)
					}
				})
			})
		})
	})
}

// addColumns adds each column of a filter to the sums of some rows. It loads a row of b once for all the weights that meet it.
func addColumns(v vec.V, sums []vec.Vec, b, w vec.Mem) {
	column, down := v.Array("columns"), v.Int("bRow")
	v.Repeat(v.Length("columns"), 3, func() {
		v.Switch(v.LoadInt(column.Next(2)), vec.UpTo(twin.Layers.Int("stencilHeight")), func(height int) {
			weight := v.Pointer(w.At(v.LoadInt(column.Next(1))))
			factors := vec.List(height, func(k int) vec.Vec {
				if k > 0 {
					v.Advance(weight, v.Argument("wStep"))
				}
				return v.Factor(weight)
			})
			row := v.Pointer(b.At(v.LoadInt(column)))
			for y := range len(sums) + height - 1 {
				x := v.Read(row)
				for k := max(0, y-len(sums)+1); k < min(height, y+1); k++ {
					v.AddProduct(sums[y-k], x, factors[k])
				}
				v.Advance(row, down)
			}
		})
		v.Advance(column, 3)
	})
}

// movedBy returns an array moved by each of n offsets of a list, from its element i on.
func movedBy(v vec.V, name, offsets string, i vec.Int, n int) []vec.Mem {
	array, at := v.Array(name), v.Array(offsets).At(i)
	return vec.List(n, func(j int) vec.Mem { return v.Pointer(array.At(v.LoadInt(at.Next(j)))) })
}

func dots(v vec.V) {
	v.Switch(v.Int("rows"), vec.UpTo(twin.Layers.Int("dotRows")), func(rows int) {
		i := v.NewInt(0)
		for _, width := range slices.Compact([]int{tileWidth(v, rows, 6), 3, 1}) {
			v.Until(i, v.Compute(nil, v.Length("taps"), token.SUB, width-1), width, func() { dotTile(v, i, rows, width) })
		}
	})
}

// dotTile takes some taps from tap i on.
func dotTile(v vec.V, i vec.Int, rows, width int) {
	b, a, bAt, lanes := movedBy(v, "b", "taps", i, width), v.Array("a"), v.Array("bAt"), twin.Layers.Int("lanes")
	lines, sums := strided(v, a, v.Bytes(a, "aRow"), rows), newTile(v, rows, width)
	v.Repeat(v.Length("bAt"), 1, func() {
		offset := v.LoadInt(bAt)
		for range lanes / v.Lanes {
			sums.addOuter(v, func(r int) vec.Vec { return v.Read(lines[r]) }, func(j int) vec.Vec { return v.Read(b[j].At(offset)) })
			v.Increase(offset, v.Lanes)
			advanceStrided(v, lines, v.Lanes*v.Size)
		}
		v.Advance(bAt, 1)
	})
	to := v.Lines(v.Pointer(v.Array("sums").At(i)), v.Int("sumsRow"), rows)
	v.Scope(func() {
		addLanes(v, slices.Concat(sums...), func(k int) vec.Mem { return to[k/width].Next(k % width) })
	})
}

// advanceStrided moves the lines that strided returned by some bytes.
func advanceStrided(v vec.V, lines []vec.Mem, bytes vec.Number) {
	for _, line := range lines {
		if line.Index == nil {
			v.Increase(line.Base, bytes)
		}
	}
}

// addLanes adds all the lanes of each vector to its own element. Its place among them changes no bit.
func addLanes(v vec.V, sums []vec.Vec, to func(k int) vec.Mem) {
	var four vec.Operand
	for k, sum := range sums {
		if v.Size == 8 {
			v.Store(to(k), v.Add(v.Fold(vec.Add, sum), v.Load(to(k), 1)), 1)
			continue
		} else if k%4 == 0 {
			four = v.Spill(v.LaneSums([4]vec.Vec(vec.List(4, func(j int) vec.Vec { return sums[min(k+j, len(sums)-1)] }))))
		}
		v.AddLane(to(k), four, k%4)
	}
}

func addScaledRows(v vec.V) {
	m, stride := v.Array("m"), v.Int("stride")
	v.Steps(v.Length("x"), []int{4, 1}, func(rows int, x []vec.Mem) {
		factors, lines := v.Factors(x[0], rows), v.Lines(m, stride, rows)
		v.Along(v.Length("sums"), v.Lanes, func(at []vec.Mem) {
			sum := v.Read(at[rows])
			for r, factor := range factors {
				v.AddProduct(sum, at[r], factor)
			}
			v.Write(at[rows], sum)
		}, append(lines, v.Array("sums"))...)
		v.Address(m.Base, lines[rows-1].At(stride))
	}, v.Array("x"))
}

// addDots gives a column the same bits alone as among four, since threads cut the columns.
func addDots(v vec.V) {
	m, stride := v.Array("m"), v.Int("stride")
	v.Steps(v.Length("sums"), []int{4, 1}, func(columns int, to []vec.Mem) {
		sums, lines := newTile(v, columns, 2), v.Lines(m, stride, columns)
		v.Steps(v.Length("x"), []int{2 * v.Lanes, v.Lanes}, func(step int, at []vec.Mem) {
			for k := range step / v.Lanes {
				x := v.Read(at[columns].Next(k * v.Lanes))
				for j, parts := range sums {
					v.AddProduct(parts[k], x, at[j].Next(k*v.Lanes))
				}
			}
		}, append(lines, v.Array("x"))...)
		addLanes(v, vec.List(columns, func(j int) vec.Vec { return v.Add(sums[j][0], sums[j][1]) }), to[0].Next)
		v.Address(m.Base, lines[columns-1].At(stride))
	}, v.Array("sums"))
}
