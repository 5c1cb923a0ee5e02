package main

import (
	"fmt"
	"image"
	"runtime/debug"
	"slices"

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
// indices into colours. It may overwrite img.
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
	dst := src.blank(shape[3], shape[2])
	switch {
	case j.onlyCopies(theta):
		err = kernels.Warp(dst.bytes(), src.bytes(), theta, j.copying())
	case src.depth == 1 && !src.hasAlpha():
		err = kernels.Warp(dst.bytes(), src.bytes(), narrow(theta), j.sampling)
	default:
		err = j.warpWide(dst, src, theta)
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

// warpWide interpolates 16-bit levels without a copy of the picture in floats.
// Interpolation is linear, so it warps their high and low bytes apart, a band of
// rows at a time, and adds the results.
func (j job) warpWide(dst, src raster, theta kernels.View[float64]) error {
	const bandPixels = 1 << 15
	high, low := src.halves()
	channels, rows := high.Shape[1], max(bandPixels/dst.width, 1)
	if j.sampling.Antialias && isProjective(theta) {
		rows = dst.height // the number of samples depends on the output's corners, so bands would show seams
	}
	highs, lows := make([]float32, channels*rows*dst.width), make([]float32, channels*rows*dst.width)
	for top := 0; top < dst.height; top += rows {
		shape, band := []int{1, channels, min(rows, dst.height-top), dst.width}, fromRow(theta, top)
		if err := kernels.Warp(kernels.ViewOf(highs, shape...), high, band, j.sampling); err != nil {
			return err
		}
		if err := kernels.Warp(kernels.ViewOf(lows, shape...), low, band, j.sampling); err != nil {
			return err
		}
		pixels := shape[2] * shape[3]
		for i := range pixels {
			var levels [4]float32
			for c := range channels {
				levels[c] = 256*highs[c*pixels+i] + lows[c*pixels+i]
			}
			dst.set(top*dst.width+i, levels)
		}
	}
	return nil
}

// fromRow returns the theta of the part of the output that starts at row top.
func fromRow(theta kernels.View[float64], top int) kernels.View[float64] {
	theta.Data = slices.Clone(theta.Data)
	for row := range slices.Chunk(theta.Data, 3) {
		row[2] += float64(top) * row[1]
	}
	return theta
}
