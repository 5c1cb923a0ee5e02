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

// Image returns item n of v (N,C,H,W) as a picture that starts at (0,0). C is 1
// (grey), 3 (red, green, blue) or 4 (those premultiplied, as [From] gives them, and alpha).
//
// With a nil model the picture is an *image.Gray or, for colour, an *image.RGBA; of uint16 or int16 it
// is a Gray16 or an RGBA64. To undo [From], pass the original's ColorModel: NRGBAModel and NRGBA64Model
// divide the colours by alpha again, the models of 8 and 16 bits give pictures of that depth, and the
// alpha models give masks. Any other model counts as nil.
//
// The picture shares v's memory if v is uint8 laid out as the picture is, and nothing needs
// dividing: one channel or four interleaved ones, with neighbouring pixels adjacent. Otherwise
// values are rounded and saturate, and NaN becomes 0.
func Image[T kernels.Element](v kernels.View[T], n int, model color.Model) (image.Image, error) {
	a := check.Of("v", v.Data, v.Shape, v.Strides)
	if err := checkPicture(a, n); err != nil {
		return nil, fmt.Errorf("Image: %w", err)
	}
	channels, h, w := v.Shape[1], v.Shape[2], v.Shape[3]
	item := v.Data[n*a.Stride(0):]
	p := pixels{rect: image.Rect(0, 0, w, h), channels: 4}
	if channels == 1 {
		p.channels = 1
	}
	p.deep = slices.Contains([]color.Model{color.Gray16Model, color.Alpha16Model, color.RGBA64Model, color.NRGBA64Model}, model)
	if element.IsDeep[T]() {
		p.deep = !slices.Contains([]color.Model{color.GrayModel, color.AlphaModel, color.RGBAModel, color.NRGBAModel}, model)
	}
	p.straight = channels == 4 && (model == color.NRGBAModel || model == color.NRGBA64Model)
	p.stride = p.offset(0, 0, w)

	interleaved := channels == p.channels && (channels == 1 || a.Stride(1) == 1) &&
		(w == 1 || a.Stride(3) == channels) && (h == 1 || a.Stride(2) >= p.stride)
	if bytes, ok := any(item).([]uint8); ok && interleaved && !p.deep {
		shared := p
		shared.stride = max(a.Stride(2), p.stride)
		if shared.pix = bytes[:(h-1)*shared.stride+p.stride]; shared.isPremultiplied() {
			return shared.image(model), nil
		}
	}

	if words, ok := any(item).([]uint16); ok && p.deep {
		p.setWords(words, a)
		return p.image(model), nil
	}

	p.pix = make([]uint8, h*p.stride)
	perUnit := 1 / unitOf[T]()
	channelStride, rowStride, pixelStride := a.Stride(1), a.Stride(2), a.Stride(3)
	for y := range h {
		for x := range w {
			levels := [4]float64{alpha: 255}
			for c := range channels {
				levels[c] = perUnit * element.Widen[float64](item[c*channelStride+y*rowStride+x*pixelStride])
			}
			if channels == 4 {
				p.setColour(y, x, levels)
				continue
			}
			for c := range p.channels {
				p.setLevel(c, y, x, levels[c])
			}
		}
	}
	return p.image(model), nil
}

func checkPicture(a check.Array, n int) error {
	if err := a.Readable(); err != nil {
		return err
	}
	switch shape := a.Shape; {
	case len(shape) != 4 || slices.Contains(shape, 0) || !slices.Contains([]int{1, 3, 4}, shape[1]):
		return fmt.Errorf("%w: v is %v, want (N,C,H,W) with C of 1, 3 or 4, and no empty axis", kernels.ErrShape, shape)
	case shape[2]*shape[3] > math.MaxInt32:
		return fmt.Errorf("%w: v is %v, want at most %d pixels in a picture", kernels.ErrSize, shape, math.MaxInt32)
	case n < 0 || n >= shape[0]:
		return fmt.Errorf("%w: n is %d, want 0 to %d", kernels.ErrOption, n, shape[0]-1)
	}
	return nil
}

// image is the opposite of pixelsOf.
func (p pixels) image(model color.Model) image.Image {
	switch grey := p.channels == 1; {
	case grey && model == color.AlphaModel:
		return &image.Alpha{Pix: p.pix, Stride: p.stride, Rect: p.rect}
	case grey && model == color.Alpha16Model:
		return &image.Alpha16{Pix: p.pix, Stride: p.stride, Rect: p.rect}
	case grey && p.deep:
		return &image.Gray16{Pix: p.pix, Stride: p.stride, Rect: p.rect}
	case grey:
		return &image.Gray{Pix: p.pix, Stride: p.stride, Rect: p.rect}
	case model == color.NRGBAModel:
		return &image.NRGBA{Pix: p.pix, Stride: p.stride, Rect: p.rect}
	case model == color.NRGBA64Model:
		return &image.NRGBA64{Pix: p.pix, Stride: p.stride, Rect: p.rect}
	case p.deep:
		return &image.RGBA64{Pix: p.pix, Stride: p.stride, Rect: p.rect}
	}
	return &image.RGBA{Pix: p.pix, Stride: p.stride, Rect: p.rect}
}
