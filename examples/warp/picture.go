package main

import (
	"fmt"
	"image"
	"image/color"
	"image/draw"

	"github.com/gorgonia-spatial/spatial/examples/internal/picture"
	"github.com/gorgonia-spatial/spatial/imageview"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// warpPicture warps one picture file, and describes the result.
func (j job) warpPicture(input, result, preview string) (string, error) {
	before, err := picture.Load(input)
	if err != nil {
		return "", err
	}
	var after image.Image
	switch before.(type) {
	case *image.Gray, *image.RGBA:
		after, err = warpOpaque[uint8](j, before)
	case *image.Gray16, *image.RGBA64:
		after, err = warpOpaque[float32](j, before)
	default:
		after, err = warpTransparent(j, before)
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", input, err)
	}
	if err := picture.Save(result, after); err != nil {
		return "", err
	}
	size := after.Bounds().Size()
	return fmt.Sprintf("%d×%d", size.X, size.Y), savePreview(preview, []panel{whole(before)}, []panel{whole(after)})
}

// warpOpaque leaves alpha out, so that the picture stays opaque.
func warpOpaque[E kernels.Element](j job, img image.Image) (image.Image, error) {
	src := imageview.From[E](img)
	if src.Shape[1] == 4 {
		src = imageview.RGB(src)
	}
	return warpView(j, src, img.ColorModel())
}

// warpTransparent premultiplies, or the colours of hidden pixels would bleed into the edges.
func warpTransparent(j job, img image.Image) (image.Image, error) {
	premultiplied := image.NewRGBA64(img.Bounds())
	draw.Draw(premultiplied, premultiplied.Rect, img, image.Point{}, draw.Src)
	deep, err := warpView(j, imageview.From[float32](premultiplied), color.RGBA64Model)
	if err != nil || img.ColorModel() == color.NRGBA64Model {
		return deep, err
	}
	out := image.NewNRGBA(deep.Bounds())
	draw.Draw(out, out.Rect, deep, image.Point{}, draw.Src)
	return out, nil
}

func warpView[E kernels.Element](j job, src kernels.View[E], model color.Model) (image.Image, error) {
	shape, theta, err := plan[float32](j.move, src.Shape, picture.MaxPixels*int64(src.Shape[1]))
	if err != nil {
		return nil, err
	}
	dst := kernels.ViewOf(make([]E, shape[1]*shape[2]*shape[3]), shape...)
	if err := kernels.Warp(dst, src, theta, j.sampling); err != nil {
		return nil, err
	}
	return imageview.Image(dst, 0, model)
}
