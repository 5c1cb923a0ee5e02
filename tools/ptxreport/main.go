//go:build emulator

// Command ptxreport shows what the main CUDA kernels cost, without a GPU. Run it as
// make ptx-report. It fails if a required figure is missed.
//
// It gives each workload to the real launch plan, asks ptxas what the kernels take on sm_90, and
// runs some of their blocks on the emulator. An instruction of the PTX counts once for each of a
// warp's 32 lanes, whether they are active or not, so idle lanes, divergence and a block's
// preparations are all paid for.
// A count of instructions is not a timing.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
)

func main() {
	pattern := flag.String("run", "", "print only the rows whose names match this regular expression")
	flag.Parse()
	if err := run(os.Stdout, *pattern); err != nil {
		fmt.Fprintln(os.Stderr, "ptxreport:", err)
		os.Exit(1)
	}
}

func run(out io.Writer, pattern string) error {
	selected, err := regexp.Compile(pattern)
	if err != nil {
		return fmt.Errorf("-run: %w", err)
	}
	r := newReport(out, assembler{}, selected)
	r.samplers()
	r.regions()
	r.suppression()
	r.layers()
	return r.finish()
}

func (r *report) finish() error {
	if r.printed == 0 && r.failed == nil {
		return fmt.Errorf("no row matches %q", r.pattern)
	}
	if r.missed != nil {
		r.failed = append(r.failed, fmt.Errorf("required figures are missed in %s", strings.Join(slices.Compact(r.missed), ", ")))
	}
	return errors.Join(append(r.failed, r.out.Flush())...)
}
