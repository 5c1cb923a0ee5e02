// Package options holds the flags that the warp and patches examples share.
package options

import (
	"flag"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gorgonia-spatial/spatial/kernels"
)

// modes gives "nearest" to the rule that keeps every label of a mask under a
// half-pixel shift, which a quarter turn about the centre often has.
var modes = []named[kernels.Mode]{
	{"bilinear", kernels.Bilinear}, {"nearest", kernels.NearestHalfUp}, {"bicubic", kernels.Bicubic}, {"nearest-even", kernels.Nearest},
}

var paddings = []named[kernels.Padding]{
	{"zeros", kernels.Zeros}, {"border", kernels.Border}, {"reflection", kernels.Reflection}, {"wrap", kernels.Wrap},
}

type named[T comparable] struct {
	name  string
	value T
}

// Sampling adds the flags that set s, whose present values are the defaults.
func Sampling(flags *flag.FlagSet, s *kernels.Sampling) {
	choice(flags, "mode", "interpolation; nearest rounds halves up and keeps labels, nearest-even rounds as PyTorch does", &s.Mode, modes)
	choice(flags, "padding", "what lies outside", &s.Padding, paddings)
	flags.Float64Var(&s.Fill, "fill", s.Fill, "the `value` outside under -padding zeros; a picture's white is 255")
	flags.BoolVar(&s.Antialias, "antialias", s.Antialias, "average where the result shrinks, unless the mode is a nearest one")
}

func choice[T comparable](flags *flag.FlagSet, name, usage string, into *T, choices []named[T]) {
	var names []string
	var usual string
	for _, c := range choices {
		if names = append(names, c.name); c.value == *into {
			usual = c.name
		}
	}
	list := strings.Join(names, ", ")
	flags.Func(name, fmt.Sprintf("%s: `one` of %s (default %s)", usage, list, usual), func(text string) error {
		i := slices.Index(names, strings.ToLower(text))
		if i < 0 {
			return fmt.Errorf("want one of %s", list)
		}
		*into = choices[i].value
		return nil
	})
}

// Numbers adds a flag that takes finite numbers: 1,2 or 640x480 or "[[1 0 5] [0 1 0]]".
func Numbers(flags *flag.FlagSet, into *[]float64, name, usage string) {
	flags.Func(name, usage, func(text string) error {
		*into = nil
		for _, word := range strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(",;xX×[]() \t\r\n", r) }) {
			v, err := strconv.ParseFloat(word, 64)
			if err != nil || math.IsNaN(v) || math.IsInf(v, 0) {
				return fmt.Errorf("%q is not a finite number", word)
			}
			*into = append(*into, v)
		}
		if *into == nil {
			return fmt.Errorf("%q holds no number", text)
		}
		return nil
	})
}

// Parse parses args, in which flags may also follow the files, and returns the files.
func Parse(flags *flag.FlagSet, args []string) (files []string, err error) {
	for len(args) > 0 {
		if err := flags.Parse(args); err != nil {
			return nil, err
		}
		rest := flags.Args()
		if used := len(args) - len(rest); len(rest) == 0 || used > 0 && args[used-1] == "--" {
			return append(files, rest...), nil
		}
		files, args = append(files, rest[0]), rest[1:]
	}
	return files, nil
}
