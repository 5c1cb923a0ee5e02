// Package vec is a small portable set of vector operations. A routine that is written
// with them serves each instruction set that has a [Machine].
//
// Everything is emitted at once, in the order of the calls. Registers are virtual, and
// none is spilled: a routine that needs too many stops the generator, or fails a test of package simd.
package vec

import (
	"go/token"

	"github.com/mmcloughlin/avo/operand"

	"github.com/gorgonia-spatial/spatial/internal/simd/gen/twin"
)

type (
	// A Vec is a machine's vector register. Its lanes are floats of type T, or masks, which are
	// all ones or all zeros, or int32s, of which there are as many.
	Vec = any
	// An Operand is a Vec, a whole vector at a Mem, a Constant, or a Go number, which is taken as a T.
	Operand = any
	// A Constant is the bytes of a vector, or bytes to repeat across one.
	Constant string

	// An Int is a machine's register of 64 bits.
	Int = any
	// A Number is an Int, a Go int, or the Mem of an argument of 64 bits.
	Number = any
	// A Label is a machine's place to jump to.
	Label = any
)

// An Op is applied lane by lane. Arithmetic follows IEEE 754, and the rules for NaN are the same on every machine.
type Op int

// The operands are called a, b and c.
const (
	Copy Op = iota
	Add
	Sub
	Mul
	Div
	Sqrt
	Floor
	Round      // halves to even
	AddProduct // adds a*b to its destination, with one rounding
	SubProduct

	// Each of these may give either zero for -0 and +0.
	Min // is NaN if either operand is
	Max
	AtMost  // a cheaper Min: NaN if a is, and a or NaN if b is
	AtLeast // a cheaper Max, likewise
	Lower   // b if it is less than a, and else a; so it ignores a b that is NaN
	Raise   // b if it is greater than a, and else a

	// Comparisons give masks. NaN fails them.
	Equal
	Less
	LessOrEqual
	Select // b where the mask a is set, and else c

	// These take lanes as bits.
	And
	AndNot // a &^ b
	Or
	Xor
	ShiftLeft // each T, by the Go int b
	ShiftRight

	Truncate // to int32; NaN and what does not fit give some number, which differs between machines
	ToFloat  // from int32
	AddInt32
	SubInt32
	MulInt32
)

// A Shape is what routines need to know of a machine.
type Shape struct {
	Size      int  // of T, in bytes
	Lanes     int  // in a vector: a power of 2, and at least 4
	Registers int  // how many vectors it can hold
	Indexes   bool // a Mem's Index costs nothing; else it is cheaper to move pointers
}

// A Machine emits one instruction set, for one T. A destination that is nil means a new register, and
// is returned in either case. An argument lanes is a power of 2, and leaves the other lanes undefined.
type Machine interface {
	Shape() Shape
	// Routine declares the twin of a loop, and emits it with body, unless that was done.
	Routine(loop string, body func(twin.Routine))

	Apply(op Op, to Vec, from ...Operand) Vec
	// Fold combines all the lanes into each, by Add, Min, Max, AtMost or AtLeast.
	Fold(op Op, x Vec) Vec
	// Bits has a bit for each lane of some masks, which have 8 or 16 in all.
	Bits(masks ...Vec) Int
	// Spread puts an Int in every lane, as int32.
	Spread(x Int) Vec

	Load(from Mem, lanes int) Vec
	Store(to Mem, x Operand, lanes int)
	Broadcast(from Mem) Vec
	// Factor is a cheaper Broadcast, which may only be the last operand of a product.
	Factor(from Mem) Vec
	// Gather reads each lane from an address that it asks for when it needs it.
	Gather(lane func(k int) Mem, lanes int) Vec
	// LoadPairs parts the even from the odd of twice so many values. Their lanes are in an order
	// of the machine's own, which StorePairs expects, and which Reorder makes or undoes.
	LoadPairs(from Mem, lanes int) (even, odd Vec)
	StorePairs(to Mem, even, odd Vec, lanes int)
	Reorder(x Vec, lanes int) Vec
	// LoadColumns reads 16 bytes of as many rows as there are lanes, and returns their columns.
	LoadColumns(row func(k int) Mem) []Vec
	// Prefetch may ask for memory in the cache of level 1 or 2. It then moves from's Base by some bytes, unless those are nil.
	Prefetch(from Mem, level int, bytes Number)

	// Compute sets to to a, if op is =, or else to a op b. op is +, -, *, /, &, |, << or >>.
	// A shift is by a Go int, and / and >> take no negative numbers.
	Compute(to Int, a Number, op token.Token, b Number) Int
	Address(to Int, of Mem) Int
	// LoadInt extends with zeros.
	LoadInt(from Mem) Int
	StoreInt(to Mem, x Int)

	NewLabel() Label
	Mark(Label)
	Jump(Label)
	JumpIf(a Int, relation token.Token, b Number, to Label)
	// CountDown takes a step from n, and jumps if some is left.
	CountDown(n Int, step int, to Label)
}

// A Mem is the address of an element: Base + Index*Scale + Offset, or else an argument or a result.
type Mem struct {
	Base, Index   Int
	Scale, Offset int // in bytes
	Frame         *operand.Mem
	Size          int // of an element
}

// At moves an address that has no index by so many elements.
func (m Mem) At(i Int) Mem {
	m.Index, m.Scale = i, m.Size
	return m
}

// Next moves an address by a constant number of elements.
func (m Mem) Next(n int) Mem {
	m.Offset += n * m.Size
	return m
}

// As takes the elements to be of another size.
func (m Mem) As(size int) Mem {
	m.Size = size
	return m
}
