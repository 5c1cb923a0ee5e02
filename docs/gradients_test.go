package docs_test

import (
	"fmt"
	"log"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/grad"
	"github.com/gorgonia-spatial/spatial/models"
	"github.com/gorgonia-spatial/spatial/models/train"
	"github.com/gorgonia-spatial/spatial/ops"
)

func Example_gradientPenalty() {
	x := G.NewMatrix(G.NewGraph(), G.Float64, G.WithName("x"), G.WithShape(4, 3), G.WithInit(G.RangedFrom(1)))
	critic, err := models.NewMLP(x, models.MLPConfig{Name: "critic", Hidden: []int{8}, Outputs: 1})
	if err != nil {
		log.Fatal(err)
	}
	slopes, err := grad.Of(G.Must(ops.Sum(critic.Output)), x)
	if err != nil {
		log.Fatal(err)
	}
	squares := G.Must(ops.Sum(G.Must(G.Square(slopes[0])), 1))
	lengths := G.Must(G.Sqrt(G.Must(G.Add(squares, G.NewConstant(1e-12))))) // a root has no slope at 0
	penalty := G.Must(ops.Mean(G.Must(G.Square(G.Must(G.Sub(lengths, G.NewConstant(1.0)))))))

	trainer, err := train.New(penalty, nil, train.Group{Weights: critic.Weights, Rate: 0.02})
	if err != nil {
		log.Fatal(err)
	}
	var loss float64
	for step := 0; step < 200 && err == nil; step++ {
		loss, err = trainer.Step(train.Cosine(step, 200))
	}
	fmt.Printf("%.3f %v %v\n", loss, err, trainer.Close())
	// Output: 0.000 <nil> <nil>
}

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
