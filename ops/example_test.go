package ops_test

import (
	"fmt"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/ops"
)

// input adds a named node with a value to g.
func input[T any](g *G.ExprGraph, name string, data []T, shape ...int) *G.Node {
	return G.NodeFromAny(g, tensor.New(tensor.WithShape(shape...), tensor.WithBacking(data)), G.WithName(name))
}

// show runs n's graph and prints n.
func show(n *G.Node) {
	var value G.Value
	G.Read(n, &value)
	machine, err := ops.NewTapeMachine(n.Graph())
	if err != nil {
		panic(err)
	}
	defer machine.Close()
	if err := machine.RunAll(); err != nil {
		panic(err)
	}
	fmt.Printf("%v %.4g\n", value.Shape(), value.Data())
}

func ExampleAffineGrid() {
	g := G.NewGraph()
	identity := input(g, "theta", []float32{1, 0, 0, 0, 1, 0}, 1, 2, 3)
	show(G.Must(ops.AffineGrid(identity, []int{1, 2}, ops.Sampling{AlignCorners: true})))
	// Output: (1, 1, 2, 2) [-1 0 1 0]
}

func ExampleGridSample() {
	g := G.NewGraph()
	row := input(g, "x", []float32{1, 2, 3, 4}, 1, 1, 1, 4)
	grid := input(g, "grid", []float32{0.5, 0, 3.5, 0}, 1, 1, 2, 2) // two positions, each x then y
	show(G.Must(ops.GridSample(row, grid, ops.Sampling{Padding: ops.Wrap, Pixels: true})))
	// Output: (1, 1, 1, 2) [1.5 2.5]
}

func ExampleWarp() {
	g := G.NewGraph()
	image := input(g, "x", []uint8{1, 2, 3, 4, 5, 6}, 1, 1, 2, 3)
	mirror := input(g, "theta", []float32{-1, 0, 0, 0, 1, 0}, 1, 2, 3)
	show(G.Must(ops.Warp(image, mirror, []int{2, 3}, ops.Sampling{})))
	// Output: (1, 1, 2, 3) [3 2 1 6 5 4]
}

func ExampleWarp_gradient() {
	g := G.NewGraph()
	ramp := input(g, "x", []float64{0, 10, 20, 30}, 1, 1, 1, 4)
	shift := input(g, "theta", []float64{1, 0, 0.5, 0, 1, 0}, 1, 2, 3)
	y := G.Must(ops.Warp(ramp, shift, []int{1, 3}, ops.Sampling{Padding: ops.Border, Pixels: true}))
	grads, err := G.Grad(G.Must(G.Sum(y)), shift)
	if err != nil {
		panic(err)
	}
	show(grads[0])
	// Output: (1, 2, 3) [30 0 30 0 0 0]
}

func ExamplePatches() {
	g := G.NewGraph()
	image := input(g, "x", []float32{1, 2, 3, 4, 5, 6, 7, 8, 9}, 1, 1, 3, 3)
	keypoints := input(g, "keypoints", []float32{
		0.5, 0.5, 2, 0, // x, y, size, angle
		1.5, 1.5, 2, 90,
	}, 2, 4)
	show(G.Must(ops.Patches(image, keypoints, 2, 1, ops.Sampling{})))
	// Output: (2, 1, 2, 2) [1 2 4 5 6 9 5 8]
}
