// Kit is the program that holds the GPU's tests and examples/stn for run.sh. "make gpu-kit" builds it.
package main

import (
	"fmt"
	"log"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gorgonia-spatial/spatial/kernels/ptx"
)

// Program gather sets these.
var (
	suites  = map[string][]testing.InternalTest{} // by their packages' folders
	stnMain func()
)

func main() {
	var command string
	if len(os.Args) > 1 {
		command = os.Args[1]
		os.Args = slices.Delete(os.Args, 1, 2)
	}
	if tests, ok := suites[command]; ok {
		testing.Main(regexp.MatchString, tests, nil, nil)
	}
	var names []string
	switch command {
	case "stn":
		stnMain()
		return
	case "packages":
		names = slices.Sorted(maps.Keys(suites))
	case "modules":
		for _, m := range ptx.Families() {
			names = append(names, m.Name)
		}
	case "kernels":
		for _, m := range ptx.Families() {
			names = append(names, m.Kernels()...)
		}
	default:
		log.Fatal("Usage: kit packages | modules | kernels | stn [-FLAG...] | PACKAGE [-test.FLAG...]")
	}
	fmt.Println(strings.Join(names, "\n"))
}
