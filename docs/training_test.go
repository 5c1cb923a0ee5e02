package docs_test

import (
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/grad"
	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/models"
	"github.com/gorgonia-spatial/spatial/models/train"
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

func Example_norms() {
	x := G.NewTensor(G.NewGraph(), G.Float32, 4, G.WithShape(8, 3, 32, 32), G.WithName("x"))
	initial := models.NewInitialiser(1, "stem")
	w := G.Must(initial.Weight(x, "conv.weight", 16, 3, 3, 3))
	y := G.Must(nn.Conv(x, w, nil, nn.Window{}))
	norm, err := initial.BatchNorm(y, "bn") // bn.weight, bn.bias, bn.running_mean and bn.running_var
	if err != nil {
		log.Fatal(err)
	}
	y = G.Must(nn.Dropout(G.Must(nn.BatchNorm(y, norm)), 0.1))
	fmt.Println(y.Shape(), len(G.Nodes{w, norm.Weight, norm.Bias}), "weights to train")
	// Output: (8, 16, 30, 30) 3 weights to train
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

func Example_trainer() {
	g := G.NewGraph()
	x := G.NodeFromAny(g, tensor.New(tensor.WithShape(4, 2), tensor.WithBacking([]float32{0, 0, 0, 1, 1, 0, 1, 1})), G.WithName("x"))
	labels := G.NodeFromAny(g, tensor.New(tensor.WithBacking([]int{0, 1, 1, 0})), G.WithName("labels"))
	mlp, err := models.NewMLP(x, models.MLPConfig{Name: "xor", Hidden: []int{16}, Outputs: 2})
	if err != nil {
		log.Fatal(err)
	}
	trainer, err := train.New(G.Must(models.CrossEntropy(mlp.Output, labels)), nil, train.Group{Weights: mlp.Weights, Rate: 0.05})
	if err != nil {
		log.Fatal(err)
	}

	var loss float64
	for step := range 200 {
		// A new batch would be copied into x's and labels' slices here.
		if loss, err = trainer.Step(train.Cosine(step, 200)); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Println(loss < 0.01, trainer.Close())
	// Output: true <nil>
}

func Example_weightMap() {
	x := G.NewMatrix(G.NewGraph(), G.Float32, G.WithShape(1, 4), G.WithName("x"))
	mlp, err := models.NewMLP(x, models.MLPConfig{Name: "net", Hidden: []int{4}, Outputs: 2})
	if err != nil {
		log.Fatal(err)
	}
	pytorch := models.WeightMap{
		Rename: map[string]string{"net.0": "fc1", "net.1": "fc2"}, // ours to the file's
		Skip:   []string{"auxiliary.*"},
	}
	path := filepath.Join(os.TempDir(), fmt.Sprint(os.Getpid(), ".safetensors"))
	defer os.Remove(path)
	fmt.Println(pytorch.Save(path, mlp.Weights), pytorch.Load(path, mlp.Weights))
	// Output: <nil> <nil>
}
