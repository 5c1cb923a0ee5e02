package kernels_test

import (
	"fmt"
	"log"

	"github.com/gorgonia-spatial/spatial/kernels"
)

func ExampleWarp() {
	src := kernels.ViewOf([]float32{
		1, 2, 3,
		4, 5, 6,
	}, 1, 1, 2, 3)
	dst := kernels.ViewOf(make([]float32, 6), 1, 1, 2, 3)
	mirror := kernels.ViewOf([]float32{-1, 0, 0, 0, 1, 0}, 1, 2, 3)

	if err := kernels.Warp(dst, src, mirror, kernels.Sampling{}); err != nil {
		log.Fatal(err)
	}
	fmt.Println(dst.Data)
	// Output: [3 2 1 6 5 4]
}

func ExampleWarp_interleaved() {
	// Two RGB pixels become three planes of float32, enlarged, in one pass.
	src := kernels.View[uint8]{Data: []uint8{0, 10, 200, 100, 20, 0}, Shape: []int{1, 3, 1, 2}, Strides: []int{6, 1, 6, 3}}
	dst := kernels.ViewOf(make([]float32, 9), 1, 3, 1, 3)
	identity := kernels.ViewOf([]float32{1, 0, 0, 0, 1, 0}, 1, 2, 3)

	if err := kernels.Warp(dst, src, identity, kernels.Sampling{AlignCorners: true}); err != nil {
		log.Fatal(err)
	}
	fmt.Println(dst.Data)
	// Output: [0 50 100 10 15 20 200 100 0]
}

func ExampleWarpGrad() {
	src := kernels.ViewOf([]float32{0, 10, 30}, 1, 1, 1, 3)
	shift := kernels.ViewOf([]float32{1, 0, 0.5, 0, 1, 0}, 1, 2, 3)
	dDst := kernels.ViewOf([]float32{1, 1}, 1, 1, 1, 2)
	dTheta := kernels.ViewOf(make([]float32, 6), 1, 2, 3)

	var skip kernels.View[float32] // the image's gradient is not wanted
	if err := kernels.WarpGrad(skip, dTheta, dDst, src, shift, kernels.Sampling{Pixels: true}); err != nil {
		log.Fatal(err)
	}
	fmt.Println(dTheta.Data[:3])
	// Output: [20 0 30]
}

func ExampleGridSample() {
	src := kernels.ViewOf([]float32{
		0, 10,
		20, 30,
	}, 1, 1, 2, 2)
	points := kernels.ViewOf([]float32{1, 0, 0.5, 0.5, 9, 9}, 1, 1, 3, 2) // x, y
	dst := kernels.ViewOf(make([]float32, 3), 1, 1, 1, 3)

	if err := kernels.GridSample(dst, src, points, kernels.Sampling{Pixels: true, Fill: -1}); err != nil {
		log.Fatal(err)
	}
	fmt.Println(dst.Data)
	// Output: [10 15 -1]
}

func ExampleAffineGrid() {
	grid := kernels.ViewOf(make([]float32, 8), 1, 2, 2, 2)
	identity := kernels.ViewOf([]float32{1, 0, 0, 0, 1, 0}, 1, 2, 3)

	if err := kernels.AffineGrid(grid, identity, kernels.Sampling{}); err != nil {
		log.Fatal(err)
	}
	fmt.Println(grid.Data)
	// Output: [-0.5 -0.5 0.5 -0.5 -0.5 0.5 0.5 0.5]
}

func ExamplePatches() {
	src := kernels.ViewOf([]uint8{
		1, 2, 3,
		4, 5, 6,
	}, 1, 1, 2, 3)
	keypoints := kernels.ViewOf([]float32{
		0.5, 0.5, 2, 0, // x, y, size, angle
		1.5, 0.5, 2, 90,
	}, 2, 4)
	dst := kernels.ViewOf(make([]uint8, 8), 2, 1, 2, 2)

	if err := kernels.Patches(dst, src, keypoints, 1, kernels.Sampling{Padding: kernels.Border}); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d %d\n", dst.Data[:4], dst.Data[4:])
	// Output: [1 2 4 5] [3 6 2 5]
}
