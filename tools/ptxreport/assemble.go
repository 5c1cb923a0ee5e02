//go:build emulator

package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"

	"github.com/gorgonia-spatial/spatial/kernels/ptx"
)

// resources are what the assembler says that a kernel takes on sm_90. All but registers are in bytes.
type resources struct{ registers, spills, shared int }

// An assembler keeps what it has learnt of each kernel.
type assembler map[string]resources

func (a assembler) resources(kernel string) (resources, error) {
	if known, ok := a[kernel]; ok {
		return known, nil
	}
	family, err := ptx.FamilyOf(kernel)
	if err != nil {
		return resources{}, err
	}
	source := filepath.Join("..", "kernels", "ptx", family.Name+".ptx") // from tools
	log, err := exec.Command("ptxas", "-v", "-arch=sm_90", "-e", kernel, "-o", os.DevNull, source).CombinedOutput()
	if err != nil {
		return resources{}, fmt.Errorf("ptxas, which make ptx-report provides: %w %s", err, bytes.TrimSpace(log))
	}
	a[kernel] = resourcesIn(string(log))
	return a[kernel], nil
}

// resourcesIn reads the log of ptxas. The spills include those of the functions that are called.
func resourcesIn(log string) resources {
	sum := func(unit string) (total int) {
		for _, m := range regexp.MustCompile(`(\d+) `+unit).FindAllStringSubmatch(log, -1) {
			n, _ := strconv.Atoi(m[1])
			total += n
		}
		return total
	}
	return resources{sum("registers"), sum("bytes spill stores"), sum("bytes smem")}
}
