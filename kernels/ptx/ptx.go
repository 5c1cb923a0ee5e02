// Package ptx holds the CUDA sources and the PTX that is built from them, so that
// users need no nvcc. It needs no cgo. Package cuda launches the kernels.
//
// The kernels' names and parameters are not part of the stable API.
package ptx

import (
	_ "embed" // for the PTX
	"strings"
)

var (
	//go:embed spatial.ptx
	spatial string
	//go:embed elembinop.ptx
	binary string
	//go:embed elemunaryop.ptx
	unary string
)

// A Module is PTX for any device from compute capability 6.0 on.
type Module struct {
	Name, Text string
}

// Spatial returns the module of all this library's kernels.
func Spatial() Module { return Module{"spatial", spatial} }

// Elementwise returns the modules that Gorgonia's CUDA machine needs for its own
// Add, Exp and the like, under the names by which it looks for them.
func Elementwise() []Module { return []Module{{"elembinop", binary}, {"elemunaryop", unary}} }

// Kernels returns the names of the module's kernels.
func (m Module) Kernels() []string {
	var names []string
	for _, entry := range strings.Split(m.Text, ".entry ")[1:] {
		name, _, _ := strings.Cut(entry, "(")
		names = append(names, name)
	}
	return names
}
