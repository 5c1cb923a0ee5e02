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
	NoteNaN // is NaN if either operand is, and else some number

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

	Truncate   // to int32; NaN and what does not fit give some number, which differs between machines
	RoundToInt // halves to even; NaN and what does not fit give the least or the greatest int32
	ToFloat    // from int32
	Widen      // from float32, for a T of float64
	AddInt32
	SubInt32
	MulInt32
)

// A Shape is what routines need to know of a machine.
type Shape struct {
	Size      int // of T, in bytes
	Lanes     int // in a vector: a power of 2, and at least 4
	Registers int // how many vectors it can hold
	// Indexes says that a Mem's Index, and an Operand in memory, cost nothing.
	Indexes bool
	// Prefetches says that hints which were tuned by timing are worth their instructions.
	Prefetches bool
}

// A Machine emits one instruction set, for one T. A destination that is nil means a new register, and
// is returned in either case. An argument lanes is a power of 2, and leaves the other lanes undefined.
type Machine interface {
	Shape() Shape
	// Routine declares the twin of a loop, and emits it with body, unless that was done.
	Routine(loop string, body func(twin.Routine))
	// Scope emits body. A machine that keeps constants in registers makes those of body at its start.
	Scope(body func())

	Apply(op Op, to Vec, from ...Operand) Vec
	// Fold combines all the lanes into each, by Add, Min, Max, AtMost, AtLeast or Or.
	Fold(op Op, x Vec) Vec
	// Bits has a bit for each lane of some masks, which have at most 16. Its other bits are 0 if they have 8 or 16.
	Bits(masks ...Vec) Int
	// JumpIfAny jumps if a lane has its sign bit set.
	JumpIfAny(x Vec, to Label)
	// Spread puts an Int in every lane, as int32.
	Spread(x Int) Vec
	// Spill frees a register, if the machine can take the operand from the stack instead.
	Spill(x Vec) Operand

	Load(from Mem, lanes int) Vec
	Store(to Mem, x Operand, lanes int)
	// Stream stores an aligned vector past the cache, if the machine can.
	Stream(to Mem, x Vec)
	Broadcast(from Mem) Vec
	// Factors are cheaper broadcasts of so many neighbours. Each may only be the last operand of a product.
	Factors(from Mem, lanes int) []Vec
	// Prefetch asks for memory in the cache of level 1 or 2. It never faults.
	Prefetch(from Mem, level int)

	Shuffles // which a machine may lack, if it is given no twin that needs them
	Ints
}

// Shuffles move values between lanes.
type Shuffles interface {
	// LoadPairs parts the even from the odd of twice so many values. Their lanes are in an order
	// of the machine's own, which StorePairs expects, and which Reorder makes or undoes.
	LoadPairs(from Mem, lanes int) (even, odd Vec)
	StorePairs(to Mem, even, odd Vec, lanes int)
	Reorder(x Vec, lanes int) Vec
	// LoadColumns reads 16 bytes of as many rows as there are lanes, and returns their columns.
	LoadColumns(row func(k int) Mem) []Vec
	// LoadHalves reads 16 bytes at each address.
	LoadHalves(lower, upper Mem) Vec
	// Half returns the first or the second 16 bytes, as a Load of so many would.
	Half(x Vec, half int) Vec
	// PickBytes takes bytes from their own 16 by their numbers, and 0 for the number 128.
	PickBytes(x Vec, numbers Operand) Vec
	// LaneSums has in its lane k the sum of the lanes of x[k], which are float32.
	LaneSums(x [4]Vec) Vec

	// Gather reads a T, or converts a byte, from src at each of some offsets.
	Gather(src, offsets Mem, lanes int) Vec
	// GatherPairs yields, for each line, the values at a vector of offsets and those after them.
	GatherPairs(lines []Mem, offsets Mem, yield func(first, second Vec))
	// AddLane adds one lane of what Spill returned to a value.
	AddLane(to Mem, x Operand, lane int)
	// AddSquare adds 4 lanes to two pairs of values.
	AddSquare(upper, lower Mem, x Vec)
}

// Ints count, address and jump.
type Ints interface {
	// Compute sets to to a, if op is =, or else to a op b. op is +, -, *, /, &, |, << or >>.
	// << is by a Go int, and / and >> take no negative numbers.
	Compute(to Int, a Number, op token.Token, b Number) Int
	Address(to Int, of Mem) Int
	// LoadInt extends with zeros.
	LoadInt(from Mem) Int
	StoreInt(to Mem, x Int)

	NewLabel() Label
	Mark(Label)
	Jump(Label)
	// JumpIf takes a comparison, or & with one bit.
	JumpIf(a Int, relation token.Token, b Number, to Label)
	// CountDown takes a step from n, and jumps if the rest has a relation to 0.
	CountDown(n Int, step int, relation token.Token, to Label)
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
