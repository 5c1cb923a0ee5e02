package main

import (
	"bytes"
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gorgonia-spatial/spatial/kernels/ptx"
	"github.com/gorgonia-spatial/spatial/tools/ptxreport/sass"
)

// A kernel is an entry of the PTX, assembled for sm_90.
type kernel struct {
	resources
	code *sass.Kernel
}

// resources are what the assembler says that a kernel takes. All but registers are in bytes.
type resources struct{ registers, spills, shared int }

// An assembler keeps the kernels that it has made.
type assembler struct {
	folder  string
	kernels map[string]*kernel
}

func (a *assembler) kernel(name string) (*kernel, error) {
	if k := a.kernels[name]; k != nil {
		return k, nil
	}
	families := ptx.Families()
	i := slices.IndexFunc(families, func(m ptx.Module) bool { return strings.Contains(m.Text, ".entry "+name+"(") })
	if i < 0 {
		return nil, fmt.Errorf("the PTX has no kernel %s", name)
	}
	source, binary := filepath.Join(a.folder, "kernel.ptx"), filepath.Join(a.folder, "kernel.cubin")
	if err := os.WriteFile(source, []byte(families[i].Text), 0o600); err != nil {
		return nil, err
	}
	log, err := output("ptxas", "-v", "-arch=sm_90", "-e", name, source, "-o", binary)
	if err != nil {
		return nil, err
	}
	listing, err := output("nvdisasm", "-c", "-ndf", binary)
	if err != nil {
		return nil, err
	}
	k := &kernel{resources: resourcesIn(log)}
	if k.code, err = sass.Parse(listing); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	k.code.Constants, err = section(binary, ".nv.constant2."+name)
	a.kernels[name] = k
	return k, err
}

func output(program string, args ...string) (string, error) {
	text, err := exec.Command(program, args...).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s, which make ptx-report provides: %w %s", program, err, bytes.TrimSpace(text))
	}
	return string(text), nil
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

// section returns nil if the file has none of that name.
func section(path, name string) ([]byte, error) {
	const version = 20 // where ptxas puts its own, which package elf would refuse
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	data[version] = byte(elf.EV_CURRENT)
	file, err := elf.NewFile(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	if s := file.Section(name); s != nil {
		return s.Data()
	}
	return nil, nil
}
