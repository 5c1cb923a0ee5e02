package portable

import (
	"go/token"

	"github.com/gorgonia-spatial/spatial/internal/simd/gen/translate"
	"github.com/gorgonia-spatial/spatial/internal/simd/gen/twin"
	"github.com/gorgonia-spatial/spatial/internal/simd/gen/vec"
)

// The first half of the fused path. Each twin is a walk, which makes positions, round the one locator.

type positions = [2]vec.Vec

func locateRamps(v vec.V) {
	ramp := func(axis, k int) vec.Vec { return v.Scalar("ramp", axis, k) }
	// The last vector of a line ends with it.
	var last vec.Operand
	v.Scope(func() {
		last = v.Spill(v.Add(v.Do(vec.ToFloat, v.Spread(v.Compute(nil, v.Argument("width"), token.SUB, v.Lanes))), v.Counting()))
	})
	eachLocator(v, func(l locator) {
		v.Either(v.Argument("inner"), func(inner bool) {
			if l.inner = inner; inner {
				v.Increase(l.reaches, 1)
			}
			across := positions{ramp(0, 1), ramp(1, 1)}
			l.eachLine(func(row vec.Int) {
				var x vec.Vec
				v.Scope(func() { x = v.New(v.Counting()) })
				y := v.Do(vec.ToFloat, v.Spread(row))
				start := positions{v.AddProduct(ramp(0, 0), y, ramp(0, 2)), v.AddProduct(ramp(1, 0), y, ramp(1, 2))}
				l.line(func(l locator, _ vec.Mem) {
					l.find(func() positions {
						column := v.Do(vec.AtMost, last, x)
						return positions{v.AddProduct(v.New(start[0]), column, across[0]), v.AddProduct(v.New(start[1]), column, across[1])}
					})
					v.Update(x, vec.Add, v.Lanes)
				})
			})
		})
	})
}

func locateGrid(v vec.V) {
	scale := func(axis, k int) vec.Vec { return v.Scalar("scale", axis, k) }
	before := [2]vec.Operand{v.Spill(scale(0, 0)), v.Spill(scale(1, 0))}
	grid, factor := v.Array("grid"), positions{scale(0, 1), scale(1, 1)}
	ahead := v.Bytes(grid, "ahead")
	eachLocator(v, func(l locator) {
		l.eachLine(func(vec.Int) {
			l.line(func(l locator, at vec.Mem) {
				v.PrefetchAhead(ahead, at)
				l.find(func() (position positions) {
					position[0], position[1] = v.LoadPairs(single(at), v.Lanes)
					for axis, x := range position {
						position[axis] = v.AddProduct(v.New(scale(axis, 2)), v.Add(v.Reorder(x, v.Lanes), before[axis]), factor[axis])
					}
					return position
				})
			}, pairs(grid))
			v.Advance(grid, v.Argument("down"))
		})
	})
}

func locateRows(v vec.V) {
	eachLocator(v, func(l locator) {
		l.line(func(l locator, at vec.Mem) {
			l.find(func() positions { return positions{v.Read(at), v.Read(Row(at, 1))} })
		}, v.Array("position"))
	})
}

// A locator turns vectors of positions into blocks of one size.
type locator struct {
	vec.V
	taps                  int
	halfUp                bool
	inner                 bool // every tap is known to lie in the source
	offset, weight, stray vec.Mem
	strays, reaches       vec.Int // not 0 if so
	one                   vec.Operand
	stride                [2]vec.Operand
	lastFirst             [2]vec.Vec // the last pixel at which a block can begin, as an int32
}

func (l locator) field(axis int, name string) vec.Vec { return l.Scalar("s", "Axes", axis, name) }

// eachLocator emits a walk for each size of block, and each way of rounding.
func eachLocator(v vec.V, walk func(locator)) {
	l := locator{V: v, one: v.Held(1), offset: v.Array("offset"), weight: v.Array("weight"), stray: v.Array("stray"), strays: v.NewInt(0), reaches: v.NewInt(0)}
	for axis := range l.stride {
		l.stride[axis] = v.Spill(v.Spread(v.Int("s", "Axes", axis, "Stride")))
	}
	v.Switch(v.Int("s", "Taps"), []int{4, 2, 1}, func(taps int) {
		l.taps = taps
		for axis := range l.lastFirst {
			v.Scope(func() { l.lastFirst[axis] = v.Do(vec.Truncate, v.Sub(l.field(axis, "Last"), taps-1)) })
		}
		if taps > 1 {
			walk(l)
		} else {
			v.Either(v.Argument("s", "HalfUp"), func(halfUp bool) { l.halfUp = halfUp; walk(l) })
		}
	})
	for k, flag := range []vec.Int{l.strays, l.reaches} {
		v.Report(k, func(to vec.Label) { v.JumpIf(flag, token.NEQ, 0, to) })
	}
}

func (l locator) eachLine(body func(row vec.Int)) {
	l.Each(l.Argument("height"), 1, func(row vec.Int) {
		body(row)
		l.AdvanceAll([]vec.Mem{l.offset, l.weight, l.stray}, l.Int("width"))
	})
}

// line gives body the locator of each vector of a line, and its place in the guide, if there is one.
func (l locator) line(body func(locator, vec.Mem), guide ...vec.Mem) {
	l.Along(l.Argument("width"), l.Lanes, func(at []vec.Mem) {
		l.offset, l.weight, l.stray = at[0], at[1], at[2]
		body(l, at[len(at)-1])
	}, append([]vec.Mem{l.offset, l.weight, l.stray}, guide...)...)
}

// find stores the blocks of a vector of positions. If all their taps lie in the source, as they mostly do, nothing
// needs padding. Otherwise it makes the positions again, as registers are too few to keep them.
func (l locator) find(unrounded func() positions) {
	rounded := func() positions {
		position := unrounded()
		for axis := 0; axis < 2 && l.halfUp; axis++ {
			position[axis] = translate.Call(l.V, twin.Loop, "roundedHalfUp", position[axis])
		}
		return position
	}
	var fraction, first positions
	for axis, x := range rounded() {
		convert := vec.RoundToInt // whose NaN lies beyond the source
		if l.taps > 1 {
			whole := l.Do(vec.Floor, x)
			if x, fraction[axis] = whole, l.Sub(x, whole); l.inner {
				convert = vec.Truncate
			}
		}
		if first[axis] = l.Do(convert, x); l.taps == 4 {
			first[axis] = l.Do(vec.SubInt32, first[axis], vec.Int32(1))
		}
	}
	nearEdge, done := l.NewLabel(), l.NewLabel()
	if !l.inner {
		l.JumpIfAny(l.beyond(first), nearEdge)
	}
	l.Write(l.offset, l.offsets(first))
	for axis := 0; axis < 2 && l.taps > 1; axis++ {
		l.storeInnerWeights(axis, fraction[axis])
	}
	if !l.inner {
		l.Compute(l.reaches, 1, token.ASSIGN, nil)
		l.Jump(done)
		l.Mark(nearEdge)
		position := rounded()
		l.repeat(position)
		l.Scope(func() { l.findNearEdge(position) })
		l.Mark(done)
	}
}

// beyond sets the sign of each block that would not lie in the source, given its first pixel.
func (l locator) beyond(first positions) vec.Vec {
	along := func(axis int) vec.Vec {
		return l.Do(vec.Or, l.Do(vec.SubInt32, l.lastFirst[axis], first[axis]), first[axis])
	}
	return l.Do(vec.Or, along(0), along(1))
}

func (l locator) offsets(first positions) vec.Vec {
	return l.Do(vec.AddInt32, l.Do(vec.MulInt32, first[0], l.stride[0]), l.Do(vec.MulInt32, first[1], l.stride[1]))
}

const cubicA = -0.75

func (l locator) storeWeight(axis, tap int, w vec.Vec) { l.Write(Row(l.weight, axis*l.taps+tap), w) }

// storeInnerWeights takes the fraction of a position.
func (l locator) storeInnerWeights(axis int, t vec.Vec) {
	u := l.Sub(l.one, t)
	if l.taps == 2 {
		l.storeWeight(axis, 0, u)
		l.storeWeight(axis, 1, t)
		return
	}
	both := l.Mul(l.Mul(t, u), cubicA)
	l.storeWeight(axis, 0, l.Mul(both, u))
	l.storeWeight(axis, 3, l.Mul(both, t))
	l.storeWeight(axis, 1, l.cubicWithinOne(t))
	l.storeWeight(axis, 2, l.cubicWithinOne(u))
}

func (l locator) cubicWithinOne(d vec.Vec) vec.Vec {
	return l.AddProduct(l.New(1), l.AddProduct(l.New(-(cubicA+3)), d, cubicA+2), l.Mul(d, d))
}

// kernel is the twin of loop's, given the distance from the first tap.
func (l locator) kernel(distance vec.Operand, tap int) vec.Vec {
	if tap > 0 {
		distance = l.Sub(distance, tap)
	}
	d := l.Do(vec.AtMost, l.taps/2, l.Do(vec.And, distance, l.Magnitudes()))
	if l.taps == 2 {
		return l.Sub(l.one, d)
	}
	near, rest := l.cubicWithinOne(d), l.Sub(d, 2)
	beyondOne := l.Mul(l.Mul(rest, rest), l.AddProduct(l.New(-cubicA), d, cubicA))
	return l.Into(near, vec.Select, l.Do(vec.Less, d, 1), near, beyondOne)
}

// findNearEdge is find for any positions that have been repeated.
func (l locator) findNearEdge(position positions) {
	all := 1<<l.Lanes - 1
	served, inside := l.NewInt(all), l.NewInt(all)
	keep := func(bits vec.Int, a, b vec.Vec) { l.Compute(bits, bits, token.AND, l.Bits(l.Do(vec.And, a, b))) }
	var first positions
	for axis, x := range position {
		keep(served, l.Do(vec.LessOrEqual, l.field(axis, "Least"), x), l.Do(vec.LessOrEqual, x, l.field(axis, "Most")))
		x = l.Do(vec.AtMost, l.Do(vec.Raise, l.field(axis, "Low"), x), l.field(axis, "High"))
		if l.taps == 1 {
			first[axis] = l.Do(vec.RoundToInt, x)
			continue
		}
		reach := l.taps / 2
		keep(inside, l.Do(vec.Less, -reach, x), l.Do(vec.Less, x, l.Add(l.field(axis, "Last"), reach)))
		whole := l.Do(vec.Floor, x)
		if l.taps == 4 {
			whole = l.Sub(whole, 1)
		}
		whole = l.Within(whole, 0, l.Do(vec.ToFloat, l.lastFirst[axis]))
		first[axis], position[axis] = l.Do(vec.Truncate, whole), l.Sub(x, whole)
		if l.taps == 4 { // the last tap's place holds it until then, as registers are few
			l.storeWeight(axis, 3, position[axis])
			position[axis] = Row(l.weight, 4*axis+3)
		}
	}
	offsets := l.offsets(first)
	if l.taps == 1 {
		outside := l.Do(vec.Less, l.Do(vec.ToFloat, l.beyond(first)), 0)
		offsets, inside = l.Do(vec.Select, outside, l.Signs(), offsets), l.Compute(nil, all, token.SUB, l.Bits(outside)) // the sign alone is Outside
	}
	l.Write(l.offset, offsets)
	for k := 0; k < 2*l.taps && l.taps > 1; k++ {
		l.Scope(func() { l.Write(Row(l.weight, k), l.kernel(position[k/l.taps], k%l.taps)) })
	}
	l.Compute(l.reaches, l.reaches, token.OR, inside)
	l.Unless(served, token.EQL, all, func() {
		l.Compute(l.strays, all, token.SUB, served)
		for k := range l.Lanes {
			l.StoreInt(l.stray.Next(k), l.Compute(nil, l.Compute(nil, l.strays, token.SHR, k), token.AND, 1))
		}
	})
}

// repeat is the twin of loop's, in place, once halves have been rounded up.
func (l locator) repeat(position positions) {
	when := func(flag string, move func(x vec.Vec, axis int) vec.Vec) {
		l.Unless(l.Int("s", flag), token.EQL, 0, func() {
			l.Scope(func() {
				for axis, x := range position {
					moved, far := move(x, axis), l.Do(vec.LessOrEqual, twin.Loop.Float("FarOut"), l.Do(vec.And, x, l.Magnitudes()))
					l.Into(x, vec.Or, moved, far) // all ones are NaN
				}
			})
		})
	}
	when("Wraps", func(x vec.Vec, axis int) vec.Vec {
		if l.taps == 1 {
			x = l.Do(vec.Round, x)
		}
		return translate.Call(l.V, twin.Loop, "wrapped", x, l.field(axis, "Period"))
	})
	when("Reflects", func(x vec.Vec, axis int) vec.Vec {
		mirror := l.field(axis, "Mirror")
		x = translate.Call(l.V, twin.Loop, "centred", x, mirror, l.field(axis, "Period"))
		return l.Do(vec.AtLeast, x, l.Sub(l.Add(mirror, mirror), x))
	})
}
