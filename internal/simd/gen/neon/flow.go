package neon

import (
	"fmt"
	"math/bits"

	"github.com/mmcloughlin/avo/gotypes"

	"github.com/gorgonia-spatial/spatial/internal/simd/gen/twin"
)

func place(c gotypes.Component) string { return twin.Must(c.Resolve()).Addr.Asm() }

// argument names a scalar argument, or one that a path of fields' names and arrays' indices finds in an argument.
func argument(name string, path ...any) string {
	part := signature.Params().Lookup(name)
	for _, step := range path {
		if index, ok := step.(int); ok {
			part = part.Index(index)
		} else {
			part = part.Field(step.(string))
		}
	}
	return place(part)
}

func result(i int) string { return place(signature.Results().At(i)) }

// computed emits a scalar instruction whose last operand is a new register, and returns that.
func computed(format string, operands ...any) gp {
	r := newGP()
	scalar(format+", %v", append(operands, r)...)
	return r
}

// integer loads an int or a pointer argument.
func integer(name string, path ...any) gp { return computed("MOVD %v", argument(name, path...)) }

// flag loads a bool argument.
func flag(name string, path ...any) gp { return computed("MOVBU %v", argument(name, path...)) }

// base loads the address of a slice argument.
func base(name string) gp { return computed("MOVD %v", place(signature.Params().Lookup(name).Base())) }

// length loads the length of a slice argument.
func length(name string) gp { return computed("MOVD %v", place(signature.Params().Lookup(name).Len())) }

// float loads a float argument into every lane.
func float(name string, path ...any) vec {
	return spread(computed("MOVWU %v", argument(name, path...)))
}

// distance loads an argument that counts floats, as bytes.
func distance(name string) gp { return times(integer(name), size) }

func immediate[N int | int64](n N) gp { return computed("MOVD $%v", n) }
func copied(r gp) gp                  { return computed("MOVD %v", r) }
func plus(a, b gp) gp                 { return computed("ADD %v, %v", b, a) }
func minus(a, b gp) gp                { return computed("SUB %v, %v", b, a) }
func moved(p gp, bytes int) gp        { return computed("ADD $%v, %v", bytes, p) }
func advance(p, bytes gp)             { scalar("ADD %v, %v", bytes, p) }
func advanceBy(p gp, bytes int)       { scalar("ADD $%v, %v", bytes, p) }

func log2(n int) int { return bits.TrailingZeros(uint(n)) }

// times returns r itself if the factor is 1.
func times(r gp, factor int) gp {
	if factor == 1 {
		return r
	}
	if factor == 1<<log2(factor) {
		return computed("LSL $%v, %v", log2(factor), r)
	}
	return computed("MUL %v, %v", immediate(factor), r)
}

// element returns the address of an element, of a size that is a power of 2.
func element(p, index gp, bytes int) gp { return computed("ADD %v<<%v, %v", index, log2(bytes), p) }

// spaced returns n new pointers, a step apart.
func spaced(first, step gp, n int) []gp {
	pointers := []gp{copied(first)}
	for len(pointers) < n {
		pointers = append(pointers, plus(pointers[len(pointers)-1], step))
	}
	return pointers
}

// A label is a place to branch to.
type label struct {
	name string
	at   int // or -1, until it is marked
}

func newLabel(role string) *label {
	code.labels++
	return &label{fmt.Sprint(role, code.labels), -1}
}

func (l *label) mark() *label {
	l.at = len(code.instructions)
	scalar("%v:", l.name)
	code.endStraight()
	return l
}

// branch emits a branch whose last operand is the label.
func (l *label) branch(format string, operands ...any) {
	if l.at >= 0 {
		code.loops = append(code.loops, [2]int{l.at, len(code.instructions)})
	}
	scalar(format+" %v", append(operands, l.name)...)
	code.endStraight()
}

// unless emits body, and a branch over it.
func unless(body func(), branch string, operands ...any) {
	skip := newLabel("skip")
	skip.branch(branch, operands...)
	body()
	skip.mark()
}

// either runs taken if a branch would be, and else other.
func either(taken, other func(), branch string, operands ...any) {
	done := newLabel("done")
	unless(func() { other(); done.branch("B") }, branch, operands...)
	taken()
	done.mark()
}

// countDown runs body at least once, and takes step from n until none is left.
func countDown(n gp, step int, body func()) {
	top := newLabel("loop").mark()
	body()
	scalar("SUBS $%v, %v", step, n)
	top.branch("BGT")
}

// each runs body for each vector of a slice argument.
func each(slice string, body func()) { countDown(length(slice), vector, body) }

// inSteps takes each step from n for as long as it fits, which may be never, and runs body for it.
func inSteps(n gp, steps []int, body func(step int)) {
	for _, step := range steps {
		scalar("SUBS $%v, %v", step, n)
		unless(func() {
			top := newLabel("steps").mark()
			body(step)
			scalar("SUBS $%v, %v", step, n)
			top.branch("BGE")
		}, "BLT")
		advanceBy(n, step)
	}
}

// forEachValue emits body for each value, from 1 to most, that n may have.
func forEachValue(n gp, most int, body func(value int)) {
	values := make([]int, most)
	for i := range values {
		values[i] = most - i
	}
	forEachOf(n, values, body)
}

// forEachOf emits body for each of the values that n may have.
func forEachOf(n gp, values []int, body func(value int)) {
	done := newLabel("done")
	for _, value := range values[:len(values)-1] {
		scalar("CMP $%v, %v", value, n)
		unless(func() { body(value); done.branch("B") }, "BNE")
	}
	body(values[len(values)-1])
	done.mark()
}

// A walk moves one of a loop's pointers or counters by so many of its elements.
type walk func(elements gp)

// walking is the walk of a pointer whose elements are a stride apart.
func walking(pointer, stride gp) walk {
	return func(elements gp) { scalar("MADD %v, %v, %v, %v", elements, pointer, stride, pointer) }
}

// walks is walking for pointers whose elements have so many bytes.
func walks(bytes int, pointers ...gp) walk {
	return func(elements gp) {
		distance := times(elements, bytes)
		for _, p := range pointers {
			advance(p, distance)
		}
	}
}

// cover runs body for steps that cover n elements, of which there is at least a step. The
// last step may overlap the one before. body moves by a step all that walks move.
func cover(n gp, step int, walks []walk, body func()) {
	left := computed("SUB $%v, %v", step, n)
	top := newLabel("cover").mark()
	body()
	scalar("SUBS $%v, %v", step, left)
	top.branch("BGE")
	scalar("CMN $%v, %v", step, left)
	unless(func() {
		for _, back := range walks {
			back(left)
		}
		scalar("MOVD ZR, %v", left)
		top.branch("B")
	}, "BEQ")
}

// eachElement runs body once for each element of a slice argument, which may be empty.
func eachElement(slice string, body func()) { inSteps(length(slice), []int{1}, func(int) { body() }) }
