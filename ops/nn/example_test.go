package nn_test

import (
	"fmt"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/ops/machine"
	"github.com/gorgonia-spatial/spatial/ops/nn"
)

// input adds a node with the given elements and shape.
func input[T float32 | int | int64](g *G.ExprGraph, name string, data []T, shape ...int) *G.Node {
	return G.NodeFromAny(g, tensor.New(tensor.WithShape(shape...), tensor.WithBacking(data)), G.WithName(name))
}

// show runs a node's graph, and prints its shape and elements.
func show(n *G.Node, err error) {
	var m *machine.Machine
	if err == nil {
		m, err = machine.New(n.Graph(), nil)
	}
	if err == nil {
		defer m.Close()
		err = m.RunAll()
	}
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Printf("%v %.4g\n", n.Shape(), n.Value().Data())
}

func ExampleConv() {
	g := G.NewGraph()
	x := input(g, "x", []float32{
		1, 2, 4,
		1, 3, 9,
	}, 1, 1, 2, 3)
	differences := input(g, "w", []float32{-1, 1}, 1, 1, 1, 2)
	show(nn.Conv(x, differences, nil, nn.Window{}))
	// Output: (1, 1, 2, 2) [1 2 2 6]
}

func ExampleLinear() {
	g := G.NewGraph()
	x := input(g, "x", []float32{1, 2, 3}, 1, 3)
	w := input(g, "w", []float32{
		1, 1, 1,
		0, 0, 2,
	}, 2, 3)
	show(nn.Linear(x, w, input(g, "bias", []float32{10, 20}, 2)))
	// Output: (1, 2) [16 26]
}

func ExampleMaxPool() {
	x := input(G.NewGraph(), "x", []float32{
		1, 5, 2, 0,
		3, 4, 1, 2,
	}, 1, 1, 2, 4)
	show(nn.MaxPool(x, []int{2, 2}, nn.Window{}))
	// Output: (1, 1, 1, 2) [5 2]
}

// Padding only the ends keeps the size, as YOLOv3-tiny's last pool does.
func ExampleWindow() {
	x := input(G.NewGraph(), "x", []float32{
		-1, -5, -6,
		-3, -4, -7,
	}, 1, 1, 2, 3)
	show(nn.MaxPool(x, []int{2, 2}, nn.Window{Stride: []int{1, 1}, PadEnd: []int{1, 1}}))
	// Output: (1, 1, 2, 3) [-1 -4 -6 -3 -4 -7]
}

func ExampleReLU() {
	show(nn.ReLU(input(G.NewGraph(), "x", []float32{-2, 0, 3}, 3)))
	// Output: (3) [0 0 3]
}

func ExampleLeakyReLU() {
	show(nn.LeakyReLU(input(G.NewGraph(), "x", []float32{-2, 0, 3}, 3), 0.1))
	// Output: (3) [-0.2 0 3]
}

func ExampleAddBias() {
	g := G.NewGraph()
	show(nn.AddBias(input(g, "x", []float32{1, 2, 3, 4}, 1, 2, 2), input(g, "bias", []float32{10, 20}, 2)))
	// Output: (1, 2, 2) [11 12 23 24]
}

func ExampleUpsample() {
	show(nn.Upsample(input(G.NewGraph(), "x", []float32{1, 2}, 1, 1, 1, 2), []int{2, 2}))
	// Output: (1, 1, 2, 4) [1 1 2 2 1 1 2 2]
}

func ExampleFlatten() {
	show(nn.Flatten(input(G.NewGraph(), "x", []float32{1, 2, 3, 4}, 1, 1, 2, 2)))
	// Output: (1, 4) [1 2 3 4]
}

func ExampleConcat() {
	g := G.NewGraph()
	show(nn.Concat(1, input(g, "a", []float32{1, 2, 4, 5}, 2, 2), input(g, "b", []float32{3, 6}, 2, 1)))
	// Output: (2, 3) [1 2 3 4 5 6]
}

func ExampleSlice() {
	show(nn.Slice(input(G.NewGraph(), "x", []float32{1, 2, 3, 4, 5, 6}, 2, 3), -1, 1, 2))
	// Output: (2, 1) [2 5]
}

func ExampleCrossEntropy() {
	g := G.NewGraph()
	show(nn.CrossEntropy(input(g, "logits", []float32{0, 0, 0, 1000}, 2, 2), input(g, "labels", []int{0, 1}, 2)))
	// Output: () 0.3466
}

func ExampleDeformConv() {
	g := G.NewGraph()
	x := input(g, "x", []float32{10, 20, 40}, 1, 1, 1, 3)
	offset := input(g, "offset", []float32{
		0, 0, 0, // along y
		0.5, 1, -2, // along x
	}, 1, 2, 1, 3)
	show(nn.DeformConv(x, offset, nil, input(g, "w", []float32{2}, 1, 1, 1, 1), nil, nn.Window{}))
	// Output: (1, 1, 1, 3) [30 80 20]
}
