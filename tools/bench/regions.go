package main

import (
	_ "embed"
	"image"
	"image/color"
	"math/rand/v2"
	"time"

	"github.com/gorgonia-spatial/spatial/imageview"
	"github.com/gorgonia-spatial/spatial/imageview/npy"
	"github.com/gorgonia-spatial/spatial/kernels"
)

//go:embed regions.py
var regionScript []byte

func regionTable() table {
	return table{title: "Pictures and regions", turn: 100 * time.Millisecond, rows: []workload{
		{"regions/roialign", "RoIAlign of 1,000 boxes, 7×7, 2 samples, on 2×256×50×68", []string{torchvision}, 8, 20, pooling{}},
		{"regions/roialign-grad", "Its source's gradient", []string{torchvision}, 15, 40, pooling{gradient: true}},
		{"regions/prepare", "A 4:2:0 picture of 1920×1080, letterboxed to 640×640", []string{opencv}, 1.5, 3, letterboxing{}},
	}, note: "The boxes have sides of 2 to 40 pixels of the features. OpenCV starts from BGR, and we from YCbCr."}
}

// A pooling is RoIAlign as a second stage calls it, on features at a stride of 16.
type pooling struct{ gradient bool }

func (o pooling) problem() (*problem, error) {
	const batch, channels, height, width, count, bins, stride = 2, 256, 50, 68, 1000, 7, 16
	rng := rand.New(rand.NewPCG(1, 0))
	noise := func(shape ...int) kernels.View[float32] {
		v := kernels.ViewOf(make([]float32, shape[0]*shape[1]*shape[2]*shape[3]), shape...)
		for i := range v.Data {
			v.Data[i] = rng.Float32() - 0.5
		}
		return v
	}
	var rois []float32 // as torchvision takes them: an item, then a box
	items := make([]int, count)
	for k := range items {
		w, h := 2+38*rng.Float32(), 2+38*rng.Float32()
		x, y := (width-w)*rng.Float32(), (height-h)*rng.Float32()
		items[k] = rng.IntN(batch)
		rois = append(rois, float32(items[k]), stride*x, stride*y, stride*(x+w), stride*(y+h))
	}
	boxes := kernels.View[float32]{Data: rois[1:], Shape: []int{count, 4}, Strides: []int{5, 1}}
	src, dst, options := noise(batch, channels, height, width), noise(count, channels, bins, bins), kernels.Pooling{Scale: 1.0 / stride, Samples: 2}
	answer := dst
	p := &problem{
		task: task{Op: "roi_align"}, files: map[string][]byte{modelFile: regionScript}, tolerance: 1e-5,
		inputs:  map[string]npy.Array{"src": npy.Of(src.Data, src.Shape...), "rois": npy.Of(rois, count, 5)},
		run:     func() error { return kernels.RoIAlign(dst, src, boxes, items, options) },
		answers: func() []npy.Array { return []npy.Array{npy.Of(answer.Data, answer.Shape...)} },
	}
	if o.gradient {
		answer = noise(src.Shape...)
		p.task.Op, p.inputs["upstream"] = "roi_align_grad", npy.Of(dst.Data, dst.Shape...)
		p.run = func() error {
			return kernels.RoIAlignGrad(answer, kernels.View[float32]{}, dst, src, boxes, items, options)
		}
	}
	return p, nil
}

// A letterboxing takes a decoded JPEG to a detector's input.
type letterboxing struct{}

func (letterboxing) problem() (*problem, error) {
	const height, width, side = 1080, 1920, 640
	img, noise := image.NewYCbCr(image.Rect(0, 0, width, height), image.YCbCrSubsampleRatio420), rand.NewChaCha8([32]byte{})
	for _, plane := range [][]uint8{img.Y, img.Cb, img.Cr} {
		_, _ = noise.Read(plane) // it never fails
	}
	bgr := make([]uint8, 0, 3*height*width)
	for i := range height * width {
		c := img.YCbCrAt(i%width, i/width)
		r, g, b := color.YCbCrToRGB(c.Y, c.Cb, c.Cr)
		bgr = append(bgr, b, g, r)
	}
	dst := kernels.ViewOf(make([]float32, 3*side*side), 1, 3, side, side)
	return &problem{
		task: task{Op: "letterbox"}, files: map[string][]byte{modelFile: regionScript}, tolerance: 1.0 / 255,
		inputs: map[string]npy.Array{"bgr": npy.Of(bgr, height, width, 3)},
		run: func() error {
			_, err := imageview.Prepare(dst, img, imageview.Preparation{Letterbox: true, Fill: 114})
			return err
		},
		answers: func() []npy.Array { return []npy.Array{npy.Of(dst.Data, dst.Shape...)} },
	}, nil
}
