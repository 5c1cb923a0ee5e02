package main

import (
	"cmp"
	"debug/elf"
	"fmt"
	"slices"
	"sort"
	"strings"
)

// A call has the instructions that each function executed for one unit of its work.
type call struct {
	name, unit string
	functions  map[string]float64
}

func (c call) total() float64 { return c.within("") }

func (c call) inTwins() float64 { return c.within("/neon.") }

// within adds up the functions whose name contains some text.
func (c call) within(text string) (sum float64) {
	for name, instructions := range c.functions {
		if strings.Contains(name, text) {
			sum += instructions
		}
	}
	return sum
}

// readSymbols returns a program's functions, by address.
func readSymbols(program string) ([]elf.Symbol, error) {
	file, err := elf.Open(program)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	symbols, err := file.Symbols()
	symbols = slices.DeleteFunc(symbols, func(s elf.Symbol) bool { return elf.ST_TYPE(s.Info) != elf.STT_FUNC })
	slices.SortFunc(symbols, func(a, b elf.Symbol) int { return cmp.Compare(a.Value, b.Value) })
	return symbols, err
}

// parse reads the plugin's blocks, and the line by which the program then names them.
func parse(text string, symbols []elf.Symbol) (calls []call, err error) {
	functions := map[string]float64{}
	for line := range strings.Lines(text) {
		var address uint64
		var instructions, units float64
		if _, err := fmt.Sscanf(line, "block %d %g", &address, &instructions); err == nil {
			after := sort.Search(len(symbols), func(i int) bool { return symbols[i].Value > address })
			functions[symbols[max(after-1, 0)].Name] += instructions
			continue
		}
		c := call{functions: functions}
		if _, err := fmt.Sscanf(line, "call %q %q %g", &c.name, &c.unit, &units); err != nil {
			return nil, fmt.Errorf("reading %q: %w", line, err)
		}
		for name := range functions {
			functions[name] /= units
		}
		calls, functions = append(calls, c), map[string]float64{}
	}
	return calls, nil
}
