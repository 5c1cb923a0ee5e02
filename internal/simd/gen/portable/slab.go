package portable

import (
	"go/token"
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/simd/gen/twin"
	"github.com/gorgonia-spatial/spatial/internal/simd/gen/vec"
)

// A slabWalk sums a tile of some rows, by so many of a slab's vectors from i on. A register may hold two of
// those, or only their lanes from first on.
type slabWalk struct {
	vec.V
	i                  vec.Int
	rows, width, first int
	narrow             vec.V // whose registers hold no more than one
}

// inTiles counts through a list of columns, as many at a time as a tile holds, and then fewer.
func inTiles(v vec.V, rows vec.Int, columns string, body func(slabWalk)) {
	narrow, lanes := v, twin.Layers.Int("lanes")
	if v.Lanes > lanes {
		narrow = v.With(v.Machine.(vec.Wide).Half())
	}
	v.Switch(rows, vec.UpTo(twin.Layers.Int("tileRows")), func(rows int) {
		i, each := v.NewInt(0), v.Lanes/narrow.Lanes
		for _, width := range slices.Compact([]int{min(each*tileSize(v)/rows, 6), each * each, each, 1}) {
			done := v.NewLabel()
			top := v.Here()
			v.JumpIf(v.Compute(nil, i, token.ADD, width), token.GTR, v.Length(columns), done)
			for first := 0; first < lanes; first += v.Lanes {
				body(slabWalk{[]vec.V{v, narrow}[width%each], i, rows, width, first, narrow})
			}
			v.Increase(i, width)
			v.Jump(top)
			v.Mark(done)
		}
	})
}

// each is the number of a slab's vectors in a register.
func (s slabWalk) each() int { return s.Lanes / s.narrow.Lanes }

// read returns a register of the first vectors of a list, or of its one.
func (s slabWalk) read(at ...vec.Mem) vec.Vec {
	if s.each() == 1 {
		return s.Read(at[0].Next(s.first))
	}
	return s.Machine.(vec.Wide).Join(at[0], at[min(1, len(at)-1)])
}

// sum adds, in each turn of a loop, the products of rows, and of each of b moved by the next of a list of offsets.
func (s slabWalk) sum(b []vec.Mem, offsets string, loop func(turn func(row func(r int) vec.Vec))) tile {
	sums, next := newTile(s.V, s.rows, s.width/s.each()), s.Array(offsets)
	loop(func(row func(r int) vec.Vec) {
		offset := s.LoadInt(next)
		s.Advance(next, 1)
		at := vec.List(len(b), func(j int) vec.Mem { return b[j].At(offset) })
		sums.addOuter(s.V, row, func(j int) vec.Vec { return s.read(at[j*s.each():]...) })
	})
	return sums
}

// narrowed returns the sums of a row of the tile, a slab's vector to a register.
func (s slabWalk) narrowed(sums []vec.Vec) []vec.Vec {
	if s.each() == 1 {
		return sums
	}
	return slices.Concat(vec.List(len(sums), func(j int) []vec.Vec { return s.Machine.(vec.Wide).Split(sums[j]) })...)
}

// movedBy returns an array moved by each of n offsets of a list, from its element i on.
func movedBy(v vec.V, name, offsets string, i vec.Int, n int) []vec.Mem {
	array, at := v.Array(name), v.Array(offsets).At(i)
	return vec.List(n, func(j int) vec.Mem { return v.Pointer(array.At(v.LoadInt(at.Next(j)))) })
}

func slabTile(v vec.V) {
	inTiles(v, v.NewInt(v.Length("rowAt")), "bAt", func(s slabWalk) {
		b, w, k := movedBy(v, "b", "bAt", s.i, s.width), v.Lines(v.Array("w"), v.Int("wRow"), s.rows), v.NewInt(0)
		sums := s.sum(b, "taps", func(turn func(func(int) vec.Vec)) {
			v.Repeat(v.Length("taps"), 1, func() {
				turn(func(r int) vec.Vec { return s.Factor(w[r].At(k)) })
				v.Increase(k, v.Argument("wStep"))
			})
		})
		c, rowAt := movedBy(v, "c", "cAt", s.i, s.width), v.Array("rowAt")
		v.Either(v.Argument("add"), func(adds bool) {
			for r, row := range sums {
				at := v.LoadInt(rowAt.Next(r))
				put(s.narrow, adds, s.narrowed(row), func(j int) vec.Mem { return c[j].At(at).Next(s.first) })
			}
		})
	})
}

func slabDots(v vec.V) {
	inTiles(v, v.Int("rows"), "taps", func(s slabWalk) {
		b, a, lanes := movedBy(v, "b", "taps", s.i, s.width), v.Lines(v.Array("a"), v.Int("aRow"), s.rows), twin.Layers.Int("lanes")
		sums := s.sum(b, "bAt", func(turn func(func(int) vec.Vec)) {
			v.Steps(v.Product(v.Length("bAt"), lanes), []int{lanes}, func(_ int, at []vec.Mem) { turn(func(r int) vec.Vec { return s.read(at[r]) }) }, a...)
		})
		to, all := v.Lines(v.Pointer(v.Array("sums").At(s.i)), v.Int("sumsRow"), s.rows), slices.Concat(sums...)
		for first := 0; first < len(all); first += 4 / s.each() {
			some := s.narrowed(all[first:min(len(all), first+4/s.each())])
			v.Scope(func() {
				addLanes(s.narrow, some, func(k int) vec.Mem { k += first * s.each(); return to[k/s.width].Next(k % s.width) })
			})
		}
	})
}
