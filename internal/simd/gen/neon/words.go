package neon

import (
	"go/token"
	"math"
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/simd/gen/portable"
	ops "github.com/gorgonia-spatial/spatial/internal/simd/gen/vec"
)

// A wordMachine gathers integers of 16 bits, and gives their values.
type wordMachine struct {
	machine
	signed bool
}

// fromWords makes a twin that gathers floats serve the loop that gathers words.
func fromWords(twin func(ops.V)) func(ops.V) {
	return portable.FromWords(twin, func(_ ops.Machine, signed bool) ops.Machine { return wordMachine{single, signed} })
}

// upper returns the value of the upper word in each lane, and lower that of the other.
func (m wordMachine) upper(pairs vec) vec {
	if m.signed {
		return toFloats.of(m.shift("sshr", 0x4f000400, 16, 64-16).of(pairs))
	}
	return toFloats.of(m.Apply(ops.ShiftRight, nil, pairs, 16).(vec))
}

func (m wordMachine) lower(pairs vec) vec {
	if m.signed {
		return m.upper(m.Apply(ops.ShiftLeft, nil, pairs, 16).(vec))
	}
	return toFloats.of(and.of(pairs, regs(ops.Int32(math.MaxUint16))))
}

func (m wordMachine) Gather(src, offsets ops.Mem, lanes int) ops.Vec {
	return m.lower(m.machine.Gather(src, offsets, lanes).(vec))
}

func (m wordMachine) GatherPairs(lines []ops.Mem, offsets ops.Mem, yield func(first, second ops.Vec)) {
	cells := m.pointers(lines[0], offsets, 0, vector)
	for l, line := range lines {
		var step gp
		if l+1 < len(lines) {
			step = m.Compute(nil, lines[l+1].Base, token.SUB, line.Base).(gp)
		}
		pairs := slices.Concat(readEach(cells[:quad], size, step), readEach(cells[quad:], size, step))
		yield(m.lower(pairs), m.upper(pairs))
	}
}

func storeWords(v ops.V) {
	v.Either(v.Argument("signed"), func(signed bool) {
		convert, lower, higher := roundToUnsigned, narrowToLower, narrowToHigher
		if signed {
			convert, lower, higher = roundToInt, signedToLower, signedToHigher
		}
		portable.EachOfRectangle(v, "src", "dst", func(rows []ops.Mem, pixels ops.Mem) {
			words := ops.List(len(rows), func(c int) *register {
				levels := convert.of(regs(rows[c]))
				return higher.into(lower.of(levels.part(0)), levels.part(1))[0]
			})
			storing.list(at(pointer(pixels), 0), words, len(words), "8h")
		})
	})
}
