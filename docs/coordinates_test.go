package docs_test

import (
	"fmt"

	"github.com/gorgonia-spatial/spatial/kernels"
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
