package portable

import (
	"go/token"

	"github.com/gorgonia-spatial/spatial/internal/simd/gen/twin"
	"github.com/gorgonia-spatial/spatial/internal/simd/gen/vec"
)

// A tile is sums in registers, by row and column.
type tile [][]vec.Vec

func newTile(v vec.V, rows, columns int) tile {
	return list(rows, func(int) []vec.Vec { return v.Repeated(0, columns) })
}

// tileSize is the most sums that leave registers for the operands.
func tileSize(v vec.V) int { return v.Registers * 3 / 4 }

// addOuter adds the outer product of two lists. It keeps the shorter in registers.
func (t tile) addOuter(v vec.V, row, column func(i int) vec.Vec) {
	if len(t) < len(t[0]) {
		held := list(len(t), row)
		for j := range t[0] {
			x := column(j)
			for i, y := range held {
				v.AddProduct(t[i][j], x, y)
			}
		}
		return
	}
	held := list(len(t[0]), column)
	for i := range t {
		y := row(i)
		for j, x := range held {
			v.AddProduct(t[i][j], x, y)
		}
	}
}

// put stores the sums, or adds each in turn, since several may go to one place.
func (t tile) put(v vec.V, adds bool, places func(row int) func(column int) vec.Mem) {
	for i, row := range t {
		place := places(i)
		for j, sum := range row {
			if adds {
				sum = v.Add(sum, place(j))
			}
			v.Write(place(j), sum)
		}
	}
}

// panelProduct multiplies rows, whose elements are a step apart, by the slice b, which is so many
// columns wide. It may take several passes, and gives finish each one's sums and first column.
func panelProduct(v vec.V, rows func() []vec.Mem, step vec.Number, b string, columns int, meanwhile func(), finish func(tile, int)) {
	vectors := min(2, columns/v.Lanes)
	for first := 0; first < columns; first += vectors * v.Lanes {
		lines, panel, k := rows(), v.Array(b), v.NewInt(0)
		sums := newTile(v, len(lines), vectors)
		v.Repeat(v.Length(b), columns, func() {
			sums.addOuter(v, func(i int) vec.Vec { return v.Factor(lines[i].At(k)) },
				func(j int) vec.Vec { return v.Read(panel.Next(first + j*v.Lanes)) })
			meanwhile()
			v.Increase(k, step)
			v.Advance(panel, columns)
		})
		finish(sums, first)
	}
}

func panelTile(v vec.V) {
	step := v.Int("aColumn")
	v.Switch(v.Int("rows"), vec.UpTo(twin.Linalg.Int("tileRows")), func(rows int) {
		a := func() []vec.Mem { return v.Lines(v.Array("a"), v.Int("aRow"), rows) }
		panelProduct(v, a, step, "panel", twin.Linalg.Int("tileColumns"), func() {}, func(sums tile, first int) {
			c := v.Lines(v.Array("c"), v.Int("cRow"), rows)
			v.Either(v.Argument("add"), func(adds bool) {
				sums.put(v, adds, func(i int) func(int) vec.Mem {
					return func(j int) vec.Mem { return c[i].Next(first + j*v.Lanes) }
				})
			})
		})
	})
}

// multiplyPanel goes down a in tiles. Meanwhile it fetches the next rows, and each tile its share of
// the memory after b, which is the next call's: that comes from main memory in a large network.
func multiplyPanel(v vec.V) {
	most, columns := tileSize(v)/min(2, twin.Layers.Int("panel")/v.Lanes), twin.Layers.Int("panel")
	pace := v.Compute(nil, most*columns*v.Size, token.QUO, v.Argument("rows"))
	nextB, done := v.Pointer(v.Array("b").At(v.NewInt(v.Length("b")))), v.NewInt(0)
	rowOfA := func(i vec.Int) vec.Mem { return v.Pointer(v.Array("a").At(v.Product(i, v.Argument("aRow")))) }
	top := v.Here()
	// A few rows more than a tile's are two even tiles, as one of a row or two would wait for its own sums.
	left := v.Compute(nil, v.Argument("rows"), token.SUB, done)
	v.Unless(left, token.LEQ, most, func() {
		v.Unless(left, token.GTR, most+most/3, func() { v.Compute(left, most-most/3, token.ASSIGN, nil) })
	})
	v.Switch(left, vec.UpTo(most), func(rows int) {
		var nextA vec.Mem
		panelProduct(v, func() []vec.Mem {
			nextA = rowOfA(v.Compute(nil, done, token.ADD, rows))
			return v.Lines(rowOfA(done), v.Int("aRow"), rows)
		}, 1, "b", columns, func() {
			v.Prefetch(nextB, 2, pace)
			v.Prefetch(nextA, 1, most*v.Size)
		}, func(sums tile, first int) {
			c := v.Pointer(v.Array("c").At(v.Product(done, columns)))
			sums.put(v, false, func(i int) func(int) vec.Mem {
				return func(j int) vec.Mem { return c.Next(i*columns + first + j*v.Lanes) }
			})
		})
		v.Increase(done, rows)
	})
	lastB := v.Address(nil, v.Array("b").At(v.Product(v.Length("b"), 2)))
	v.Unless(nextB.Base, token.LEQ, lastB, func() { v.Compute(nextB.Base, lastB, token.ASSIGN, nil) })
	v.JumpIf(done, token.LSS, v.Argument("rows"), top)
}

// inTiles counts through a list of columns, as many at a time as a tile holds, and then one by one.
// A slab's vector may take several passes, of which body gets the first lane.
func inTiles(v vec.V, rows vec.Int, columns string, body func(i vec.Int, rows, width, first int)) {
	v.Switch(rows, vec.UpTo(twin.Layers.Int("tileRows")), func(rows int) {
		i := v.NewInt(0)
		v.Steps(i, v.Length(columns), []int{min(tileSize(v)/rows, 6), 1}, func(width int) {
			for first := 0; first < twin.Layers.Int("lanes"); first += v.Lanes {
				body(i, rows, width, first)
			}
		})
	})
}

// movedBy returns an array moved by each of n offsets of a list, from its element i on.
func movedBy(v vec.V, name, offsets string, i vec.Int, n int) []vec.Mem {
	array, at := v.Array(name), v.Array(offsets).At(i)
	return list(n, func(j int) vec.Mem { return v.Pointer(array.At(v.LoadInt(at.Next(j)))) })
}

// sweep sums the products of rows, and of each of b moved by each of a list of offsets.
func sweep(v vec.V, rows int, row func(i int) vec.Vec, advance func(), b []vec.Mem, offsets string, first int) tile {
	sums, next := newTile(v, rows, len(b)), v.Array(offsets)
	v.Repeat(v.Length(offsets), 1, func() {
		offset := v.LoadInt(next)
		v.Advance(next, 1)
		sums.addOuter(v, row, func(j int) vec.Vec { return v.Read(b[j].At(offset).Next(first)) })
		advance()
	})
	return sums
}

func slabTile(v vec.V) {
	inTiles(v, v.NewInt(v.Length("rowAt")), "bAt", func(i vec.Int, rows, width, first int) {
		b, w, k := movedBy(v, "b", "bAt", i, width), v.Lines(v.Array("w"), v.Int("wRow"), rows), v.NewInt(0)
		sums := sweep(v, rows, func(r int) vec.Vec { return v.Factor(w[r].At(k)) }, func() { v.Increase(k, v.Argument("wStep")) }, b, "taps", first)
		c, rowAt := movedBy(v, "c", "cAt", i, width), v.Array("rowAt")
		v.Either(v.Argument("add"), func(adds bool) {
			sums.put(v, adds, func(r int) func(int) vec.Mem {
				at := v.LoadInt(rowAt.Next(r))
				return func(j int) vec.Mem { return c[j].At(at).Next(first) }
			})
		})
	})
}

func slabDots(v vec.V) {
	inTiles(v, v.Int("rows"), "taps", func(i vec.Int, rows, width, first int) {
		b, a := movedBy(v, "b", "taps", i, width), newWalk(v, v.Lines(v.Array("a"), v.Int("aRow"), rows)...)
		sums := sweep(v, rows, func(r int) vec.Vec { return v.Read(a.at(r).Next(first)) }, func() { a.advance(twin.Layers.Int("lanes")) }, b, "bAt", first)
		for r, to := range v.Lines(v.Pointer(v.Array("sums").At(i)), v.Int("sumsRow"), rows) {
			for j, sum := range sums[r] {
				addLanes(v, to.Next(j), sum)
			}
		}
	})
}

// addLanes adds all the lanes of some vectors to one element.
func addLanes(v vec.V, to vec.Mem, parts ...vec.Vec) {
	v.Store(to, v.Add(v.Reduce(vec.Add, parts...), v.Load(to, 1)), 1)
}

// A walk moves along some lines at once, by an index or else by moving each pointer.
type walk struct {
	v     vec.V
	lines []vec.Mem
	index vec.Int
}

// newWalk uses up the pointers.
func newWalk(v vec.V, lines ...vec.Mem) walk {
	if v.Indexes {
		return walk{v, lines, v.NewInt(0)}
	}
	return walk{v, lines, nil}
}

func (w walk) at(line int) vec.Mem { return w.lines[line].At(w.index) }

func (w walk) advance(by int) {
	if w.index != nil {
		w.v.Increase(w.index, by)
		return
	}
	for _, line := range w.lines {
		w.v.Advance(line, by)
	}
}

func addScaledRows(v vec.V) {
	x, m, stride, k := v.Array("x"), v.Array("m"), v.Int("stride"), v.NewInt(0)
	v.Steps(k, v.Length("x"), []int{4, 1}, func(rows int) {
		factors := list(rows, func(r int) vec.Vec { return v.Factor(x.At(k).Next(r)) })
		lines := v.Lines(v.Pointer(m), stride, rows)
		v.Address(m.Base, lines[rows-1].At(stride))
		w := newWalk(v, append(lines, v.Array("sums"))...)
		v.Repeat(v.Length("sums"), v.Lanes, func() {
			sum := v.Read(w.at(rows))
			for r, factor := range factors {
				v.AddProduct(sum, w.at(r), factor)
			}
			v.Write(w.at(rows), sum)
			w.advance(v.Lanes)
		})
	})
}

func addDots(v vec.V) {
	sums, m := v.Array("sums"), v.Array("m")
	v.Repeat(v.Length("sums"), 1, func() {
		parts, w := v.Repeated(0, 4), newWalk(v, v.Array("x"), v.Pointer(m))
		v.Steps(v.NewInt(0), v.Length("x"), []int{len(parts) * v.Lanes, v.Lanes}, func(step int) {
			for n, part := range parts[:step/v.Lanes] {
				v.AddProduct(part, w.at(0).Next(n*v.Lanes), w.at(1).Next(n*v.Lanes))
			}
			w.advance(step)
		})
		addLanes(v, sums, parts...)
		v.Advance(sums, 1)
		v.Advance(m, v.Argument("stride"))
	})
}
