package vec

import "go/token"

// Here marks a new label.
func (v V) Here() Label {
	l := v.NewLabel()
	v.Mark(l)
	return l
}

// Unless emits body, and a jump over it for when a relation holds.
func (v V) Unless(a Int, relation token.Token, b Number, body func()) {
	skip := v.NewLabel()
	v.JumpIf(a, relation, b, skip)
	body()
	v.Mark(skip)
}

// Either emits body for both values of a bool argument.
func (v V) Either(flag Mem, body func(set bool)) {
	v.Switch(v.LoadInt(flag), []int{1, 0}, func(value int) { body(value == 1) })
}

// Switch emits body for each value, and runs it for the first that n is not below, or else the last.
func (v V) Switch(n Int, values []int, body func(value int)) {
	done := v.NewLabel()
	for _, value := range values[:len(values)-1] {
		v.Unless(n, token.LSS, value, func() { body(value); v.Jump(done) })
	}
	body(values[len(values)-1])
	v.Mark(done)
}

// UpTo returns the values from most down to 1, for Switch.
func UpTo(most int) (values []int) {
	for ; most > 0; most-- {
		values = append(values, most)
	}
	return values
}

// Repeat runs body for each step that it takes to use up n, and at least once.
func (v V) Repeat(n Number, step int, body func()) {
	left := v.NewInt(n)
	top := v.Here()
	body()
	v.CountDown(left, step, top)
}

// Count runs body at least once, and adds step to i until it reaches end.
func (v V) Count(i Int, end Number, step int, body func()) {
	top := v.Here()
	body()
	v.Increase(i, step)
	v.JumpIf(i, token.LSS, end, top)
}

// Until is Count, but does nothing if i has reached end.
func (v V) Until(i Int, end Number, step int, body func()) {
	v.Unless(i, token.GEQ, end, func() { v.Count(i, end, step, body) })
}

// Each is Until from 0.
func (v V) Each(end Number, step int, body func(i Int)) {
	i := v.NewInt(0)
	v.Until(i, end, step, func() { body(i) })
}

// Steps counts i towards end, by each of the steps for as long as it fits.
func (v V) Steps(i Int, end Number, steps []int, body func(step int)) {
	for _, step := range steps {
		v.Until(i, v.Compute(nil, end, token.SUB, step-1), step, func() { body(step) })
	}
}

// Pieces are the lanes to take at a time, from a whole vector down to 1. They serve
// for the ends of rows, since masked moves are slow on AMD's cores and NEON has none.
func (v V) Pieces() (pieces []int) {
	for lanes := v.Lanes; lanes*v.Size >= 16; lanes /= 2 {
		pieces = append(pieces, lanes)
	}
	return append(pieces, 1)
}

// Cover runs body for steps that cover n, which is at least a step. The last may overlap the one before.
func (v V) Cover(n Number, step int, body func(i Int)) {
	i, last, done := v.NewInt(0), v.Compute(nil, n, token.SUB, step), v.NewLabel()
	top := v.Here()
	body(i)
	v.Increase(i, step)
	v.JumpIf(i, token.LEQ, last, top)
	v.JumpIf(i, token.GEQ, n, done)
	v.Compute(i, last, token.ASSIGN, nil)
	v.Jump(top)
	v.Mark(done)
}

// Overlap is Cover for a body that may read what it writes. The last piece is computed first and stored last.
func (v V) Overlap(n Number, lanes int, compute func(i Int) (store func())) {
	last := v.Compute(nil, n, token.SUB, lanes)
	store := compute(last)
	v.Each(last, lanes, func(i Int) { compute(i)() })
	store()
}
