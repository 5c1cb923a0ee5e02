package imageview

import (
	"cmp"
	"fmt"
	"image"
	"math"
	"reflect"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/cpu/picture"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// Preparation holds the options of [Prepare]. The zero value stretches the picture, and
// gives values from 0 to 1. Fields may be added, so name them in literals.
type Preparation struct {
	// Letterbox keeps the picture's aspect, to the nearest pixel, and centres it between
	// two bars. If they cannot be equal, the right or the lower is a pixel thicker.
	Letterbox bool
	// Fill is the level of the bars, from 0 to 255. It is normalised as the picture is.
	Fill float64
	// Mean and Std normalise red, green and blue: a level becomes (level/255 - Mean) / Std.
	// A Std of 0 means 1.
	Mean, Std [3]float64
	// Antialias averages where the picture shrinks, as [kernels.Sampling.Antialias] does.
	Antialias bool
	// Threads is the most goroutines that a call may use, and 0 means GOMAXPROCS.
	// It changes no bit of the result.
	Threads int
}

// Prepare writes img as red, green and blue into dst (1,3,H,W), which may have any strides,
// such as those of one item of a batch. It resizes bilinearly, as OpenCV's resize does but
// without rounding to bytes. The Frame maps boxes and points between the two.
//
// It makes one pass, and no copy of the picture. The standard library's types are read where
// they lie, and any other through its At method, on the calling goroutine. Grey is repeated, and
// what is transparent lies on black, whatever colour it hides. With Antialias, img has at most 2³¹-1 pixels.
func Prepare(dst kernels.View[float32], img image.Image, p Preparation) (Frame, error) {
	a := check.Of("dst", dst.Data, dst.Shape, dst.Strides)
	if err := check.Named("Prepare", checkInput(a), p.validate(), checkSource(img, p.Antialias)); err != nil {
		return Frame{}, err
	}
	size := image.Pt(dst.Shape[3], dst.Shape[2])
	f := Frame{Picture: img.Bounds(), Window: image.Rectangle{Max: size}}
	if p.Letterbox {
		f.Window = letterbox(f.Picture.Size(), size)
	}
	o := picture.Options{Window: f.Window, Antialias: p.Antialias, Threads: p.Threads}
	for c, mean := range p.Mean {
		std := cmp.Or(p.Std[c], 1)
		o.Scale[c], o.Offset[c], o.Fill[c] = float32(1/(255*std)), float32(-mean/std), (p.Fill/255-mean)/std
	}
	picture.Draw(picture.Planes{Data: dst.Data, Size: size, Channel: a.Stride(1), Row: a.Stride(2), Column: a.Stride(3)}, img, o)
	return f, nil
}

// letterbox returns the largest rectangle of a picture's aspect, centred in the input.
func letterbox(source, input image.Point) image.Rectangle {
	size := input
	if wide, tall := float64(source.X)*float64(input.Y), float64(source.Y)*float64(input.X); wide > tall {
		size.Y = max(1, int(math.RoundToEven(tall/float64(source.X))))
	} else {
		size.X = max(1, int(math.RoundToEven(wide/float64(source.Y))))
	}
	return image.Rectangle{Max: size}.Add(input.Sub(size).Div(2))
}

func (p Preparation) validate() error {
	if !(p.Fill >= 0 && p.Fill <= 255) {
		return fmt.Errorf("%w: Fill is %v, want 0 to 255", kernels.ErrOption, p.Fill)
	}
	for c, mean := range p.Mean {
		if !(math.Abs(mean) <= math.MaxFloat32) {
			return fmt.Errorf("%w: Mean is %v, want finite numbers", kernels.ErrOption, p.Mean)
		}
		if std := cmp.Or(p.Std[c], 1); !(std > 0 && std <= math.MaxFloat32 && (1+math.Abs(mean))/std <= math.MaxFloat32) {
			return fmt.Errorf("%w: Std is %v, want finite numbers above 0 that keep the result within float32, or 0 for 1", kernels.ErrOption, p.Std)
		}
	}
	return check.Threads(p.Threads)
}

func checkInput(dst check.Array) error {
	if err := check.Memory([]check.Array{dst}); err != nil {
		return err
	}
	if s := dst.Shape; len(s) != 4 || s[0] != 1 || s[1] != 3 || s[2] < 1 || s[3] < 1 {
		return fmt.Errorf("%w: dst is %v, want (1,3,H,W) with at least one pixel", kernels.ErrShape, s)
	}
	return nil
}

func checkSource(img image.Image, antialias bool) error {
	if v := reflect.ValueOf(img); img == nil || v.Kind() == reflect.Pointer && v.IsNil() {
		return fmt.Errorf("%w: img is nil, want a picture", kernels.ErrShape)
	}
	r := img.Bounds()
	w, h := float64(r.Max.X)-float64(r.Min.X), float64(r.Max.Y)-float64(r.Min.Y)
	switch {
	case r.Empty():
		return fmt.Errorf("%w: img has bounds %v, want at least one pixel", kernels.ErrShape, r)
	case max(w, h) > check.MaxAxis:
		return fmt.Errorf("%w: img has bounds %v, want at most %d along an axis", kernels.ErrSize, r, check.MaxAxis)
	case antialias && w*h > math.MaxInt32:
		return fmt.Errorf("%w: img has bounds %v, want at most %d pixels with Antialias", kernels.ErrSize, r, math.MaxInt32)
	}
	return checkPlanes(img, r.Dx(), r.Dy())
}

// checkPlanes checks that one of the standard library's pictures has the memory that its bounds need.
func checkPlanes(img image.Image, w, h int) error {
	plane := func(field string, pix []uint8, stride, bytes int) error {
		return check.Of("img."+field, pix, []int{h, w, bytes}, []int{stride, bytes, 1}).Readable()
	}
	switch m := img.(type) {
	case *image.NYCbCrA:
		return cmp.Or(checkPlanes(&m.YCbCr, w, h), plane("A", m.A, m.AStride, 1))
	case *image.YCbCr:
		// With a stride of 0 an offset is a column, and with a stride of 1 it adds a row.
		last, probe := m.Rect.Max.Sub(image.Pt(1, 1)), image.YCbCr{SubsampleRatio: m.SubsampleRatio, Rect: m.Rect}
		column := probe.COffset(last.X, last.Y)
		probe.CStride = 1
		shape, strides := []int{probe.COffset(last.X, last.Y) - column + 1, column + 1}, []int{m.CStride, 1}
		return cmp.Or(plane("Y", m.Y, m.YStride, 1),
			check.Of("img.Cb", m.Cb, shape, strides).Readable(), check.Of("img.Cr", m.Cr, shape, strides).Readable())
	case *image.Paletted:
		return plane("Pix", m.Pix, m.Stride, 1)
	case *image.CMYK:
		return plane("Pix", m.Pix, m.Stride, 4)
	}
	if p, ok := pixelsOf(img); ok {
		return plane("Pix", p.pix, p.stride, p.offset(0, 0, 1))
	}
	return nil
}
