package gpu_test

import (
	"errors"
	"fmt"
	"log"

	"github.com/gorgonia-spatial/spatial/cuda/gpu"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// This cuts a patch on the GPU if there is one, and else on the CPU.
func Example() {
	image, keypoint, patch := []uint8{1, 2, 3, 4, 5, 6, 7, 8, 9}, []float32{1.5, 0.5, 2, 0}, make([]float32, 4)

	d, err := gpu.Open(0)
	switch {
	case errors.Is(err, gpu.ErrNoDevice):
		err = kernels.Patches(kernels.ViewOf(patch, 1, 1, 2, 2), kernels.ViewOf(image, 1, 1, 3, 3), kernels.ViewOf(keypoint, 1, 4), 1, kernels.Sampling{})
	case err == nil:
		err = errors.Join(cut(d, patch, image, keypoint), d.Close())
	}
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(patch)
	// Output: [2 3 5 6]
}

func cut(d *gpu.Device, patch []float32, image []uint8, keypoint []float32) error {
	src, errSrc := gpu.Alloc[uint8](d, 1, 1, 3, 3)
	points, errPoints := gpu.Alloc[float32](d, 1, 4)
	dst, errDst := gpu.Alloc[float32](d, 1, 1, 2, 2)
	if err := errors.Join(errSrc, errPoints, errDst); err != nil {
		return err
	}
	q := d.Queue()
	return errors.Join(gpu.Upload(q, src, image), gpu.Upload(q, points, keypoint),
		gpu.Patches(q, dst, src, points, 1, kernels.Sampling{}), gpu.Download(q, patch, dst))
}
