package docs_test

import (
	"fmt"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/ops"
	"github.com/gorgonia-spatial/spatial/ops/machine"
)

func Example_splineWarp() {
	g := G.NewGraph()
	x := G.NodeFromAny(g, tensor.New(tensor.WithShape(1, 1, 3, 3), tensor.WithBacking([]float32{1, 2, 3, 4, 5, 6, 7, 8, 9})), G.WithName("x"))

	// The corners stay, and the middle reads from one pixel to the right.
	controls := [][]float64{{0, 0}, {2, 0}, {0, 2}, {2, 2}, {1, 1}}
	points := G.NodeFromAny(g, tensor.New(tensor.WithShape(1, 5, 2), tensor.WithBacking([]float32{0, 0, 2, 0, 0, 2, 2, 2, 2, 1})), G.WithName("points"))
	var bent G.Value
	G.Read(G.Must(ops.SplineWarp(x, points, controls, []int{3, 3}, ops.Sampling{Pixels: true, Padding: ops.Border})), &bent)

	m, err := machine.New(g, nil)
	if err == nil {
		defer m.Close()
		err = m.RunAll()
	}
	fmt.Printf("%.1f %v\n", bent.Data(), err)
	// Output: [1.0 2.4 3.0 4.4 6.0 6.0 7.0 8.4 9.0] <nil>
}
