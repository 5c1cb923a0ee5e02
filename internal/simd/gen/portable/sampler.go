package portable

import (
	"github.com/gorgonia-spatial/spatial/internal/simd/gen/twin"
	"github.com/gorgonia-spatial/spatial/internal/simd/gen/vec"
)

func ramp(v vec.V) {
	line, width, origin, dx, dy := v.Array("dst"), v.Int("width"), v.Scalar("origin"), v.Scalar("dx"), v.Scalar("dy")
	y := v.New(0)
	v.Repeat(v.Argument("height"), 1, func() {
		dst, start, x := v.Pointer(line), v.AddProduct(v.New(origin), y, dy), v.New(v.Counting())
		v.Repeat(width, v.Lanes, func() {
			v.Write(dst, v.AddProduct(v.New(start), x, dx))
			v.Advance(dst, v.Lanes)
			v.Update(x, vec.Add, v.Lanes)
		})
		v.Advance(line, width)
		v.Update(y, vec.Add, 1)
	})
}

// bounds lets only the greatest keep NaN, which is cheaper.
func bounds(v vec.V) {
	x := v.Array("x")
	lows, highs := v.Repeated(x, 4), v.Repeated(x, 4)
	v.Steps(v.NewInt(0), v.Length("x"), []int{len(lows) * v.Lanes, v.Lanes}, func(step int) {
		for k := range step / v.Lanes {
			value := v.Read(x.Next(k * v.Lanes))
			v.Update(lows[k], vec.AtMost, value)
			v.Update(highs[k], vec.Max, value)
		}
		v.Advance(x, step)
	})
	high := v.Reduce(vec.Max, highs...)
	v.Store(v.Result(0), v.Do(vec.Min, v.Reduce(vec.AtMost, lows...), high), 1)
	v.Store(v.Result(1), high, 1)
}

func locateCells(v vec.V) {
	weight := v.Array("weight")
	w := newWalk(v, v.Array("x"), v.Array("offset"), weight, v.Pointer(weight.Next(twin.Loop.Int("Pitch"))))
	first, lastLeft, stride, zero := v.Scalar("first"), v.Sub(v.Scalar("last"), 1), v.Spread(v.Int("stride")), v.New(0)
	v.Repeat(v.Length("x"), v.Lanes, func() {
		position := v.Read(w.at(0))
		left := v.Within(v.Do(vec.Floor, position), first, lastLeft)
		t := v.Sub(position, left)
		v.Write(w.at(2), v.Do(vec.AtLeast, v.Sub(1, v.Do(vec.AndNot, t, v.Signs())), zero))
		v.Write(w.at(3), v.Do(vec.AtLeast, v.Do(vec.AtMost, t, v.Sub(2, t)), zero))
		v.Write(w.at(1), v.Do(vec.AddInt32, v.Do(vec.MulInt32, v.Do(vec.Truncate, left), stride), v.Read(w.at(1))))
		w.advance(v.Lanes)
	})
}
