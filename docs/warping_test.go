package docs_test

import (
	"fmt"

	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/transform"
)

func Example_volumeGrid() {
	// D=2, H=2, W=3. The voxel at (x, y, z) holds 100z + 10y + x.
	volume := kernels.ViewOf([]float32{
		0, 1, 2, 10, 11, 12,
		100, 101, 102, 110, 111, 112,
	}, 1, 1, 2, 2, 3)

	// Any list of points is a grid: here D'=1, H'=1, W'=3.
	grid := kernels.ViewOf([]float32{
		2, 0, 0, // the last column
		0, 0, 1, // the second slice
		0.5, 1, 0.5, // between four voxels
	}, 1, 1, 1, 3, 3)

	out := kernels.ViewOf(make([]float32, 3), 1, 1, 1, 1, 3)
	err := kernels.GridSample(out, volume, grid, kernels.Sampling{Pixels: true})
	fmt.Println(out.Data, err)
	// Output: [2 100 60.5] <nil>
}

func Example_augment() {
	move, size, err := transform.Rotate2D(30).Enclose([]int{480, 640})
	if err != nil {
		panic(err)
	}
	back, _ := move.Inverse() // a turn has one
	src := kernels.ViewOf(make([]uint8, 3*480*640), 1, 3, 480, 640)
	dst := kernels.ViewOf(make([]uint8, 3*size[0]*size[1]), 1, 3, size[0], size[1])
	err = kernels.Warp(dst, src, transform.Theta2D[float32](back), kernels.Sampling{Pixels: true, Fills: kernels.FillsOf(124, 116, 104)})

	fmt.Printf("%v %.1f %v\n", size, move.ApplyRotatedBox([5]float64{320, 240, 100, 50, 0}), err)
	// Output: [736 795] [397.5 368.0 100.0 50.0 -30.0] <nil>
}

func Example_patches() {
	img := kernels.ViewOf([]uint8{1, 2, 3, 4, 5, 6}, 1, 1, 2, 3)
	keypoints := kernels.ViewOf([]float32{
		0.5, 0.5, 2, 0, // x, y, size, angle
		1.5, 0.5, 2, 90,
	}, 2, 4)
	patches := kernels.ViewOf(make([]float32, 8), 2, 1, 2, 2)
	err := kernels.Patches(patches, img, keypoints, 1, kernels.Sampling{Padding: kernels.Border})
	fmt.Printf("%.0f %v\n", patches.Data, err)
	// Output: [1 2 4 5 3 6 2 5] <nil>
}
