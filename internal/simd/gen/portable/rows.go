package portable

import (
	"go/token"

	"github.com/gorgonia-spatial/spatial/internal/simd/gen/translate"
	"github.com/gorgonia-spatial/spatial/internal/simd/gen/twin"
	"github.com/gorgonia-spatial/spatial/internal/simd/gen/vec"
)

func total(v vec.V) {
	parts := v.Repeated(0, 4)
	var whole vec.Vec
	v.Sum(v.Length("x"), len(parts), func(step int, x []vec.Mem) {
		for k := 0; k < step; k += v.Lanes {
			v.Update(parts[k/v.Lanes], vec.Add, v.Load(x[0].Next(k), min(step, v.Lanes)))
		}
	}, func() { whole, parts[0] = v.Reduce(vec.Add, parts...), v.New(0) }, v.Array("x"))
	v.Store(v.Result(0), v.Add(whole, parts[0]), 1)
}

// pairs takes a row's elements two by two, and single undoes that.
func pairs(row vec.Mem) vec.Mem  { return row.As(2 * row.Size) }
func single(row vec.Mem) vec.Mem { return row.As(row.Size / 2) }

// eachBoxRow runs body for the rows of the arguments dst and src, plane after plane.
func eachBoxRow(v vec.V, body func(dst, src vec.Mem)) {
	dst, src, dstRow, srcRow := v.Array("dst"), v.Array("src"), v.Int("dstRow"), v.Int("srcRow")
	v.Repeat(v.Argument("planes"), 1, func() {
		to, from := v.Pointer(dst), v.Pointer(src)
		v.Repeat(v.Argument("rows"), 1, func() {
			body(to, from)
			v.Advance(to, dstRow)
			v.Advance(from, srcRow)
		})
		v.Advance(dst, v.Argument("dstPlane"))
		v.Advance(src, v.Argument("srcPlane"))
	})
}

// copyRuns covers n elements of each row with moves of one size, the last of which may overlap the one before.
func copyRuns(v vec.V, n vec.Int, sizes []int, move func(dst, src vec.Mem, i vec.Int, lanes int), then func(dst, src vec.Mem)) {
	v.Switch(n, sizes, func(lanes int) {
		last := v.Compute(nil, n, token.SUB, lanes)
		eachBoxRow(v, func(dst, src vec.Mem) {
			if lanes == v.Lanes || lanes == 1 {
				v.Each(last, lanes, func(i vec.Int) { move(dst, src, i, lanes) })
			} else if lanes > 0 {
				move(dst, src, nil, lanes)
			}
			if lanes > 0 {
				move(dst, src, last, lanes)
			}
			then(dst, src)
		})
	})
}

func copyBoxes(v vec.V) {
	copyRuns(v, v.Int("width"), v.Pieces(), func(dst, src vec.Mem, i vec.Int, lanes int) {
		v.Store(dst.At(i), v.Load(src.At(i), lanes), lanes)
	}, func(_, _ vec.Mem) {})
}

// evenOf returns element 2i of a row.
func evenOf(v vec.V, row vec.Mem, i vec.Int) vec.Mem {
	if i == nil {
		return row
	}
	return single(v.Element(pairs(row), i))
}

// copyEvens takes the last value of a row by itself, as the odd one after it may not exist.
func copyEvens(v vec.V) {
	last := v.Compute(nil, v.Argument("width"), token.SUB, 1)
	copyRuns(v, last, append(v.Pieces(), 0), func(dst, src vec.Mem, i vec.Int, lanes int) {
		even, _ := v.LoadPairs(evenOf(v, src, i), lanes)
		v.Store(dst.At(i), v.Reorder(even, lanes), lanes)
	}, func(dst, src vec.Mem) { v.Store(dst.At(last), v.Load(evenOf(v, src, last), 1), 1) })
}

func splitPairs(v vec.V) {
	toOdd := v.Compute(nil, v.Array("odd").Base, token.SUB, v.Array("dst").Base)
	copyRuns(v, v.Int("width"), v.Pieces(), func(dst, src vec.Mem, i vec.Int, lanes int) {
		even, odd := v.LoadPairs(evenOf(v, src, i), lanes)
		v.Store(dst.At(i), v.Reorder(even, lanes), lanes)
		v.Store(v.Pointer(dst.As(1).At(toOdd)).As(v.Size).At(i), v.Reorder(odd, lanes), lanes)
	}, func(_, _ vec.Mem) {})
}

func addBoxes(v vec.V) {
	eachBoxRow(v, func(dst, src vec.Mem) {
		v.Steps(v.Argument("width"), v.Pieces(), func(lanes int, at []vec.Mem) {
			v.Store(at[0], v.Add(v.Load(at[0], lanes), v.Load(at[1], lanes)), lanes)
		}, dst, src)
	})
}

// addToEvens is like copyEvens in its last value. It writes the odd ones back as they were.
func addToEvens(v vec.V) {
	last := v.Compute(nil, v.Argument("width"), token.SUB, 1)
	eachBoxRow(v, func(dst, src vec.Mem) {
		v.Steps(last, v.Pieces(), func(lanes int, at []vec.Mem) {
			even, odd := v.LoadPairs(single(at[0]), lanes)
			v.StorePairs(single(at[0]), v.Add(even, v.Reorder(v.Load(at[1], lanes), lanes)), odd, lanes)
		}, pairs(dst), src)
		end := evenOf(v, dst, last)
		v.Store(end, v.Add(v.Load(end, 1), v.Load(src.At(last), 1)), 1)
	})
}

func repeatTwice(v vec.V) {
	v.Steps(v.Length("src"), v.Pieces(), func(lanes int, at []vec.Mem) {
		x := v.Reorder(v.Load(at[1], lanes), lanes)
		v.StorePairs(single(at[0]), x, x, lanes)
	}, pairs(v.Array("dst")), v.Array("src"))
}

// eachSquare covers rows of 2×2 elements of the arrays large, and one of small for each. body gets two lines of each of large.
func eachSquare(v vec.V, small, smallRow, largeRow string, large []string, body func(lanes int, small vec.Mem, lines []vec.Mem)) {
	row, down := v.Array(small), v.Int(largeRow)
	upper := vec.List(len(large), func(k int) vec.Mem { return v.Array(large[k]) })
	v.Switch(v.Int("width"), v.Pieces(), func(lanes int) {
		v.Repeat(v.Argument("rows"), 1, func() {
			lines := []vec.Mem{row}
			for _, line := range upper {
				lines = append(lines, pairs(line), pairs(v.Pointer(line.At(down))))
			}
			v.Along(v.Argument("width"), lanes, func(at []vec.Mem) {
				body(lanes, at[0], vec.List(len(at)-1, func(k int) vec.Mem { return single(at[1+k]) }))
			}, lines...)
			for _, line := range upper {
				v.Advance(pairs(line), down)
			}
			v.Advance(row, v.Argument(smallRow))
		})
	})
}

func halve(v vec.V) {
	eachSquare(v, "dst", "dstRow", "srcRow", []string{"src"}, func(lanes int, dst vec.Mem, src []vec.Mem) {
		greater := func(line vec.Mem) vec.Vec {
			even, odd := v.LoadPairs(line, lanes)
			return v.Do(vec.Max, even, odd)
		}
		v.Store(dst, v.Reorder(v.Do(vec.Max, greater(src[0]), greater(src[1])), lanes), lanes)
	})
}

func halveGrad(v vec.V) {
	slope := v.Scalar("slope")
	eachSquare(v, "dY", "width", "xRow", []string{"x", "dX"}, func(lanes int, dY vec.Mem, lines []vec.Mem) {
		best, b := v.LoadPairs(lines[0], lanes)
		c, d := v.LoadPairs(lines[1], lanes)
		var loses, shares [4]vec.Vec
		for j, rival := range []vec.Vec{b, c, d} {
			loses[j+1] = v.Do(vec.AndNot, v.Do(vec.Equal, rival, rival), v.Do(vec.Less, best, rival))
			v.Into(best, vec.Select, loses[j+1], best, rival)
		}
		// The last that beat those before it is the winner.
		shares[0] = translate.Call(v, twin.Layers, "gated", best, v.Reorder(v.Load(dY, lanes), lanes), slope)
		for j := 3; j > 0; j-- {
			shares[j], shares[0] = v.Do(vec.AndNot, shares[0], loses[j]), v.Do(vec.And, shares[0], loses[j])
		}
		v.StorePairs(lines[2], shares[0], shares[1], lanes)
		v.StorePairs(lines[3], shares[2], shares[3], lanes)
	})
}

// strided addresses lines that are a stride in bytes apart, with a register for every two or three.
func strided(v vec.V, first vec.Mem, stride vec.Int, n int) []vec.Mem {
	each := map[bool]int{false: 2, true: 3}[v.Indexes]
	base := v.Pointer(first)
	return vec.List(n, func(k int) vec.Mem {
		line := vec.Mem{Base: base.Base, Index: stride, Scale: k % each, Size: base.Size}
		if k%each > 0 {
			return line
		} else if line.Scale = 2; k > 0 {
			base = v.Pointer(line)
			if each == 3 {
				v.Increase(base.Base, stride)
			}
		}
		return base
	})
}

// transpose copies a rectangle, turned, in squares of a vector each way.
func transpose(v vec.V, dst, src vec.Mem, rows, width, dstRow, srcRow vec.Number) {
	dstBytes, srcBytes := v.Product(dstRow, v.Size), v.Product(srcRow, v.Size)
	corner := func(array vec.Mem, stride, line, along vec.Int) vec.Mem {
		return v.Pointer(array.As(1).At(v.Product(line, stride))).As(v.Size).At(along)
	}
	v.Cover(rows, v.Lanes, func(r vec.Int) {
		v.Cover(width, v.Lanes, func(i vec.Int) {
			from, to := strided(v, corner(src, srcBytes, r, i), srcBytes, v.Lanes), v.Pointer(corner(dst, dstBytes, i, r))
			turn(v, from, func(_ int, column vec.Vec) {
				v.Write(to, column)
				v.Increase(to.Base, dstBytes)
			})
		})
	})
}

// turn yields the columns of a square, a vector each way.
func turn(v vec.V, rows []vec.Mem, yield func(k int, column vec.Vec)) {
	for first := 0; first < v.Lanes; first += 16 / v.Size {
		for k, column := range v.LoadColumns(func(k int) vec.Mem { return rows[k].Next(first) }) {
			yield(first+k, column)
		}
	}
}

func transposeRectangle(v vec.V) {
	transpose(v, v.Array("dst"), v.Array("src"), v.Argument("rows"), v.Argument("width"), v.Argument("dstRow"), v.Argument("srcRow"))
}
