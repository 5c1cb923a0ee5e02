// Package ptx holds the CUDA sources and the PTX that is built from them, so that
// users need no nvcc. It needs no cgo. Packages cuda and cuda/gpu launch the kernels.
//
// The kernels' names and parameters are not part of the stable API.
package ptx

import (
	"embed"
	"fmt"
	"slices"
	"strings"
	"sync"
)

//go:embed *.ptx
var files embed.FS

// A Module is PTX for any device from compute capability 6.0 on.
type Module struct {
	Name, Text string
}

// Families returns this library's kernels as several modules, one for each source
// file. A driver takes seconds to compile them all, so load each when it is needed.
func Families() []Module { return slices.Clone(families()) }

// FamilyOf returns the one of [Families] that has a kernel.
func FamilyOf(kernel string) (Module, error) {
	family, ok := byKernel()[kernel]
	if !ok {
		return Module{}, fmt.Errorf("there is no kernel %s", kernel)
	}
	return family, nil
}

var byKernel = sync.OnceValue(func() map[string]Module {
	all := map[string]Module{}
	for _, m := range families() {
		for _, kernel := range m.Kernels() {
			all[kernel] = m
		}
	}
	return all
})

func read(file string) Module {
	text, _ := files.ReadFile(file) // it is embedded
	return Module{strings.TrimSuffix(file, ".ptx"), string(text)}
}

var families = sync.OnceValue(func() (all []Module) {
	entries, _ := files.ReadDir(".")
	for _, entry := range entries {
		all = append(all, read(entry.Name()))
	}
	return all
})

// Kernels returns the names of the module's kernels.
func (m Module) Kernels() []string {
	var names []string
	for _, entry := range strings.Split(m.Text, ".entry ")[1:] {
		name, _, _ := strings.Cut(entry, "(")
		names = append(names, name)
	}
	return names
}
