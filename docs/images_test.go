package docs_test

import (
	"fmt"
	"image"
	"image/color"
	"image/draw"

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

func Example_networkInput() {
	photo := image.NewRGBA(image.Rect(0, 0, 640, 480))
	draw.Draw(photo, photo.Rect, image.NewUniform(color.RGBA{R: 200, G: 100, B: 50, A: 255}), image.Point{}, draw.Src)

	src := imageview.RGB(imageview.From[uint8](photo)) // the photo's own bytes
	dst := kernels.ViewOf(make([]float32, 3*224*224), 1, 3, 224, 224)
	whole := transform.Theta2D[float32](transform.Scale2D(1, 1))
	err := kernels.Warp(dst, src, whole, kernels.Sampling{Padding: kernels.Border, Antialias: true})
	fmt.Printf("%.0f %.0f %v\n", dst.Data[0], dst.Data[224*224], err)
	// Output: 200 100 <nil>
}

func Example_labelMap() {
	mask := image.NewPaletted(image.Rect(0, 0, 2, 2), color.Palette{color.Black, color.White, color.White})
	copy(mask.Pix, []uint8{0, 1, 2, 2})

	src, _ := imageview.Labels[uint8](mask) // the indices, not their colours
	dst := kernels.ViewOf(make([]uint8, 4), 1, 1, 2, 2)
	halfTurn := transform.Theta2D[float32](transform.Rotate2D(180))
	_ = kernels.Warp(dst, src, halfTurn, kernels.Sampling{Mode: kernels.NearestHalfUp})
	turned, err := imageview.LabelImage(dst, 0, mask.ColorModel())
	fmt.Printf("%v %v\n", turned.(*image.Paletted).Pix, err)
	// Output: [2 2 1 0] <nil>
}
