package imageview

import (
	"fmt"
	"image"
	"image/color"
	"math"
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/element"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// Labels returns a label map as a source (1,1,H,W) of the numbers that it stores:
// the indices of an *image.Paletted, 0 to 255 for a Gray or Alpha, and 0 to 65535
// for a Gray16 or Alpha16. [From] would give colours and levels instead. Sample
// it with [kernels.NearestHalfUp].
//
// For uint8 the view shares img's memory; any other is a copy. Any other
// picture, 16 bits as uint8, or a label that T cannot hold is [kernels.ErrType].
func Labels[T kernels.Element](img image.Image) (kernels.View[T], error) {
	p, ok := pixelsOf(img)
	if m, isPaletted := img.(*image.Paletted); isPaletted {
		p, ok = pixels{pix: m.Pix, stride: m.Stride, rect: m.Rect, channels: 1}, true
	}
	shared, bytes := any(p.view()).(kernels.View[T])
	switch {
	case !ok || p.channels != 1:
		return kernels.View[T]{}, fmt.Errorf("Labels: %w: img is %T, want *image.Paletted, Gray, Gray16, Alpha or Alpha16", kernels.ErrType, img)
	case bytes && p.deep:
		return kernels.View[T]{}, fmt.Errorf("Labels: %w: uint8 cannot hold the labels of a %T, want uint16, float32 or float64", kernels.ErrType, img)
	case bytes:
		return shared, nil
	}
	if _, words := any(T(0)).(uint16); words && p.deep {
		return any(p.words()).(kernels.View[T]), nil
	}
	mayRound := element.IsHalf[T]() || element.IsInteger[T]()
	w, h := p.rect.Dx(), p.rect.Dy()
	data := make([]T, 0, h*w)
	for y := range h {
		for x := range w {
			label := float64(p.stored(0, y, x))
			held := T(label)
			if mayRound {
				if held = element.Narrow[T](label); element.Widen[float64](held) != label {
					return kernels.View[T]{}, fmt.Errorf("Labels: %w: %T cannot hold the label %v at (%d,%d), want uint16", kernels.ErrType, held, label, x, y)
				}
			}
			data = append(data, held)
		}
	}
	return kernels.ViewOf(data, 1, 1, h, w), nil
}

// LabelImage undoes [Labels]: it copies item n of v (N,1,H,W) into a picture that
// stores those numbers. Pass the original's ColorModel. A [color.Palette] gives an
// *image.Paletted, the grey and alpha models give their own types, and nil gives Gray.
//
// A label past the palette's end, such as a Fill of 255, lengthens the picture's
// copy of it with greys. A value that is not a whole number in the picture's range
// is [kernels.ErrType]: nothing is rounded.
func LabelImage[T kernels.Element](v kernels.View[T], n int, model color.Model) (image.Image, error) {
	a := check.Of("v", v.Data, v.Shape, v.Strides)
	if err := checkPicture(a, n); err != nil {
		return nil, fmt.Errorf("LabelImage: %w", err)
	}
	if v.Shape[1] != 1 {
		return nil, fmt.Errorf("LabelImage: %w: v is %v, want (N,1,H,W)", kernels.ErrShape, v.Shape)
	}
	h, w := v.Shape[2], v.Shape[3]
	p, top := pixels{rect: image.Rect(0, 0, w, h), channels: 1}, float64(math.MaxUint8)
	palette, isPalette := model.(color.Palette)
	switch {
	case model == color.Gray16Model || model == color.Alpha16Model:
		p.deep, top = true, math.MaxUint16
	case !isPalette && model != nil && model != color.GrayModel && model != color.AlphaModel:
		return nil, fmt.Errorf("LabelImage: %w: model has colours, want a palette, or a grey or alpha model", kernels.ErrOption)
	}
	p.stride = p.offset(0, 0, w)
	p.pix = make([]uint8, h*p.stride)
	item, rowStride, pixelStride := v.Data[n*a.Stride(0):], a.Stride(2), a.Stride(3)
	for y := range h {
		for x := range w {
			label := element.Widen[float64](item[y*rowStride+x*pixelStride])
			if label != quantize(label, top) {
				return nil, fmt.Errorf("LabelImage: %w: v holds %v at (%d,%d), want whole numbers from 0 to %v", kernels.ErrType, label, x, y, top)
			}
			p.store(0, y, x, uint16(label))
		}
	}
	if !isPalette {
		return p.image(model), nil
	}
	palette = slices.Clone(palette)
	for last := int(slices.Max(p.pix)); len(palette) <= last; {
		palette = append(palette, color.Gray{Y: uint8(len(palette))})
	}
	return &image.Paletted{Pix: p.pix, Stride: p.stride, Rect: p.rect, Palette: palette}, nil
}
