package portable

import (
	"go/token"

	"github.com/gorgonia-spatial/spatial/internal/simd/gen/translate"
	"github.com/gorgonia-spatial/spatial/internal/simd/gen/twin"
	"github.com/gorgonia-spatial/spatial/internal/simd/gen/vec"
)

func maxima(v vec.V) {
	c, taps := v.Array("c"), v.Array("taps")
	v.Each(v.Length("bAt"), 1, func(i vec.Int) {
		b := movedBy(v, "b", "bAt", i, 1)[0]
		for first := 0; first < twin.Layers.Int("lanes"); first += v.Lanes {
			top, k := v.Read(b.At(v.LoadInt(taps)).Next(first)), v.NewInt(1)
			v.Until(k, v.Length("taps"), 1, func() { v.Update(top, vec.Max, b.At(v.LoadInt(taps.At(k))).Next(first)) })
			v.Write(c, top)
			v.Advance(c, v.Lanes)
		}
	})
}

func total(v vec.V) {
	x, i, parts := v.Array("x"), v.NewInt(0), v.Repeated(0, 4)
	v.Steps(i, v.Length("x"), []int{len(parts) * v.Lanes, v.Lanes}, func(step int) {
		for k, part := range parts[:step/v.Lanes] {
			v.Update(part, vec.Add, x.At(i).Next(k*v.Lanes))
		}
	})
	sum := v.Reduce(vec.Add, parts...)
	v.Until(i, v.Length("x"), 1, func() { v.Update(sum, vec.Add, v.Load(x.At(i), 1)) })
	v.Store(v.Result(0), sum, 1)
}

// twice addresses element 2i of a row.
func twice(v vec.V, row vec.Mem, i vec.Int) vec.Mem {
	if row.Size == 4 {
		return row.As(8).At(i).As(4)
	}
	return v.Pointer(row.At(i)).At(i)
}

// copyEvens takes the last value of a row by itself, as the odd one after it may not exist.
func copyEvens(v vec.V) {
	dst, src, dstRow, srcRow := v.Array("dst"), v.Array("src"), v.Int("dstRow"), v.Int("srcRow")
	last := v.Compute(nil, v.Argument("width"), token.SUB, 1)
	v.Switch(last, append(v.Pieces(), 0), func(lanes int) {
		v.Repeat(v.Argument("rows"), 1, func() {
			if lanes > 0 {
				v.Cover(last, lanes, func(i vec.Int) {
					even, _ := v.LoadPairs(twice(v, src, i), lanes)
					v.Store(dst.At(i), v.Reorder(even, lanes), lanes)
				})
			}
			v.Store(dst.At(last), v.Load(twice(v, src, last), 1), 1)
			v.Advance(dst, dstRow)
			v.Advance(src, srcRow)
		})
	})
}

// eachSquare covers rows of 2×2 elements of the arrays large, and one of small for each. body gets their two lines.
func eachSquare(v vec.V, small, smallRow, largeRow string, large []string, body func(lanes int, small vec.Mem, lines ...[2]vec.Mem)) {
	row, step, down, width := v.Array(small), v.Int(smallRow), v.Int(largeRow), v.Int("width")
	upper := list(len(large), func(k int) vec.Mem { return v.Array(large[k]) })
	v.Switch(width, v.Pieces(), func(lanes int) {
		v.Repeat(v.Argument("rows"), 1, func() {
			lower := list(len(large), func(k int) vec.Mem { return v.Pointer(upper[k].At(down)) })
			v.Cover(width, lanes, func(i vec.Int) {
				body(lanes, row.At(i), list(len(large), func(k int) [2]vec.Mem { return [2]vec.Mem{twice(v, upper[k], i), twice(v, lower[k], i)} })...)
			})
			for k := range large {
				v.Address(upper[k].Base, lower[k].At(down))
			}
			v.Advance(row, step)
		})
	})
}

func halve(v vec.V) {
	eachSquare(v, "dst", "dstRow", "srcRow", []string{"src"}, func(lanes int, dst vec.Mem, src ...[2]vec.Mem) {
		greater := func(line vec.Mem) vec.Vec {
			even, odd := v.LoadPairs(line, lanes)
			return v.Do(vec.Max, even, odd)
		}
		v.Store(dst, v.Reorder(v.Do(vec.Max, greater(src[0][0]), greater(src[0][1])), lanes), lanes)
	})
}

func halveGrad(v vec.V) {
	slope := v.Scalar("slope")
	eachSquare(v, "dY", "width", "xRow", []string{"x", "dX"}, func(lanes int, dY vec.Mem, lines ...[2]vec.Mem) {
		best, b := v.LoadPairs(lines[0][0], lanes)
		c, d := v.LoadPairs(lines[0][1], lanes)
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
		v.StorePairs(lines[1][0], shares[0], shares[1], lanes)
		v.StorePairs(lines[1][1], shares[2], shares[3], lanes)
	})
}

// strided addresses lines that are a stride in bytes apart, with a register for every two or three.
func strided(v vec.V, first vec.Mem, stride vec.Int, n int) []vec.Mem {
	each := map[bool]int{false: 2, true: 3}[v.Indexes]
	base := v.Pointer(first)
	return list(n, func(k int) vec.Mem {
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

// transpose copies a rectangle, turned, so many times 16 bytes of a vector's worth of rows at a time.
func transpose(v vec.V, dst, src vec.Mem, rows, width, dstRow, srcRow vec.Number, parts int) {
	dstBytes, srcBytes, part := v.Product(dstRow, v.Size), v.Product(srcRow, v.Size), 16/v.Size
	corner := func(array vec.Mem, stride, line, along vec.Int) vec.Mem {
		return v.Pointer(array.As(1).At(v.Product(line, stride))).As(v.Size).At(along)
	}
	v.Cover(rows, v.Lanes, func(r vec.Int) {
		v.Cover(width, parts*part, func(i vec.Int) {
			from, to := strided(v, corner(src, srcBytes, r, i), srcBytes, v.Lanes), v.Pointer(corner(dst, dstBytes, i, r))
			for first := 0; first < parts*part; first += part {
				for _, column := range v.LoadColumns(func(k int) vec.Mem { return from[k].Next(first) }) {
					v.Write(to, column)
					v.Increase(to.Base, dstBytes)
				}
			}
		})
	})
}

func transposeBy(parts int) func(vec.V) {
	return func(v vec.V) {
		transpose(v, v.Array("dst"), v.Array("src"), v.Argument("rows"), v.Argument("width"), v.Argument("dstRow"), v.Argument("srcRow"), parts)
	}
}

func packColumns(v vec.V) {
	lanes, columns := twin.Linalg.Int("lanes"), v.NewInt(twin.Linalg.Int("tileColumns"))
	transpose(v, v.Array("panel"), v.Array("b"), lanes, v.Argument("depth"), columns, v.Argument("stride"), 2)
}
