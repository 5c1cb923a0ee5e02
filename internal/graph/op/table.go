package op

import (
	"slices"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/internal/device"
)

// Table adds a constant to g that holds values, for a kernel that needs them on a device.
//
// Gorgonia takes constants for equal when they print alike, and prints only their ends. So
// one more number comes first, which is raised until the graph has no other constant like it.
func Table(g *G.ExprGraph, values []float64) *G.Node {
	for salt := 0.0; ; salt++ {
		data := append([]float64{salt}, values...)
		n := g.AddNode(G.NewConstant(tensor.New(tensor.WithBacking(data))))
		if c, ok := n.Op().(G.Valuer); ok {
			if held, _ := c.Value().Data().([]float64); slices.Equal(held, data) {
				return n
			}
		}
	}
}

// TableAt returns the address of the values of a [Table] in device memory.
func TableAt(t Tensor) device.Ptr { return t.Ptr + 8 }
