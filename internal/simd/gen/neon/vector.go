package neon

import (
	"fmt"
	"slices"
)

const (
	size    = 4 // bytes in a lane, where nothing says otherwise
	quad    = 4 // lanes in a register
	vector  = 8 // lanes in a vector of float32
	ofQuad  = quad * size
	ofWhole = vector * size
)

// A vec is the lanes of some registers. An operation is emitted once for each, and
// an operand of one register serves them all.
type vec []*register

func newVec(registers int) vec {
	v := make(vec, registers)
	for i := range v {
		v[i] = &register{isVector: true}
	}
	return v
}

func (v vec) at(i int) *register { return v[i%len(v)] }

// part returns one register of v.
func (v vec) part(i int) vec { return v[i : i+1] }

// consecutive returns v, or else a copy, in registers whose numbers follow each other.
func consecutive(v vec) vec {
	if len(v) == 1 || slices.Equal(v[0].tuple, v) {
		return v
	}
	v = slices.Clone(v)
	for i, r := range v {
		if r.tuple != nil {
			v[i] = clone(vec{r})[0]
		}
		v[i].tuple = v
	}
	return v
}

// An operation is an instruction whose registers are a destination and then its sources.
type operation struct {
	word uint32
	text string
}

func twoSources(name string, word uint32, lanes string) operation {
	return operation{word, fmt.Sprintf("%s v<d>.%s, v<n>.%[2]s, v<m>.%[2]s", name, lanes)}
}

func oneSource(name string, word uint32) operation {
	return operation{word, name + " v<d>.4s, v<n>.4s"}
}

// into emits the operation with a given destination, and returns that.
func (o operation) into(dst vec, sources ...vec) vec {
	for i, r := range dst {
		registers := []*register{r}
		for _, s := range sources {
			registers = append(registers, s.at(i))
		}
		if o.word == 0 { // Go's syntax has the destination last
			slices.Reverse(registers)
		}
		encode(o.word, o.text, registers...)
	}
	return dst
}

// of emits the operation with a new destination.
func (o operation) of(sources ...vec) vec {
	return o.into(newVec(widest(sources)), sources...)
}

func widest(all []vec) int {
	return len(slices.MaxFunc(all, func(a, b vec) int { return len(a) - len(b) }))
}

// Floats. fmin and fmax pass NaN on, as Go's do, and fmaxnm passes on the other operand.
// fmla and fmls add and subtract a product, unrounded, in their destination.
var (
	fadd   = twoSources("fadd", 0x4e20d400, "4s")
	fsub   = twoSources("fsub", 0x4ea0d400, "4s")
	fmul   = twoSources("fmul", 0x6e20dc00, "4s")
	fdiv   = twoSources("fdiv", 0x6e20fc00, "4s")
	fmin   = twoSources("fmin", 0x4ea0f400, "4s")
	fmax   = twoSources("fmax", 0x4e20f400, "4s")
	fmaxnm = twoSources("fmaxnm", 0x4e20c400, "4s")
	fmla   = twoSources("fmla", 0x4e20cc00, "4s")
	fmls   = twoSources("fmls", 0x4ea0cc00, "4s")
	faddp  = twoSources("faddp", 0x6e20d400, "4s") // of neighbours, in one source and then the other
	fsqrt  = oneSource("fsqrt", 0x6ea1f800)
	floor  = oneSource("frintm", 0x4e219800)
	round  = oneSource("frintn", 0x4e218800)
)

// Comparisons give lanes of all ones or all zeros. NaN fails them.
var (
	equal   = twoSources("fcmeq", 0x4e20e400, "4s")
	atLeast = twoSources("fcmge", 0x6e20e400, "4s")
	greater = twoSources("fcmgt", 0x6ea0e400, "4s")
)

// Bits and integers.
var (
	move            = operation{0, "VMOV V<n>.B16, V<d>.B16"}
	and             = twoSources("and", 0x4e201c00, "16b")
	andNot          = twoSources("bic", 0x4e601c00, "16b")
	or              = twoSources("orr", 0x4ea01c00, "16b")
	xor             = twoSources("eor", 0x6e201c00, "16b")
	choose          = twoSources("bsl", 0x6e601c00, "16b") // turns a mask into the first source where set, else the second
	insert          = twoSources("bit", 0x6ea01c00, "16b") // the first source, where the second is set
	insertElsewhere = twoSources("bif", 0x6ee01c00, "16b")

	addBytes    = twoSources("add", 0x4e208400, "16b")
	addInts     = twoSources("add", 0x4ea08400, "4s")
	subInts     = twoSources("sub", 0x6ea08400, "4s")
	addLongs    = twoSources("add", 0x4ee08400, "2d")
	mulInts     = twoSources("mul", 0x4ea09c00, "4s")
	sumOfHalves = operation{0x4e71b800, "addv h<d>, v<n>.8h"}

	greatestUnsigned = operation{0x6eb0a800, "umaxv s<d>, v<n>.4s"}

	addLowerProducts  = operation{0x2ea08000, "umlal v<d>.2d, v<n>.2s, v<m>.2s"}
	addHigherProducts = operation{0x6ea08000, "umlal2 v<d>.2d, v<n>.4s, v<m>.4s"}
)

// Signed integers of 16 bits, two to a lane. Their wide products take 32.
var (
	addHalves      = twoSources("add", 0x4e608400, "8h")
	subHalves      = twoSources("sub", 0x6e608400, "8h")
	halvesShareBit = twoSources("cmtst", 0x4e608c00, "8h")
	mulFractions   = twoSources("sqrdmulh", 0x6e60b400, "8h") // (a*b + 1<<14) >> 15

	pairsOfBytes    = operation{0x6e202800, "uaddlp v<d>.8h, v<n>.16b"} // the sums of neighbours
	addPairsOfBytes = operation{0x6e206800, "uadalp v<d>.8h, v<n>.16b"}
	quarterAsBytes  = operation{0x0f0e8400, "shrn v<d>.8b, v<n>.8h, #2"}

	wideOfLower     = operation{0x0e60c000, "smull v<d>.4s, v<n>.4h, v<m>.4h"}
	addWideOfLower  = operation{0x0e608000, "smlal v<d>.4s, v<n>.4h, v<m>.4h"}
	addWideOfHigher = operation{0x4e608000, "smlal2 v<d>.4s, v<n>.8h, v<m>.8h"}
)

// shiftedToHalves shifts two registers of lanes to the right, and keeps 16 bits of each.
func shiftedToHalves(v vec, shift int) vec {
	return shiftedAndNarrowed(v, "shrn", 0x0f008400|uint32(32-shift)<<16, [3]string{"4h", "8h", "4s"}, shift)
}

// shiftedToBytes shifts two registers of halves to the right, and saturates each to a signed byte.
func shiftedToBytes(v vec, shift int) vec {
	return shiftedAndNarrowed(v, "sqshrn", 0x0f009400|uint32(16-shift)<<16, [3]string{"8b", "16b", "8h"}, shift)
}

func shiftedAndNarrowed(v vec, name string, word uint32, lanes [3]string, shift int) vec {
	const text = "%s v<d>.%s, v<n>.%s, #%d"
	lower := operation{word, fmt.Sprintf(text, name, lanes[0], lanes[2], shift)}.of(v.part(0))
	return operation{word | 1<<30, fmt.Sprintf(text, name+"2", lanes[1], lanes[2], shift)}.into(lower, v.part(1))
}

// fromFixedPoint converts integers that have so many bits after the point.
func fromFixedPoint(bits int) operation {
	return operation{0x4f00e400 | uint32(64-bits)<<16, fmt.Sprintf("scvtf v<d>.4s, v<n>.4s, #%d", bits)}
}

// Conversions. Those to integers saturate, and make 0 of NaN.
var (
	truncate        = oneSource("fcvtzs", 0x4ea1b800)
	roundToInt      = oneSource("fcvtns", 0x4e21a800)
	roundToUnsigned = oneSource("fcvtnu", 0x6e21a800)
	toFloats        = oneSource("scvtf", 0x4e21d800)

	longsToLower  = operation{0x0ea14800, "sqxtn v<d>.2s, v<n>.2d"}
	longsToHigher = operation{0x4ea14800, "sqxtn2 v<d>.4s, v<n>.2d"}
	lowerAsLongs  = operation{0x0f20a400, "sxtl v<d>.2d, v<n>.2s"}
	higherAsLongs = operation{0x4f20a400, "sxtl2 v<d>.2d, v<n>.4s"}

	saturateHalves = operation{0x2e212800, "sqxtun v<d>.8b, v<n>.8h"}
	narrowToLower  = operation{0x2e614800, "uqxtn v<d>.4h, v<n>.4s"}
	narrowToHigher = operation{0x6e614800, "uqxtn2 v<d>.8h, v<n>.4s"}
	signedToLower  = operation{0x0e614800, "sqxtn v<d>.4h, v<n>.4s"}
	signedToHigher = operation{0x4e614800, "sqxtn2 v<d>.8h, v<n>.4s"}
	narrowToBytes  = operation{0x2e214800, "uqxtn v<d>.8b, v<n>.8h"}
)

// Shuffles.
var (
	evens      = twoSources("uzp1", 0x4e801800, "4s")
	odds       = twoSources("uzp2", 0x4e805800, "4s")
	evenHalves = twoSources("uzp1", 0x4e401800, "8h")
	zipLower   = twoSources("zip1", 0x4e803800, "4s")
	zipHigher  = twoSources("zip2", 0x4e807800, "4s")
)

var lookUpInOne = operation{0x4e000000, "tbl v<d>.16b, {v<n>.16b}, v<m>.16b"}

// lookUp takes bytes of one register, or of two consecutive ones, by their numbers. Any other number gives 0.
func lookUp(bytes, numbers vec) vec {
	if len(bytes) == 1 {
		return lookUpInOne.of(bytes, numbers)
	}
	bytes = consecutive(bytes)
	return operation{0x4e002000, "tbl v<d>.16b, {v<n>.16b, v<_>.16b}, v<m>.16b"}.of(bytes[:1], bytes[1:], numbers)
}

// fmulByLane and fmlaByLane take one lane of their second source for all.
func fmulByLane(lane int) operation { return ofLane("fmul", 0x4f809000, lane) }
func fmlaByLane(lane int) operation { return ofLane("fmla", 0x4f801000, lane) }

func ofLane(name string, word uint32, lane int) operation {
	return operation{word | uint32(lane&1<<21|lane>>1<<11), fmt.Sprintf("%s v<d>.4s, v<n>.4s, v<m>.s[%d]", name, lane)}
}

func zeros(registers int) vec {
	return operation{0x6f00e400, "movi v<d>.2d, #0x0"}.into(newVec(registers))
}

// spread copies the low 32 bits of r to every lane.
func spread(r gp) vec { return operation{0x4e040c00, "dup v<d>.4s, w<n>"}.of(vec{r}) }

// spreadLong copies r to both halves.
func spreadLong(r gp) vec { return operation{0x4e080c00, "dup v<d>.2d, x<n>"}.of(vec{r}) }

// spreadByte copies the low 8 bits of r to every byte.
func spreadByte(r gp) vec { return operation{0x4e010c00, "dup v<d>.16b, w<n>"}.of(vec{r}) }

// table returns a constant with the given bits in each lane.
func table(lanes int, bits func(lane int) uint32) vec {
	v := newVec(lanes / quad)
	for i := 0; i < lanes; i += 2 {
		half, pair := i/2%2, computed("MOVD $%v", int64(bits(i))|int64(bits(i+1))<<32)
		encode(0x4e081c00|uint32(half)<<20, fmt.Sprintf("mov v<d>.d[%d], x<n>", half), v[i/quad], pair)
	}
	return v
}

// halfOf returns the lower or the higher 64 bits of a register.
func halfOf(v vec, half int) gp {
	r := newGP()
	encode(0x4e083c00|uint32(half)<<20, fmt.Sprintf("mov x<d>, v<n>.d[%d]", half), r, v[0])
	return r
}

// folded combines the registers of v into one.
func folded(v vec, combine operation) vec {
	for len(v) > 1 {
		v = combine.of(v[:len(v)/2], v[len(v)/2:])
	}
	return v
}

// bytesOf narrows 8 unsigned lanes to 8 bytes, and saturates.
func bytesOf(v vec) vec {
	return narrowToBytes.of(narrowToHigher.into(narrowToLower.of(v.part(0)), v.part(1)))
}

func clone(v vec) vec { return move.of(v) }
