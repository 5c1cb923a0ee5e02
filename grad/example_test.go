package grad_test

import (
	"fmt"
	"log"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/grad"
	"github.com/gorgonia-spatial/spatial/ops"
	"github.com/gorgonia-spatial/spatial/ops/machine"
)

// An eikonal loss wants a field's slope to have length 1. This field is 3x + 4y, whose slope has length 5.
func ExampleOf() {
	g := G.NewGraph()
	field := G.NodeFromAny(g, tensor.New(tensor.WithShape(1, 1, 2, 2), tensor.WithBacking([]float64{0, 3, 4, 7})), G.WithName("field"))
	points := G.NodeFromAny(g, tensor.New(tensor.WithShape(1, 1, 1, 2), tensor.WithBacking([]float64{0.5, 0.5})), G.WithName("points"))
	values := G.Must(ops.GridSample(field, points, ops.Sampling{Pixels: true}))

	slopes, err := grad.Of(G.Must(ops.Sum(values)), points)
	if err != nil {
		log.Fatal(err)
	}
	lengths := G.Must(G.Sqrt(G.Must(ops.Sum(G.Must(G.Square(slopes[0])), -1))))
	loss := G.Must(ops.Mean(G.Must(G.Square(G.Must(G.Sub(lengths, G.NewConstant(1.0)))))))
	gradients, err := grad.Of(loss, field)
	if err != nil {
		log.Fatal(err)
	}

	m, err := machine.New(g, nil)
	if err != nil {
		log.Fatal(err)
	}
	if err := m.RunAll(); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%v %v %.1f %v\n", slopes[0].Value().Data(), loss.Value(), gradients[0].Value().Data(), m.Close())
	// Output: [3 4] 16 [-5.6 -0.8 0.8 5.6] <nil>
}
