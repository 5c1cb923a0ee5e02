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
		v.Unless(n, token.LSS, value, func() { v.Scope(func() { body(value) }); v.Jump(done) })
	}
	v.Scope(func() { body(values[len(values)-1]) })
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
	v.CountDown(left, step, token.GTR, top)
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

// Steps takes each of the steps along some lines for as long as it fits in n, which may be never.
func (v V) Steps(n Number, steps []int, body func(step int, at []Mem), lines ...Mem) {
	take := v.stepper(n, body, lines)
	for _, step := range steps {
		take(step)
	}
}

// Sum is Steps of some vectors and of one vector, and then, after fold, of one element.
func (v V) Sum(n Number, vectors int, body func(step int, at []Mem), fold func(), lines ...Mem) {
	take := v.stepper(n, body, lines)
	if take(vectors * v.Lanes); vectors > 1 {
		take(v.Lanes)
	}
	fold()
	take(1)
}

func (v V) stepper(n Number, body func(step int, at []Mem), lines []Mem) func(step int) {
	if v.Indexes {
		i := v.NewInt(0)
		return func(step int) {
			v.Until(i, v.Compute(nil, n, token.SUB, step-1), step, func() { body(step, v.elements(lines, i)) })
		}
	}
	left, at := v.NewInt(n), v.pointers(lines)
	return func(step int) {
		done := v.NewLabel()
		v.CountDown(left, step, token.LSS, done)
		top := v.Here()
		body(step, at)
		v.AdvanceAll(at, step)
		v.CountDown(left, step, token.GEQ, top)
		v.Mark(done)
		v.Increase(left, step)
	}
}

// Along takes steps along some lines that cover n, which is at least a step. The last may overlap the one before.
func (v V) Along(n Number, step int, body func(at []Mem), lines ...Mem) {
	if v.Indexes {
		v.Cover(n, step, func(i Int) { body(v.elements(lines, i)) })
		return
	}
	left, at := v.Compute(nil, n, token.SUB, step), v.pointers(lines)
	top := v.Here()
	body(at)
	v.AdvanceAll(at, step)
	if v.CountDown(left, step, token.GEQ, top); step > 1 {
		v.Unless(left, token.EQL, -step, func() {
			v.AdvanceAll(at, left)
			v.Compute(left, 0, token.ASSIGN, nil)
			v.Jump(top)
		})
	}
}

func (v V) elements(lines []Mem, i Int) []Mem {
	return List(len(lines), func(k int) Mem { return v.Element(lines[k], i) })
}

func (v V) pointers(lines []Mem) []Mem {
	return List(len(lines), func(k int) Mem { return v.Pointer(lines[k]) })
}

// AdvanceAll is Advance of several pointers.
func (v V) AdvanceAll(pointers []Mem, by Number) {
	for _, p := range pointers {
		v.Advance(p, by)
	}
}

// PrefetchAhead prefetches some bytes after each address. They all have one index, or none.
func (v V) PrefetchAhead(bytes Int, at ...Mem) {
	if at[0].Index != nil {
		bytes = v.Address(nil, Mem{Base: bytes, Index: at[0].Index, Scale: at[0].Scale})
	}
	for _, m := range at {
		v.Prefetch(m.As(1).At(bytes), 2)
	}
}

// Report sets a result to whether jump jumps.
func (v V) Report(result int, jump func(to Label)) {
	flag, done := v.NewInt(1), v.NewLabel()
	jump(done)
	v.Compute(flag, 0, token.ASSIGN, nil)
	v.Mark(done)
	v.StoreInt(v.Result(result), flag)
}

// ReportNaN emits body, and sets the result to whether any vector that it notes has a NaN.
func (v V) ReportNaN(body func(note func(Vec))) {
	seen := v.New(0)
	body(func(x Vec) { v.Update(seen, NoteNaN, x) })
	v.Report(0, func(to Label) { v.JumpIfAny(v.Do(Xor, v.Do(Equal, seen, seen), v.Signs()), to) })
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
	i, last := v.NewInt(0), v.Compute(nil, n, token.SUB, step)
	top := v.Here()
	body(i)
	v.Increase(i, step)
	if v.JumpIf(i, token.LEQ, last, top); step > 1 {
		v.Unless(i, token.GEQ, n, func() {
			v.Compute(i, last, token.ASSIGN, nil)
			v.Jump(top)
		})
	}
}
