package portable

import (
	"go/token"

	"github.com/gorgonia-spatial/spatial/internal/simd/gen/twin"
	"github.com/gorgonia-spatial/spatial/internal/simd/gen/vec"
)

// A tile is sums in registers, by row and column.
type tile [][]vec.Vec

func newTile(v vec.V, rows, columns int) tile {
	return vec.List(rows, func(int) []vec.Vec { return v.Repeated(0, columns) })
}

// tileSize is the most sums that leave registers for the operands, and for their pointers.
func tileSize(v vec.V) int { return min(v.Registers*3/4, 12) }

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

// put stores sums, or adds each in turn, since several may go to one place.
func put(v vec.V, adds bool, sums []vec.Vec, place func(j int) vec.Mem) {
	for j, sum := range sums {
		if adds {
			sum = v.Add(sum, place(j))
		}
		v.Write(place(j), sum)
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
				for i, row := range sums {
					put(v, adds, row, func(j int) vec.Mem { return c[i].Next(first + j*v.Lanes) })
				}
			})
		})
	})
}

// multiplyPanel goes down a in tiles. Meanwhile it fetches the next rows, and each tile its share of
// the memory after b, which is the next call's: that comes from main memory in a large network.
func multiplyPanel(v vec.V) {
	columns := twin.Layers.Int("panel")
	most := min(8, tileSize(v)/min(2, columns/v.Lanes))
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
			if v.Prefetches {
				v.Prefetch(nextB, 2)
				v.Increase(nextB.Base, pace)
				v.Prefetch(nextA, 1)
				v.Advance(nextA, most)
			}
		}, func(sums tile, first int) {
			c := v.Pointer(v.Array("c").At(v.Product(done, columns)))
			for i, row := range sums {
				put(v, false, row, func(j int) vec.Mem { return c.Next(i*columns + first + j*v.Lanes) })
			}
		})
		v.Increase(done, rows)
	})
	lastB := v.Address(nil, v.Array("b").At(v.Product(v.Length("b"), 2)))
	v.Unless(nextB.Base, token.LEQ, lastB, func() { v.Compute(nextB.Base, lastB, token.ASSIGN, nil) })
	v.JumpIf(done, token.LSS, v.Argument("rows"), top)
}

// addLanes adds all the lanes of each of up to 4 vectors to its own element. Its place among them changes no bit.
func addLanes(v vec.V, sums []vec.Vec, to func(k int) vec.Mem) {
	if v.Size == 8 {
		for k, sum := range sums {
			v.Store(to(k), v.Add(v.Fold(vec.Add, sum), v.Load(to(k), 1)), 1)
		}
		return
	}
	four := v.Spill(v.LaneSums([4]vec.Vec(vec.List(4, func(k int) vec.Vec { return sums[min(k, len(sums)-1)] }))))
	for k := range sums {
		v.AddLane(to(k), four, k)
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
