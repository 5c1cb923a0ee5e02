package portable

import (
	"go/token"

	"github.com/gorgonia-spatial/spatial/internal/simd/gen/twin"
	"github.com/gorgonia-spatial/spatial/internal/simd/gen/vec"
)

// A strip is some adjacent channels of one row of weighted samples.
type strip struct {
	lanes int // of each part
	parts []vec.Mem
	// taps runs body for each of the row's taps that has a pixel, with its value in the list.
	taps func(body func(value vec.Mem, pixel []vec.Mem))
}

func (s strip) load(v vec.V, from vec.Mem) vec.Operand {
	if s.lanes == v.Lanes {
		return from
	}
	return v.Load(from, s.lanes)
}

func (s strip) read(v vec.V) []vec.Vec {
	return vec.List(len(s.parts), func(i int) vec.Vec { return v.Load(s.parts[i], s.lanes) })
}

func gatherTaps(v vec.V) {
	eachStrip(v, "shares", v.Pieces(), func(s strip) {
		sums := v.Repeated(0, len(s.parts))
		v.Unless(v.Int("add"), token.EQL, 0, func() {
			for i, sum := range sums {
				v.Update(sum, vec.Add, s.load(v, s.parts[i]))
			}
		})
		s.taps(func(value vec.Mem, pixel []vec.Mem) {
			share := v.Factor(value)
			for i, sum := range sums {
				v.AddProduct(sum, s.load(v, pixel[i]), share)
			}
		})
		for i, sum := range sums {
			v.Store(s.parts[i], sum, s.lanes)
		}
	})
}

func scatterTaps(v vec.V) {
	eachStrip(v, "shares", v.Pieces(), func(s strip) {
		row := s.read(v)
		s.taps(func(value vec.Mem, pixel []vec.Mem) {
			share := v.Factor(value)
			for i, x := range row {
				v.Store(pixel[i], v.AddProduct(v.Load(pixel[i], s.lanes), x, share), s.lanes)
			}
		})
	})
}

func dotTaps(v vec.V) {
	eachStrip(v, "dots", []int{v.Lanes, 1}, func(s strip) {
		row := s.read(v)
		s.taps(func(dot vec.Mem, pixel []vec.Mem) {
			sum := v.Weighed(len(row), func(i int) (_, _ vec.Operand) { return row[i], s.load(v, pixel[i]) })
			if s.lanes > 1 {
				sum = v.Fold(vec.Add, sum)
			}
			v.Store(dot, v.Add(sum, v.Load(dot, 1)), 1)
		})
	})
}

// eachStrip emits a walk over the rows for 8, 4 and 2 vectors of channels, and then for each of some pieces.
func eachStrip(v vec.V, list string, pieces []int, visit func(strip)) {
	pixels, values, channel := v.Array("pixels"), v.Array(list), v.NewInt(0)
	pitch, pixelBytes := v.Int("pitch"), v.Bytes(values, "pixelStep")
	for _, step := range append([]int{8 * v.Lanes, 4 * v.Lanes, 2 * v.Lanes}, pieces...) {
		partsAt := func(first vec.Mem) []vec.Mem {
			return vec.List(max(1, step/v.Lanes), func(i int) vec.Mem { return first.Next(i * v.Lanes) })
		}
		v.Until(channel, v.Compute(nil, v.Argument("width"), token.SUB, step-1), step, func() {
			row, source, sample := v.Pointer(v.Array("rows").At(channel)), v.Pointer(v.Array("source").At(channel)), v.NewInt(0)
			v.Compute(source.Base, source.Base, token.SUB, pixelBytes) // since pixels count from 1
			taps := func(body func(value vec.Mem, pixel []vec.Mem)) {
				v.Repeat(v.Argument("samples"), 1, func() {
					tap := v.NewInt(sample)
					for range twin.Weighted.Int("corners") {
						pixel := v.LoadInt(pixels.At(tap))
						v.Unless(pixel, token.EQL, 0, func() {
							v.Compute(pixel, pixel, token.MUL, pixelBytes)
							v.Increase(pixel, source.Base)
							body(values.At(tap), partsAt(vec.Mem{Base: pixel, Size: v.Size}))
						})
						v.Increase(tap, pitch)
					}
					v.Increase(sample, 1)
				})
			}
			v.Repeat(v.Argument("count"), 1, func() {
				visit(strip{min(step, v.Lanes), partsAt(row), taps})
				v.Advance(row, v.Argument("rowStep"))
			})
		})
	}
}
