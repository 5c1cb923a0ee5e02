package docs_test

import (
	"fmt"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/ops"
	"github.com/gorgonia-spatial/spatial/transform"
)

func Example_pytorchWarp() {
	x := kernels.ViewOf([]float32{1, 2, 3, 4, 5, 6}, 1, 1, 2, 3)
	theta := kernels.ViewOf([]float32{-1, 0, 0, 0, 0.5, 0}, 1, 2, 3)
	y := kernels.ViewOf(make([]float32, 6), 1, 1, 2, 3)
	err := kernels.Warp(y, x, theta, kernels.Sampling{Padding: kernels.Border})
	fmt.Printf("%.2f %v\n", y.Data, err)
	// Output: [3.75 2.75 1.75 5.25 4.25 3.25] <nil>
}

func Example_pytorchGradient() {
	g := G.NewGraph()
	input := func(name string, data []float32, shape ...int) *G.Node {
		return G.NodeFromAny(g, tensor.New(tensor.WithBacking(data), tensor.WithShape(shape...)), G.WithName(name))
	}
	x := input("x", []float32{1, 2, 3, 4, 5, 6}, 1, 1, 2, 3)
	grid := input("grid", []float32{0.25, 0}, 1, 1, 1, 2)
	y := G.Must(ops.GridSample(x, grid, ops.Sampling{AlignCorners: true}))
	grads, err := G.Grad(G.Must(G.Sum(y)), grid)
	if err != nil {
		panic(err)
	}
	var dGrid G.Value
	G.Read(grads[0], &dGrid)
	machine, err := ops.NewTapeMachine(g)
	if err != nil {
		panic(err)
	}
	defer machine.Close()
	err = machine.RunAll()
	fmt.Println(dGrid.Data(), err)
	// Output: [1 1.5] <nil>
}

func Example_torchvisionNMS() {
	boxes := []float32{0, 0, 10, 10, 1, 1, 11, 11, 1, 1, 11, 11}
	scores, classes := []float32{0.9, 0.8, 0.7}, []int{0, 0, 1}
	fmt.Println(kernels.NMS(boxes, scores, classes, 0.5, kernels.Suppression{}))
	// Output: [0 2] <nil>
}

func Example_opencvWarpAffine() {
	img := kernels.ViewOf([]uint8{10, 20, 30, 40, 50, 60, 70, 80, 90}, 1, 1, 3, 3)
	back, err := transform.Rotate2D(90).About(1, 1).Inverse()
	if err != nil {
		panic(err)
	}
	out := kernels.ViewOf(make([]uint8, 9), 1, 1, 3, 3)
	err = kernels.Warp(out, img, transform.Theta2D[float32](back), kernels.Sampling{Padding: kernels.Border, Pixels: true})
	fmt.Printf("%v %v\n", out.Data, err)
	// Output: [30 60 90 20 50 80 10 40 70] <nil>
}

func Example_opencvWarpPerspective() {
	img := kernels.ViewOf([]uint8{10, 20, 30, 40, 50, 60, 70, 80, 90}, 1, 1, 3, 3)
	square, quad := [4][2]float64{{0, 0}, {1, 0}, {1, 1}, {0, 1}}, [4][2]float64{{0.5, 0}, {1.5, 0}, {2, 2}, {0, 2}}
	back, err := transform.Homography(square, quad)
	if err != nil {
		panic(err)
	}
	out := kernels.ViewOf(make([]uint8, 4), 1, 1, 2, 2)
	err = kernels.Warp(out, img, transform.Theta2D[float32](back), kernels.Sampling{Pixels: true})
	fmt.Printf("%v %v\n", out.Data, err)
	// Output: [15 25 70 90] <nil>
}

func Example_opencvRemap() {
	img := kernels.ViewOf([]float32{1, 2, 3, 4, 5, 6}, 1, 1, 2, 3)
	maps := []float32{0.5, 3, 1, 0} // all of map_x, then all of map_y
	grid := kernels.View[float32]{Data: maps, Shape: []int{1, 1, 2, 2}, Strides: []int{4, 2, 1, 2}}
	out := kernels.ViewOf(make([]float32, 2), 1, 1, 1, 2)
	err := kernels.GridSample(out, img, grid, kernels.Sampling{Padding: kernels.Wrap, Pixels: true})
	fmt.Printf("%v %v\n", out.Data, err)
	// Output: [4.5 1] <nil>
}

func Example_korniaWarpAffine() {
	x := kernels.ViewOf([]float32{1, 2, 3, 4, 5, 6}, 1, 1, 2, 3)
	back, err := transform.Affine2D(1, 0, 1, 0, 1, 0).Inverse()
	if err != nil {
		panic(err)
	}
	y := kernels.ViewOf(make([]float32, 6), 1, 1, 2, 3)
	err = kernels.Warp(y, x, transform.Theta2D[float32](back), kernels.Sampling{AlignCorners: true, Pixels: true})
	fmt.Println(y.Data, err)
	// Output: [0 1 2 0 4 5] <nil>
}

func Example_onnxGridSample() {
	x := kernels.ViewOf([]float32{0, 1, 2, 3}, 1, 1, 1, 4)
	grid := kernels.ViewOf([]float32{-1, 0}, 1, 1, 1, 2)
	y := kernels.ViewOf(make([]float32, 1), 1, 1, 1, 1)
	err := kernels.GridSample(y, x, grid, kernels.Sampling{Mode: kernels.Bicubic, Padding: kernels.Border})
	fmt.Println(y.Data, err)
	// Output: [-0.09375] <nil>
}

func Example_onnxNMS() {
	boxes := []float32{5, 5, 10, 10, 6, 6, 10, 10, 30, 5, 10, 10, 60, 5, 10, 10}
	scores := []float32{0.9, 0.8, 0.7, 0.25}
	s := kernels.Suppression{Format: kernels.CXCYWH, MaxPerClass: 9, MinScore: new(0.25)}
	fmt.Println(kernels.NMS(boxes, scores, nil, 0.5, s))
	// Output: [0 2] <nil>
}
