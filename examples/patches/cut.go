package main

import (
	"fmt"
	"image"
	"io"

	"github.com/gorgonia-spatial/spatial/examples/internal/progress"
	"github.com/gorgonia-spatial/spatial/imageview"
	"github.com/gorgonia-spatial/spatial/imageview/npy"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// A cutting is a picture with its keypoints (K,4) and their patches (K,C,P,P).
type cutting struct {
	img     image.Image
	points  []float32
	patches kernels.View[float32]
}

// patch returns the elements of one patch.
func (c cutting) patch(k int) []float32 {
	n := len(c.patches.Data) / c.patches.Shape[0]
	return c.patches.Data[k*n:][:n]
}

func (j job) cut(img image.Image, points []float32, log io.Writer) (cutting, error) {
	switch img.(type) {
	case *image.Gray16, *image.RGBA64, *image.NRGBA64:
		return cutFrom[float32](j, img, points, log)
	}
	return cutFrom[uint8](j, img, points, log)
}

// source returns img over black.
func source[E kernels.Element](img image.Image) kernels.View[E] {
	src := imageview.From[E](img)
	if src.Shape[1] == 1 {
		return src
	}
	return imageview.RGB(src)
}

func cutFrom[E kernels.Element](j job, img image.Image, points []float32, log io.Writer) (cutting, error) {
	src := source[E](img)
	count, channels := len(points)/4, src.Shape[1]
	each := channels * j.size * j.size
	if int64(count)*int64(each)*4 > npy.MaxBytes {
		return cutting{}, fmt.Errorf("%d patches of %d×%d×%d are over the limit of %d MiB", count, channels, j.size, j.size, npy.MaxBytes>>20)
	}
	c := cutting{img, points, kernels.ViewOf(make([]float32, count*each), count, channels, j.size, j.size)}

	// One call could cut them all. Batches only let the bar move.
	bar, batch := progress.New(log, "cutting", count), max(1<<24/each, 1)
	defer bar.Close()
	for first := 0; first < count; first += batch {
		n := min(batch, count-first)
		dst := kernels.ViewOf(c.patches.Data[first*each:], n, channels, j.size, j.size)
		if err := kernels.Patches(dst, src, kernels.ViewOf(points[4*first:], n, 4), j.magnification, j.sampling); err != nil {
			return cutting{}, err
		}
		bar.Add(n)
	}
	return c, nil
}
