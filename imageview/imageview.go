// Package imageview moves pictures between [image.Image] and [kernels.View],
// without a copy where the picture's type allows. [Prepare] makes a network's input
// of any picture.
//
// A picture's view is (1,C,H,W), and its pixel (0,0) is the corner of the
// picture's bounds, so sub-images work. Black is 0. White is 255 in bytes and in floats,
// 65,535 in uint16 and 32,767 in int16; the kernels never rescale between types. Colours are always
// premultiplied by alpha, so that hidden ones cannot bleed into their neighbours. A label map
// holds numbers and not colours: use [Labels] and [LabelImage] for it.
package imageview

import (
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"math"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/element"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// pixels is the memory of one of the standard library's interleaved pictures.
type pixels struct {
	pix      []uint8
	stride   int
	rect     image.Rectangle
	channels int
	deep     bool // 16 bits a channel, the high byte first
	straight bool // the colours are not premultiplied
}

func pixelsOf(img image.Image) (pixels, bool) {
	switch m := img.(type) {
	case *image.Gray:
		return pixels{pix: m.Pix, stride: m.Stride, rect: m.Rect, channels: 1}, true
	case *image.Alpha:
		return pixels{pix: m.Pix, stride: m.Stride, rect: m.Rect, channels: 1}, true
	case *image.RGBA:
		return pixels{pix: m.Pix, stride: m.Stride, rect: m.Rect, channels: 4}, true
	case *image.NRGBA:
		return pixels{pix: m.Pix, stride: m.Stride, rect: m.Rect, channels: 4, straight: true}, true
	case *image.Gray16:
		return pixels{pix: m.Pix, stride: m.Stride, rect: m.Rect, channels: 1, deep: true}, true
	case *image.Alpha16:
		return pixels{pix: m.Pix, stride: m.Stride, rect: m.Rect, channels: 1, deep: true}, true
	case *image.RGBA64:
		return pixels{pix: m.Pix, stride: m.Stride, rect: m.Rect, channels: 4, deep: true}, true
	case *image.NRGBA64:
		return pixels{pix: m.Pix, stride: m.Stride, rect: m.Rect, channels: 4, deep: true, straight: true}, true
	}
	return pixels{}, false
}

// offset returns the place in pix of a channel of a pixel.
func (p pixels) offset(c, y, x int) int {
	if p.deep {
		return y*p.stride + 2*(x*p.channels+c)
	}
	return y*p.stride + x*p.channels + c
}

// stored returns the number in a channel of a pixel.
func (p pixels) stored(c, y, x int) uint16 {
	at := p.pix[p.offset(c, y, x):]
	if p.deep {
		return uint16(at[0])<<8 | uint16(at[1])
	}
	return uint16(at[0])
}

func (p pixels) store(c, y, x int, v uint16) {
	at := p.pix[p.offset(c, y, x):]
	if p.deep {
		at[0], at[1] = uint8(v>>8), uint8(v)
		return
	}
	at[0] = uint8(v)
}

// level is stored on the scale from 0 to 255.
func (p pixels) level(c, y, x int) float64 {
	if p.deep {
		return float64(p.stored(c, y, x)) / 257
	}
	return float64(p.stored(c, y, x))
}

func (p pixels) setLevel(c, y, x int, level float64) {
	if p.deep {
		p.store(c, y, x, uint16(quantize(level*257, math.MaxUint16)))
		return
	}
	p.store(c, y, x, uint16(quantize(level, math.MaxUint8)))
}

// view shows pixels of 8 bits a channel.
func (p pixels) view() kernels.View[uint8] {
	w, h := p.rect.Dx(), p.rect.Dy()
	return kernels.View[uint8]{Data: p.pix, Shape: []int{1, p.channels, h, w}, Strides: []int{h * p.stride, 1, p.stride, p.channels}}
}

// quantize rounds to a whole number from 0 to top. NaN becomes 0.
func quantize(v, top float64) float64 {
	if v > 0 {
		return math.RoundToEven(min(v, top))
	}
	return 0
}

// unitOf returns what one of 255 levels is in an element type.
func unitOf[T kernels.Element]() float64 {
	if _, white := element.Range[T](); element.IsInteger[T]() {
		return white / 255
	}
	return 1
}

// Share returns the view of img's own memory, so that it can be a destination as
// well as a source. img must be an *image.Gray or Alpha, which have one channel,
// or an *image.RGBA or an opaque NRGBA, which have four. Any other is [kernels.ErrType].
func Share(img image.Image) (kernels.View[uint8], error) {
	p, ok := pixelsOf(img)
	switch {
	case !ok || p.deep:
		return kernels.View[uint8]{}, fmt.Errorf("Share: %w: img is %T, want *image.Gray, Alpha or RGBA", kernels.ErrType, img)
	case p.straight && !img.(*image.NRGBA).Opaque():
		return kernels.View[uint8]{}, fmt.Errorf("Share: %w: img is an *image.NRGBA with transparency, whose colours are not premultiplied: "+
			"read it through From, and draw into an *image.RGBA", kernels.ErrType)
	}
	return p.view(), nil
}

// From returns any picture as a source. Grey and alpha pictures have one channel
// and all others four: red, green and blue, premultiplied by alpha, and alpha.
//
// For uint8 the view shares img's memory if that holds just these bytes: a Gray, Alpha or
// RGBA does, and an NRGBA whose every pixel is opaque or black. Otherwise it is a copy.
// One of uint16 is interleaved, and keeps all 16 bits. Those of the other types are row-major;
// float32 and float64 keep the precision of 16 bits and of faint colours.
func From[T kernels.Element](img image.Image) kernels.View[T] {
	p, ok := pixelsOf(img)
	if !ok {
		p, _ = pixelsOf(unpack(img))
	}
	_, bytes := any(kernels.View[T]{}).(kernels.View[uint8])
	if bytes && !p.deep {
		if !p.isPremultiplied() {
			p = p.premultiplied()
		}
		return any(p.view()).(kernels.View[T])
	}
	if _, words := any(T(0)).(uint16); words {
		return any(p.words()).(kernels.View[T])
	}
	w, h, unit := p.rect.Dx(), p.rect.Dy(), unitOf[T]()
	isInteger, isHalf := element.IsInteger[T](), element.IsHalf[T]()
	data := make([]T, 0, p.channels*h*w)
	for c := range p.channels {
		weighed := p.straight && c != alpha
		for y := range h {
			for x := range w {
				level := p.level(c, y, x)
				if weighed {
					level *= p.level(alpha, y, x) / 255
				}
				switch {
				case isInteger:
					data = append(data, T(level*unit+0.5))
				case isHalf:
					data = append(data, element.Narrow[T](level))
				default:
					data = append(data, T(level))
				}
			}
		}
	}
	return kernels.ViewOf(data, 1, p.channels, h, w)
}

// unpack copies img to the standard picture that holds its colours.
func unpack(img image.Image) image.Image {
	var out draw.Image
	switch bounds := img.Bounds(); img.ColorModel() {
	case color.GrayModel:
		out = image.NewGray(bounds)
	case color.Gray16Model:
		out = image.NewGray16(bounds)
	case color.RGBA64Model, color.NRGBA64Model:
		out = image.NewRGBA64(bounds)
	default:
		out = image.NewRGBA(bounds)
	}
	draw.Draw(out, out.Bounds(), img, img.Bounds().Min, draw.Src)
	return out
}

// RGB returns the source (N,3,H,W) that shows v without a copy: the first three
// of four channels, which is the picture over black, or one channel three times.
// Any other v comes back as it is.
func RGB[T any](v kernels.View[T]) kernels.View[T] {
	a := check.Of("v", v.Data, v.Shape, v.Strides)
	if a.Readable() != nil || len(v.Shape) != 4 || v.Shape[1] != 1 && v.Shape[1] != 4 {
		return v
	}
	return kernels.View[T]{
		Data:    v.Data,
		Shape:   []int{v.Shape[0], 3, v.Shape[2], v.Shape[3]},
		Strides: []int{a.Stride(0), a.Stride(1), a.Stride(2), a.Stride(3)},
	}
}
