package avx2

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/gorgonia-spatial/spatial/internal/simd/gen/amd64"
	"github.com/gorgonia-spatial/spatial/internal/simd/gen/twin"
)

var label = amd64.Label

func mark(l operand.LabelRef) { build.Label(string(l)) }

func zeroed() reg.GPVirtual {
	r := build.GP64()
	build.XORL(r.As32(), r.As32())
	return r
}

func copied(from operand.Op) reg.GPVirtual {
	r := build.GP64()
	build.MOVQ(from, r)
	return r
}

// count runs body at least once, and adds step to i until it reaches end.
func count(i reg.Register, end operand.Op, step int, body func()) {
	top := label("loop")
	mark(top)
	body()
	build.ADDQ(operand.U8(step), i)
	build.CMPQ(i, end)
	build.JLT(top)
}

// each runs body for each vector of a slice argument.
func (v vector) each(slice string, body func(i reg.Register)) {
	i := zeroed()
	count(i, length(slice), v.lanes(), func() { body(i) })
}

// eachByColumn is each, but takes the slice as lines and goes down their columns.
func (v vector) eachByColumn(slice string, body func(i reg.Register)) {
	i, n, line, top := zeroed(), length(slice), copied(operand.U32(v.lanes())), label("column")
	build.CMPQ(line, argument("line"))
	build.CMOVQLT(argument("line"), line)
	mark(top)
	body(i)
	build.ADDQ(line, i)
	build.CMPQ(i, n)
	build.JLT(top)
	build.SUBQ(n, i)
	build.ADDQ(operand.U8(v.lanes()), i)
	build.CMPQ(i, line)
	build.JLT(top)
}

// cover runs body for vectors that cover width values, of which there are at
// least step. The last vector may overlap the one before.
func cover(width operand.Op, step int, body func(i reg.Register)) {
	i, last, top := zeroed(), copied(width), label("cover")
	build.SUBQ(operand.U8(step), last)
	mark(top)
	body(i)
	build.ADDQ(operand.U8(step), i)
	build.CMPQ(i, last)
	build.JLE(top)
	build.CMPQ(i, width)
	build.MOVQ(last, i)
	build.JLT(top)
}

// forChannels emits body for each length, 1 to 4, that a slice of rows may have.
func forChannels(rows string, body func(channels int)) { forEachValue(length(rows), 4, body) }

// forEachValue emits body for each value, from 1 to most, that n may have.
func forEachValue(n operand.Op, most int, body func(value int)) {
	var values []int
	for value := range most {
		values = append(values, value+1)
	}
	forEachOf(n, values, body)
}

// forEachOf emits body for each of the values that n may have.
func forEachOf(n operand.Op, values []int, body func(value int)) {
	done := label("done")
	for _, value := range values {
		other := label("other")
		build.CMPQ(n, operand.U8(value))
		build.JNE(other)
		body(value)
		build.JMP(done)
		mark(other)
	}
	mark(done)
}

// either emits yes for when a bool in memory is true, and no for when it is false.
func either(flag operand.Mem, yes, no func()) { eitherBy(build.CMPB, flag, yes, no) }

// eitherBy is either for a value of any size that is not 0, given the comparison of that size.
func eitherBy(compare func(a, b operand.Op), flag operand.Mem, yes, no func()) {
	other, done := label("otherwise"), label("done")
	compare(flag, operand.U8(0))
	build.JEQ(other)
	yes()
	build.JMP(done)
	mark(other)
	no()
	mark(done)
}

// inSteps counts from 0 to end, in long steps while they fit and then in short ones.
func inSteps(end reg.Register, long, short int, body func(i reg.Register, step int)) {
	i := zeroed()
	for _, step := range []int{long, short} {
		top, done, last := label("steps"), label("stepped"), copied(end)
		build.SUBQ(operand.U8(step), last)
		build.CMPQ(i, last)
		build.JGT(done)
		mark(top)
		body(i, step)
		build.ADDQ(operand.U8(step), i)
		build.CMPQ(i, last)
		build.JLE(top)
		mark(done)
	}
}

// pitch is the length of a row.
var pitch = twin.Loop.Int("Pitch")

// An array is a slice argument: one row of values, or several.
type array struct {
	base reg.Register
	size int // bytes a value
}

func arrayOf(name string, size int) array { return array{base(name), size} }

func (v vector) array(name string) array { return arrayOf(name, v.size) }

// at addresses value i.
func (a array) at(i reg.Register) operand.Mem {
	return operand.Mem{Base: a.base, Index: i, Scale: uint8(a.size)}
}

// row addresses value i of a row.
func (a array) row(row int, i reg.Register) operand.Mem { return a.at(i).Offset(row * pitch * a.size) }

// moved returns the array that starts some values later.
func (a array) moved(by reg.Register) array {
	r := build.GP64()
	build.LEAQ(a.at(by), r)
	return array{r, a.size}
}

// advance moves the array itself.
func (a array) advance(by reg.Register) { build.LEAQ(a.at(by), a.base) }
