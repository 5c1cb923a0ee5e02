package machine_test

import (
	"errors"
	"fmt"
	"log"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/cuda/gpu"
	"github.com/gorgonia-spatial/spatial/ops"
	"github.com/gorgonia-spatial/spatial/ops/machine"
)

func Example() {
	device, err := gpu.Open(0) // nil without a GPU, which is the CPU
	if err != nil && !errors.Is(err, gpu.ErrNoDevice) {
		log.Fatal(err)
	}
	defer device.Close()

	g := G.NewGraph()
	image := G.NodeFromAny(g, tensor.New(tensor.WithShape(1, 1, 1, 3), tensor.WithBacking([]float32{1, 2, 3})), G.WithName("image"))
	mirror := G.NodeFromAny(g, tensor.New(tensor.WithShape(1, 2, 3), tensor.WithBacking([]float32{-1, 0, 2, 0, 1, 0})), G.WithName("theta"))
	var result G.Value
	G.Read(G.Must(G.Square(G.Must(ops.Warp(image, mirror, []int{1, 3}, ops.Sampling{Pixels: true})))), &result)

	m, err := machine.New(g, device)
	if err == nil {
		defer m.Close()
		err = m.RunAll()
	}
	fmt.Println(result.Data(), err)
	// Output: [9 4 1] <nil>
}
