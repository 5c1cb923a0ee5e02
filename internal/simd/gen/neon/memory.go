package neon

import (
	"fmt"
	"log"
	"math/bits"
	"slices"
	"strings"

	ops "github.com/gorgonia-spatial/spatial/internal/simd/gen/vec"
)

// An address is a pointer with at most one of the other fields. Distances are in bytes.
type address struct {
	pointer  gp
	offset   int
	index    gp   // is added
	scaled   bool // by the bytes that are moved
	advances bool // the pointer then moves past what was loaded or stored
	step     gp   // the pointer then moves by this
}

func at(pointer gp, offset int) address { return address{pointer: pointer, offset: offset} }
func next(pointer gp) address           { return address{pointer: pointer, advances: true} }

// stepping stays where it is if step is nil.
func stepping(pointer, step gp) address { return address{pointer: pointer, step: step} }

// A direction is the start of a mnemonic, and bit 22 of its word.
type direction struct {
	prefix string
	bit    uint32
}

var loading, storing = direction{"ld", 1 << 22}, direction{"st", 0}

// load reads 1, 2, 4, 8 or 16 lanes. The rest of a register is zeroed.
func load(a address, lanes int) vec {
	v := newVec((lanes + quad - 1) / quad)
	loading.move(a, v, lanes)
	return v
}

// store writes the first lanes of v.
func store(a address, v vec, lanes int) { storing.move(a, v, lanes) }

func (d direction) move(a address, v vec, lanes int) {
	switch {
	case a.step != nil && lanes == 2:
		d.list(a, v, 1, "2s")
	case a.step != nil, len(v) == 4 && a.offset == 0:
		d.list(a, v, 1, "4s")
	case len(v) == 2 && a.offset < 64*ofQuad:
		access(a, ofWhole, func(a address) { d.pair(a, v) })
	case len(v) == 2:
		d.move(a, v[:1], quad)
		d.move(at(a.pointer, a.offset+ofQuad), v[1:], quad)
	default:
		access(a, lanes*size, func(a address) { d.single(a, v[0], lanes*size) })
	}
}

// field returns distance/unit, and stops the generator unless that is whole and within limits.
func field(distance, unit, limit int) uint32 {
	if distance%unit != 0 || distance < 0 || distance/unit >= limit {
		log.Fatalf("%s: no instruction has the offset %d", code.name, distance)
	}
	return uint32(distance / unit)
}

func (a address) fixed() string {
	if a.index != nil || a.step != nil {
		log.Fatalf("%s: this load or store takes no second register", code.name)
	}
	if a.offset == 0 {
		return "[x<n>]"
	}
	return fmt.Sprintf("[x<n>, #%d]", a.offset)
}

// single moves the first bytes of a register.
func (d direction) single(a address, r *register, bytes int) {
	scale := log2(bytes)
	word, text := 0x3c000000|d.bit|uint32(scale&3<<30|scale>>2<<23), fmt.Sprintf("%sr %c<d>, ", d.prefix, "bhsdq"[scale])
	switch {
	case a.scaled:
		encode(word|0x207800, fmt.Sprintf("%s[x<n>, x<m>, lsl #%d]", text, scale), r, a.pointer, a.index)
	case a.index != nil:
		encode(word|0x206800, text+"[x<n>, x<m>]", r, a.pointer, a.index)
	case a.advances:
		encode(word|0x400|uint32(bytes)<<12, fmt.Sprintf("%s[x<n>], #%d", text, bytes), r, a.pointer)
	default:
		encode(word|1<<24|field(a.offset, bytes, 4096)<<10, text+a.fixed(), r, a.pointer)
	}
}

// pair moves any two registers.
func (d direction) pair(a address, v vec) {
	word, where := 0xad000000|field(a.offset, ofQuad, 64)<<15, a.fixed()
	if a.advances {
		word, where = 0xac800000|2<<15, "[x<n>], #32"
	}
	encode(word|d.bit, d.prefix+"p q<d>, q<t>, "+where, v[0], v[1], a.pointer)
}

// listed emits a load or a store of a list of registers, each named with a suffix.
func (d direction) listed(word uint32, name string, v vec, suffix, lane string, a address, bytes int) {
	if a.offset != 0 || a.index != nil {
		log.Fatalf("%s: %s%s takes no offset", code.name, d.prefix, name)
	}
	text := fmt.Sprintf("%s%s {v<d>.%s%s}%s, [x<n>]", d.prefix, name, suffix, strings.Repeat(", v<_>."+suffix, len(v)-1), lane)
	word, registers := word|d.bit, slices.Concat(consecutive(v), vec{a.pointer})
	access(a, bytes, func(a address) {
		switch {
		case a.step != nil:
			encode(word|1<<23, text+", x<m>", append(registers, a.step)...)
		case a.advances:
			encode(word|1<<23|31<<16, fmt.Sprintf("%s, #%d", text, bytes), registers...)
		default:
			encode(word, text, registers...)
		}
	})
}

// list moves whole registers, or halves. In memory they follow each other if ways is 1, and
// else their lanes take turns.
func (d direction) list(a address, v vec, ways int, lanes string) {
	opcode := [...]uint32{1: 0b0111, 2: 0b1010, 3: 0b0110, 4: 0b0010}[len(v)]
	if ways > 1 {
		opcode &^= 0b0010
	}
	shape := map[string]uint32{"8b": 0, "16b": 1 << 30, "8h": 1<<30 | 1<<10, "2s": 2 << 10, "4s": 1<<30 | 2<<10}[lanes]
	d.listed(0x0c000000|opcode<<12|shape, fmt.Sprint(ways), v, lanes, "", a, len(v)*8<<(shape>>30))
}

// lane moves one element, of 1 to 8 bytes, of each of one or two registers.
func (d direction) lane(a address, v vec, bytes, lane int) {
	place := uint32(lane * bytes)
	word := 0x0d000000 | place>>3<<30 | place&7<<10 | uint32(len(v)-1)<<21 | map[int]uint32{1: 0, 2: 0x4000, 4: 0x8000, 8: 0x8400}[bytes]
	d.listed(word, fmt.Sprint(len(v)), v, map[int]string{1: "b", 2: "h", 4: "s", 8: "d"}[bytes], fmt.Sprintf("[%d]", lane), a, len(v)*bytes)
}

// interleaved moves whole registers of parts whose lanes take turns in memory, and moves the pointer past them.
func (d direction) interleaved(pointer gp, parts []vec) {
	for i := range parts[0] {
		d.list(next(pointer), ops.List(len(parts), func(k int) *register { return parts[k][i] }), len(parts), "4s")
	}
}

func log2(n int) int { return bits.TrailingZeros(uint(n)) }
