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
	label     string // that it marks, if its text is empty, or else that it branches to

	// A load or a store of so many bytes at an offset from its pointer has a form that moves the pointer past them.
	offset, bytes int
	advancing     *instruction
}

// A program is the body of a routine.
type program struct {
	name         string
	instructions []instruction
	labels       int
	scopes       []scope
	sums         map[[3]any]gp // that are at hand
}

// A scope has its constants at its start.
type scope struct {
	start     int
	constants map[any]any
}

// once makes a value at the start of the innermost scope, unless an open one has it.
func once[V any](key any, emit func() V) V {
	for _, s := range code.scopes {
		if value, ok := s.constants[key]; ok {
			return value.(V)
		}
	}
	s := &code.scopes[len(code.scopes)-1]
	later := slices.Clone(code.instructions[s.start:])
	code.instructions = code.instructions[:s.start]
	s.constants[key] = emit()
	s.start, code.instructions = len(code.instructions), append(code.instructions, later...)
	return s.constants[key].(V)
}

// sum returns pointer + index*scale. It reuses one until a register is overwritten or a label is marked.
func (p *program) sum(pointer, index gp, scale int) gp {
	key := [3]any{pointer, index, scale}
	if p.sums[key] == nil {
		p.sums[key] = computed("ADD %v<<%v, %v", index, log2(scale), pointer)
	}
	return p.sums[key]
}

// access emits a load or a store of so many bytes, and notes its form that moves the pointer.
func access(a address, bytes int, emit func(address)) {
	emit(a)
	if a == at(a.pointer, a.offset) {
		emit(next(a.pointer))
		n := len(code.instructions) - 2
		code.instructions[n].offset, code.instructions[n].bytes, code.instructions[n].advancing = a.offset, bytes, new(code.instructions[n+1])
		code.instructions = code.instructions[:n+1]
	}
}

// advanceInAccesses has the last loads and stores of a pointer move it, if they take just so many bytes, in order.
func (p *program) advanceInAccesses(pointer gp, bytes int) bool {
	var accesses []*instruction
	for i := len(p.instructions) - 1; bytes > 0 && i >= 0 && p.instructions[i].label == ""; i-- {
		if in := &p.instructions[i]; slices.Contains(in.registers, pointer) {
			if bytes -= in.bytes; in.advancing == nil || in.offset != bytes {
				return false
			}
			accesses = append(accesses, in)
		}
	}
	for i := 0; bytes == 0 && i < len(accesses); i++ {
		*accesses[i] = *accesses[i].advancing
	}
	return bytes == 0
}

var slots, fieldShifts = regexp.MustCompile(`<[dntm_]>`), map[string]int{"<d>": 0, "<n>": 5, "<t>": 10, "<m>": 16}

// code is the routine being emitted.
var code program

// encode emits an instruction as a word.
func encode(word uint32, text string, registers ...*register) {
	if len(slots.FindAllString(text, -1)) != len(registers) {
		log.Fatalf("%s: %q has %d registers", code.name, text, len(registers))
	}
	code.instructions = append(code.instructions, instruction{word: word, text: text, registers: registers})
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

// computed emits a scalar instruction whose last operand is a new register, and returns that.
func computed(format string, operands ...any) gp {
	r := newGP()
	scalar(format+", %v", append(operands, r)...)
	return r
}

// branch emits one whose last operand is a label.
func branch(label any, format string, operands ...any) {
	scalar(format+" %v", append(operands, label)...)
	code.instructions[len(code.instructions)-1].label = label.(string)
}

// lifetimes returns the registers in the order of their first use, and finds how long
// each lives. One that enters or leaves a loop lives through all of it.
func (p *program) lifetimes() (all []*register) {
	var loops [][2]int // from a label to a branch back to it
	marks := map[string]int{}
	for at, in := range p.instructions {
		if start, ok := marks[in.label]; ok {
			loops = append(loops, [2]int{start, at})
		} else if in.text == "" {
			marks[in.label] = at
		}
		for _, r := range in.registers {
			if !slices.Contains(all, r) {
				all, r.first = append(all, r), at
			}
			r.last = at
		}
	}
	for _, loop := range loops { // inner ones come first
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
				// An instruction may write a vector register that it is the last to read.
				follows := r.isVector && o.first != r.first && (o.last == r.first || r.last == o.first)
				return o.isVector == r.isVector && o.number == number+k && o.first <= r.last && r.first <= o.last && !follows
			}
			if !slices.Contains(r.free(), number+k) || slices.ContainsFunc(placed, collides) {
				return false
			}
		}
		return true
	}
	all := p.lifetimes()
	slices.SortStableFunc(all, func(a, b *register) int { return cmp.Or(len(b.tuple)-len(a.tuple), a.first-b.first) })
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
		case in.text == move.text && in.registers[0].number == in.registers[1].number:
		case text == "":
			fmt.Fprintln(w, in.label+":")
		default:
			fmt.Fprintln(w, "\t"+text)
		}
	}
}
