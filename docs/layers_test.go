package docs_test

import (
	"fmt"
	"log"
	"math"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/grad"
	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/ops"
	"github.com/gorgonia-spatial/spatial/ops/machine"
	"github.com/gorgonia-spatial/spatial/ops/nn"
)

func Example_layers() {
	g := G.NewGraph()
	input := func(name string, shape ...int) *G.Node {
		return G.NewTensor(g, G.Float32, len(shape), G.WithName(name), G.WithShape(shape...), G.WithInit(G.Uniform(-0.1, 0.1)))
	}
	y := G.Must(nn.Conv(input("images", 64, 1, 28, 28), input("conv.weight", 8, 1, 5, 5), input("conv.bias", 8), nn.Window{}))
	y = G.Must(nn.ReLU(G.Must(nn.MaxPool(y, []int{2, 2}, nn.Window{}))))
	logits := G.Must(nn.Linear(G.Must(nn.Flatten(y)), input("fc.weight", 10, 8*12*12), nil))

	m, err := machine.New(g, nil)
	if err != nil {
		log.Fatal(err)
	}
	defer m.Close()
	fmt.Println(m.RunAll(), logits.Value().Shape())
	// Output: <nil> (64, 10)
}

func Example_custom() {
	type view = kernels.View[float64]
	swish := ops.Custom[float64]{
		Name: "Swish",
		Forward: func(out view, in []view) error {
			for j, x := range in[0].Data {
				out.Data[j] = x / (1 + math.Exp(-x))
			}
			return nil
		},
		Backward: func(_ int, dIn view, in []view, dOut view) error {
			for j, x := range in[0].Data {
				s := 1 / (1 + math.Exp(-x))
				dIn.Data[j] = dOut.Data[j] * s * (1 + x*(1-s))
			}
			return nil
		},
	}
	x := G.NewMatrix(G.NewGraph(), G.Float64, G.WithName("x"), G.WithShape(4, 5), G.WithInit(G.Gaussian(0, 1)))
	y := G.Must(swish.Apply(x.Shape(), x))
	fmt.Println(grad.Checker{}.Verify(y, x)) // in a test, grad.Check(t, y, x)
	// Output: <nil>
}
