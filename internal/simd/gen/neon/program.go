package neon

import (
	"cmp"
	"fmt"
	"io"
	"log"
	"regexp"
	"slices"
	"strconv"
)

// A register is virtual until its routine is complete.
type register struct {
	isVector    bool
	tuple       []*register // that must get consecutive numbers, if it is in one
	first, last int         // the instructions over which it holds a value
	number      int
}

// A gp is a general-purpose register.
type gp = *register

func newGP() gp { return new(register) }

// free lists the numbers that a routine may use. Go saves no register across a call of
// assembly. But R18 belongs to macOS and Windows, R27 to the assembler and R28 to the
// scheduler, and R29 and R30 are the frame pointer and the return address.
func (r *register) free() (numbers []int) {
	for n := range 32 {
		if r.isVector || n < 27 && n != 18 {
			numbers = append(numbers, n)
		}
	}
	return numbers
}

// An instruction has a slot in its text for each register: <d>, <n>, <t> or <m> if the
// number goes into that field of the word too, and else <_>.
type instruction struct {
	word      uint32 // 0 if the text is for Go's assembler
	text      string
	registers []*register
}

var slots, fieldShifts = regexp.MustCompile(`<[dntm_]>`), map[string]int{"<d>": 0, "<n>": 5, "<t>": 10, "<m>": 16}

// A program is the body of a routine.
type program struct {
	name                   string
	prologue, instructions []instruction
	loops                  [][2]int // from a label to a branch back to it
	labels                 int

	constants map[any]any // what the prologue makes
	straight  int         // the first instruction since a label or a branch
	sums      map[[3]any]gp
}

func newProgram(name string) program {
	return program{name: name, constants: map[any]any{}, sums: map[[3]any]gp{}}
}

// once makes a value in the prologue, the first time that it is asked for.
func once[V any](key any, emit func() V) V {
	if _, ok := code.constants[key]; !ok {
		code.prologue, code.instructions = code.instructions, code.prologue
		code.constants[key] = emit()
		code.prologue, code.instructions = code.instructions, code.prologue
	}
	return code.constants[key].(V)
}

// sum returns pointer + index*scale. It reuses one until a register is overwritten or straight code ends.
func (p *program) sum(pointer, index gp, scale int) gp {
	key := [3]any{pointer, index, scale}
	if p.sums[key] == nil {
		p.sums[key] = element(pointer, index, scale)
	}
	return p.sums[key]
}

func (p *program) endStraight() {
	p.straight = len(p.instructions)
	clear(p.sums)
}

var pairAddress = regexp.MustCompile(`^((?:ld|st)p q<d>, q<t>, )\[x<n>(?:, #(\d+))?\]$`)

// advanceInLoads has the last loads and stores of a pointer move it, if they take just those bytes, in order.
func (p *program) advanceInLoads(pointer gp, bytes int) bool {
	var moves []*instruction
	for i := len(p.instructions) - 1; i >= p.straight && len(moves)*ofWhole < bytes; i-- {
		if in := &p.instructions[i]; slices.Contains(in.registers, pointer) {
			moves = append(moves, in)
			if parts := pairAddress.FindStringSubmatch(in.text); parts == nil || cmp.Or(parts[2], "0") != strconv.Itoa(bytes-len(moves)*ofWhole) {
				return false
			}
		}
	}
	if len(moves)*ofWhole != bytes {
		return false
	}
	for _, in := range moves {
		in.word, in.text = in.word&^(3<<23|0x7f<<15)|1<<23|2<<15, pairAddress.ReplaceAllString(in.text, "$1[x<n>], #32")
	}
	return true
}

// code is the routine being emitted.
var code program

// encode emits an instruction as a word.
func encode(word uint32, text string, registers ...*register) {
	if len(slots.FindAllString(text, -1)) != len(registers) {
		log.Fatalf("%s: %q has %d registers", code.name, text, len(registers))
	}
	code.instructions = append(code.instructions, instruction{word, text, registers})
}

// scalar emits an instruction in Go's syntax. Each %v is a register, or anything to print.
func scalar(format string, operands ...any) {
	var registers []*register
	operands = slices.Clone(operands)
	for i, operand := range operands {
		if r, ok := operand.(*register); ok {
			registers, operands[i] = append(registers, r), map[bool]string{false: "R<_>", true: "F<_>"}[r.isVector]
		}
	}
	encode(0, fmt.Sprintf(format, operands...), registers...)
}

// lifetimes returns the registers in the order of their first use, and finds how long
// each lives. One that enters or leaves a loop lives through all of it.
func (p *program) lifetimes() (all []*register) {
	for at, in := range p.instructions {
		for _, r := range in.registers {
			if !slices.Contains(all, r) {
				all, r.first = append(all, r), at
			}
			r.last = at
		}
	}
	for _, loop := range p.loops { // inner ones come first
		for _, r := range all {
			if r.first <= loop[1] && r.last >= loop[0] && (r.first < loop[0] || r.last > loop[1]) {
				r.first, r.last = min(r.first, loop[0]), max(r.last, loop[1])
			}
		}
	}
	return all
}

// allocate gives each register the lowest number that is free for its life. Nothing is spilled.
func (p *program) allocate() {
	var placed []*register
	fits := func(tuple []*register, number int) bool {
		for k, r := range tuple {
			collides := func(o *register) bool {
				return o.isVector == r.isVector && o.number == number+k && o.first <= r.last && r.first <= o.last
			}
			if !slices.Contains(r.free(), number+k) || slices.ContainsFunc(placed, collides) {
				return false
			}
		}
		return true
	}
	all := p.lifetimes()
	slices.SortStableFunc(all, func(a, b *register) int { return len(b.tuple) - len(a.tuple) })
	for _, r := range all {
		if slices.Contains(placed, r) {
			continue
		}
		tuple := r.tuple
		if tuple == nil {
			tuple = []*register{r}
		}
		at := slices.IndexFunc(r.free(), func(number int) bool { return fits(tuple, number) })
		if at < 0 {
			log.Fatalf("%s runs out of registers at %q", p.name, p.instructions[r.first].text)
		}
		for k, member := range tuple {
			member.number = r.free()[at] + k
		}
		placed = append(placed, tuple...)
	}
}

func (p *program) write(w io.Writer) {
	for i := range p.loops {
		p.loops[i] = [2]int{p.loops[i][0] + len(p.prologue), p.loops[i][1] + len(p.prologue)}
	}
	p.instructions = append(p.prologue, p.instructions...)
	p.allocate()
	for _, in := range p.instructions {
		word, rest := in.word, in.registers
		text := slots.ReplaceAllStringFunc(in.text, func(slot string) string {
			number := rest[0].number
			if shift, ok := fieldShifts[slot]; ok {
				word |= uint32(number) << shift
			}
			rest = rest[1:]
			return strconv.Itoa(number)
		})
		switch {
		case in.word != 0:
			fmt.Fprintf(w, "\tWORD $0x%08x // %s\n", word, text)
		case text[len(text)-1] == ':':
			fmt.Fprintln(w, text)
		default:
			fmt.Fprintln(w, "\t"+text)
		}
	}
}
