package docs_test

import (
	"fmt"
	"log"
	"os"
	"path/filepath"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/models"
	"github.com/gorgonia-spatial/spatial/models/train"
)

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
		Skip:   []string{"*.num_batches_tracked"},
	}
	path := filepath.Join(os.TempDir(), fmt.Sprint(os.Getpid(), ".safetensors"))
	defer os.Remove(path)
	fmt.Println(pytorch.Save(path, mlp.Weights), pytorch.Load(path, mlp.Weights))
	// Output: <nil> <nil>
}
