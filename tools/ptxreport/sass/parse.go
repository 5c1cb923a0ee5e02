// Package sass runs the machine code of a CUDA kernel for sm_90, as nvdisasm lists it, in
// order to count the instructions that a block issues. It models values and branches, and
// nothing of time. It knows the instructions that our kernels use, and refuses others.
package sass

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A Kernel is machine code, with the functions that it calls.
type Kernel struct {
	code []instruction
	// Constants is bank 2, which holds the tables of switches.
	Constants []byte
}

const instructionBytes = 16

type instruction struct {
	text      string
	name      string // without the U of the uniform datapath
	modifiers []string
	guard     operand
	values    []operand // the destination first
	// The predicates before the last value, which most instructions set, and those after it.
	results, conditions []operand
	label               string
	target              int
	steers              bool                      // it may part lanes, or hold them up
	rounds              bool                      // other than to the nearest
	each                func(*lane, *instruction) // nil unless a lane runs it alone
}

func (in *instruction) has(modifier string) bool { return slices.Contains(in.modifiers, modifier) }

type operandKind int

const (
	register operandKind = iota
	predicate
	number
	constant
	address
	special
)

// Uniform registers and predicates are numbered after the others.
const (
	zeroRegister, uniformRegisters   = 255, 256
	truePredicate, uniformPredicates = 7, 8
)

type operand struct {
	kind              operandKind
	index             int // of a register, a predicate or a bank
	negated, absolute bool
	inverted          bool
	shift             int // of the byte or half that a conversion takes
	bits              uint32
	real              float64
	terms             []operand // of an address
	wide              bool      // a pair of registers in an address
	name              string
}

var (
	instructionLine = regexp.MustCompile(`^\s*/\*[0-9a-f]+\*/\s+(?:@(\S+)\s+)?([A-Z0-9_.]+)(.*?)\s*;`)
	labelOperand    = regexp.MustCompile("`\\((.*?)\\)")
	annotation      = regexp.MustCompile(`\(\*.*\*\)|\.reuse|desc\[UR\d+\]`)
	registerName    = regexp.MustCompile(`^(U?)([RP])(\d+|Z|T)(?:\.(\w+))?$`)
)

// Parse reads a listing of one kernel.
func Parse(listing string) (*Kernel, error) {
	k, labels := &Kernel{}, map[string]int{}
	for line := range strings.Lines(listing) {
		if label, ok := strings.CutSuffix(strings.TrimSpace(line), ":"); ok {
			labels[label] = len(k.code)
		} else if m := instructionLine.FindStringSubmatch(line); m != nil {
			k.code = append(k.code, parseInstruction(m[1], m[2], m[3]))
		}
	}
	if len(k.code) == 0 {
		return nil, fmt.Errorf("the listing has no instructions")
	}
	for i := range k.code {
		in, known := &k.code[i], false
		if in.target, known = labels[in.label]; !known && in.label != "" {
			return nil, fmt.Errorf("%s: there is no such label", in.text)
		}
	}
	return k, nil
}

func parseInstruction(guard, opcode, operands string) instruction {
	parts := strings.Split(opcode, ".")
	in := instruction{text: opcode + operands, name: parts[0], modifiers: parts[1:], guard: parseOperand("PT")}
	if guard != "" {
		in.guard = parseOperand(guard)
	}
	in.name = strings.TrimPrefix(in.name, "U")
	in.each = laneInstructions[in.name]
	in.steers = in.each == nil || slices.Contains([]string{"BRA", "BRX", "CALL", "RET"}, in.name)
	in.rounds = slices.ContainsFunc([]string{"SAT", "RM", "RP", "RZ"}, in.has)
	if m := labelOperand.FindStringSubmatch(operands); m != nil {
		in.label = m[1]
	}
	operands = annotation.ReplaceAllString(labelOperand.ReplaceAllString(operands, ""), "")
	for _, text := range strings.FieldsFunc(operands, func(r rune) bool { return r == ',' || r == ' ' }) {
		if o := parseOperand(text); o.kind == predicate {
			in.conditions = append(in.conditions, o)
		} else {
			in.values, in.results, in.conditions = append(in.values, o), append(in.results, in.conditions...), nil
		}
	}
	return in
}

func parseOperand(text string) (o operand) {
	if n, err := strconv.ParseInt(text, 0, 64); err == nil && strings.Contains(text, "0x") {
		return operand{kind: number, bits: uint32(n)}
	}
	if strings.HasSuffix(text, "NAN") {
		text = "NaN"
	}
	if x, err := strconv.ParseFloat(text, 64); err == nil {
		return operand{kind: number, bits: math.Float32bits(float32(x)), real: x}
	}
	text, o.negated = strings.CutPrefix(text, "-")
	o.inverted, o.absolute = strings.ContainsAny(text, "!~"), strings.Contains(text, "|")
	text = strings.NewReplacer("!", "", "~", "", "|", "").Replace(text)
	if bank, inside, ok := strings.Cut(strings.TrimSuffix(text, "]"), "["); ok {
		o.kind = address
		if bank == "c" {
			bank, inside, _ = strings.Cut(inside, "][")
			o.kind, o.index = constant, int(parseOperand(bank).bits)
		}
		for term := range strings.SplitSeq(inside, "+") {
			o.terms = append(o.terms, parseOperand(term))
		}
		return o
	}
	m := registerName.FindStringSubmatch(text)
	if m == nil {
		o.kind, o.name = special, text
		return o
	}
	fixed, uniform := zeroRegister, uniformRegisters
	if m[2] == "P" {
		o.kind, fixed, uniform = predicate, truePredicate, uniformPredicates
	}
	var err error
	if o.index, err = strconv.Atoi(m[3]); err != nil {
		o.index = fixed
	} else if m[1] == "U" {
		o.index += uniform
	}
	o.wide, o.shift = m[4] == "64", map[string]int{"B1": 8, "B2": 16, "B3": 24, "H1": 16}[m[4]]
	return o
}
