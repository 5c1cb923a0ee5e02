package docs_test

import (
	"fmt"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/grad"
)

func Example_reshapeTrap() {
	g := G.NewGraph()
	x := G.NodeFromAny(g, tensor.New(tensor.WithShape(1, 2), tensor.WithBacking([]float64{0, 0})), G.WithName("x"))
	y := G.NodeFromAny(g, tensor.New(tensor.WithBacking([]float64{1, 1})), G.WithName("y"))
	flat := G.Must(G.Reshape(G.Must(G.Sigmoid(x)), tensor.Shape{2}))

	fmt.Println(grad.Checker{}.Verify(G.Must(G.Sum(G.Must(G.Sub(flat, y)))), x))
	fmt.Println(grad.Checker{}.Verify(G.Must(G.Sum(G.Must(G.Sub(y, flat)))), x))
	// Output:
	// grad: x[0 0]: the graph's gradient is -0.25, but central differences give 0.25
	// <nil>
}
