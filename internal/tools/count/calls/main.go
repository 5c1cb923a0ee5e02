// Calls makes the calls that its argument matches, for the tool count. Each is made once to
// fill the pools of scratch memory, and again between two marks that the plugin sees.
package main

import (
	"fmt"
	"log"
	"os"
	"regexp"
	"runtime"
	"slices"
)

// A workload prepares a call, and says how many units of work that does.
type workload struct {
	name, unit string
	prepare    func() (call func() error, units int)
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: calls REGEXP")
	}
	wanted := must(regexp.Compile(os.Args[1]))
	for _, w := range slices.Concat(samplers(), suppressions(), layers()) {
		if !wanted.MatchString(w.name) {
			continue
		}
		runtime.GC()
		call, units := w.prepare()
		check(call())
		os.Getppid()
		check(call())
		os.Getppid()
		fmt.Printf("call %q %q %d\n", w.name, w.unit, units)
	}
}
