package main

import (
	"fmt"
	"image"
	"runtime/debug"

	"github.com/gorgonia-spatial/spatial/examples/internal/picture"
	"github.com/gorgonia-spatial/spatial/imageview"
	"github.com/gorgonia-spatial/spatial/imageview/imagefile"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// warpPicture warps one picture file, and describes the result.
func (j job) warpPicture(input, result, preview string) (string, error) {
	file, err := imagefile.Load(input)
	if err != nil {
		return "", err
	}
	debug.FreeOSMemory() // so that the result takes the place of the file's bytes
	before := whole(file.Image)
	after, err := j.warpImage(file.Image)
	if err != nil {
		return "", fmt.Errorf("%s: %w", input, err)
	}
	debug.FreeOSMemory() // and the encoder and the preview that of the source
	if err := picture.Save(result, after); err != nil {
		return "", err
	}
	size := after.Bounds().Size()
	return fmt.Sprintf("%d×%d", size.X, size.Y), savePreview(preview, []panel{before}, []panel{whole(after)})
}

// warpImage returns a picture of img's type, except that interpolation turns a palette's
// indices into colours.
func (j job) warpImage(img image.Image) (image.Image, error) {
	size := img.Bounds().Size()
	shape, theta, err := plan(j.move, []int{1, 1, size.Y, size.X}, picture.MaxPixels)
	if err != nil {
		return nil, err
	}
	if mask, ok := img.(*image.Paletted); ok && j.isNearest() {
		return j.warpIndices(mask, shape, theta)
	}
	src := rasterOf(picture.WithoutPalette(img))
	if !j.onlyCopies(theta) && (src.depth == 2 || src.hasAlpha()) {
		return j.warpWords(src, shape, theta)
	}
	dst := src.blank(shape[3], shape[2])
	if j.onlyCopies(theta) {
		err = kernels.Warp(dst.bytes(), src.bytes(), theta, j.copying())
	} else {
		err = kernels.Warp(dst.bytes(), src.bytes(), narrow(theta), j.sampling)
	}
	return dst.Image, err
}

func (j job) warpIndices(mask *image.Paletted, shape []int, theta kernels.View[float64]) (image.Image, error) {
	src, err := imageview.Labels[uint8](mask)
	if err != nil {
		return nil, err
	}
	dst := kernels.ViewOf(make([]uint8, shape[2]*shape[3]), shape...)
	if err := kernels.Warp(dst, src, theta, j.sampling); err != nil {
		return nil, err
	}
	return imageview.LabelImage(dst, 0, mask.Palette)
}

// warpWords interpolates in 16 bits, which a picture of 8 needs too if faint colours are multiplied by alpha.
func (j job) warpWords(img raster, shape []int, theta kernels.View[float64]) (image.Image, error) {
	model, channels := img.ColorModel(), img.warped()
	src := imageview.From[uint16](img.Image)
	src.Shape[1], shape[1] = channels, channels
	debug.FreeOSMemory() // each copy takes the place of the one before the last
	dst := kernels.ViewOf(make([]uint16, channels*shape[2]*shape[3]), shape...)
	dst.Strides = []int{0, 1, channels * shape[3], channels}
	j.sampling.Fill *= 257
	if err := kernels.Warp(dst, src, theta, j.sampling); err != nil {
		return nil, err
	}
	debug.FreeOSMemory()
	return imageview.Image(dst, 0, model)
}
