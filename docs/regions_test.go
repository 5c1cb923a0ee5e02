package docs_test

import (
	"fmt"
	"image"

	"github.com/gorgonia-spatial/spatial/imageview"
	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/transform"
)

func Example_prepare() {
	photo := image.NewYCbCr(image.Rect(0, 0, 4032, 3024), image.YCbCrSubsampleRatio420) // as a JPEG decodes
	input := kernels.ViewOf(make([]float32, 3*640*640), 1, 3, 640, 640)
	frame, err := imageview.Prepare(input, photo, imageview.Preparation{Letterbox: true, Fill: 114})

	found := [4]float64{100, 80, 640, 320} // what the network makes of input
	fmt.Println(frame.Window, frame.BoxToPicture(found), err)
	// Output: (0,80)-(640,560) [630 0 4032 1512] <nil>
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

func Example_roiAlign() {
	features := kernels.ViewOf([]float32{
		0, 1, 2, 3,
		4, 5, 6, 7,
	}, 1, 1, 2, 4)
	boxes := kernels.ViewOf([]float32{
		0, 0, 64, 32, // all of a picture that is 16 times as large
		32, 0, 64, 16,
	}, 2, 4)
	bins := kernels.ViewOf(make([]float32, 4), 2, 1, 1, 2)
	err := kernels.RoIAlign(bins, features, boxes, []int{0, 0}, kernels.Pooling{Scale: 1.0 / 16})
	fmt.Println(bins.Data, err)
	// Output: [2.5 4.5 2 3] <nil>
}
