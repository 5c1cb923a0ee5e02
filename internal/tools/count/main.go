// Count prints the instructions that whole calls execute on arm64, with NEON and with the
// purego tag. It builds the program in calls both ways, and runs it under qemu-aarch64 with the
// plugin in plugin. It fails if NEON saves too little. Run it from the module's root.
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const (
	folder = "./internal/tools/count"
	// leastRatio is how many times fewer instructions NEON must take.
	leastRatio = 2.5
)

func main() {
	log.SetFlags(0)
	pattern := flag.String("run", "", "count only the calls whose name matches this `regexp`")
	top := flag.Int("profile", 0, "list the `n` functions that take the most of each call with NEON")
	flag.Parse()
	if err := run(*pattern, *top); err != nil {
		log.Fatal(err)
	}
}

func run(pattern string, top int) error {
	scratch, err := os.MkdirTemp("", "count")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	plugin := filepath.Join(scratch, "count.so")
	if err := buildPlugin(plugin); err != nil {
		return err
	}
	neon, err := count(filepath.Join(scratch, "neon"), "", plugin, pattern)
	if err != nil {
		return err
	}
	portable, err := count(filepath.Join(scratch, "purego"), "purego", plugin, pattern)
	if err != nil {
		return err
	}
	if len(neon) == 0 || len(neon) != len(portable) {
		return fmt.Errorf("%q matches %d calls with NEON and %d without", pattern, len(neon), len(portable))
	}
	fmt.Println("| Call | For each | purego | NEON | Ratio | In twins |\n|---|---|---|---|---|---|")
	var faults []error
	for i, c := range neon {
		ratio := portable[i].total() / c.total()
		fmt.Printf("| %s | %s | %s | %s | %.1f× | %.0f%% |\n", c.name, c.unit, figure(portable[i].total()), figure(c.total()), ratio, 100*c.inTwins()/c.total())
		functions := slices.SortedFunc(maps.Keys(c.functions), func(a, b string) int { return cmp.Compare(c.functions[b], c.functions[a]) })
		for _, name := range functions[:min(top, len(functions))] {
			fmt.Printf("%12s  %s\n", figure(c.functions[name]), filepath.Base(name))
		}
		if !(ratio >= leastRatio) {
			faults = append(faults, fmt.Errorf("%s: NEON takes %.2f times fewer instructions, want %v", c.name, ratio, leastRatio))
		}
	}
	return errors.Join(faults...)
}

// figure prints three digits, or more if they come before the point.
func figure(x float64) string {
	if x >= 100 {
		return fmt.Sprintf("%.0f", x)
	}
	return strings.TrimSuffix(fmt.Sprintf("%#.3g", x), ".")
}

// output runs a command with more in its environment.
func output(environment []string, name string, args ...string) (string, error) {
	command := exec.Command(name, args...)
	command.Env, command.Stderr = append(os.Environ(), environment...), os.Stderr
	text, err := command.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w", name, err)
	}
	return string(text), err
}

func buildPlugin(path string) error {
	text, err := output(nil, "qemu-aarch64", "-version")
	if err != nil {
		return err
	}
	var major int
	if _, err := fmt.Sscanf(text, "qemu-aarch64 version %d", &major); err != nil {
		return fmt.Errorf("reading QEMU's version: %w", err)
	}
	api := 1
	if major >= 9 { // which refuses the first version of the interface
		api = 2
	}
	_, err = output(nil, "cc", "-O2", "-shared", "-fPIC", fmt.Sprint("-DAPI_VERSION=", api), "-o", path, folder+"/plugin/count.c")
	return err
}

// count builds the calls under some tags, and runs them.
func count(program, tags, plugin, pattern string) ([]call, error) {
	if _, err := output([]string{"GOOS=linux", "GOARCH=arm64", "CGO_ENABLED=0"}, "go", "build", "-tags", tags, "-o", program, folder+"/calls"); err != nil {
		return nil, err
	}
	symbols, err := readSymbols(program)
	if err != nil {
		return nil, err
	}
	// Collections and signals come with the passing of time, which emulation stretches.
	text, err := output([]string{"GOMAXPROCS=1", "GOGC=off", "GODEBUG=asyncpreemptoff=1"}, "qemu-aarch64", "-plugin", plugin, program, pattern)
	if err != nil {
		return nil, err
	}
	return parse(text, symbols)
}
